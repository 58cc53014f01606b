"""Answers in files: which reader or writer a problem and a file call for."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.files import as_path, extension, read_text, write_lines
from hopsolve.formats import pisinger, placements, qaplib, results, tsplib, xhstt
from hopsolve.formats.results import Claim
from hopsolve.problems.knapsack import Knapsack
from hopsolve.problems.layouts import QuadraticAssignment
from hopsolve.problems.placement import Placement
from hopsolve.problems.stated import Stated, as_problem
from hopsolve.problems.timetable import Schedule
from hopsolve.problems.tours import Route

Writer = Callable[[Any, Array, float], Iterable[str]]

_WRITERS: dict[str, tuple[Any, Writer]] = {
    ".tour": (Route, tsplib.write_tour),
    ".sln": (QuadraticAssignment, qaplib.write_solution),
    ".xml": (xhstt.Events, xhstt.write_solution),
    ".csv": (Placement | Schedule, placements.write_rows),
}


def read_claim(path: Path, problem: Stated) -> Claim:
    text = read_text(path)
    if text.lstrip().startswith(("{", "[")):
        return results.from_json(path, text, problem)
    if isinstance(problem, Route) and tsplib.TOUR_START.search(text):
        return Claim(tsplib.read_tour(path, text, problem))
    if isinstance(problem, xhstt.Events) and xhstt.START.search(text):
        return Claim(xhstt.read_solution(path, text, problem))
    count = (
        len(re.findall(r"[-+.\de]*\d", text)) if isinstance(problem, Placement | Knapsack) else 0
    )
    is_sln = extension(path) == ".sln" or count == problem.size + 2
    if isinstance(problem, QuadraticAssignment) and is_sln and extension(path) != ".csv":
        return Claim(*qaplib.read_solution(path, text, problem))
    if isinstance(problem, Placement | Schedule):
        return Claim(placements.read_rows(path, text, problem))
    if isinstance(problem, Knapsack) and count == 3 * problem.size + 2 and problem.size > 2:
        return Claim(pisinger.read_answer(path, text, problem))
    return results.from_text(path, text, problem)


def read_answer(path: str | PathLike[str], problem: Any) -> Any:
    """An answer to this problem from a file, as `objective`, `violations` and `start` take it.

    The file is one that `write` or the command saved, a TSPLIB tour, a QAPLIB or XHSTT solution, a
    Pisinger file that ends with its answer, or plain values.
    """
    problem = as_problem(problem)
    return problem.answer(read_claim(as_path(path), problem).state)


def answer_writer(path: Path, problem: Stated) -> Callable[[Any], Iterable[str]]:
    """What turns a result into the lines of this file. Any other name than these gets JSON."""
    kind, write = _WRITERS.get(extension(path), ((), None))
    if write is not None and isinstance(problem, kind):
        return lambda result: write(problem, result.state, result.objective)
    if extension(path) != ".sol":
        return lambda result: [results.result_json(result)]
    if isinstance(problem, Placement | Schedule):
        names = [name for name, (kind, _) in _WRITERS.items() if isinstance(problem, kind)]
        raise InputError(
            f"{path}: save the answer of a {problem.kind} as {', '.join(names)} or .json"
        )
    return lambda result: [results.solution_text(result)]


def write_answer(result: Any, path: Path) -> None:
    write_lines(path, answer_writer(path, result.problem)(result))
