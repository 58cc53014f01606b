"""Edge lists, SNAP's among them: rows `u v` or `u v weight`, with any labels."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.core.limits import check_size
from hopsolve.formats.listing import Draft, Listing, number_texts
from hopsolve.formats.names import is_integer, numbered, survives_as_text, typed_labels
from hopsolve.formats.notes import note_line, plain_labels
from hopsolve.formats.table import MOST_TITLES, Table, is_number
from hopsolve.inputs.labels import Labels

_END = r"(node|vertex|var|variable|end|id)"
_COLUMNS = [
    re.compile(pattern)
    for pattern in (
        rf"(source|src|from|origin|tail|start|row){_END}*|{_END}+(1|a|from)",
        rf"(target|dst|dest|destination|to|head|end|col|column){_END}*|{_END}+(2|b|to)",
        r"(edge)?(weights?|values?|cost|coefficient|coupling|bias|w|q)",
    )
]
_ATTRIBUTES = re.compile(r"\{(?:.*['\"]weight['\"]: (?:np\.\w+\()?([^,})]+))?.*\}$")
_PADDED_INTEGER = re.compile(r"\n(?:-?\d+[ \t,;|]+)?(?:\+|-0|0\d)")  # in either label


def _named_columns(cells: list[str]) -> list[int] | None:
    """Where a header puts the two ends and any weight."""
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    tail, head, weight = (
        next((k for k, name in enumerate(names) if column.fullmatch(name)), None)
        for column in _COLUMNS
    )
    if tail is None or head is None or any(map(is_number, cells)):
        return None
    if len(cells) == 2:
        return [tail, head]
    if len(cells) == 3:
        weight = 3 - tail - head
    return None if weight is None else [tail, head, weight]


def _has_attributes(table: Table) -> bool:
    """networkx writes each edge's attributes as a dict."""
    return table.rows[-1].endswith("}")


def announces_itself(table: Table) -> bool:
    top = range(min(len(table), MOST_TITLES))
    return _has_attributes(table) or any(_named_columns(table.cells(row)) for row in top)


def _locate(table: Table) -> tuple[int, int, list[int], bool]:
    """The first edge's row, the width of the rows, the columns to use, and if a header said so."""
    for row in range(min(len(table), MOST_TITLES)):
        cells = table.cells(row)
        if columns := _named_columns(cells):
            return row + 1, len(cells), columns, True
        if len(cells) > 1 and (is_number(cells[-1]) or row > 3):
            break
    width = len(table.cells(len(table) // 2 if len(table) > 2 else -1))
    if width not in (2, 3):
        found = show(table.rows[len(table) // 2])
        raise table.error(
            len(table) // 2,
            f"expected 'u v' or 'u v weight', but found {found}; "
            "with more columns, name three of them source, target and weight",
        )
    are_integers = len(table) > 2 and all(
        is_integer(cell) for k in (len(table) // 2, -1) for cell in table.cells(k)[:2]
    )
    for row in range(len(table)):
        cells = table.cells(row)
        is_heading = are_integers and width == 2 and not any(map(is_number, cells))
        if len(cells) == width and (width == 2 or is_number(cells[2])) and not is_heading:
            return row, width, list(range(width)), False
    raise table.error(len(table) - 1, f"{show(table.cells(-1)[-1])} is not a number")


def _integer_edges(table: Table, first: int, width: int) -> tuple[Array, Labels, Array] | None:
    """The quick way, where the labels are plain integers."""
    dtype = np.dtype([("ends", np.int64, (2,)), ("rest", np.float64, (width - 2,))])
    rows = table.rows[first:]
    if not rows or not all(map(is_integer, table.cells(-1)[:2])):
        return None
    if _PADDED_INTEGER.search("\n" + "\n".join(rows)):
        return None
    try:
        block = np.loadtxt(rows, dtype, None, table.separator, ndmin=1)
    except ValueError:
        return None
    if not (np.abs(block["rest"]) < 2**53).all():
        return None
    labels, ends = np.unique(block["ends"], return_inverse=True)
    return ends.reshape(-1, 2).T, labels.tolist(), block["rest"].ravel()


def _labelled_edges(
    table: Table, first: int, width: int, columns: list[int]
) -> tuple[Array, Labels, Array]:
    cells = table.all_cells(first, width)
    ends = [""] * (2 * len(cells) // width)
    ends[::2], ends[1::2] = cells[columns[0] :: width], cells[columns[1] :: width]
    texts, places = numbered(ends)
    if "" in texts:
        raise table.error(first + ends.index("") // 2, "a node's label is empty")
    labels = typed_labels(texts)
    if labels and isinstance(labels[0], int):
        ordered, rank = np.unique(np.array(labels), return_inverse=True)
        labels, places = ordered.tolist(), rank[places]
    weights = table.parse(cells[columns[2] :: width], first) if len(columns) > 2 else np.empty(0)
    return places.reshape(-1, 2).T, labels, weights


def read(table: Table) -> Listing:
    if _has_attributes(table):
        table.rewrite(lambda row: _ATTRIBUTES.sub(lambda match: match[1] or "1", row))
    first, width, columns, is_headed = _locate(table)
    quick = _integer_edges(table, first, width) if columns == list(range(width)) else None
    ends, labels, weights = quick or _labelled_edges(table, first, width, columns)
    check_size(str(table.path), len(labels), ends.shape[1])
    is_weighted = len(columns) > 2
    _check_passed_over(table, first - (is_headed and is_weighted), width, labels)
    if is_headed and not table.comments:  # from a spreadsheet, then
        _check_typing(table, labels)
    elif not (is_weighted or first or table.comments):
        _check_first_edge(table, ends, labels)
    values = weights if is_weighted else np.ones(ends.shape[1])
    form = Sparse(len(labels), ends[0].copy(), ends[1].copy(), values)
    return Listing(form, tuple(labels), "terms", lambda k: table.line(first + k), is_weighted)


def _check_passed_over(table: Table, titles: int, width: int, labels: Labels) -> None:
    """What was taken for a title or a comment must not look like an edge."""
    known = set(map(str, labels)) if titles else set()
    for row in range(titles):
        cells = table.cells(row)
        if known.intersection(cells[: 2 if len(cells) <= width else 1]):
            layout = "'u v weight'" if width == 3 else "'u v'"
            cause = f"names a node, but is not a row {layout} like the rest, or reads as a header"
            raise table.error(row, f"{show(table.rows[row])} {cause}")
    if not labels or isinstance(labels[0], int):
        return
    for comment in table.comments:
        cells = table.split(comment)
        if (
            re.match(r".\w", comment)
            and len(cells) == width
            and (is_number(cells[-1]) or cells[1] in labels)
        ):
            raise InputError(
                f"{table.path}: {show(comment)} could be an edge or a comment; "
                "quote the label, or put a space after the comment's mark"
            )


def _check_typing(table: Table, labels: Labels) -> None:
    if not labels:
        raise table.error(len(table) - 1, "no edge follows the header; is the file truncated?")
    spellings: dict[str, str] = {}
    for label in labels:
        if isinstance(label, str) and len(label) > 2 and label.isalpha():
            other = spellings.setdefault(label.casefold(), label)
            if other != label:
                raise InputError(
                    f"{table.path}: {show(other)} and {show(label)} differ only in letter case; "
                    "spell them alike or, if they are two nodes, put a '#' before the header"
                )


def _check_first_edge(table: Table, ends: Array, labels: Labels) -> None:
    """Two words that never come again, and that name columns or are the only such pair."""
    is_alone = np.bincount(ends.ravel())[ends].sum(axis=0) == 2
    words = [str(labels[end]).lower() for end in ends[:, 0]]
    if not is_alone[0] or not all(word.isalpha() and len(word) > 2 for word in words):
        return
    names_column = any(column.fullmatch(word) for column in _COLUMNS for word in words)
    if names_column or is_alone.sum() == 1 < is_alone.size:
        cause = "could be a header or an edge; start the file with the header 'source target'"
        raise table.error(0, f"{show(table.rows[0])} {cause}")


def _is_read_in_order(terms: Sparse, labels: Labels) -> bool:
    """Whether `read` would find all the nodes in the edges, and in this order."""
    ends = np.column_stack([terms.rows, terms.columns]).ravel()
    used, appearances = np.unique(ends, return_index=True)
    ranks = appearances if labels and isinstance(labels[0], str) else np.array(labels)
    return used.size == terms.size and bool((np.diff(ranks) > 0).all())


def write(draft: Draft) -> Iterator[str]:
    terms = draft.terms
    facts = {"problem": draft.kind, **draft.facts}
    used = np.union1d(terms.rows, terms.columns).tolist()
    if not (survives_as_text(draft.labels) and survives_as_text([draft.labels[k] for k in used])):
        facts["names"] = plain_labels(draft.labels)
        draft = draft._replace(labels=range(terms.size))
    if not _is_read_in_order(terms, draft.labels):
        facts["order"] = plain_labels(draft.labels)
    texts = np.array([str(label) for label in draft.labels], object)
    yield from note_line("#", facts)
    yield "source\ttarget\tweight"
    cells = texts[terms.rows], texts[terms.columns], number_texts(terms.values)
    yield from map("\t".join, zip(*cells, strict=True))
