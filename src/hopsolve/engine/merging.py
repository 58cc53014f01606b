"""Making one state out of several, better than any of them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hopsolve.core.arrays import Words
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.engine.lanes import anneal
from hopsolve.engine.layout import lay_out, survey
from hopsolve.kernels import replicas, shrinking
from hopsolve.linalg.network import Network, Population, State
from hopsolve.presolve.reduction import SHRINK_PASSES, Reduction

BLOCK_PASSES = 80  # about what a merge of blocks costs, in sweeps
_BLOCK_SWEEPS = 150  # of an anneal of blocks, whose network is small and easy
_BLOCK_SHARE = 0.2  # the size that a network of blocks should have, beside the whole
_MOST_DONORS = 12  # more would leave blocks of single neurons
_STALE = 12  # generations without a gain, at least, after which a pool is stuck in its valley
_POOL = 16  # recent results that can be donors


def stack(states: Sequence[State]) -> Words:
    """Up to 64 single states as the first replicas of one array."""
    words = np.zeros_like(states[0].words)
    for replica, state in enumerate(states):
        words |= state.words & np.uint64(1 << replica)
    return words


def merge_pieces(
    network: Network, best: State, words: Words, donors: Sequence[int]
) -> Steps[State]:
    """Where a donor differs from `best` falls into pieces that do not touch: take the good ones."""
    merged, size = best.words.copy(), network.size
    change, visits = replicas.merge_pieces(
        *network.arrays,
        *(words, np.array(donors, np.int64), merged),
        *(np.empty(size, np.int8), np.empty(size + 1, np.uint32)),
    )
    yield 3 * CALL + (2.5 * visits + 2 * size * len(donors)) * network.scatter
    return State(best.energy + change, merged)


def merge_two(island: Island, network: Network, one: State, another: State) -> Steps[State]:
    """The better state, with the good pieces of the other if time allows."""
    better, worse = sorted((one, another), key=lambda state: state.energy)
    if island.remaining + GRACE <= 8 * network.pass_work * network.scatter:
        return better
    return (yield from merge_pieces(network, better, worse.words, [0]))


def merge_population(
    island: Island, network: Network, population: Population, count: int
) -> Steps[State]:
    """The best replica, with the good pieces of the next `count`, as far as time allows."""
    best = population.best()
    donors = population.ranking()[1 : count + 1]
    each = 4 * network.pass_work * network.scatter
    while donors and island.remaining > 4 * each:
        batch = max(1, int(min(island.slice, island.remaining / 2) / each))
        best = yield from merge_pieces(network, best, population.words, donors[:batch])
        donors = donors[batch:]
    return best


def blocks_of(
    island: Island, network: Network, best: State, words: Words, donors: Sequence[int]
) -> Steps[Reduction]:
    """Neurons that move together in `best` and all the donors become one block each."""
    reduction = Reduction(network)
    ties, mask = reduction.untied(), np.uint64(sum(1 << donor for donor in donors))
    shrinking.tie_agreeing(network.indptr, network.indices, best.words, words, mask, ties)
    yield 2 * CALL + 7 * network.pass_work
    reduction = yield from reduction.shrink(ties)
    return (yield from reduction.simplify(island))


def improving_work(network: Network, blocks: Reduction) -> float:
    """About what `improve_by_blocks` needs to be worth starting, and to end in time."""
    return 3 * _BLOCK_SWEEPS * blocks.network.pass_work + 10 * network.pass_work * network.scatter


def improve_by_blocks(
    island: Island, network: Network, best: State, blocks: Reduction
) -> Steps[State]:
    """Anneal a network of blocks, and take what is good of the result."""
    found = blocks.network.zeros()
    if blocks.network.size > 1:
        losses, _ = yield from survey(island, blocks.network)
        blocks, layout = yield from lay_out(island, blocks, losses)
        work = _BLOCK_SWEEPS * layout.anneal_work
        population = yield from anneal(layout, island, work, selections=0)
        found = (yield from merge_population(island, blocks.network, population, 32)).words
    return (yield from merge_pieces(network, best, blocks.lift(found), [0]))


class BlockMerger:
    """Searches all the mixes of several states at once, as a small network of blocks.

    One flip there moves a whole cluster. This is the genetic renormalisation of Houdayer and
    Martin. More donors make more and smaller blocks, so their number follows the size reached.
    """

    def __init__(self, network: Network, donors: int) -> None:
        self.network, self.donors = network, donors

    def merge(
        self, island: Island, best: State, words: Words, donors: Sequence[int]
    ) -> Steps[State]:
        """Improve `best` with as many of the first `donors` as suit."""
        network = self.network
        if not donors or island.remaining < (BLOCK_PASSES + 3 * SHRINK_PASSES) * network.pass_work:
            return best
        reduction = yield from blocks_of(island, network, best, words, donors[: self.donors])
        share = reduction.network.size / network.size
        if share > _BLOCK_SHARE:
            self.donors = max(2, min(self.donors, len(donors)) - 1)
        elif len(donors) > self.donors:
            self.donors = min(self.donors + 1, _MOST_DONORS)
        if share > 3 * _BLOCK_SHARE:
            return best
        return (yield from improve_by_blocks(island, network, best, reduction))


class Pool:
    """The results of recent generations, as donors for the best state."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.best: State | None = None
        self._recent: list[State] = []  # the newest first
        self._merger = BlockMerger(network, 4)
        self._age = self._age_at_gain = 0  # in generations

    @property
    def is_stale(self) -> bool:
        return self._age - self._age_at_gain >= max(self._age_at_gain, _STALE)

    def absorb(
        self, island: Island, best: State | None, population: Population, work: float
    ) -> Steps[State]:
        """Merge a generation into `best`, for a small share of the `work` that it took."""
        network = self.network
        passes = work / (network.pass_work * network.scatter**0.5)
        found = yield from merge_population(island, network, population, min(32, int(passes / 30)))
        self._recent = [found, *self._recent[: _POOL - 1]]
        if best is not None:
            found = yield from merge_two(island, network, best, found)
        count = len(self._recent)
        if passes > 5 * BLOCK_PASSES and count > 1:
            donors = [0, *island.random.sample(range(1, count), count - 1)]
            found = yield from self._merger.merge(island, found, stack(self._recent), donors)
        self._age += 1
        if best is None or found.energy < best.energy - network.rounding:
            self._age_at_gain = self._age
        self.best = found
        return found
