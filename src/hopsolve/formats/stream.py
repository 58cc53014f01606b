"""A file as a stream of numbers, whose rows may wrap anywhere."""

from __future__ import annotations

import re

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError
from hopsolve.formats.table import Table, is_number

_SPACED, _WORDY = re.compile(r'[\d.]"?[ \t;|]+"?[-\d.]'), re.compile(r"[^\W\d]{2}")
_FEW = 10_000  # things that a file may count without giving a number for each
_CELL, _CELL_BETWEEN_COMMAS = re.compile(r'[^\s;|"]*[^\s;|",]'), re.compile(r'[^\s;|",]+')


class Stream:
    """The numbers below any titles, up to the first row of words. Commas separate them only where
    nothing else does."""

    def __init__(self, table: Table, has_titles: bool = True) -> None:
        self._table = table
        has_other_marks = any(_SPACED.search(row) for row in table.rows if not _WORDY.search(row))
        cell = _CELL if has_other_marks else _CELL_BETWEEN_COMMAS
        self._first = 0
        rows: list[list[str]] = []
        for cells in map(cell.findall, table.rows):
            if not has_titles:
                rows.append(cells)
            elif not rows and not (cells and all(map(is_number, cells))):
                self._first += 1
            elif len("".join(cells[:1])) > 1 and not any(map(is_number, cells)):
                break
            else:
                rows.append(cells)
        if not rows:
            raise InputError(f"{table.path}: the file holds no numbers")
        self._ends = np.cumsum([len(cells) for cells in rows])
        self._values = table.parse_rows(rows, self._first)
        self.place, self.lead = 0, len(rows[0])

    @property
    def left(self) -> int:
        return self._values.size - self.place

    def error(self, place: int, cause: str) -> InputError:
        row = min(int(self._ends.searchsorted(place, "right")), self._ends.size - 1)
        return self._table.error(self._first + row, cause)

    def take(self, count: int, what: str) -> Floats:
        if count > self.left:
            raise self.error(
                self._values.size, f"the numbers end before all of {what}; is the file truncated?"
            )
        self.place += count
        return self._values[self.place - count : self.place].copy()

    def count(self, what: str) -> int:
        if self.left and (value := self._values.item(self.place)) >= 0 and value.is_integer():
            self.place += 1
            return int(value)
        value = self.take(1, what)[0]
        raise self.error(self.place - 1, f"{what} must be a whole number, 0 or more, not {value:g}")

    def sizes(self, first: str, second: str) -> tuple[int, int]:
        """Two counts, each of things that take at least a number, or are few."""
        counts = self.count(f"the number of {first}"), self.count(f"the number of {second}")
        self._table.check_size(self._first, max(counts), 0)
        if max(counts) > self.left + _FEW:
            raise self.error(
                self.place - 1, f"there are too few numbers for {max(counts):,}; is it truncated?"
            )
        return counts

    def lists(self, count: int, lead: int, size: int, what: str) -> tuple[Floats, Array, Array]:
        """`count` lists, each of `lead` numbers, a length, and that many indices from 1 to `size`.
        Returns the leading numbers, and each index's list and value from 0."""
        firsts, lengths = [], []
        for _ in range(count):
            self.place += min(lead, self.left)
            lengths.append(self.count(f"the length of a list of {what}"))
            firsts.append(self.place)
            self.take(lengths[-1], f"the {what}")
        starts, owners = np.array(firsts, np.intp), np.arange(count).repeat(lengths)
        places = (
            np.arange(owners.size) + (starts - np.cumsum(lengths, dtype=np.intp) + lengths)[owners]
        )
        indices = self._values[places.astype(np.intp)]
        if (is_wrong := (indices < 1) | (indices > size) | (indices % 1 != 0)).any():
            k = int(is_wrong.argmax())
            raise self.error(int(places[k]), f"{indices[k]:g} is not one of the {what} 1 to {size}")
        return self._values[starts - 1 - lead], owners, indices.astype(np.intp) - 1

    def finish(self) -> None:
        if self.left:
            raise self.error(
                self.place, f"{self.left:,} more numbers follow than the header promises"
            )
