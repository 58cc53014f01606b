"""Annealing and tabu search of one permutation, by swaps. An *order* gives each item its place, and
goes on with the places that are spare."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import permutations
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.kernels.permutations import BLOCK, CACHED, Arrangement, Layout
from hopsolve.linalg.factors import Factors

_WARM, _COLD = 0.4, 0.004  # uphill swaps for each item and sweep, at the ends of the schedule
_PROBE_TRIALS = 1500  # visits of items, at each temperature
_FINEST = 1e-5  # of a usual term beside the largest, for float32 to serve
_REFRESH_STEPS = 20_000  # swaps, after which rounding has to be cleared


def _padded(matrices: Array, size: int, dtype: type) -> Array:
    """One below the other."""
    squares = aligned_zeros(len(matrices) * size * size, dtype).reshape(-1, size, size)
    squares[:, : matrices.shape[1], : matrices.shape[2]] = matrices
    return squares.reshape(-1, size)


def _peak_and_usual(matrix: Array) -> tuple[float, float]:
    sizes = np.abs(matrix)
    sample = sizes.ravel()[:: 1 + sizes.size // 2000 | 1]
    sample = np.sort(sample[sample > 0])
    peak = float(sizes.max(initial=0))
    return peak, float(sample[sample.size // 4]) if sample.size else peak


class Swaps:
    """What the islands share: the factors, scaled so that float32 has the range for them."""

    def __init__(self, factors: Factors) -> None:
        self.factors = factors = Factors(*map(np.ascontiguousarray, factors))
        flow, distance, linear = factors
        self.items, self.places = items, places = linear.shape
        linear, size = linear - linear.min(axis=1, keepdims=True), -(-places // BLOCK) * BLOCK
        (a, usual_a), (b, usual_b), (c, usual_c) = map(_peak_and_usual, (flow, distance, linear))
        unit, usual = max(a * b, c) or 1.0, usual_a * usual_b or usual_c
        dtype = np.float32 if usual > _FINEST * unit or not usual else np.float64
        parts = flow * ((b or 1) / unit), distance / (b or 1), linear[None] / unit
        arrays = [_padded(part, size, dtype) for part in parts]
        cell_work = arrays[0].itemsize / 80 * slowness(5 * arrays[0].nbytes)
        density = np.count_nonzero(flow) / flow.size if size > CACHED else 1.0
        touched = (min(2 * density, 1) + min(2 * BLOCK * density, 1)) / 2
        swap_work = 40 + len(flow) * places * (
            2 * slowness(5 * arrays[0].nbytes) + size * cell_work * touched
        )
        noise = 8 * float(np.finfo(dtype).eps * np.abs(arrays[0]).sum(axis=1).max())
        self.layout = Layout(items, places, arrays[0], arrays[1], arrays[2], swap_work, noise)
        self.sweep_work = 30 + items * (1 + size / 8) + 2 * places
        self.step_work = swap_work + 30 + items * (3 + size * cell_work * 0.7)
        self.row_work = 4 * places + np.count_nonzero(flow) / items * (2 + size * cell_work / 2)

    def energy(self, order: Array) -> Steps[float]:
        yield CALL + self.factors.flow.size / 2
        return float(permutations.energy_of(*self.factors, order))


class Walker:
    """One island's permutation."""

    def __init__(self, swaps: Swaps, island: Island) -> None:
        self._swaps, self._island, layout = swaps, island, swaps.layout
        size, dtype = len(layout.linear), layout.linear.dtype
        vectors = np.zeros((4, size), dtype)
        vectors[0, layout.places :], vectors[3] = -np.inf, np.arange(size)
        order, rows = np.arange(layout.places), (size, size, len(layout.flow))
        fields, turned, apart = (aligned_zeros(n * size, dtype).reshape(n, size) for n in rows)
        counters = np.zeros(1, np.intp), np.empty(size // BLOCK, np.intp)
        self._state = Arrangement(
            order, order.copy(), np.zeros(2), fields, turned, apart, vectors, *counters
        )
        self._range: tuple[float, float] | None = None  # of temperatures, once it is measured
        is_swap = (vectors[3] > vectors[3, :, None]) & (vectors[3] < layout.places)
        self._unheld = np.where(is_swap, 0, np.inf).astype(dtype)

    def _refresh(self) -> Steps[None]:
        swaps, state, first, energy = self._swaps, self._state, 0, 0.0
        permutations.space_out(swaps.layout, state)
        while first < swaps.places:
            end = min(first + 1 + int(self._island.slice / swaps.row_work), swaps.places)
            energy += permutations.refresh(swaps.layout, state, first, end)
            yield 2 * CALL + (end - first) * swaps.row_work
            first = end
        state.energies[0] = energy

    def begin(self, order: Array) -> Steps[None]:
        state = self._state
        state.order[:] = state.best[:] = order
        yield from self._refresh()
        state.energies[1] = np.inf

    @property
    def best(self) -> Array:
        """The best order since `begin`, which itself does not count unless nothing has moved."""
        return self._state.best.copy()

    @property
    def costs(self) -> Array:
        """What each item would cost in each place, with all the others where they are."""
        swaps, state = self._swaps, self._state
        return state.fields[: swaps.items, state.order.argsort()]

    def _anneal(self, *stage: float) -> Steps[float]:
        """Returns the rate of uphill swaps."""
        layout, seed = self._swaps.layout, self._island.seed()
        ticks, sweeps, climbs = permutations.anneal(layout, self._state, *stage, EXPONENTIAL, seed)
        yield 2 * CALL + ticks
        return float(climbs / sweeps / layout.items)

    def _measure(self) -> Steps[tuple[float, float]]:
        """Quench, and then warm up in steps, to see where swaps begin and where they abound. Going
        this way keeps them few, which matters where each is dear."""
        swaps, state, island = self._swaps, self._state, self._island
        work, first = (2 + _PROBE_TRIALS / swaps.items) * swaps.sweep_work, state.energies[0]
        while island.remaining > 0:  # rounding makes up small gains for ever, so stop at those
            before = state.energies[0]
            yield from self._anneal(0.0, 1.0, 0.0, 0.0, work)
            if before - state.energies[0] <= (first - state.energies[0]) / (20 * swaps.items):
                break
        fields = state.fields[: swaps.items : 1 + swaps.items // 30, : swaps.places]
        temperature = cold = float(fields.std(axis=1).mean()) / 300 + 1e-30
        for _ in range(60):
            rate = yield from self._anneal(temperature, 1.0, 0.0, 0.0, work)
            if rate > _WARM or island.remaining <= 0:
                break
            cold = temperature if rate < _COLD else cold
            temperature *= 1.45 if rate else 2
        return temperature / 1.2, cold

    def anneal(self, work: float, start: float = 0.0) -> Steps[None]:
        """Run the schedule from the share `start` of it."""
        swaps = self._swaps
        warm, cold = self._range = self._range or (yield from self._measure())
        middle, span = (warm * cold) ** 0.5, max(warm / cold, 1.0) ** 0.5
        due = self._island.spent + 5 * _REFRESH_STEPS * swaps.layout.swap_work
        for first, last, ticks in self._island.stages(work, 1, 30 * CALL + 8 * swaps.places**2):
            first, last = (start + (1 - start) * share for share in (first, last))
            yield from self._anneal(middle, span, first, last, max(ticks, 1.0))
            if self._island.spent > due:
                yield from self._refresh()
                due = self._island.spent + 5 * _REFRESH_STEPS * swaps.layout.swap_work

    def tabu(self, work: float, tenure: int) -> Steps[None]:
        swaps, island, end = self._swaps, self._island, self._island.spent + work
        while True:
            ticks = min(end - island.spent, island.slice, island.remaining)
            steps, releases = (
                min(max(int(ticks / swaps.step_work), 1), _REFRESH_STEPS),
                self._unheld.copy(),
            )
            permutations.tabu(swaps.layout, self._state, releases, tenure, steps, island.seed())
            yield 2 * CALL + steps * swaps.step_work + releases.size / 8
            if island.spent >= end or island.remaining <= 0:
                return
            if steps > 20 * swaps.places:
                yield from self._refresh()
