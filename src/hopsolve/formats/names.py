"""Labels as they stand in text files."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from unicodedata import is_normalized

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.scanning import number_words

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
    is_plain = all(map(_HARMLESS.fullmatch, texts)) and is_normalized("NFC", " ".join(texts))
    return is_plain and list(typed_labels(texts)) == list(labels)


def numbered(texts: list[str]) -> tuple[list[str], Array]:
    """The distinct texts in order of appearance, and each text's place among them."""
    text = np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)
    starts = np.concatenate([[0], np.flatnonzero(text == ord("\n")) + 1])
    places, firsts = np.empty((2, len(texts)), np.intp)
    slots = np.zeros(
        (1 << (3 * len(texts) // 2).bit_length(), 2), np.uint32 if text.size < 2**32 else np.int64
    )
    count = number_words(text, starts, slots, firsts, places)
    return [texts[k] for k in firsts[:count].tolist()], places
