"""QPLIB: sections in a fixed order, counted from 1. A row `i j q` adds q/2·xᵢ·xⱼ, once.

Unnamed variables and rows are named as in QPLIB's solution files, where the objective comes first:
`b2` is the first variable if that is binary, and `e2` the first row.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.formats.listing import entry_lines, number_texts
from hopsolve.formats.notes import note_line, plain_labels, read_note
from hopsolve.formats.sheet import Sheet, hard_rows
from hopsolve.formats.table import MOST_TITLES, Table
from hopsolve.inputs.labels import as_labels

_CODE = r"[LDCQ][CBMIG][NBLDCQ]"
START = re.compile(rf"^[ \t]*{_CODE}\b.*\n\s*(?:min|max)imi[sz]e\b", re.IGNORECASE | re.MULTILINE)
_INFINITY = "1.79769313486232E+308"
_ENDLESS = re.compile(r"[-+]?(?:inf(?:inity)?|[1-9](?:\.\d*)?e\+?[1-9]\d\d)", re.IGNORECASE)
_REMARK = re.compile(r"^([^#!%\n]*[^#!%\s])[ \t]*[#!%].*", re.MULTILINE)  # after a row's cells
_MANY = 50  # rows
_WORD = re.compile(r"[A-Za-z_][\w.\[\]()]*", re.ASCII)


class _Sections:
    """Takes a table's rows in turn. Whatever follows a row's own cells is a comment."""

    def __init__(self, table: Table, row: int) -> None:
        self.table, self.row = table, row

    def cells(self, count: int, width: int, what: str) -> list[str]:
        table, cells = self.table, []
        if self.row + count > len(table):
            raise table.error(len(table) - 1, f"the file ends before {what}; is it truncated?")
        for row in range(self.row, self.row + count):
            cells += (found := table.values(row)[:width])
            if len(found) < width:
                raise table.error(
                    row, f"expected {width} cells for {what}, but found {show(table.rows[row])}"
                )
        self.row += count
        return cells

    def count(self, what: str) -> int:
        cell = self.cells(1, 1, f"the number of {what}")[0]
        return self.table.whole(self.row - 1, cell, f"the number of {what}")

    def _numbers(self, cells: list[str], first: int, width: int) -> Floats:
        """Bounds may be infinite, or too large for a coefficient."""
        endless = {k: float(c) for k, c in enumerate(cells) if _ENDLESS.fullmatch(c)}
        values = self.table.parse(
            ["0" if k in endless else c for k, c in enumerate(cells)], first, width
        )
        values[list(endless)] = np.array(list(endless.values())) * np.inf
        return values

    def number(self, what: str) -> float:
        return float(self._numbers(self.cells(1, 1, what), self.row - 1, 1)[0])

    def _plain_block(self, count: int, width: int) -> Floats | None:
        """Many rows at once, unless one has a remark, an infinity or a fault."""
        rows = range(self.row, self.row + count)
        if count < _MANY or rows.stop > len(self.table):
            return None
        part = self.table.part(list(rows), self.table.rows[rows.start : rows.stop])
        with suppress(InputError):
            block, self.row = part.numbers(0, width, ""), rows.stop
            return block
        return None

    def entries(self, what: str, *sizes: int) -> tuple[list[Array], Floats]:
        """A count, and then that many rows of an index for each size, and a value."""
        count, width = self.count(what), len(sizes) + 1
        first = self.row
        if (block := self._plain_block(count, width)) is None:
            cells = self.cells(count, width, f"the {what}")
            block = self._numbers(cells, first, width).reshape(-1, width)
        indices = [
            self.table.indices(block[:, k : k + 1], first, 1, n)[0] for k, n in enumerate(sizes)
        ]
        return indices, block[:, -1].copy()

    def vector(self, what: str, size: int) -> Floats:
        """A default, and then the exceptions."""
        vector = np.full(size, self.number(f"the default for the {what}"))
        (places,), values = self.entries(what, size)
        vector[places] = values
        return vector

    def names(self, what: str, names: list[Any]) -> list[Any]:
        count = self.count(what)
        first, cells = self.row, self.cells(count, 2, f"the {what}")
        places = self.table.indices(
            self.table.parse(cells[::2], first)[:, None], first, 1, len(names)
        )
        for place, name in zip(places[0].tolist(), cells[1::2], strict=True):
            names[place] = name
        return names


def read(path: Path, text: str) -> Sheet:
    table = Table(path, _REMARK.sub(r"\1", text), "#!%")
    tops = [table.values(row)[0] for row in range(min(len(table), MOST_TITLES))]
    top = next((k for k in range(len(tops) - 1) if START.match(f"{tops[k]}\n{tops[k + 1]}")), None)
    if top is None:
        raise InputError(f"{path}: expected a name, a code such as QBL, and minimize or maximize")
    objective, kind, constraints = tuple(tops[top].strip().upper()[:3])
    sections = _Sections(table, top + 2)
    size = sections.count("variables")
    has_rows = constraints not in "NB"
    height = sections.count("constraints") if has_rows else 0
    table.check_size(top + 2, max(size, height), 0)
    none: Any = [np.empty(0, np.intp)] * 2, np.empty(0)
    (tails, heads), doubled = none if objective == "L" else sections.entries("products", size, size)
    linear, offset = sections.vector("linear terms", size), sections.number("the constant")
    if constraints in "DCQ":
        first = sections.row
        (curved, _, _), _ = sections.entries("products in constraints", height, size, size)
        if curved.size:
            raise table.error(
                first + 1, f"constraint 'e{curved[0] + 2}' is quadratic, which is not supported"
            )
    (owners, columns), terms = sections.entries("row terms", height, size) if has_rows else none
    infinity = abs(sections.number("the value for infinity"))

    def bounds(what: str, count: int) -> Floats:
        values = sections.vector(what, count)
        return np.where(np.abs(values) >= infinity, np.copysign(np.inf, values), values)

    left, right = (bounds(f"{s}-hand sides", height) if has_rows else 0 for s in ("left", "right"))
    lower, upper = np.zeros(size), np.ones(size)
    if kind != "B":
        lower, upper = bounds("lower bounds", size), bounds("upper bounds", size)
    types = np.full(size, "CIB".find(kind))
    if kind in "MG":
        types = sections.vector("variable types", size)
    lower, upper = np.where(types == 2, (lower.clip(0), upper.clip(None, 1)), (lower, upper))
    letters = np.where(types == 0, "x", np.where((lower == 0) & (upper == 1), "b", "i")).tolist()
    names = [f"{letter}{k}" for k, letter in enumerate(letters, 2)]
    names, row_names = _names(sections, names, height if has_rows else None)
    return Sheet(
        quadratic=Sparse(size, tails, heads, doubled / 2),
        linear=linear,
        offset=offset,
        sense="min" if tops[top + 1].lower().startswith("min") else "max",
        rows=hard_rows(Compressed.of(height, owners, columns, terms), left, right, row_names),
        names=as_labels(names, f"{path}: the variable names"),
        lower=lower,
        upper=upper,
        is_integer=types != 0,
    )


def _names(sections: _Sections, names: list[Any], height: int | None) -> tuple[Any, list[str]]:
    """Of the variables and the rows, from the last sections, which a file may leave out."""
    table, size = sections.table, len(names)
    row_names = [f"e{k + 2}" for k in range(height or 0)]
    if sections.row < len(table):
        for count in (size, size) if height is None else (size, height, size):
            sections.vector("starting values", count)
        names = sections.names("variable names", names)
    if sections.row < len(table):
        row_names = sections.names("constraint names", row_names)
    if sections.row < len(table):
        raise table.error(sections.row, "the sections have ended, but more follows")
    note = read_note(table)
    noted, noted_rows = note.get("names", ()), list(map(str, note.get("rows", ())))
    return noted if len(noted) == size else names, noted_rows if len(
        noted_rows
    ) == height else row_names


def _texts(values: Array) -> list[str]:
    return [text.replace("inf", _INFINITY) for text in number_texts(values)]


def _vector(what: str, values: Array) -> Iterator[str]:
    distinct, counts = np.unique(np.append(values, 0.0), return_counts=True)
    default = distinct[counts.argmax()]
    places = np.flatnonzero(values != default)
    yield f"{_texts(np.array([default]))[0]} # default for the {what}"
    yield f"{places.size} # number of other {what}"
    yield from map("{} {}".format, (places + 1).tolist(), _texts(values[places]))


def _are_words(labels: Sequence[Hashable]) -> bool:
    return all(isinstance(label, str) and _WORD.fullmatch(label) for label in labels)


def write(sheet: Sheet) -> Iterator[str]:
    size, rows, products = len(sheet.names), sheet.rows, sheet.quadratic
    is_binary = (sheet.is_integer & (sheet.lower == 0) & (sheet.upper == 1)).all()
    kind = (
        "B"
        if is_binary
        else "I"
        if sheet.is_integer.all()
        else "G"
        if sheet.is_integer.any()
        else "C"
    )
    yield "hopsolve"
    yield "LQ"[products.values.size > 0] + kind + "NL"[len(rows) > 0]
    yield f"{sheet.sense}imize"
    yield f"{size} # number of variables"
    if rows:
        yield f"{len(rows)} # number of constraints"
    if products.values.size:
        yield f"{products.values.size} # number of quadratic terms in the objective"
        yield from entry_lines(products.rows, products.columns, 2 * products.values, 1)
    yield from _vector("linear terms", sheet.linear)
    yield f"{sheet.offset!r} # constant"
    if rows:
        yield f"{rows.rows.values.size} # number of terms in the constraints"
        yield from entry_lines(rows.rows.owners(), rows.rows.indices, rows.rows.values, 1)
    yield f"{_INFINITY} # infinity"
    vectors = {"left-hand sides": rows.lower, "right-hand sides": rows.upper} if rows else {}
    if not is_binary:
        vectors |= {"lower bounds": sheet.lower, "upper bounds": sheet.upper}
    if kind == "G":
        vectors["variable types"] = sheet.is_integer.astype(float)
    for start in ("primal", "constraint dual", "bound dual") if rows else ("primal", "bound dual"):
        vectors[f"{start} starting values"] = np.empty(0)
    for what, values in vectors.items():
        yield from _vector(what, values)
    facts = {}
    for key, what, labels in (
        ("names", "variable", sheet.names),
        ("rows", "constraint", list(rows.names)),
    ):
        words = labels if _are_words(labels) else ()
        yield f"{len(words)} # number of {what} names"
        yield from (f"{k} {word}" for k, word in enumerate(words, 1))
        if len(words) < len(labels):
            facts[key] = plain_labels(labels) if key == "names" else labels
    yield from note_line("#", facts)
