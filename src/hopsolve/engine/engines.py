"""What an island runs on a presolved network: one engine for lanes and one for rows."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Words
from hopsolve.core.steps import Island, Steps
from hopsolve.engine import lanes, merging
from hopsolve.engine.layout import Layout
from hopsolve.engine.race import Generation
from hopsolve.engine.rows import Rows
from hopsolve.linalg.network import Population, State
from hopsolve.schedules.bifurcation import Controls

_POOL = 16
_PROBE_SWEEPS = 24
_PROBE_DONORS = 7
_LOCAL_SHARE = 0.36  # blocks of the probe, beside the neurons
_LOCAL_DEGREE = 14
_REHEAT = 0.65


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


class _ControlsSource:
    """The tuned controls while generations are growing, and varied ones once they repeat."""

    def __init__(self) -> None:
        self._longest = 0.0

    def for_work(self, island: Island, work: float) -> Controls:
        is_new, self._longest = work > self._longest, max(work, self._longest)
        return Controls() if is_new else Controls().varied(island.random)


def _warmth(island: Island) -> float:
    return island.random.choice((0.7, 1.0, 1.0, 1.3))


class RowEngine:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.sweep_work = 16 * rows.replica_work
        self._controls = _ControlsSource()

    def open(self, island: Island) -> Steps[tuple[list[Generation], State | None]]:
        state = None
        if self.rows.temperatures is None:
            state = (yield from self.rows.anneal(island, self.sweep_work)).best()
        return [self._bifurcate, self._anneal], state

    def _bifurcate(self, island: Island, work: float) -> Steps[Population]:
        return self.rows.bifurcate(island, work, self._controls.for_work(island, work))

    def _anneal(self, island: Island, work: float) -> Steps[Population]:
        return self.rows.anneal(island, work, warmth=_warmth(island))

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return self.rows.anneal(island, work, words, _REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        yield 0.0
        found = population.best()
        return found if best is None or found.energy <= best.energy else best


class LaneEngine:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.network = layout, layout.network
        self.sweep_work = layout.network.pass_work
        self._controls = _ControlsSource()
        self._pool: list[State] = []  # the results of recent generations, the newest first
        self._pool_merger = merging.BlockMerger(self.network, 4)
        self._merger = merging.BlockMerger(self.network, _PROBE_DONORS)

    def open(self, island: Island) -> Steps[tuple[list[Generation], State | None]]:
        """Where independent replicas share most of their structure, as on meshes, merging many
        short anneals beats any long run. A probe measures how much they share."""
        network, usual = self.network, [self._bifurcate, self._anneal]
        if network.degree > _LOCAL_DEGREE:
            return usual, None
        work = _PROBE_SWEEPS * self.layout.anneal_work
        population = yield from lanes.anneal(self.layout, island, work, selects=False)
        best = population.best()
        if island.remaining < merging.BLOCK_PASSES * network.pass_work:
            return usual, (yield from merging.merge_population(island, network, population, 32))
        donors = population.energies.argsort(kind="stable")[1 : _PROBE_DONORS + 1].tolist()
        blocks = yield from merging.blocks_of(island, network, best, population.words, donors)
        self.share = blocks.network.size / network.size
        if blocks.network.size > _LOCAL_SHARE * network.size:
            return usual, best
        best = yield from merging.improve_by_blocks(island, network, best, blocks)
        self._pool.append(best)
        return [self._merge_short_anneals, self._bifurcate], best

    def _bifurcate(self, island: Island, work: float) -> Steps[Population]:
        return lanes.bifurcate(self.layout, island, work, self._controls.for_work(island, work))

    def _anneal(self, island: Island, work: float) -> Steps[Population]:
        return lanes.anneal(self.layout, island, work, warmth=_warmth(island))

    def _merge_short_anneals(self, island: Island, work: float) -> Steps[Population]:
        layout, network, end = self.layout, self.network, island.spent + work
        sweeps = 8 * (min(work, island.remaining) / self.sweep_work) ** (1 / 3)
        best: State | None = None
        while (
            best is None or min(end - island.spent, island.remaining) > 2 * sweeps * self.sweep_work
        ):
            population = yield from lanes.anneal(
                layout, island, sweeps * layout.anneal_work, selects=False
            )
            best = best or population.best()
            donors = population.energies.argsort(kind="stable").tolist()
            for _ in range(ROUNDS):
                used = self._merger.donors
                best = yield from self._merger.merge(island, best, population.words, donors)
                donors = donors[used:]
                if island.spent > end:
                    break
        return Population(np.array([best.energy]), best.words)

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return lanes.anneal(self.layout, island, work, start=words, warmth=_REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        network, passes = self.network, work / self.sweep_work
        found = yield from merging.merge_population(
            island, network, population, min(32, int(passes / 30))
        )
        if all(abs(found.energy - state.energy) > network.rounding for state in self._pool[:3]):
            self._pool = [found, *self._pool[: _POOL - 1]]
        if best is None:
            return found
        best, other = sorted((best, found), key=lambda state: state.energy)
        best = yield from merging.merge_pieces(network, best, other.words, [0])
        if passes > 5 * merging.BLOCK_PASSES and self._pool:
            donors = [0, *island.random.sample(range(1, len(self._pool)), len(self._pool) - 1)]
            best = yield from self._pool_merger.merge(
                island, best, merging.stack(self._pool), donors
            )
        return best


ROUNDS = 4
