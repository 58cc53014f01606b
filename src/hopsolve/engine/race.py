"""Sharing work among several ways to run a generation, by how each has done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from hopsolve.core.steps import Island, Steps
from hopsolve.linalg.network import Population

# It gets its work, and whether to vary its settings: tuned ones serve while generations grow, but
# no one setting suits every problem, and repeats with equal ones tend to fall alike.
Generation = Callable[[Island, float, bool], Steps[Population]]

_GROWTH = 3.0
_TRAILING_SHARE = 0.15
_LAST_STRETCH = 5.0  # the leader takes all that is left once that is under this many generations


@dataclass(eq=False)
class Entrant:
    generation: Generation
    spent: float = 0.0
    results: list[list[float]] = field(default_factory=list)  # energies, by level of work

    def lead_over(self, other: Entrant, handicap: float = 0.0) -> float:
        """By how much it beat the other on the two highest levels that both ran.

        With a `handicap`, the other is credited with that share of its gain at the next level.
        """
        ours, theirs = (
            [sum(energies) / len(energies) for energies in e.results] for e in (self, other)
        )
        lead = 0.0
        for level in range(min(len(ours), len(theirs)))[-2:]:
            gain = max(theirs[level] - theirs[level + 1], 0) if level + 1 < len(theirs) else 0
            lead = lead / 2 + theirs[level] - handicap * gain - ours[level]
        return lead


class Race:
    """Each entrant runs generations of growing work, up to `longest`, and the leader gets most
    of the time. The first entrant leads until another does clearly better on less work."""

    def __init__(self, generations: Sequence[Generation], shortest: float, longest: float) -> None:
        self.entrants = [Entrant(generation) for generation in generations]
        self.leader = self.entrants[0]
        self.levels = [shortest]
        while self.levels[-1] * _GROWTH <= longest:
            self.levels.append(self.levels[-1] * _GROWTH)

    def _level(self, entrant: Entrant) -> int:
        return min(len(entrant.results), len(self.levels) - 1)

    def _turn(self, entrant: Entrant) -> float:
        """When the entrant is due, in ticks of the leader."""
        spent = entrant.spent + self.levels[self._level(entrant)]
        if entrant is self.leader:
            return spent
        if not entrant.results:
            return (2 + _GROWTH) * spent  # after the leader's first two
        is_level = len(entrant.results) > 2 and entrant.lead_over(self.leader) >= 0
        return spent / (0.5 if is_level else _TRAILING_SHARE)

    def _review(self) -> None:
        for rival in self.entrants:
            if rival.results and len(self.leader.results) >= min(
                len(rival.results) + 1, len(self.levels)
            ):
                handicap = 1.0 if len(rival.results) == 1 else 0.5
                if rival.lead_over(self.leader, handicap) > 0:
                    rival.spent = max(rival.spent, self.leader.spent)
                    self.leader.spent *= _TRAILING_SHARE
                    self.leader = rival

    def run_next(self, island: Island) -> Steps[Population]:
        """Run one generation of whichever entrant is due."""
        planned = self.levels[self._level(self.leader)]
        is_top = len(self.leader.results) >= len(self.levels) - 1
        if island.remaining < planned * (1.5 if is_top else _LAST_STRETCH):
            return (
                yield from self.leader.generation(island, 1.5 * max(island.remaining, 0.0), False)
            )
        entrant = min(self.entrants, key=self._turn)
        level, before = self._level(entrant), island.spent
        work = min(self.levels[level], island.remaining / 2)
        population = yield from entrant.generation(island, work, level < len(entrant.results))
        entrant.spent += island.spent - before
        if level == len(entrant.results):
            entrant.results.append([])
        entrant.results[level].append(float(population.energies.min()))
        self._review()
        return population
