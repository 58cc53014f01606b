"""OR-Library's timetables: for each room a block with a row for each class, which counts its
lessons with each teacher."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hopsolve.formats.table import Table
from hopsolve.inputs.numbers import as_count
from hopsolve.problems.timetable import Timetable

_MOST = 5000  # lessons of one teacher with one class in one room
_PERIODS = 30  # in all of OR-Library's, whose classes are as many as their teachers


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Timetable:
    table = Table(path, text)
    first = min(table.first_numeric_row(), len(table) - 1)
    teachers = len(table.values(first))
    counts = table.numbers(first, teachers, f"{teachers} counts like the first row")
    classes = as_count(options.get("classes", teachers), "classes", 1)
    if len(counts) % classes:
        raise table.error(
            len(table) - 1, f"{len(counts)} rows do not make whole blocks of {classes} classes"
        )
    if (is_wrong := ((counts < 0) | (counts > _MOST) | (counts % 1 != 0)).any(axis=1)).any():
        raise table.error(
            first + int(is_wrong.argmax()), f"counts must be whole numbers, 0 to {_MOST}"
        )
    lessons = counts.reshape(-1, classes, teachers).T
    return Timetable(lessons, lessons.shape[2], options.get("periods", _PERIODS))
