"""Sharing work among several ways to run a generation, by how each has done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hopsolve.core.steps import Island, Steps
from hopsolve.linalg.network import Population

Generation = Callable[[Island, float], Steps[Population]]

_GROWTH = 3.0
_TRAILING_SHARE = 0.15
_LAST_STRETCH = 5.0  # the leader takes all that is left once that is under this many generations


@dataclass(eq=False)
class Entrant:
    generation: Generation
    spent: float = 0.0
    results: list[list[float]] = field(default_factory=list)  # energies, by level of work

    def lead_over(self, other: Entrant) -> float:
        """By how much it beat the other at equal work, on the two highest levels that both ran."""
        pairs = list(zip(self.results, other.results, strict=False))[-2:]
        return sum(
            weight * (sum(theirs) / len(theirs) - sum(ours) / len(ours))
            for weight, (ours, theirs) in zip((2, 1), reversed(pairs), strict=False)
        )


class Race:
    """Each entrant runs generations of growing work, up to `longest`. The one that is ahead at
    equal work gets most of the time. The first entrant leads until another has beaten it."""

    def __init__(self, generations: Sequence[Generation], shortest: float, longest: float) -> None:
        self.entrants = [Entrant(generation) for generation in generations]
        self.leader = self.entrants[0]
        self.levels = [shortest]
        while self.levels[-1] < longest:
            self.levels.append(self.levels[-1] * _GROWTH)

    def _level(self, entrant: Entrant) -> int:
        return min(len(entrant.results), len(self.levels) - 1)

    def _turn(self, entrant: Entrant) -> float:
        is_behind = entrant is not self.leader and (
            len(entrant.results) < 2 or self.leader.lead_over(entrant) > 0
        )
        spent = entrant.spent + self.levels[self._level(entrant)]
        return spent / _TRAILING_SHARE if is_behind else spent

    def run_next(self, island: Island) -> Steps[Population]:
        """Run one generation of whichever entrant is due."""
        planned = self.levels[self._level(self.leader)]
        is_top = len(self.leader.results) >= len(self.levels) - 1
        if island.remaining < planned * (1.5 if is_top else _LAST_STRETCH):
            return (yield from self.leader.generation(island, 1.5 * max(island.remaining, 0.0)))
        entrant = min(self.entrants, key=self._turn)
        level, before = self._level(entrant), island.spent
        population = yield from entrant.generation(
            island, min(self.levels[level], island.remaining / 2)
        )
        entrant.spent += island.spent - before
        if level == len(entrant.results):
            entrant.results.append([])
        entrant.results[level].append(float(population.energies.min()))
        for rival in self.entrants:
            if len(rival.results) >= 2 and rival.lead_over(self.leader) > 0:
                self.leader = rival
        return population
