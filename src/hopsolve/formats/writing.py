"""`write`: which format a name calls for, and whether the problem fits it."""

from __future__ import annotations

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from hopsolve.core.errors import InputError
from hopsolve.core.files import as_path, extension, write_lines
from hopsolve.formats import answers
from hopsolve.formats.classics import CLASSICS
from hopsolve.formats.files import FORMATS, chosen
from hopsolve.formats.listing import Draft
from hopsolve.formats.programs import MODEL_FORMATS
from hopsolve.formats.sheet import Sheet
from hopsolve.problems.placement import Placement
from hopsolve.problems.stated import Stated, as_problem
from hopsolve.problems.timetable import Schedule

_WRITABLE = {name: entry.extensions for name, entry in FORMATS.items()}
_WRITABLE |= {name: (f".{name}",) for name in MODEL_FORMATS}
_WRITABLE |= {name: entry.extensions for name, entry in CLASSICS.items() if entry.write}
_WRITABLE["spice"] = (".cir",)


def format_to_write(path: Path, format: str | None) -> str:
    by_extension = (name for name, own in _WRITABLE.items() if extension(path) in own)
    name = chosen(format, "format", _WRITABLE) or next(by_extension, None)
    if name is None:
        known = ", ".join(f"{own[0]} ({name})" for name, own in _WRITABLE.items())
        raise InputError(f"{path}: the name does not choose a format; end it in one of {known}")
    return name


def _lines(problem: Stated, path: Path, name: str) -> Iterator[str]:
    if name == "spice":
        from hopsolve.analysis.circuits import Circuit

        return Circuit(problem).lines()
    if name in MODEL_FORMATS:
        return MODEL_FORMATS[name].write(Sheet.of(problem))
    if name in CLASSICS:
        _, kinds, _, _, write_own = CLASSICS[name]
        if problem.kind not in kinds or write_own is None:
            raise InputError(f"{path}: {name} holds a {kinds[0]}, not a {problem.kind}")
        return write_own(problem)
    problem = problem.program() if FORMATS[name].kind == "qubo" else problem
    if isinstance(problem, Placement | Schedule) or problem.kind in (
        "program",
        "knapsack",
        "continuous",
    ):
        raise InputError(
            f"{path}: {name} has no place for constraints or integers; "
            "write a .lp, .mps or .qplib file"
        )
    is_for_graphs = name in ("rudy", "dimacs", "metis")
    if is_for_graphs and (problem.kind == "qubo" or (problem.kind == "ising" and name != "rudy")):
        raise InputError(
            f"{path}: {name} holds graphs, not QUBOs; write a .qubo, .sparse or .mtx file"
        )
    return FORMATS[name].write(Draft.of(problem))


def write(problem: Any, path: str | PathLike[str], *, format: str | None = None) -> None:
    """Write a problem or a `Model` so that `read` gives the same problem over the same variables.

    The extension chooses the format, unless `format` does. A format for QUBOs or programs gets the
    problem's `program()`, and .cir its `netlist`, which cannot be read back. The file is replaced
    only once it is whole.

    Given a `Result`, it writes the answer, for `read_answer`: as .tour (TSPLIB), .sln (QAPLIB),
    .xml (XHSTT), .csv or .sol where that suits the problem, and otherwise the result as JSON.
    """
    path = as_path(path)
    if hasattr(problem, "stop_reason"):
        if format is not None:
            raise InputError("format is for problems; the extension chooses it for a result")
        answers.write_answer(problem, path)
    else:
        write_lines(path, _lines(as_problem(problem), path, format_to_write(path, format)))
