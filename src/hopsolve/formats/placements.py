"""The answers of tours, layouts, matchings and timetables as rows of labels, in CSV or JSON."""

from __future__ import annotations

import csv
import io
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.formats.notes import from_plain, label_text
from hopsolve.formats.table import MOST_TITLES, Table, plain_number
from hopsolve.problems.layouts import QuadraticAssignment
from hopsolve.problems.placement import Placement
from hopsolve.problems.timetable import Schedule

_FORMULA = "=", "+", "-", "@", "\t", "\r", "'", "#", "%"  # or a comment; an apostrophe guards those


def columns_of(problem: Placement | Schedule) -> dict[str, Iterable[Hashable]]:
    """The heading of each column of an answer, and the labels that may stand in it."""
    if isinstance(problem, Placement):
        return dict(zip(problem.axes, (problem.items, problem.places), strict=True))
    words = ("teacher", "class") if problem.rooms else ("event",)
    labels = {word: [course.label[k] for course in problem.courses] for k, word in enumerate(words)}
    return {
        **labels,
        **({"room": problem.rooms} if problem.rooms else {}),
        "period": problem.periods,
    }


def _label(known: dict[str, Hashable], cell: Hashable) -> Hashable:
    """By its text, or by its value where a spreadsheet has respelled a number."""
    text = label_text(cell)
    if text not in known and (value := plain_number(text)) is not None:
        text = repr(value).removesuffix(".0")
    return known.get(text, cell)


def _state(rows: list[Any], problem: Placement | Schedule, path: Path) -> Array:
    """Rows of labels in any form that reads as their text. What is unknown is reported by name."""
    columns = [
        {label_text(label): label for label in each} for each in columns_of(problem).values()
    ]
    if any(not isinstance(row, list | tuple) or len(row) != len(columns) for row in rows):
        raise InputError(f"{path}: each entry must have {', '.join(columns_of(problem))}")
    named = [
        tuple(
            _label(known, cell) for known, cell in zip(columns, from_plain(list(row)), strict=True)
        )
        for row in rows
    ]
    if isinstance(problem, Schedule):
        return problem.state(named, str(path))
    if len({item for item, _ in named}) < len(named):
        raise InputError(f"{path} lists a {problem.axes[0]} twice")
    return problem.state({pair[0]: pair[1] for pair in named}, str(path))


def from_answer(answer: Any, problem: Placement | Schedule, path: Path) -> Array:
    """Of the answer in a JSON file, or of a list of cells."""
    if isinstance(answer, dict):
        return _state(list(answer.items()), problem, path)
    if not isinstance(answer, list):
        raise InputError(f"{path}: the answer must be a list or an object")
    is_bits = len(answer) == problem.bit_count != problem.size and all(
        b in (0, 1, "0", "1") for b in answer
    )
    if is_bits:
        return problem.state(list(map(int, answer)), str(path))
    if isinstance(problem, Schedule) or not problem.is_listed:
        return _state(answer, problem, path)
    places = range(problem.width) if isinstance(problem, QuadraticAssignment) else problem.places
    known = {label_text(place): place for place in places}
    return problem.state([_label(known, p) for p in from_plain(answer)], str(path))


def read_rows(path: Path, text: str, problem: Placement | Schedule) -> Array:
    """Rows below their headings, or else bare places in order."""
    table, words = Table(path, text), list(columns_of(problem))
    rows = [table.values(k) for k in range(len(table))]
    for head, row in enumerate(rows[:MOST_TITLES]):
        if set(headings := [cell.lower() for cell in row]) >= set(words):
            cells = table.all_cells(head + 1, len(row)) if head + 1 < len(rows) else []
            rows = [
                *map(list, zip(*(cells[headings.index(w) :: len(row)] for w in words), strict=True))
            ]
            break
    else:
        if isinstance(problem, Placement) and problem.is_listed:
            return from_answer([cell for row in rows for cell in row], problem, path)
    return _state([[cell.removeprefix("'") for cell in row] for row in rows], problem, path)


def _cell(label: Hashable) -> str:
    text = label_text(label)
    if not text.isprintable() or text != text.strip():
        raise InputError(f"a .csv file cannot hold the label {text!r}; save the result as .json")
    return (
        f"'{text}" if isinstance(label, str) and (not text or text.startswith(_FORMULA)) else text
    )


def write_rows(problem: Placement | Schedule, state: Array, _: float) -> Iterator[str]:
    rows: Iterable[Iterable[Hashable]]
    if isinstance(problem, Schedule):
        rows = problem.answer(state)
    else:
        rows = (
            (problem.items[k], problem.places[p]) for k, p in enumerate(state.tolist()) if p >= 0
        )
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerows([columns_of(problem), *(map(_cell, row) for row in rows)])
    yield text.getvalue().removesuffix("\n")
