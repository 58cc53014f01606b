"""Generations of swaps on a quadratic assignment."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Bits, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.constrained.harvest import Harvest, harvest
from hopsolve.kernels import permutations
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.kernels.permutations import BLOCK, Arrangement, Layout
from hopsolve.linalg.system import System
from hopsolve.presolve.kronecker import Assignment

_WARM, _COLD = 0.25, 0.004  # uphill swaps for each item and sweep, at the ends of the schedule
_PROBE_SWEEPS = 30


def _padded(matrix: Array, size: int) -> Array:
    square = aligned_zeros(size * size, np.float32).reshape(size, size)
    square[: matrix.shape[0], : matrix.shape[1]] = matrix
    return square


def lay_out(assignment: Assignment) -> Layout:
    """Scaled so that float32 has the range for it."""
    variables, flow, distance, linear = assignment
    items, places = variables.shape
    size = -(-places // BLOCK) * BLOCK
    linear = linear - linear.min(axis=1, keepdims=True)
    unit = max(np.abs(flow).max() * np.abs(distance).max(), linear.max())
    parts = flow / unit, distance, linear / unit
    return Layout(items, places, *(_padded(part, size) for part in parts))


class Permutations:
    def __init__(self, system: System, assignment: Assignment, layout: Layout) -> None:
        self._system, self._variables, self._layout = system, assignment.variables, layout
        size, none = len(layout.flow), np.empty((0, 0))
        vectors = np.zeros((4, size), np.float32)
        vectors[0, layout.places :], vectors[3] = -np.inf, np.arange(size)
        order = np.arange(layout.places)
        fields, turned, apart = (_padded(none, size) for _ in range(3))
        self._state = Arrangement(order, order.copy(), np.zeros(2), fields, turned, apart, vectors)
        self._range: tuple[float, float] | None = None
        self.sweep_work = 30 + layout.items * (1 + size / 8) + 2 * layout.places

    def _anneal(
        self,
        island: Island,
        temperature: float,
        span: float,
        first: float,
        last: float,
        work: float,
    ) -> Steps[float]:
        """Returns the rate of uphill swaps."""
        layout, state = self._layout, self._state
        permutations.refresh(layout, state)
        ticks, sweeps, climbs = permutations.anneal(
            layout, state, temperature, span, first, last, max(work, 1), EXPONENTIAL, island.seed()
        )
        yield 6 * CALL + ticks + layout.places**3 / 30
        return climbs / sweeps / layout.items

    def _measure(self, island: Island) -> Steps[tuple[float, float]]:
        """Cool in steps, to see where swaps become rare and where they die out."""
        fields = self._state.fields[: self._layout.items, : self._layout.places]
        permutations.refresh(self._layout, self._state)
        temperature = warm = float(fields.std(axis=1).max()) + 1e-30
        for _ in range(40):
            rate = yield from self._anneal(
                island, temperature, 1.0, 0.0, 0.0, 4 * _PROBE_SWEEPS * self.sweep_work
            )
            if rate > _WARM:
                warm = temperature / 1.2
            elif rate < _COLD or island.remaining <= 0:
                break
            temperature /= 1.45
        return warm, temperature

    def generation(self, island: Island, work: float, varies: bool = False) -> Steps[Harvest]:
        self._state.order[:] = np.random.default_rng(island.seed()).permutation(self._layout.places)
        return self._run(island, work, 0.0, varies)

    def reheat(self, island: Island, work: float, states: list[Bits]) -> Steps[Harvest]:
        grid = states[0][self._variables]
        order = np.append(grid.argmax(axis=1), np.flatnonzero(~grid.any(axis=0)))
        if np.array_equal(np.sort(order), np.arange(self._layout.places)):
            self._state.order[:] = order
        return self._run(island, work, island.random.uniform(0.2, 0.6), True)

    def _run(self, island: Island, work: float, start: float, varies: bool) -> Steps[Harvest]:
        state = self._state
        state.best[:], state.energies[1] = state.order, np.inf
        if self._range is None:
            self._range = yield from self._measure(island)
        warm, cold = self._range
        middle, span = (warm * cold) ** 0.5, max(warm / cold, 1.0) ** 0.5
        middle *= 1.3 ** island.random.uniform(-1, 1) if varies else 1
        for first, last, ticks in island.stages(work, 2, 60 * CALL + 3 * self._system.size):
            first, last = (start + (1 - start) * share for share in (first, last))
            yield from self._anneal(island, middle, span, first, last, ticks)
        bits = np.zeros(self._system.size, np.int8)
        bits[
            self._variables[np.arange(len(self._variables)), state.best[: len(self._variables)]]
        ] = 1
        return (yield from harvest(self._system, None, [bits]))
