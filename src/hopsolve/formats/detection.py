"""Telling a file's format from its name and its content."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from hopsolve.core.errors import InputError
from hopsolve.core.files import extension
from hopsolve.formats import dimacs, edge_list, matrix_market, qbsolv
from hopsolve.formats.notes import read_note
from hopsolve.formats.table import Table, is_number

EDGE_LIST_EXTENSIONS = (".edges", ".edgelist", ".el", ".snap")
HEAD = 100_000  # characters in which a banner or a header is looked for


def by_signature(path: Path, text: str) -> str | None:
    """The formats that announce themselves."""
    if matrix_market.BANNER.search(text, 0, HEAD):
        return "matrix-market"
    if qbsolv.HEADER.search(text, 0, HEAD):
        return "qbsolv"
    if dimacs.HEADER.search(text, 0, HEAD):
        return "dimacs"
    named = {".mtx": "matrix-market", ".sparse": "biqmac-sparse", ".metis": "metis"}
    return (named | dict.fromkeys((".clq", ".mis", ".dimacs"), "dimacs")).get(extension(path))


def by_shape(table: Table, problem: str | None) -> str:
    """The formats that are bare rows."""
    suffix = extension(table.path)
    if suffix == ".graph" and _is_metis(table):
        return "metis"
    if suffix in EDGE_LIST_EXTENSIONS or edge_list.announces_itself(table):
        return "edge-list"
    first = table.first_numeric_row()
    top = table.values(first) if first < len(table) else []
    middle = table.values((first + len(table)) // 2 if top else len(table) // 2)
    below = len(table) - first - 1
    if len(top) == 2 and (len(middle) == 3 or below == 0 or len(table.values(first + 1)) == 3):
        return "biqmac-sparse" if problem == "qubo" or suffix == ".qubo" else "rudy"
    if suffix == ".qubo" and problem is None:
        return "qbsolv"
    if len(middle) > 3 or len(middle) == 1:
        if 2 * sum(map(is_number, middle[:50])) < min(len(middle), 50) - (len(middle) > 1):
            raise table.error(len(table) // 2, "this is not a format that hopsolve reads")
        return "csv-matrix"
    if len(top) == 2 and top[0].isdigit() and top[1] == str(below) and below > 1:
        if _fits(table, first + 1, int(top[0])):
            raise ambiguous(table.path, "rudy", "edge-list")
        return "edge-list"
    if top and below + 1 == len(top):
        if not read_note(table) and _could_be_edges(table, first):  # our edge lists have a header
            raise ambiguous(table.path, "csv-matrix", "edge-list")
        return "csv-matrix"
    is_labelled_pair = len(table) <= 3 and len(middle) == 3 and all(map(is_number, middle[1:]))
    return "csv-matrix" if is_labelled_pair and not is_number(table.cells(0)[0]) else "edge-list"


def _is_metis(table: Table) -> bool:
    """All but m rows `i j w` below `n m`: as neighbours, those would make 1.5 m edges."""
    first = table.first_numeric_row()
    if first == len(table) or not 2 <= len(top := table.values(first)) <= 4:
        return False
    rows = range(first + 1, len(table))
    return top[1:] != [str(len(rows))] or {len(table.values(k)) for k in rows[:1000]} != {3}


def ambiguous(path: Path, *choices: str) -> InputError:
    return InputError(
        f"{path}: this could be {' or '.join(choices)}; choose with --format or format="
    )


def _fits(table: Table, first: int, size: int) -> bool:
    """Whether the rows from `first` on are pairs of nodes from 1 to `size`."""
    try:
        table.indices(table.numbers(first, 2, ""), first, 1, size)
    except InputError:
        return False
    return True


def _could_be_edges(table: Table, first: int) -> bool:
    """A table of 2 by 2 or 3 by 3 whose rows are distinct pairs of whole labels."""
    width = len(table) - first
    ends = np.sort(table.numbers(first, width, f"{width} numbers")[:, :2])
    is_whole = ((ends >= 0) & (ends % 1 == 0)).all()
    return bool(
        is_whole and (ends[:, 0] < ends[:, 1]).all() and len(np.unique(ends, axis=0)) == width
    )
