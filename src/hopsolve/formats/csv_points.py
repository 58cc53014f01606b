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
from hopsolve.inputs.labels import Labels
from hopsolve.problems.tours import HamiltonPath, Route, Tour

_AXIS = re.compile(  # a heading such as "X", "Latitude", "coord_y" or "easting (m)"
    r"(?:coord\w*?[ _.-]?)?(x|y|z|lat|lon|lng|east|north)"
    r"(?:itude|gitude|g|ing|[ _.-]?coord\w*)?(?:[ _(\[].*)?"
)
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")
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
    if len(rows[0]) == 2 < len(numbers):  # the counts of a graph, above its edges
        return False
    above = set(table.values(max(_first_row(table) - 1, 0)))
    if len({row[0] for row in rows if not is_number(row[0])} & above) > 1:  # columns of cities
        return False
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


def _unheaded_axes(table: Table, first: int, leading: list[str], width: int) -> list[int]:
    """A first column of words, or of counting numbers, is names."""
    count = len(leading)
    is_counted = any(leading == [*map(str, range(base, base + count))] for base in (0, 1))
    is_words = 2 * sum(map(is_number, leading)) <= count
    axes = list(range(width > 3 or (width == 3 and (is_counted or is_words)), width))
    if len(axes) > 2 + (first == 0 or len(table.values(first - 1)) != width):
        raise table.error(first, "it is unclear which columns are coordinates; head them x and y")
    return axes


def _names(columns: list[list[str]], axes: list[int]) -> Labels:
    """The first column, or else one of words, if it tells the points apart."""
    for k, texts in enumerate(columns):
        is_names = k not in axes and (k == 0 or not any(map(is_number, texts)))
        if is_names and len(set(texts)) == len(texts):
            return tuple(typed_labels(texts))
    return range(len(columns[0]))


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Route:
    table = Table(path, text)
    header = _header(table)
    first = _first_row(table) if header is None else header[0] + 1
    if first == len(table):
        raise table.error(first - 1, "no points follow this header")
    width = len(table.values(first - (header is not None)))
    cells = table.all_cells(first, width)
    if any(_TOTAL.fullmatch(cell) for cell in cells[-width:]):
        raise table.error(len(table) - 1, "this is a row of totals, not a point; remove it")
    columns = [cells[k::width] for k in range(width)]
    axes = [*header[1].values()] if header else _unheaded_axes(table, first, columns[0], width)
    points = np.column_stack([table.parse(columns[axis], first) for axis in axes])
    metric = "great-circle" if header is not None and "lat" in header[1] else None
    stated = {"points": points, "metric": metric, "names": _names(columns, axes), **options}
    return HamiltonPath(**stated) if kind == "path" else Tour(**stated)
