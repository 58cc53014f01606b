"""A table with a row for each point: perhaps a name, and two or three coordinates."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError
from hopsolve.formats.detection import ambiguous
from hopsolve.formats.names import typed_labels
from hopsolve.formats.table import MOST_TITLES, Table, is_number
from hopsolve.inputs.labels import Labels, as_labels
from hopsolve.problems.tours import HamiltonPath, Route, Tour

_AXIS = re.compile(
    r"(?:coord\w*?[ _.-]?)?(x|y|z|lat|lon|lng|east|north)(?:itude|gitude|g|ing|[ _.-]?coord\w*)?(?:[ _(\[].*)?"
)
_SYNONYMS = {"lng": "lon", "east": "x", "north": "y"}


def _header(table: Table) -> tuple[int, dict[str, int]] | None:
    """The row that names the coordinates, and the column of each."""
    for row in range(min(len(table), MOST_TITLES)):
        found = {
            _SYNONYMS.get(match[1], match[1]): column
            for column, cell in enumerate(table.values(row))
            if (match := _AXIS.fullmatch(cell.lower()))
        }
        for axes in (("lat", "lon"), ("x", "y", "z"), ("x", "y")):
            if found.keys() >= set(axes):
                return row, {axis: found[axis] for axis in axes}
    return None


def holds_points(table: Table) -> bool:
    """Rather than distances, whose matrix is square with a diagonal of zeros."""
    header, last = _header(table), table.values(len(table) - 1)
    if header is not None:  # unless the cities themselves are called x and y
        below = [table.values(k)[0].lower() for k in range(header[0] + 1, min(len(table), 60))]
        return not {"x", "y"} <= set(below)
    numbers = [cell for cell in last if is_number(cell)]
    if not 2 <= len(numbers) <= 4 or len(last) > min(len(numbers) + 1, 4):
        return False
    rows = [table.values(k) for k in range(_first_row(table), min(len(table), MOST_TITLES + 6))]
    if len(rows) - len(numbers) not in (0, -1, 1):
        return True
    size = len(numbers) - (len(rows) == len(numbers) - 1)
    diagonal = [row[k - size] for k, row in enumerate(rows[-size:]) if len(row) >= size]
    if all(is_number(cell) and not re.search("[1-9]", cell) for cell in diagonal):
        return False
    if len(rows) == len(numbers):
        raise ambiguous(table.path, "csv-points", "csv-matrix")
    return True


def _first_row(table: Table) -> int:
    rows = (table.values(k) for k in range(min(len(table), MOST_TITLES)))
    is_data = (len(cells) > 1 and any(map(is_number, cells[-2:])) for cells in rows)
    first = next((k for k, is_so in enumerate(is_data) if is_so), None)
    if first is None:
        raise InputError(f"{table.path}: there is no row with coordinates")
    return first


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Route:
    table = Table(path, text)
    header = _header(table)
    first = _first_row(table) if header is None else header[0] + 1
    width = len(table.values(first - (header is not None)))
    cells = table.all_cells(first, width) if first < len(table) else []
    leading, count = cells[::width], len(table) - first
    if header is not None:
        axes = list(header[1].values())
    else:
        is_counted = any(leading == [*map(str, range(base, base + count))] for base in (0, 1))
        has_names = width > 3 or (
            width == 3 and (is_counted or 2 * sum(map(is_number, leading)) < count + 1)
        )
        axes = list(range(has_names, width))
    if len(axes) > 3:
        raise table.error(first, f"there are {width} columns; head the coordinates x and y")
    points = np.column_stack([table.parse(cells[axis::width], first) for axis in axes])
    names: Labels = range(count)
    if others := sorted(set(range(width)) - set(axes)):
        texts = cells[others[0] :: width]
        if others[0] == 0 or not any(map(is_number, texts)):
            names = as_labels(typed_labels(texts), f"{path}: the column of names")
    metric = "great-circle" if header is not None and "lat" in header[1] else None
    stated = {"points": points, "metric": metric, "names": names, **options}
    return HamiltonPath(**stated) if kind == "path" else Tour(**stated)
