"""What an island runs on a presolved network: one engine for lanes and one for rows."""

from __future__ import annotations

from functools import partial
from typing import Protocol

from hopsolve.core.arrays import Words
from hopsolve.core.steps import Island, Steps
from hopsolve.engine import lanes, merging, walks
from hopsolve.engine.bifurcation import bifurcate
from hopsolve.engine.layout import Layout
from hopsolve.engine.race import Generation
from hopsolve.engine.rows import Rows
from hopsolve.linalg.network import Population, State
from hopsolve.schedules.bifurcation import TUNED
from hopsolve.schedules.temperatures import USUAL, Heating

_POOL = 16
_MERGES_PER_ANNEAL = 4
_PROBE_SWEEPS = 24
_PROBE_DONORS = 7
_PROBE_DEGREE = 24  # networks with more neighbours than this never pass the probe
_LOCAL_SHARE, _NEARLY_LOCAL_SHARE = 0.29, 0.38  # the probe's blocks, beside the neurons
_REHEAT = Heating(warmth=0.65, hubs=0.0)


class Engine(Protocol):
    sweep_work: float

    def open(self, island: Island) -> Steps[tuple[list[Generation], State | None]]:
        """The entrants of the race, the favourite first, and any state found on the way."""

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        """Search near a state."""

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """The best that can be made of `best` and a generation that took `work`."""


class RowEngine:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.sweep_work = 16 * rows.replica_work

    def open(self, island: Island) -> Steps[tuple[list[Generation], State | None]]:
        """Bifurcation wins where the fields are as random as in a spin glass; elsewhere the
        walks do."""
        state = None
        if self.rows.temperatures is None:
            state = (yield from walks.anneal(self.rows, island, 2 * self.sweep_work)).best()
        total, _, power, _ = self.rows.network.sums
        if (total**2).sum() < 4 * power.sum() and power[-1] < 0.02 * power.sum():
            return [self._bifurcate, self._anneal], state
        return [self._anneal, self._tabu, self._bifurcate], state

    def _bifurcate(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        return bifurcate(self.rows, island, work, TUNED.varied(island.random) if varies else TUNED)

    def _anneal(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        heating = Heating.varied(island.random) if varies else USUAL
        return walks.anneal(self.rows, island, work, heating=heating)

    def _tabu(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        return walks.tabu(self.rows, island, work)

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return walks.anneal(self.rows, island, work, words, _REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        yield 0.0
        found = population.best()
        return found if best is None or found.energy <= best.energy else best


class LaneEngine:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.network = layout, layout.network
        self.sweep_work = layout.anneal_work
        self._pool: list[State] = []  # the results of recent generations, the newest first
        self._pool_merger = merging.BlockMerger(self.network, 4)
        self._merger = merging.BlockMerger(self.network, _PROBE_DONORS)
        self._best: State | None = None

    def open(self, island: Island) -> Steps[tuple[list[Generation], State | None]]:
        """Where independent replicas share most of their structure, as on meshes, merging many
        short anneals beats any long run. A probe measures how much they share."""
        network = self.network
        if network.degree > _PROBE_DEGREE:
            return [self._anneal], None
        work = _PROBE_SWEEPS * self.sweep_work
        population = yield from lanes.anneal(self.layout, island, work, selections=0)
        if island.remaining < merging.BLOCK_PASSES * network.pass_work:
            return [self._anneal], (
                yield from merging.merge_population(island, network, population, 32)
            )
        best, donors = population.best(), population.ranking()[1 : _PROBE_DONORS + 1]
        blocks = yield from merging.blocks_of(island, network, best, population.words, donors)
        share = blocks.network.size / network.size
        if share > _NEARLY_LOCAL_SHARE:
            return [self._anneal], best
        best = yield from merging.improve_by_blocks(island, network, best, blocks)
        self._pool.append(best)
        entrants: list[Generation] = [self._merge_short_anneals, self._anneal]
        return entrants[:: 1 if share < _LOCAL_SHARE else -1], best

    def _anneal(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        anneal, random = partial(lanes.anneal, self.layout, island, work), island.random
        if not varies:
            return anneal()
        heating, selections = Heating.varied(random), random.choice((20, 50, 150))
        if self._best is not None and random.random() < REHEATS:
            heating = heating._replace(warmth=random.uniform(0.5, 0.9))
            return anneal(start=self._best.words, heating=heating, selections=selections)
        return anneal(heating=heating, selections=selections)

    def _merge_short_anneals(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        end = island.spent + work
        each = 8 * self.sweep_work * (min(work, island.remaining) / self.sweep_work) ** (1 / 3)
        best: State | None = None
        while best is None or min(end - island.spent, island.remaining) > 2 * each:
            population = yield from lanes.anneal(self.layout, island, each, selections=0)
            best, donors = best or population.best(), population.ranking()
            for _ in range(_MERGES_PER_ANNEAL):
                used = self._merger.donors
                best = yield from self._merger.merge(island, best, population.words, donors)
                donors = donors[used:]
                if island.spent > end:
                    break
        return Population.of(best)

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return lanes.anneal(self.layout, island, work, start=words, heating=_REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        network, passes = self.network, work / self.network.pass_work
        count = min(32, int(passes / 30))
        found = yield from merging.merge_population(island, network, population, count)
        self._pool = [found, *self._pool[: _POOL - 1]]
        if best is not None:
            best, other = sorted((best, found), key=lambda state: state.energy)
            found = yield from merging.merge_pieces(network, best, other.words, [0])
        if passes > 5 * merging.BLOCK_PASSES and len(self._pool) > 1:
            donors = [0, *island.random.sample(range(1, len(self._pool)), len(self._pool) - 1)]
            pool = merging.stack(self._pool)
            found = yield from self._pool_merger.merge(island, found, pool, donors)
        self._best = found
        return found


REHEATS = 0.3
