"""Text as rows of cells, however it was saved: any common separator, quotes, decimal commas."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_MAGNITUDE, size_fault

COMMENT = "#%"  # the marks that start one
MOST_TITLES = 50  # rows above the data
_PADDING = " \t,;|\xa0\x1a"  # what spreadsheets leave in empty rows and at the ends of short ones
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_NOT_THOUSANDS = re.compile(r",(?!\d{3}(?![\deE]))|(?<=\d{4}),|(?<=\b0),|(?<!\d),")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|REF!|VALUE!|NUM!|NAME\?)")
_QUOTED = re.compile(r'"[^"]*"')
# Thousands as spreadsheets show them. The mark is plain where it repeats or decimals follow.
_GROUPED = r"[-+]?[1-9]\d{{0,2}}(?:{mark}\d{{3}})+(?:{point}\d+)?"
_GROUPINGS = {
    mark: re.compile(_GROUPED.format(mark=re.escape(mark), point=point))
    for mark, point in ((",", r"\."), (".", ","), ("\xa0", "[.,]"), ("\u202f", "[.,]"))
}


def plain_number(cell: str) -> float | None:
    """The value of a cell with at most one mark, which is taken for the decimal one."""
    try:
        value = float(cell.replace(",", ".", 1).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return None if "_" in cell else value


def is_number(cell: str) -> bool:
    return plain_number(cell) is not None or _thousands_mark(cell) is not None


def _thousands_mark(cell: str) -> str | None:
    return next((mark for mark, grouped in _GROUPINGS.items() if grouped.fullmatch(cell)), None)


def _ungrouped(cells: list[str]) -> list[str]:
    """Without their marks of thousands, if some cell leaves no doubt of the mark."""
    plain = (c for c in cells if sum(map(c.count, ".,")) > 1 or not c.isascii())
    mark = next(filter(None, map(_thousands_mark, plain)), None)
    if mark is None:
        return cells
    bare = [cell.replace(mark, "") if _GROUPINGS[mark].fullmatch(cell) else cell for cell in cells]
    if any(mark in cell for cell in bare):
        return cells
    return [cell.replace(",", ".") for cell in bare] if mark == "." else bare


def _has_decimal_commas(text: str) -> bool:
    """Whether there is no decimal point, and some comma cannot be a mark of thousands."""
    return "." not in text and _NOT_THOUSANDS.search(text) is not None


def _separator(sample: Sequence[str]) -> str | None:
    """What most of the sampled rows are split by. None stands for any white space."""
    bare = [_QUOTED.sub("q", row) for row in sample]
    for mark in "\t;|,":
        rows = [row for row in bare if mark in row]
        if 2 * len(rows) <= len(bare):
            continue
        words = [row.split() for row in rows]
        if mark == "," and all(len(w) > 2 and _DECIMAL_COMMA.fullmatch(w[-1]) for w in words):
            return None
        is_mixed = any(" " in row.strip() for row in rows)
        if mark == "\t" and is_mixed and all(is_number(word) for w in words for word in w):
            return None
        return mark
    return None


class Table:
    """The rows of a file that are neither empty nor comments. Messages give their lines."""

    _whole: tuple[Table, list[int]] | None = None  # that this is some rows of

    def __init__(self, path: Path, text: str, comment: str = COMMENT) -> None:
        self.path, self._comment, self._text = path, comment, text
        rows = self._trimmed_lines()
        self.rows, self.comments = list(filter(None, rows)), []
        if any(mark in text for mark in comment):
            self.comments = [row for row in self.rows if row[0] in comment]
        if self.comments:
            self.rows = [row for row in self.rows if row[0] not in comment]
        if broken := next(filter(_SPREADSHEET_ERROR.match, self.comments), None):
            raise InputError(
                f"{path}, line {rows.index(broken) + 1}: {show(broken)} holds an error"
            )
        if not self.rows:
            raise InputError(f"{path}: the file is empty, or holds only comments")
        self._find_separator()

    def _trimmed_lines(self) -> list[str]:
        return [line.rstrip(_PADDING).lstrip(" ") for line in self._text.split("\n")]

    def rewrite(self, change: Callable[[str], str]) -> None:
        self.rows = [change(row) for row in self.rows]
        self._find_separator()

    def _find_separator(self) -> None:
        count = len(self.rows)
        sample = [self.rows[k] for k in sorted({count - 1 - k * count // 9 for k in range(7)})]
        self.separator = mark = _separator([row[:2000] for row in sample])
        if mark and all(row[0] == mark or 2 * mark in row for row in sample):
            self._drop_empty_columns(mark)

    def _drop_empty_columns(self, mark: str) -> None:
        rows = [row.split(mark) for row in self.rows]
        used = {k for cells in rows for k, cell in enumerate(cells) if cell}
        self.rows = [mark.join(cell for k, cell in enumerate(cells) if k in used) for cells in rows]

    def part(self, rows: list[int], texts: list[str]) -> Table:
        """Some rows with other texts, as a table whose messages name the same lines."""
        part = copy(self)
        part.rows, part._whole = texts, (self, rows)
        vars(part).pop("_line_numbers", None)
        return part

    def with_empty_rows(self, first: int) -> Table:
        """The rows from `first` on, and the empty lines before, among and after them."""
        start = self._line_numbers[first - 1]
        lines = enumerate(self._trimmed_lines()[start:], start + 1)
        kept = {k: line for k, line in lines if not line or line[0] not in self._comment}
        part = self.part([], list(kept.values()))
        part._line_numbers = list(kept)
        return part

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def _line_numbers(self) -> list[int]:
        if self._whole is not None:
            return [self._whole[0]._line_numbers[row] for row in self._whole[1]]
        rows = self._trimmed_lines()
        return [k for k, row in enumerate(rows, 1) if row and row[0] not in self._comment]

    def line(self, row: int) -> str:
        return f"line {self._line_numbers[row]}"

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.line(row)}: {cause}")

    def split(self, text: str) -> list[str]:
        if '"' not in text:
            return [cell.strip() for cell in text.split(self.separator)]
        mark = self.separator or " "
        if text.count('"') % 2 and (text[0] == '"' or f'{mark}"' in text):
            raise InputError(f"{self.path}: a quote is not closed on its line, in {show(text)}")
        try:
            cells = next(csv.reader([text], delimiter=mark, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"{self.path}: {error}, in {show(text)}") from None
        return [cell.strip() for cell in cells]

    def cells(self, row: int) -> list[str]:
        return self.split(self.rows[row])

    def values(self, row: int) -> list[str]:
        """The cells of a row of numbers, in which white space separates too."""
        cells = self.cells(row)
        return cells[0].split() if len(cells) == 1 else cells

    def all_cells(self, first: int, width: int) -> list[str]:
        """The cells of all the rows from `first` on, which must each have `width`."""
        rows, mark = self.rows[first:], self.separator
        # A cell that no file holds stands for each line end, so one split checks every width.
        text = f"{mark or ' '}\0{mark or ' '}".join(rows)
        if '"' not in text:
            cells = text.split(mark)
            if (
                len(cells) == len(rows) * (width + 1) - 1
                and cells[width :: width + 1].count("\0") == len(rows) - 1
            ):
                del cells[width :: width + 1]
                return [cell.strip() for cell in cells] if mark and " " in text else cells
        cells = []
        for row in range(first, len(self)):
            found = self.cells(row)
            if len(found) > width or (len(found) < width and width <= 3):
                raise self.error(
                    row, f"expected {width} cells like the rest, but found {show(self.rows[row])}"
                )
            cells += found + [""] * (width - len(found))
        return cells

    def first_numeric_row(self) -> int:
        """The first row below any titles, or the number of rows if there is none."""
        rows = (
            k for k in range(min(len(self), MOST_TITLES)) if all(map(is_number, self.values(k)))
        )
        return next(rows, len(self))

    def whole(self, row: int, cell: str, what: str) -> int:
        value = plain_number(cell) if cell.isascii() else None
        if value is None or value < 0 or not value.is_integer():
            raise self.error(row, f"{what} must be a whole number, 0 or more, not {show(cell)}")
        return int(value)

    def numbers(self, first: int, width: int, layout: str) -> Floats:
        """All the rows from `first` on, which must each be `width` finite numbers."""
        if first >= len(self):
            return np.empty((0, width))
        rows = self.rows[first:]
        if (
            self.separator != ","
            and "," in self._text
            and _has_decimal_commas(text := "\n".join(rows))
        ):
            rows = text.replace(",", ".").split("\n")
        try:
            block = np.loadtxt(rows, delimiter=self.separator, comments=None, ndmin=2)
            if block.shape[1] == width and np.abs(block).max() < 2**53:
                return block
        except ValueError:
            pass
        cells: list[str] = []
        for row in range(first, len(self)):
            values = self.values(row)
            if len(values) != width:
                raise self.error(row, f"expected {layout}, but found {show(self.rows[row])}")
            cells += values
        return self.parse(cells, first, width).reshape(-1, width)

    def parse(self, cells: list[str], first: int, width: int = 1) -> Floats:
        """Cells as finite numbers. There are `width` of them for each row from `first` on."""

        def fault(k: int, cause: str) -> InputError:
            return self.error(first + k // width, f"{show(cells[k])} {cause}")

        text = "\n".join(cells)
        if "," in text or not text.isascii():
            text = "\n".join(_ungrouped(cells)).replace("\N{MINUS SIGN}", "-")
        if "," in text:
            k = next(k for k, cell in enumerate(cells) if "," in cell)
            if is_number(cells[k]) and not _has_decimal_commas(text):
                raise fault(k, "is ambiguous: write decimals with a point, and no thousands marks")
            text = text.replace(",", ".")
        try:
            values = np.array(text.replace("_", "?").split("\n") if cells else [], np.float64)
        except ValueError:
            k = next((k for k, cell in enumerate(cells) if not is_number(cell)), -1)
            if k < 0:
                k = next(k for k, cell in enumerate(cells) if _thousands_mark(cell))
                raise fault(k, "is ambiguous: write it without thousands marks") from None
            raise fault(k, "is not a number" if cells[k] else "is an empty cell; write 0") from None
        for k in np.flatnonzero(~(np.abs(values) < 2**53)).tolist():
            if not abs(values[k]) <= MAX_MAGNITUDE:
                raise fault(k, f"is not a finite number of at most {MAX_MAGNITUDE:g}")
            if cells[k].lstrip("+-").isdigit() and int(cells[k]) != int(values[k]):
                raise fault(k, "has more digits than float64 holds")
        return values

    def parse_rows(self, rows: list[list[str]], first: int) -> Floats:
        """The same for rows of any lengths, as one vector."""
        try:
            cells = list(chain.from_iterable(rows))
            return self.parse(cells, first, len(cells) or 1)
        except InputError:
            for row, own in enumerate(rows, first):  # to name the line
                self.parse(own, row, len(own) or 1)
            raise

    def indices(self, block: Floats, first: int, base: int, size: int) -> Array:
        """Columns of indices that count from `base`, as rows of positions."""
        wrong = (block < base) | (block >= base + size) | (block != np.floor(block))
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            allowed = f"{base} to {base + size - 1}" if size else "an empty range"
            raise self.error(
                first + row, f"index {block[row, column]:.15g} is not one of {allowed}"
            )
        return np.ascontiguousarray(block.T - base, np.intp)

    def check_size(self, header: int, variables: int, entries: int) -> None:
        """Finding a row's line takes a pass over the file, so only a refusal does."""
        if fault := size_fault(variables, entries):
            raise self.error(header, fault)

    def check_count(self, header: int, promised: int, what: str) -> None:
        """The rows after `header` must be as many as it says."""
        found = len(self) - header - 1
        if found < promised:
            raise self.error(
                header,
                f"the header promises {promised:,} {what}, but the file ends after {found:,}, "
                f"at {self.line(len(self) - 1)}; is it truncated?",
            )
        if found > promised:
            raise self.error(
                header + promised + 1,
                f"the header promises {promised:,} {what}, but {found:,} follow",
            )
