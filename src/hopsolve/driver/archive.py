"""The rechecked answers of a run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Problem


class Entry(NamedTuple):
    rank: tuple[float, float]  # the total violation, then the objective as one to minimise
    state: Array
    objective: float
    violations: dict[str, float]


class Archive:
    """The best states, each at least `min_distance` from every better one."""

    def __init__(self, problem: Problem, capacity: int, min_distance: int) -> None:
        self._problem, self._capacity, self._min_distance = problem, capacity, min_distance
        self._sign = 1 if problem.sense == "min" else -1
        self.entries: list[Entry] = []

    def _judged(self, state: Array) -> Entry:
        objective, violations = self._problem.judge(state)
        return Entry(
            (sum(violations.values()), self._sign * objective), state, objective, violations
        )

    def add(self, states: Iterable[Array]) -> bool:
        """Judge states from the problem's own data. Returns whether any was kept."""
        before = self.entries
        ranked = sorted([*before, *map(self._judged, states)], key=lambda entry: entry.rank)
        self.entries = ranked[:1] if self._capacity == 1 else self._spread(ranked)
        return len(before) != len(self.entries) or any(
            old is not new for old, new in zip(before, self.entries, strict=True)
        )

    def _spread(self, ranked: list[Entry]) -> list[Entry]:
        if self._min_distance == 1:
            distinct: dict[bytes, Entry] = {}
            for entry in ranked:
                distinct.setdefault(self._problem.identity(entry.state), entry)
            return list(distinct.values())[: self._capacity]
        kept: list[Entry] = []
        states = np.array([entry.state for entry in ranked[: self._capacity]])
        for entry in ranked:
            if (
                self._problem.distances(entry.state, states[: len(kept)]) >= self._min_distance
            ).all():
                states[len(kept)] = entry.state
                kept.append(entry)
                if len(kept) == self._capacity:
                    break
        return kept
