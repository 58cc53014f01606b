"""The ways to run a generation on a presolved network, and which of them are worth racing."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import sqrt
from typing import Protocol

from hopsolve.core.arrays import Words
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.engine import lanes, merging, walks
from hopsolve.engine.bifurcation import MakeSwarm, Particles, bifurcate
from hopsolve.engine.layout import Layout
from hopsolve.engine.race import Generation
from hopsolve.engine.rows import Rows
from hopsolve.linalg.network import Network, Population, State
from hopsolve.schedules.bifurcation import TUNED
from hopsolve.schedules.temperatures import USUAL, Heating

TILED = 400_000  # neurons, from which a mesh is searched better in tiles than whole
_BOUT_SWEEPS = 600  # after which merging into one state has stalled
_MERGES_PER_ANNEAL = 4  # each with other donors of the 64
_OUTWEIGHS_MERGES = 1.5e7  # ticks
_PROBE_SWEEPS = 24  # enough for local order to form
_PROBE_DONORS = 7  # with these, the shares below tell meshes from random graphs
_PROBE_DEGREE = 24  # networks with more neighbours than this never pass the probe
_LOCAL_SHARE, _NEARLY_LOCAL_SHARE = 0.22, 0.38  # the probe's blocks, beside the neurons
_REHEATS = 0.3  # the share of repeated generations that start from the best state
_SHORT, _HOT = Heating(warmth=1.3), Heating(warmth=2.0, chill=2.0)
_REHEAT = Heating(warmth=0.65, hubs=0.0)

Opening = tuple[
    list[Generation[Population]], State | None
]  # the favourite first; any state found on the way


class Portfolio(Protocol):
    sweep_work: float
    least_work: float  # of a generation

    def open(self, island: Island) -> Steps[Opening]: ...

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        """Search near a state."""

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """The best that can be made of `best` and a generation that took `work`."""


def _is_glassy(network: Network) -> bool:
    """Whether the fields are as random as in a spin glass: no bias, and no sign that prevails."""
    total, _, power, _ = network.sums
    return bool((total**2).sum() < 4 * power.sum() and power[-1] < 0.02 * power.sum())


def _may_order(network: Network) -> bool:
    """Whether it may be like a magnet in a field. That orders at a higher temperature than the
    losses after a quench suggest, since a quench leaves it in many small domains."""
    total, reach, _, _ = network.sums
    return bool(reach[-1] > 0 or total.sum() < -0.3 * reach.sum())


def is_penalised(network: Network) -> bool:
    """Whether neurons mostly repel each other and linear terms push back, which is how
    constraints look once they are folded in as penalties."""
    total, reach, _, _ = network.sums
    repulsion, coupling = (sums.sum() - 2 * sums[-1] for sums in (total, reach))
    return bool(repulsion > 0.6 * coupling and reach[-1] > 0.3 * coupling)


def _with_walks(
    island: Island,
    entrants: list[Generation[Population]],
    network: Network,
    rows: Callable[[], Rows] | None,
) -> list[Generation[Population]]:
    """Add tabu search where there are rows, and put hopping first where there are penalties."""
    if rows is None:
        return entrants
    entrants = [*entrants, lambda island, work, _: walks.tabu(rows(), island, work)]
    if is_penalised(network):
        island.facts["engine"] = "hopping"
        entrants.insert(0, lambda island, work, _: walks.hop(rows(), island, work))
    return entrants


class RowPortfolio:
    least_work = 30 * CALL

    def __init__(self, rows: Rows, make: MakeSwarm = Particles) -> None:
        self.rows, self._make = rows, make
        self.sweep_work = 16 * rows.replica_work

    def open(self, island: Island) -> Steps[Opening]:
        yield 5 * CALL
        network = self.rows.network
        entrants: list[Generation[Population]] = [self.bifurcate, self._anneal]
        island.facts["engine"] = "bifurcation"
        if not _is_glassy(network):
            entrants, island.facts["engine"] = entrants[::-1], "dense annealing"
        return _with_walks(island, entrants, network, lambda: self.rows), None

    def bifurcate(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        controls = TUNED.varied(island.random) if varies else TUNED
        return bifurcate(self.rows, island, work, controls, self._make)

    def _anneal(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        heating = Heating.varied(island.random) if varies else USUAL
        return walks.anneal(self.rows, island, work, heating=heating)

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return walks.anneal(self.rows, island, work, words, _REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """The better state. In a dense network, differences never fall into pieces."""
        yield 0.0
        found = population.best()
        return found if best is None or found.energy <= best.energy else best


class LanePortfolio:
    """Given a way to get `rows`, walks on them race too."""

    least_work = RowPortfolio.least_work

    def __init__(
        self,
        layout: Layout,
        rows: Callable[[], Rows] | None,
        make: lanes.MakeReplicas = lanes.Lanes,
    ) -> None:
        self.layout, self.network, self.rows = layout, layout.network, rows
        self._cool = partial(lanes.anneal, layout, make=make)
        self.sweep_work = layout.anneal_work
        self._pool, self._is_renewed = merging.Pool(self.network), False
        self._merger = merging.BlockMerger(self.network, _PROBE_DONORS)

    def open(self, island: Island) -> Steps[Opening]:
        entrants, state = yield from self._probe(island)
        island.facts["engine"] = "annealing" if entrants[0] == self._anneal else "merging"
        if _may_order(self.network):
            entrants.append(self._anneal_hot)
        return _with_walks(island, entrants, self.network, self.rows), state

    def _probe(self, island: Island) -> Steps[Opening]:
        """Where independent replicas share most of their structure, as on meshes, merging many
        short anneals beats any long run. A probe measures how much they share."""
        network = self.network
        if network.degree > _PROBE_DEGREE or network.size > 2 * TILED:  # or it would be tiled
            return [self._anneal], None
        work = _PROBE_SWEEPS * self.sweep_work
        population = yield from self._cool(island, work, selections=0)
        if island.remaining < merging.BLOCK_PASSES * network.pass_work:
            best = yield from merging.merge_population(island, network, population, 32)
            return [self._anneal], best
        best, donors = population.best(), population.ranking()[1 : _PROBE_DONORS + 1]
        blocks = yield from merging.blocks_of(island, network, best, population.words, donors)
        share = blocks.network.size / network.size
        if share > _NEARLY_LOCAL_SHARE:
            return [self._anneal], best
        if island.remaining + GRACE > merging.improving_work(network, blocks):
            best = yield from merging.improve_by_blocks(island, network, best, blocks)
        if share > _LOCAL_SHARE:
            return [self._anneal, self._merge_short_anneals], best
        return [self._merge_short_anneals, self._anneal], best

    def _anneal(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        anneal, random = partial(self._cool, island, work), island.random
        if not varies:
            return anneal()
        heating, selections = Heating.varied(random), random.choice((20, 50, 150))
        if self._pool.best is not None and random.random() < _REHEATS:
            heating = heating._replace(warmth=random.uniform(0.5, 0.9))
            return anneal(start=self._pool.best.words, heating=heating, selections=selections)
        return anneal(heating=heating, selections=selections)

    def _anneal_hot(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        return self._cool(island, work, heating=_HOT)

    def _merge_short_anneals(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        """A long run is several bouts, merged in turn: one state that is only ever improved
        stalls, as its donors are so much worse than it is."""
        end, pool, best = island.spent + work, merging.Pool(self.network), None
        planned = min(work, island.remaining)
        # Merges of small networks are mostly Python, which one thread runs at a time. A long
        # search can afford anneals that outweigh them.
        least = min(island.spent / 30, _OUTWEIGHS_MERGES)
        usual = max(_BOUT_SWEEPS * self.layout.anneal_work, 3 * least)
        each = planned / max(1, round(planned / usual))
        while best is None or (left := min(end - island.spent, island.remaining)) > each / 4:
            found = yield from self._bout(island, each if best is None else min(each, left), least)
            best = yield from pool.absorb(island, best, Population.of(found), each)
        return Population.of(best)

    def _bout(self, island: Island, work: float, least: float) -> Steps[State]:
        end, best = island.spent + work, None
        each = max(4 * sqrt(max(work, 0) * self.layout.anneal_work), least)
        while best is None or min(end - island.spent, island.remaining) > 1.5 * each:
            anneal = self._cool(island, each, heating=_SHORT, selections=0)
            population = yield from anneal
            best, donors = best or population.best(), population.ranking()
            for _ in range(_MERGES_PER_ANNEAL):
                used = self._merger.donors
                best = yield from self._merger.merge(island, best, population.words, donors)
                donors = donors[used:]
                if island.spent > end:
                    break
        return best

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return self._cool(island, work, start=words, heating=_REHEAT)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """A stale pool makes way for one that knows nothing of `best`, to find another valley."""
        if self._pool.is_stale:
            self._pool, self._is_renewed = merging.Pool(self.network), True
        if best is None or not self._is_renewed:
            return (yield from self._pool.absorb(island, best, population, work))
        found = yield from self._pool.absorb(island, self._pool.best, population, work)
        return (yield from merging.merge_two(island, self.network, best, found))
