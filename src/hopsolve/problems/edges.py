"""Naming the constraints of a graph's edges."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.inputs.labels import Labels


class EdgeNames(Sequence[str]):
    """Such as `edge[a,b]`, for so many rows to each edge."""

    def __init__(
        self, word: str, labels: Labels, tails: Array, heads: Array, each: int = 1
    ) -> None:
        self._word, self._labels, self._ends, self._each = word, labels, (tails, heads), each

    def __len__(self) -> int:
        return self._ends[0].size * self._each

    def __getitem__(self, row: int) -> str:  # type: ignore[override]
        tail, head = (self._labels[ends.item(row // self._each)] for ends in self._ends)
        return f"{self._word}[{tail},{head}]"


def broken_edges(labels: Labels, tails: Array, heads: Array, is_broken: Array) -> dict[str, float]:
    broken = np.flatnonzero(is_broken)
    pairs = zip(tails[broken].tolist(), heads[broken].tolist(), strict=True)
    return {f"edge[{labels[tail]},{labels[head]}]": 1.0 for tail, head in pairs}
