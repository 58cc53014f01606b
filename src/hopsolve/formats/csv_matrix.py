"""A square table of numbers, with or without a header row and a column of labels."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise, zip_longest

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense
from hopsolve.core.limits import check_size
from hopsolve.formats.listing import Draft, Listing, number_texts
from hopsolve.formats.names import is_integer, typed_labels
from hopsolve.formats.notes import note_line
from hopsolve.formats.table import MOST_TITLES, Table, is_number
from hopsolve.inputs.labels import Labels, as_labels

_MOST_WRITTEN = 20_000  # variables: 400 million cells


def _is_data(cells: list[str]) -> bool:
    """Mostly numbers, so that a row with a typing error is not passed over as a title."""
    return 2 * sum(map(is_number, cells)) >= len(cells) - (len(cells) > 2)


def _counts_up(cells: list[str]) -> bool:
    return any(cells == [str(k + base) for k in range(len(cells))] for base in (0, 1))


def _rises(cells: list[str]) -> bool:
    return all(map(is_integer, cells)) and all(int(a) < int(b) for a, b in pairwise(cells))


def _first_cell(table: Table, row: int) -> str:
    text = table.rows[row]
    return table.split(text)[0] if text[0] == '"' else text.split(table.separator, 1)[0].strip()


def _locate(table: Table) -> tuple[int, list[str] | None, bool]:
    """The first row of numbers, the labels above the columns, and whether rows have labels."""
    width = max(len(table.cells(k)) for k in range(max(len(table) - 2, 0), len(table)))
    rows = (
        k for k in range(len(table)) if _is_data(cells := table.cells(k)) and 2 * len(cells) > width
    )
    first = next(rows, None)
    if first is None:
        raise InputError(f"{table.path}: there is no row of numbers")
    top = table.cells(first)
    leading = [_first_cell(table, row) for row in range(first, len(table))]
    is_headed_by_numbers = not is_number(top[0]) and top[1:] == leading[1:] and _rises(top[1:])
    if len(leading) > 1 and (
        is_headed_by_numbers or (len(leading) == width + 1 and _counts_up(top))
    ):
        first, leading = first + 1, leading[1:]
    above = table.cells(first - 1) if first else []
    has_labels = 2 * sum(map(is_number, leading)) <= len(leading) - 1 or (
        width == len(leading) + 1
        and (_counts_up(leading) or sorted(above[-len(leading) :]) == sorted(leading))
    )
    size = width - has_labels
    return first, above[-size:] if size <= len(above) <= width else None, has_labels


def _labels_first(table: Table) -> Table:
    """Where a column of text repeats the header's labels, it leads, and other text is dropped."""
    for top in range(min(len(table) - 2, MOST_TITLES)):
        header, below = table.cells(top), range(top + 1, len(table))
        if len(header) <= len(below) or _is_data(header):
            continue
        if len(header) == len(below) + 1 and not is_number(_first_cell(table, top + 1)):
            break  # the usual layout, whose rows need not be split twice
        columns = list(zip_longest(*map(table.cells, below), fillvalue=""))
        texts = [k for k, column in enumerate(columns) if not any(map(is_number, column))]
        named = [k for k in texts if set(columns[k]) <= set(header) - {""}]
        if named and texts != [0] and len(columns) <= len(header):
            kept = [named[0], *(k for k in range(len(columns)) if k not in texts)]
            rows = zip(*((header[k], *columns[k]) for k in kept), strict=True)
            quoted = (",".join('"' + c.replace('"', '""') + '"' for c in row) for row in rows)
            table = table.part([top, *below], list(quoted))
            table.separator = ","
        break
    return table


def read(table: Table) -> Listing:
    table = _labels_first(table)
    first, header, has_labels = _locate(table)
    size = len(table) - first
    check_size(str(table.path), size, size * size)
    width = len(table.cells(first))
    names = header
    if has_labels:
        rows = [table.cells(k) for k in range(first, len(table))]
        for k, row in enumerate(rows):
            if len(row) != width:
                raise table.error(first + k, f"has {len(row)} cells, but the first row has {width}")
        names = [row[0] for row in rows]
        values = table.parse([cell for row in rows for cell in row[1:]], first, max(width - 1, 1))
        matrix = values.reshape(size, width - 1)
    else:
        matrix = table.numbers(first, width, f"{width} numbers like the first row")
    if matrix.shape[1] != size:
        raise table.error(
            len(table) - 1,
            f"the matrix ends here with {size} rows, but has {matrix.shape[1]} columns",
        )
    labels: Labels = range(size)
    if names is not None:
        labels = as_labels(typed_labels(names), f"{table.path}: the list of labels")
        if header is not None and header != names:
            matrix = np.ascontiguousarray(matrix[:, _column_order(table, first - 1, header, names)])
    return Listing(Dense(matrix), labels, "matrix", table.line)


def _column_order(table: Table, row: int, header: list[str], names: list[str]) -> list[int]:
    """Where each row's label stands in the header. Rows that are only numbered keep the order."""
    for fold in (str, str.casefold):
        places = {fold(label): k for k, label in enumerate(header)}
        if places.keys() == set(map(fold, names)) and len(places) == len(names):
            return [places[fold(name)] for name in names]
    if _counts_up(names) or _counts_up(header):
        return list(range(len(names)))
    missing = next(name for name in names if name not in header)
    raise table.error(row, f"no column is labelled {show(missing)}, as a row is")


def write(draft: Draft) -> Iterator[str]:
    terms = draft.terms
    if not 0 < terms.size <= _MOST_WRITTEN:
        raise InputError(f"csv-matrix holds 1 to {_MOST_WRITTEN:,} variables, not {terms.size:,}")
    matrix = np.zeros((terms.size, terms.size))
    matrix[terms.rows, terms.columns] = terms.values
    if draft.kind == "max-cut":
        matrix[terms.columns, terms.rows] = terms.values
    yield from (",".join(number_texts(row)) for row in matrix)
    facts = draft.numbered_facts()  # kept out where possible, but a tiny table looks like edges
    yield from note_line("#", facts if len(facts) > 1 or terms.size <= 3 else {})
