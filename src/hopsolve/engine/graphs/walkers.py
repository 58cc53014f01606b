"""The local searches for an independent set. Each keeps its state from turn to turn."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import cores, sets
from hopsolve.kernels.noise import COINS, EXPONENTIAL
from hopsolve.kernels.rows import BLOCK
from hopsolve.linalg.adjacency import pass_work, square

_HOT, _COLD = 0.2, 0.07  # for equal weights, in units of the weight
_HOT_UNEQUAL, _COLD_UNEQUAL = 0.45, 0.03  # a wider range, so that each weight gets its turn
# Half the nodes sit out each sweep: in a fixed order, swaps can circle a gain for ever.
_NOISE = np.minimum(EXPONENTIAL, COINS[::-1])
_PLAIN, _TIRING = (4000, 0.0), (30, 64.0)  # the period and the toll of tabu search
_FIRST_PERIOD = 400  # it grows with the steps, since many short descents find an easy optimum first


class Walker(Protocol):
    def run(self, island: Island, work: float, best: Bits) -> Steps[Bits]:
        """Returns the best set of its own, which it may have taken over from `best`."""


def _padded(values: Array, filler: float, dtype: type = np.float32) -> Array:
    return np.append(values, np.full(-values.size % BLOCK, filler)).astype(dtype)


class Annealer:
    """Each turn is a generation. Half of them reheat the best set."""

    def __init__(self, graph: Compressed, weights: Floats) -> None:
        self._graph, self._weights, self._turns = graph, weights, 0
        self._order = np.argsort(-weights, kind="stable")

    def run(self, island: Island, work: float, best: Bits) -> Steps[Bits]:
        graph, random, chosen = self._graph, island.random, best.copy()
        # Multiples of a small power of two, so that float32 adds them up exactly.
        weights = self._weights / max(self._weights[best == 1].mean(), self._weights.mean())
        reach = (graph.times(weights) + weights).max()
        quantum = 2.0 ** np.ceil(np.log2(reach) - 23)
        dtype = np.float32 if quantum < 2**-7 else np.float64
        weights = (
            np.maximum(np.rint(weights / quantum), 1) * quantum if dtype is np.float32 else weights
        ).astype(dtype)
        costs = _padded(graph.times(weights * chosen) + weights * (2 * chosen - 1), np.inf, dtype)
        is_equal = weights.min() == weights.max()
        hot, cold = (_HOT, _COLD) if is_equal else (_HOT_UNEQUAL, _COLD_UNEQUAL)
        self._turns += 1
        hot *= random.uniform(0.55, 0.8) if self._turns % 2 == 0 else random.uniform(0.9, 1.4)
        cursor, slow, closing = (
            np.zeros(1, np.int64),
            slowness(4.0 * costs.size),
            8 * pass_work(graph),
        )
        yield 25 * CALL + closing / 2
        for first, last, ticks in island.stages(work, min(int(work / 30 / CALL), 40) + 6, closing):
            share = (first + last) / 2
            temperature = hot * (cold / hot) ** share * min(8 * (1 - share), 1)
            arguments = weights, costs, chosen, cursor, temperature, ticks / slow, _NOISE
            yield 3 * CALL + slow * sets.anneal(graph, *arguments, island.seed())
        cores.fill(graph, self._order, chosen)
        return chosen


class TabuWalker:
    """For graphs small or dense enough that a step may look at every node."""

    def __init__(self, graph: Compressed, weights: Floats, tires: bool = False) -> None:
        self._size, self._style = graph.height, _TIRING if tires else _PLAIN
        scaled = _padded(np.maximum(np.rint(weights / weights.max() * 2**14), 1), 0)
        self._state = sets.Tabu(
            matrix=square(graph, scaled.size),
            weights=scaled,
            gains=scaled.copy(),
            signs=np.ones(scaled.size, np.int8),
            releases=_padded(np.zeros(self._size), 2**15 - 1, np.int16),
            fatigues=np.zeros_like(scaled),
            best=np.zeros(self._size, np.int8),
            totals=np.zeros(2),
            clock=np.zeros(1, np.int64),
        )
        self._step_work, self._steps = 50 + scaled.size / 4, 0

    def run(self, island: Island, work: float, best: Bits) -> Steps[Bits]:
        state = self._state
        state.totals[1] = 0
        for _, _, ticks in island.stages(work):
            steps = int(ticks / self._step_work) + 20
            period, toll = self._style
            period, self._steps = (
                min(period, _FIRST_PERIOD + self._steps // 20),
                self._steps + steps,
            )
            sets.tabu(state, self._size, steps, period, toll, island.seed())
            yield 3 * CALL + steps * self._step_work
        return state.best.copy()


class WeightingWalker:
    def __init__(self, graph: Compressed, weights: Floats) -> None:
        self._graph, self._weights, size = graph, weights, graph.height
        owners = graph.owners()
        is_first = owners < graph.indices
        ends = np.column_stack([owners[is_first], graph.indices[is_first]]).astype(np.uint32)
        # Sorting the second halves of the edges by their first ends pairs them with the first.
        edges, count = np.empty(owners.size, np.uint32), len(ends)
        edges[is_first] = np.arange(count)
        seconds = np.flatnonzero(~is_first)
        order = (graph.indices[seconds] * np.int64(size) + owners[seconds]).argsort()
        edges[seconds[order]] = (ends[:, 0] * np.int64(size) + ends[:, 1]).argsort()
        self._state = sets.Weighting(
            edges=edges,
            ends=ends,
            burdens=np.ones(count, np.float32),
            clashes=np.empty(count, np.uint32),
            clash_places=np.empty(count, np.uint32),
            chosen=np.zeros(size, np.int8),
            may_leave=np.ones(size, bool),
            inverses=_padded(np.minimum(weights.max() / weights, 1e20), 1),
            barred=_padded(np.zeros(size), np.inf),
            sums=_padded(np.zeros(size), 0),
            ages=np.zeros(size, np.int64),
            best=np.zeros(size, np.int8),
            totals=np.zeros(2),
            counts=np.zeros(4, np.int64),
        )

    def run(self, island: Island, work: float, best: Bits) -> Steps[Bits]:
        graph, weights, state = self._graph, self._weights, self._state
        if (known := weights[best == 1].sum()) > state.totals[1] * (1 + 1e-12):
            sets.enter(graph, weights, state, best)
            state.best[:], state.totals[:] = best, known
        slow = slowness(10.0 * graph.indices.size)
        for _, _, ticks in island.stages(work):
            yield 3 * CALL + slow * sets.weigh(graph, weights, state, ticks / slow, island.seed())
        return state.best.copy()
