"""Labels as they stand in text files."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_HARMLESS = re.compile(r"\w[\w./:-]*")  # no separator, quote, comment or formula


def is_integer(text: str) -> bool:
    """Written as an integer is written: `007` is a name, not 7."""
    return _INTEGER.fullmatch(text) is not None


def typed_labels(texts: Sequence[str]) -> Sequence[Hashable]:
    """Integers if all of them are, and otherwise the texts."""
    return [int(text) for text in texts] if all(map(is_integer, texts)) else texts


def survives_as_text(labels: Sequence[Hashable]) -> bool:
    """Whether these labels, written plainly, are harmless and come back the same."""
    texts = [str(label) for label in labels]
    return all(map(_HARMLESS.fullmatch, texts)) and list(typed_labels(texts)) == list(labels)
