"""The rechecked answers of a run."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Problem

_RANK = attrgetter("rank")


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
        self._identities: set[bytes] = set()

    def _judged(self, state: Array) -> Entry:
        objective, violations = self._problem.judge(state)
        return Entry(
            (sum(violations.values()), self._sign * objective), state, objective, violations
        )

    def add(self, states: Iterable[Array]) -> bool:
        """Judge states from the problem's own data. Returns whether any was kept."""
        if self._capacity == 1 or self._min_distance == 1:
            return sum(map(self._insert, states)) > 0
        before = self.entries
        self.entries = self._spread(sorted([*before, *map(self._judged, states)], key=_RANK))
        return list(map(id, before)) != list(map(id, self.entries))

    def _insert(self, state: Array) -> bool:
        entries, identity = self.entries, self._problem.identity
        if (key := identity(state)) in self._identities:
            return False
        entry = self._judged(state)
        if len(entries) == self._capacity:
            if entry.rank >= entries[-1].rank:
                return False
            self._identities.remove(identity(entries.pop().state))
        insort(entries, entry, key=_RANK)
        self._identities.add(key)
        return True

    def _spread(self, ranked: list[Entry]) -> list[Entry]:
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
