"""TSPLIB's problems and tours."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import check_size
from hopsolve.core.metrics import METRICS
from hopsolve.formats.listing import number_texts
from hopsolve.formats.notes import note_in, note_line, plain_labels, unless_counted
from hopsolve.formats.stream import Stream
from hopsolve.formats.table import Table
from hopsolve.problems.tours import HamiltonPath, Route, Tour

START = re.compile(r'(?im)^[\s",;]*(EDGE_WEIGHT_TYPE|NODE_COORD_SECTION|EDGE_WEIGHT_SECTION)\b')
TOUR_START = re.compile(r'(?im)^[\s",;]*TOUR_SECTION\b')
_KEYWORD = re.compile(r'[\s",;]*([A-Za-z][A-Za-z_]+)[\s":=,;]*(.*)')
_OWN_METRICS = [name for name in METRICS if name.isupper()]
# The triangle that each layout lists row by row, and whether with the diagonal.
_TRIANGLES = {
    f"{side}_{'DIAG_' * has_diagonal}{way}": ((side == "UPPER") == (way == "ROW"), has_diagonal)
    for side in ("UPPER", "LOWER")
    for way in ("ROW", "COL")
    for has_diagonal in (False, True)
}
_MOST_WRITTEN = 20_000  # cities of a matrix


class _Parts:
    """The keywords of a file with their values, and the rows of each section."""

    def __init__(self, path: Path, text: str) -> None:
        self.table = table = Table(path, text)
        self.rows: dict[str, int] = {}
        self._values: dict[str, str] = {}
        self._ends: dict[str, int] = {}
        key = ""
        for row, line in enumerate(table.rows):
            if line[0].isdigit() or not (match := _KEYWORD.match(line)) or len(line) < 3:
                continue
            if match[1].lower() in ("nan", "inf"):
                continue
            self._ends.setdefault(key, row)
            if (key := match[1].upper()) == "EOF":
                break
            if key in self.rows and key.endswith(("_SECTION", "DIMENSION", "_TYPE", "_FORMAT")):
                raise table.error(row, f"{key} stands twice")
            self.rows[key], self._values[key] = row, match[2].strip('" ')

    def word(self, key: str, default: str = "") -> str:
        return re.split(r'[\s",;]', self._values.get(key, default).upper())[0]

    def error(self, key: str, cause: str) -> InputError:
        return self.table.error(self.rows.get(key, 0), cause)

    def section(self, key: str) -> Table:
        if key not in self.rows:
            raise InputError(f"{self.table.path}: there is no {key}")
        rows = list(range(self.rows[key] + 1, self._ends.get(key, len(self.table))))
        texts = [self.table.rows[row] for row in rows]
        if self._values[key]:
            rows, texts = [self.rows[key], *rows], [self._values[key], *texts]
        part = self.table.part(rows, texts)
        if texts:
            part.rewrite(str.strip)
        return part

    def numbers(self, key: str) -> Floats:
        section = self.section(key)
        if not len(section):
            return np.empty(0)
        stream = Stream(section, has_titles=False)
        return stream.take(stream.left, key)

    def cities(self, key: str, size: int) -> list[Array]:
        """The lists of cities that each end with -1, counted from 0."""
        numbers = self.numbers(key)
        is_wrong = (numbers != -1) & ((numbers < 1) | (numbers > size) | (numbers % 1 != 0))
        if is_wrong.any():
            city = numbers[is_wrong][0]
            raise self.error(key, f"{key} has {city:g}, which is not a city from 1 to {size}")
        lists = np.split(numbers.astype(np.intp) - 1, np.flatnonzero(numbers == -1))
        return [each[each >= 0] for each in lists]

    def pairs(self, key: str, size: int) -> Array:
        cities = self.cities(key, size)[0]
        if cities.size % 2:
            raise self.error(key, f"{key} must list pairs of cities")
        return cities.reshape(-1, 2)


def _points(parts: _Parts, size: int, axes: int) -> Floats:
    section = parts.section("NODE_COORD_SECTION")
    if len(section) != size:
        raise parts.error("DIMENSION", f"DIMENSION is {size}, but {len(section)} cities are listed")
    rows = section.numbers(0, axes + 1, f"a city's number and {axes} coordinates")
    base = int(rows[:, 0].min(initial=1) != 0)
    cities = section.indices(rows[:, :1], 0, base, size)[0]
    if (counts := np.bincount(cities)).max(initial=0) > 1:
        row = int(np.flatnonzero(cities == counts.argmax())[1])
        raise section.error(row, f"the city {counts.argmax() + base} is listed twice")
    return rows[cities.argsort(), 1:]


def _matrix(parts: _Parts, size: int) -> Floats:
    layout = parts.word("EDGE_WEIGHT_FORMAT", "FULL_MATRIX")
    if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
        known = ", ".join(["FULL_MATRIX", *_TRIANGLES])
        raise parts.error("EDGE_WEIGHT_FORMAT", f"the layout {show(layout)} is not one of {known}")
    numbers, (is_upper, has_diagonal) = (
        parts.numbers("EDGE_WEIGHT_SECTION"),
        _TRIANGLES.get(layout, (0, 0)),
    )
    count = size * (size - 1) // 2 + size * has_diagonal if layout in _TRIANGLES else size * size
    if numbers.size != count:
        raise parts.error(
            "DIMENSION",
            f"DIMENSION is {size}, for which {layout} has {count:,} numbers, but "
            f"{numbers.size:,} are listed",
        )
    if layout not in _TRIANGLES:
        return numbers.reshape(size, size)
    matrix, is_listed = np.zeros((size, size)), np.tri(size, k=has_diagonal - 1, dtype=np.bool_)
    matrix[is_listed.T if is_upper else is_listed] = numbers
    return matrix + matrix.T


def _has_edge(parts: _Parts, size: int) -> Array:
    key, has_edge = "EDGE_DATA_SECTION", np.zeros((size, size), np.bool_)
    if parts.word("EDGE_DATA_FORMAT") == "ADJ_LIST":
        for cities in parts.cities(key, size):
            has_edge[cities[:1], cities[1:]] = True
    else:
        has_edge[*parts.pairs(key, size).T] = True
    return has_edge if parts.word("TYPE") == "ATSP" else has_edge | has_edge.T


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Route:
    parts, note = (
        _Parts(path, text),
        note_in("\n".join(re.findall(r"(?i):\s*hopsolve:.*", text)), path),
    )
    if (what := parts.word("TYPE", "TSP")) not in ("TSP", "ATSP", "HCP"):
        advice = "; give it to check or --start" * (what == "TOUR")
        raise parts.error("TYPE", f"TYPE {show(what)} is not read, only TSP, ATSP and HCP{advice}")
    if "DIMENSION" not in parts.rows:
        raise InputError(f"{path}: there is no DIMENSION")
    size = parts.table.whole(parts.rows["DIMENSION"], parts.word("DIMENSION"), "DIMENSION")
    parts.table.check_size(parts.rows["DIMENSION"], size, 0)
    metric, stated = parts.word("EDGE_WEIGHT_TYPE"), dict[str, Any]()
    if metric in _OWN_METRICS:
        points = _points(parts, size, METRICS[metric].axes or 2)
        stated = {"points": points, "metric": metric}
    elif metric == "EXPLICIT":
        stated = {"distances": _matrix(parts, size)}
    elif metric or what != "HCP":
        raise parts.error(
            "EDGE_WEIGHT_TYPE",
            f"EDGE_WEIGHT_TYPE {show(metric)} is not one of EXPLICIT, {', '.join(_OWN_METRICS)}",
        )
    if "EDGE_DATA_SECTION" in parts.rows or not stated:
        check_size(str(path), size, size * size)
        lengths = Tour(**stated).matrix() if stated else 0.0
        stated = {"distances": np.where(_has_edge(parts, size), lengths, np.inf)}
    names = stated["names"] = note.get("names", range(1, size + 1))
    for key in parts.rows.keys() & {"FIXED_EDGES_SECTION", "FIXED_EDGES"}:
        if len(names) == size:
            stated["fixed"] = [(names[a], names[b]) for a, b in parts.pairs(key, size).tolist()]
    if (kind or note.get("problem")) == "path":
        ends = {key: note[key] for key in ("start", "end") if key in note}
        return HamiltonPath(**stated | ends | options)
    return Tour(**stated | options)


def _numbered(pairs: Array) -> Iterator[str]:
    yield from (f"{a + 1} {b + 1}" for a, b in pairs.tolist())
    yield "-1"


def write(problem: Route) -> Iterator[str]:
    """TSPLIB has no paths and no labels, so the comment keeps those. A metric that it lacks is
    written out as a matrix."""
    lengths, size = problem.lengths, problem.size
    facts = unless_counted("names", problem.names, 1) | (
        {} if problem.is_closed else {"problem": "path"}
    )
    for key, city in zip(("start", "end"), problem.ends, strict=True):
        facts |= {} if city is None else {key: plain_labels([problem.names[city]])[0]}
    is_listed = lengths.metric not in _OWN_METRICS
    if is_listed and size > _MOST_WRITTEN:
        raise InputError(
            f"tsplib would have to list these distances, and does so for at most {_MOST_WRITTEN:,} "
            "cities; use one of its own metrics, such as EUC_2D"
        )
    if lengths.values.dtype != np.float64:
        raise InputError("the problem has integers beyond 2**53, which a file would round")
    yield from (f"NAME: {problem.kind}{size}", *note_line("COMMENT:", facts))
    yield from (f"TYPE: {'TSP' if lengths.is_symmetric else 'ATSP'}", f"DIMENSION: {size}")
    yield f"EDGE_WEIGHT_TYPE: {'EXPLICIT' if is_listed else lengths.metric}"
    yield from ["EDGE_DATA_FORMAT: EDGE_LIST"] * (lengths.is_missing is not None)
    if is_listed:
        yield from ("EDGE_WEIGHT_FORMAT: FULL_MATRIX", "EDGE_WEIGHT_SECTION")
        yield from (" ".join(number_texts(row)) for row in lengths.matrix())
    else:
        yield "NODE_COORD_SECTION"
        columns = np.arange(1, size + 1), *lengths.values.T
        yield from map(" ".join, zip(*map(number_texts, columns), strict=True))
    if lengths.is_missing is not None:
        has_edge = ~lengths.is_missing & ~np.eye(size, dtype=np.bool_)
        yield "EDGE_DATA_SECTION"
        yield from _numbered(np.argwhere(np.triu(has_edge) if lengths.is_symmetric else has_edge))
    if problem.fixed.size:
        yield from ("FIXED_EDGES_SECTION", *_numbered(problem.fixed))
    yield "EOF"


def read_tour(path: Path, text: str, problem: Route) -> Array:
    parts = _Parts(path, text)
    cities = parts.cities("TOUR_SECTION", problem.size)[0]
    return problem.state([problem.names[city] for city in cities.tolist()], str(path))


def write_tour(problem: Route, state: Array, length: float) -> Iterator[str]:
    yield from (f"NAME: {problem.kind}{problem.size}.tour", f"COMMENT: Length = {length:.15g}")
    yield from ("TYPE: TOUR", f"DIMENSION: {problem.size}", "TOUR_SECTION")
    yield from (*map(str, (state[state >= 0] + 1).tolist()), "-1", "EOF")
