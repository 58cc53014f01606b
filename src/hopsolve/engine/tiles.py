"""Very large sparse networks: an order with locality, and a search of one tile at a time.

A tile fits in the cache, and its rim is held. Each round cuts the network anew, so that the seams
move. An island then needs one state of the whole, instead of 64 and a pool of them.
"""

from __future__ import annotations

from math import inf

import numpy as np

from hopsolve.core.arrays import Array, Words
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine import merging
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.portfolio import TILED, LanePortfolio, Opening
from hopsolve.kernels import tiles
from hopsolve.linalg.network import Network, Population, State
from hopsolve.presolve.parts import split
from hopsolve.presolve.reduction import Reduction

SCATTERED = 150_000  # neurons, from which a state no longer fits in a core's own cache
_NEAR = 30_000  # a neighbour within this many places is likely to be in the cache
_TILE, _TILE_ENTRIES = 40_000, 250_000  # neurons and entries: about a megabyte
_RIM = 0.08  # the most of a tile's entries that may cross its rim; meshes have 0.01 to 0.06
_FIRST_SWEEPS, _GROWTH = 200, 3  # of a tile in the second round, and from round to round
_MOST_SWEEPS = 20_000  # beyond which more rounds do better than longer ones
_OVERHEAD = 250  # the sweeps that it costs to cut a tile out, lay it out and probe it
_STINT = 400  # sweeps of the whole between two reports, each of which costs about 20


def localise(island: Island, reduction: Reduction) -> Steps[Reduction]:
    """Where most neighbours lie far apart, put the neurons in breadth-first order."""
    network = reduction.network
    assert network.indices is not None
    if network.size < SCATTERED or not reduction.can_shrink(island):
        return reduction
    places = np.linspace(0, network.indptr[-2], 500, endpoint=False).astype(np.uint32)
    heads = network.indices[places[places < network.indices.size]].astype(np.int64)
    tails = network.indptr.searchsorted(places[: heads.size], "right") - 1
    if 4 * ((abs(heads - tails) > _NEAR) & (heads < network.size - 1)).sum() <= heads.size:
        return reduction
    parts = yield from split(network)
    return (yield from reduction.reorder(np.append(parts.members, network.size - 1)))


class _Cutter:
    def __init__(self, network: Network) -> None:
        self.network, self.left, self.cursor = network, 0, 0
        self._is_taken = np.zeros(network.size, np.bool_)
        self._places = np.zeros(network.size, np.uint32)

    def begin_round(self, cursor: int) -> None:
        self._is_taken[:], self.left, self.cursor = False, self.network.size - 1, cursor

    def next_tile(self, words: Words) -> Steps[tuple[Array, Network, float]]:
        """Its neurons, its network, and the share of its entries that cross its rim."""
        network, members = self.network, np.empty(min(_TILE, self.left), np.uint32)
        size, entries, self.cursor = tiles.grow_tile(
            network.indptr, network.indices, self._is_taken, self.cursor, members, _TILE_ENTRIES
        )
        self.left -= size
        (tails, heads), values = np.empty((2, entries + 1), np.uint32), np.empty(entries + 1)
        count, crossing = tiles.cut_out(
            *network.arrays, words, members[:size], self._places, tails, heads, values
        )
        tile = Network.from_edges(size + 1, tails[:count], heads[:count], values[:count])
        yield 10 * CALL + 12 * entries
        return members[:size], tile, crossing / max(entries, 1)


def has_tiles(network: Network) -> Steps[bool]:
    """Whether it is large, and like a mesh. A piece of a random graph is nearly all rim."""
    if network.size < TILED:
        return False
    cutter, words, rims = _Cutter(network), network.zeros(), []
    for place in (1, 3, 5):
        cutter.begin_round(place * network.size // 6)
        rims.append((yield from cutter.next_tile(words))[2])
    return max(rims) < _RIM


class TilePortfolio:
    least_work = LanePortfolio.least_work

    def __init__(self, network: Network, first: Words) -> None:
        """All islands start from the same `first` state, so that their differences are local."""
        self.network, self.sweep_work = network, network.pass_work
        self._cutter, self._first = _Cutter(network), first
        self._best: State | None = None
        self._sweeps = -1.0  # for each tile in this round; without end in the last

    def open(self, island: Island) -> Steps[Opening]:
        island.facts["engine"] = "tiles"
        self._best = (yield from self.network.measure(self._first)).state(0)
        return [self._stint], None

    def _begin_round(self, island: Island) -> None:
        self._cutter.begin_round(island.random.randrange(self.network.size - 1))
        sweeps = min(max(_GROWTH * self._sweeps, _FIRST_SWEEPS), _MOST_SWEEPS)
        is_last = island.remaining < (2 * _OVERHEAD + _GROWTH * sweeps) * self.sweep_work
        self._sweeps = 0 if self._sweeps < 0 else inf if is_last else sweeps

    def _stint(self, island: Island, work: float, varies: bool) -> Steps[Population]:
        """Go on with the round. It sets its own pace, whatever the `work`."""
        assert self._best is not None
        energy, words = self._best.energy, self._best.words.copy()
        end, cutter = island.spent + _STINT * self.sweep_work, self._cutter
        reserve = 20 * self.sweep_work * self.network.scatter**0.5
        if cutter.left == 0:
            self._begin_round(island)
        while cutter.left:
            share = 1 / cutter.left
            members, tile, _ = yield from cutter.next_tile(words)
            affordable = (island.remaining - reserve) * share * members.size
            work = min(self._sweeps * tile.pass_work, affordable - _OVERHEAD * tile.pass_work)
            held = State(0.0, np.append(words[members], words[-1]))
            found = yield from _search(island, tile, held, work)
            words[members] = found.words[:-1] ^ found.words[-1] ^ words[-1]
            energy += found.energy
            if island.spent > end or island.remaining < reserve:
                break
        self._best = State(energy, words)
        return Population.of(self._best)

    def reheat(self, island: Island, work: float, words: Words) -> Steps[Population]:
        return self._stint(island, work, False)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """Merging another island's state unites the tiles that each has improved."""
        assert self._best is not None
        if population.words is not self._best.words:
            self._best = yield from merging.merge_two(
                island, self.network, self._best, population.best()
            )
        return self._best


def _search(island: Island, tile: Network, held: State, work: float) -> Steps[State]:
    """The engine on one tile. The energy is counted from that of `held`."""
    reduction = yield from Reduction(tile).simplify(island)
    words = reduction.network.zeros()
    if reduction.network.size > 1:
        losses, _ = yield from survey(island, reduction.network)
        reduction, layout = yield from lay_out(island, reduction, losses)
        portfolio = LanePortfolio(layout, None)
        generations, best = yield from portfolio.open(island)
        if best is None or work > 30 * portfolio.sweep_work:
            known = yield from layout.network.settle(island, reduction.restrict(held.words))
            best = yield from portfolio.absorb(island, best, Population.of(known), 0.0)
            work = max(work, 30 * portfolio.sweep_work)
            population = yield from generations[0](island, work, False)
            best = yield from portfolio.absorb(island, best, population, work)
        words = best.words
    return (yield from merging.merge_pieces(tile, held, reduction.lift(words), [0]))
