"""The comment in which a written file keeps what its format cannot say.

It is `hopsolve: {...}`, a JSON object with any of `problem`, `sense`, `offset`, `names` (the
labels of the variables), `order` (the file's own names for them, in order) and `rows` (the names of
the constraints), and of the options of a graph's problem.
"""

from __future__ import annotations

import json
import re
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.formats.table import Table

_MARK = re.compile(r"^.[ \t]*hopsolve:[ \t]*(\{.*)", re.IGNORECASE | re.MULTILINE)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in ",;|=+@-"}
_TYPES: dict[str, Any] = {
    "problem": str,
    "sense": str,
    "offset": int | float,
    "names": list,
    "order": list,
    "rows": list,
    "weights": list,
    "sizes": list,
    "colors": int,
    "parts": int,
    "imbalance": int | float,
}


def to_plain(label: Hashable) -> Any:
    """A label as JSON holds it: tuples become lists, and anything unusual its text."""
    if isinstance(label, np.generic):
        label = label.item()
    if isinstance(label, tuple):
        return [to_plain(item) for item in label]
    is_plain = isinstance(label, str | int) or (isinstance(label, float) and np.isfinite(label))
    return label if is_plain or label is None else str(label)


def label_text(label: Hashable) -> str:
    """A label as a key of a JSON object."""
    if type(label) is int:  # the usual case, and many times quicker
        return str(label)
    plain = to_plain(label)
    return plain if isinstance(plain, str) else json.dumps(plain)


def from_plain(item: Any) -> Any:
    return tuple(map(from_plain, item)) if isinstance(item, list) else item


def note_line(comment: str, facts: dict[str, Any]) -> list[str]:
    """The note, or nothing. No part of a label can start a cell or a formula in a spreadsheet."""
    if not facts:
        return []
    text = _STRING.sub(lambda string: string[0].translate(_ESCAPES), json.dumps(facts))
    return [f"{comment} hopsolve: {text}"]


def plain_labels(labels: Iterable[Hashable]) -> list[Any]:
    plain = [to_plain(label) for label in labels]
    if len(set(map(repr, plain))) < len(plain):
        raise InputError(f"two labels read the same as text, among {show(plain)}")
    return plain


def unless_counted(key: str, labels: Sequence[Hashable], *bases: int) -> dict[str, Any]:
    """The fact that keeps labels, unless they count up from one of these numbers."""
    is_whole = all(isinstance(label, int | np.integer) for label in labels)
    is_counted = is_whole and any(list(labels) == [*range(b, b + len(labels))] for b in bases)
    return {} if is_counted else {key: plain_labels(labels)}


def note_in(comments: str, path: Path) -> dict[str, Any]:
    match = _MARK.search(comments)
    try:
        facts = json.loads(match[1]) if match else {}
    except (ValueError, RecursionError):
        facts = {"problem": None}
    if not all(isinstance(facts[key], _TYPES[key]) for key in facts.keys() & _TYPES.keys()):
        raise InputError(f"{path}: its 'hopsolve:' comment is damaged")
    return {key: from_plain(value) for key, value in facts.items()}


def read_note(table: Table) -> dict[str, Any]:
    return note_in("\n".join(table.comments), table.path)
