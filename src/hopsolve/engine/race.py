"""Sharing work among several ways to run a generation, by how each has done."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from hopsolve.core.arrays import Array
from hopsolve.core.steps import Island, Steps


class Outcome(Protocol):
    @property
    def energies(self) -> Array: ...


T = TypeVar("T", bound=Outcome)

# It gets its work, and whether to vary its settings: tuned ones serve while generations grow, but
# no one setting suits every problem, and repeats with equal ones tend to fall alike.
Generation = Callable[[Island, float, bool], Steps[T]]

_GROWTH = 3.0  # of a generation, so that all earlier ones cost half as much as the last
_TRAILING_SHARE, _LEVEL_SHARE = 0.15, 0.5  # of the leader's work, for one behind and one level
_LAST_STRETCH = 5.0  # the leader takes all that is left once that is under this many generations


@dataclass(eq=False)
class Entrant(Generic[T]):
    generation: Generation[T]
    spent: float = 0.0
    results: dict[int, list[float]] = field(default_factory=dict)  # energies, by level of work

    @property
    def level(self) -> int:
        """The highest that it has run."""
        return max(self.results, default=-1)

    def _mean(self, level: int) -> float:
        return sum(self.results[level]) / len(self.results[level])

    def lead_over(self, other: Entrant[T], handicap: float = 0.0) -> float:
        """By how much it beat the other on the two highest levels that both ran.

        With a `handicap`, the other is credited with that share of its gain at the next level.
        """
        lead = 0.0
        for level in sorted(self.results.keys() & other.results.keys())[-2:]:
            theirs = other._mean(level)
            gain = max(theirs - other._mean(level + 1), 0) if level + 1 in other.results else 0
            lead = lead / 2 + theirs - handicap * gain - self._mean(level)
        return lead


class Race(Generic[T]):
    """Each entrant runs generations of growing work, up to `longest`, and the leader gets most
    of the time. The first entrant leads until another does clearly better on less work."""

    def __init__(
        self, generations: Sequence[Generation[T]], shortest: float, longest: float
    ) -> None:
        self.entrants = [Entrant(generation) for generation in generations]
        self.leader = self.entrants[0]
        self._works = [shortest]
        while self._works[-1] * _GROWTH <= longest:
            self._works.append(self._works[-1] * _GROWTH)
        self._top = len(self._works) - 1

    def _next_level(self, entrant: Entrant[T]) -> int:
        return min(entrant.level + 1, self._top)

    def _turn(self, entrant: Entrant[T]) -> float:
        """When the entrant is due, in ticks of the leader."""
        spent = entrant.spent + self._works[self._next_level(entrant)]
        if entrant is self.leader:
            return spent
        if not entrant.results:
            return (2 + _GROWTH) * spent  # after the leader's first two
        return spent / (_LEVEL_SHARE if self._keeps_up(entrant) else _TRAILING_SHARE)

    def _keeps_up(self, entrant: Entrant[T]) -> bool:
        return entrant.level >= 1 and entrant.lead_over(self.leader) >= 0

    def _review(self) -> None:
        for rival in self.entrants:
            if rival.results and self.leader.level >= self._next_level(rival):
                handicap = 1.0 if len(rival.results) == 1 else 0.5
                if rival.lead_over(self.leader, handicap) > 0:
                    rival.spent = max(rival.spent, self.leader.spent)
                    self.leader.spent *= _TRAILING_SHARE
                    self.leader = rival

    def run_next(self, island: Island, may_end: bool = True) -> Steps[T]:
        """Run one generation of whichever entrant is due. If it `may_end` the search, the last
        generation takes all the work that is left."""
        level, entrant = self._next_level(self.leader), min(self.entrants, key=self._turn)
        is_last = island.remaining < self._works[level] * (
            1.5 if level == self._top else _LAST_STRETCH
        )
        is_contested = (
            entrant is not self.leader
            and self._keeps_up(entrant)
            and self._works[self._next_level(entrant)] < island.remaining / 12
        )
        if may_end and is_last and not is_contested:
            # More than is left, so that it stretches if the machine proves faster than thought.
            work = 1.5 * max(island.remaining, 0.0)
            return (yield from self.leader.generation(island, work, False))
        level, before = self._next_level(entrant), island.spent
        work = min(self._works[level], max(island.remaining, 0.0) / 2)
        population = yield from entrant.generation(island, work, level == entrant.level)
        used = island.spent - before
        while level < self._top and used > 2.2 * self._works[level]:  # it cannot run so short
            level += 1
        entrant.spent += used
        entrant.results.setdefault(level, []).append(float(population.energies.min()))
        self._review()
        return population
