"""Results as JSON, and the files that `check` and `--start` take an answer from."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.files import extension
from hopsolve.formats.notes import from_plain, label_text, to_plain
from hopsolve.formats.placements import from_answer
from hopsolve.formats.table import Table, is_number
from hopsolve.problems.binary import NodeSet
from hopsolve.problems.coloring import Coloring
from hopsolve.problems.labelled import Labelling
from hopsolve.problems.placement import Placement
from hopsolve.problems.stated import Stated
from hopsolve.problems.timetable import Schedule

FORMAT_VERSION = 1
_PLAIN_FIELDS = (
    "status",
    "bound",
    "violations",
    "conflict",
    "history",
    "elapsed",
    "sweeps",
    "stop_reason",
    "seed",
    "method",
    "note",
)
_MOST_ONE_HOT = 5_000_000  # bits of a colouring or a partition, beyond which `x` is left out
_MOST_PLACED = 250_000  # and of a tour, a layout or the like
_OBJECTIVE_ROWS = {"objvar", "=obj="}
_SOL_NAME = re.compile(r"\w[\w.#@()\[\],:/-]*")


def _plain(answer: Any) -> Any:
    if not isinstance(answer, dict):
        if isinstance(answer, list):
            return [item if type(item) is int else to_plain(item) for item in answer]
        return answer.tolist() if isinstance(answer, np.ndarray) else to_plain(answer)
    values = [value if type(value) is int else _plain(value) for value in answer.values()]
    plain = dict(zip(map(label_text, answer), values, strict=True))
    if len(plain) < len(answer):  # 0 and "0" would share a key
        return [[to_plain(name), value] for name, value in zip(answer, values, strict=True)]
    return plain


def _point(solution: Any) -> dict[str, Any]:
    answer = solution.answer
    if isinstance(answer, set):
        answer = [name for name in solution.problem.names if name in answer]
    most = _MOST_ONE_HOT if isinstance(solution.problem, Labelling) else _MOST_PLACED
    is_huge = getattr(solution.problem, "bit_count", 0) > most
    x = None if is_huge else solution.x.tolist()
    return {"objective": solution.objective, "x": x, "answer": _plain(answer)}


def solution_text(result: Any) -> str:
    """As QPLIB's solution files: the objective, and then each variable that is not zero."""
    answer = result.answer
    values = dict.fromkeys(answer, 1) if isinstance(answer, set) else answer
    names = [label_text(name) for name in result.problem.names]
    if not all(map(_SOL_NAME.fullmatch, names)) or len(set(names) - _OBJECTIVE_ROWS) < len(names):
        raise InputError("a .sol file cannot hold these variables' names; save the result as .json")
    rows = (f"{label_text(name)} {value}" for name, value in values.items() if value)
    return "\n".join([f"objvar {result.objective!r}", *rows])


def result_json(result: Any) -> str:
    best = _point(result)
    fields = {"format_version": FORMAT_VERSION, "objective": best["objective"]}
    fields |= {name: getattr(result, name) for name in _PLAIN_FIELDS}
    lists = vars(result.trace) if result.trace else {}
    fields["trace"] = {name: [a.tolist() for a in arrays] for name, arrays in lists.items()} or None
    solutions = [best if each.state is result.state else _point(each) for each in result.solutions]
    return json.dumps({**fields, **best, "solutions": solutions})


class Claim(NamedTuple):
    state: Array
    objective: float | None = None  # as the file states it


def from_text(path: Path, text: str, problem: Stated) -> Claim:
    """Bare values in order, or rows of `name value`."""
    if extension(path) == ".sol" or re.search(r"(?im)^\W*(objvar\s|obj=)", text):
        return _from_sol(Table(path, text), problem)
    return Claim(problem.state(_from_rows(Table(path, text), problem), str(path)))


def from_json(path: Path, text: str, problem: Stated) -> Claim:
    """A result, or an answer alone."""
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: damaged JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: damaged JSON") from None
    is_result = isinstance(document, dict) and any(
        isinstance(document.get(key), list | dict) for key in ("x", "answer")
    )
    if is_result:
        return _from_result(document, problem, path)
    if isinstance(problem, Placement | Schedule):
        return Claim(from_answer(document, problem, path))
    is_named = isinstance(document, dict) or _lists_nodes(document, problem)
    given = _by_name(document, problem, path) if is_named else document
    return Claim(problem.state(given, str(path)))


def _lists_nodes(items: list[Any], problem: Stated) -> bool:
    """Whether these are the members of a set, and not a 0-1 vector."""
    is_vector = len(items) == problem.size and all(
        str(item) in ("0", "1", "0.0", "1.0", "True", "False") for item in items
    )
    return isinstance(problem, NodeSet) and problem.kind != "max-cut" and not is_vector


def _by_name(answer: Any, problem: Stated, path: Path) -> Any:
    names = {
        label_text(name): name for name in (*problem.names, *getattr(problem, "constants", ()))
    }
    keys = (
        list(answer)
        if isinstance(answer, dict)
        else [label_text(from_plain(item)) for item in answer]
    )
    for key in keys:
        if key not in names:
            raise InputError(f"{path} names {show(key)}, which is not a variable")
    if isinstance(answer, dict):
        return {names[key]: value for key, value in answer.items()}
    return {names[key] for key in keys}


def _from_result(document: dict[str, Any], problem: Stated, path: Path) -> Claim:
    """`x` counts, unless the answer by name shows that the variables are now in another order."""
    version, stated = document.get("format_version", FORMAT_VERSION), document.get("objective")
    if version != FORMAT_VERSION:
        raise InputError(f"{path}: format_version {show(version)} needs a newer hopsolve")
    stated = stated if isinstance(stated, int | float) else None
    if isinstance(problem, Placement | Schedule):
        return Claim(from_answer(document.get("answer", document.get("x")), problem, path), stated)
    if document.get("x") is None or (isinstance(problem, Labelling) and "answer" in document):
        return Claim(
            problem.state(_by_name(document.get("answer") or {}, problem, path), str(path)), stated
        )
    state = problem.state(document["x"], f"{path}: x")
    if stated is not None and not agrees(problem.objective(state), stated):
        with suppress(InputError, TypeError):
            named = problem.state(_by_name(document.get("answer"), problem, path))
            if named.sum() == state.sum() and agrees(problem.objective(named), stated):
                state = named
    return Claim(state, stated)


def agrees(objective: float, stated: float) -> bool:
    """Equal, but for the rounding of sums taken in another order."""
    return objective == stated or (
        objective % 1 != 0 and abs(objective - stated) <= 1e-9 * abs(objective)
    )


def _from_rows(table: Table, problem: Stated) -> Any:
    rows = [table.values(k) for k in range(len(table))]
    if not all(rows):
        raise table.error(rows.index([]), "holds no value")
    if any(row[0] == "s" for row in rows) and not problem.kind.startswith(
        ("qubo", "program", "ising", "knapsack", "continuous")
    ):
        rows = [row[1:] for row in rows if row[0] in ("v", "l")]  # DIMACS: members, or colours
    cells = [cell for row in rows for cell in row]
    if len(cells) == 1 and len(cells[0]) == problem.size and re.fullmatch("[01]{2,}", cells[0]):
        return np.array(list(cells[0]), np.int64)
    is_pairs = len(rows) >= problem.size and all(len(row) == 2 for row in rows)
    if _lists_nodes(cells, problem) and not is_pairs:
        return _by_name(cells, problem, table.path)
    if isinstance(problem, Coloring) and is_pairs and not all(map(is_number, cells[3::2])):
        return _by_name(dict(rows[-problem.size :]), problem, table.path)  # colours by name
    first = next((k for k, row in enumerate(rows) if is_number(row[-1])), 0)
    rows = rows[first:]
    cells = [cell for row in rows for cell in row]
    is_vector = len(cells) == problem.size and all(map(is_number, cells))
    if is_vector or any(len(row) != 2 for row in rows):
        return table.parse(cells, first, max(map(len, rows)))
    return _by_name(_named_values(table, first, cells), problem, table.path)


def _from_sol(table: Table, problem: Stated) -> Claim:
    """Rows of `name value`, where what is left out is 0 and solvers' rounding is forgiven."""
    rows = [row.rsplit(None, 1) for row in table.rows]
    if any(len(row) != 2 or not is_number(row[1]) for row in rows[-1:]):
        rows = [table.values(k) for k in range(len(table))]
    first = next((k for k, row in enumerate(rows) if is_number(row[-1])), 0)
    if any(len(row) != 2 or row[0] == "v" for row in rows[first:]):
        return Claim(problem.state(_from_rows(table, problem), str(table.path)))
    named = _named_values(
        table, first, [cell.strip(' ,;"') for row in rows[first:] for cell in row]
    )
    stated = [named.pop(key) for key in list(named) if key.lower() in _OBJECTIVE_ROWS]
    slack = 0 if problem.kind == "continuous" else 1e-6
    whole = {k: round(v) if abs(v - round(v)) < slack else v for k, v in named.items()}
    values = dict.fromkeys(problem.names, 0) | _by_name(whole, problem, table.path)
    return Claim(problem.state(values, str(table.path)), stated[0] if stated else None)


def _named_values(table: Table, first: int, cells: list[str]) -> dict[str, float]:
    values = table.parse(cells[1::2], first).tolist()
    named: dict[str, float] = {}
    for k, (name, value) in enumerate(zip(cells[::2], values, strict=True)):
        if named.setdefault(name, value) != value:
            raise table.error(first + k, f"{show(name)} is listed twice, with different values")
    return named
