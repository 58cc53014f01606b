"""Steepest descent on a continuous program, to the accuracy of a linear programming solver.

Steps double up to the length that the curvature allows, and carry momentum, which is dropped
whenever it points uphill. The projection's prices bound the optimum of a convex program.
"""

from __future__ import annotations

from math import inf

import numpy as np
from threadpoolctl import threadpool_limits

from hopsolve.core.arrays import Floats
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels.analog.algebra import WIDTH, pull
from hopsolve.linalg.operators import sheet
from hopsolve.networks.gee.batches import Mapped, Starts, projected
from hopsolve.networks.gee.running import EMPTY, mapped
from hopsolve.problems.continuous import ContinuousProgram

_GAP = 1e-7  # of the objective
_TIGHT, _LOOSE = 1e-10, 1e-4  # tolerances of the projection, at last and at first
_LONGEST = 1e6  # step: a longer one would lose the last digits
_MOST_STEPS, _IDLE_STEPS = 100_000, 300  # in all, and without progress
_MOST_CHECKED = 1000  # variables, for convexity to be checked


def _is_convex(found: Mapped) -> bool:
    """By Gershgorin's discs, or else by all the eigenvalues."""
    matrix, size = found.energy.matrix, found.energy.size
    if (-2 * found.diagonal >= matrix.reduce(np.abs(matrix.values)) * (1 - 1e-15)).all():
        return True
    if size > _MOST_CHECKED or found.high > 1e-9:
        return False
    with threadpool_limits(1):
        values = np.linalg.eigvalsh(found.mapping.T.toarray())
    return bool(values[-1] <= 1e-13 * -values[0])


class _Descent:
    def __init__(self, starts: Starts, problem: ContinuousProgram) -> None:
        self.starts, self.found, self._problem = starts, starts.mapped, problem
        self.force, self._spare = sheet(len(starts.batch.v)), starts.batch.aim

    def energies(self, v: Floats) -> Floats:
        """It leaves their forces in `force`."""
        pull(self.found.energy, v, self.force, self._spare)
        return -np.einsum("jw,jw->w", self.force + self.found.energy.linear[:, None], v) / 2

    def objective(self, energy: float) -> float:
        program = self.found.mapping.program
        return float(program.offset + program.sign * self.found.mapping.unit * energy)

    def floor(self, v: Floats, energy: float, dt: float) -> float:
        """No energy is less, if it is convex: its tangent at the first start, with the rows priced
        in, is least at a corner of the cube."""
        subspace, prices = self.found.mapping.subspace, self.starts.room.prices[:, 0] / dt
        force, v = self.force[:, 0], v[:, 0]
        slopes = subspace.columns.times(prices) - force
        terms = np.concatenate([force * v, slopes.clip(max=0), -prices * subspace.targets])
        return float(energy + terms.sum() - 1e-14 * (np.abs(terms).sum() + abs(energy)))

    def run(self, is_convex: bool) -> Steps[None]:
        starts, island, mapping = self.starts, self.starts.island, self.found.mapping
        v, ahead, aim = starts.batch.v, starts.batch.ahead, starts.batch.last
        ahead[:], ages, dt, tolerance = v, np.zeros(WIDTH), 0.0, _LOOSE
        longest, least, floor, idle = 1 / max(-1.05 * self.found.low, 1 / _LONGEST), inf, -inf, 0
        for _ in range(_MOST_STEPS):
            longer = min(max(2 * dt, 1.0), longest)
            starts.room.prices[:] *= longer / (dt or 1)
            dt = longer
            self.energies(ahead)
            aim[:] = ahead + dt * self.force
            prices = starts.room.prices.copy()
            new = yield from projected(mapping, aim, starts.room, tolerance, island)
            if island.remaining < 100 * self.found.step_work or (new is None and dt <= 1e-3):
                break
            if new is None:  # a long step makes the projection as hard as the whole program
                starts.room.prices[:], longest = prices, dt / 4
                continue
            step = new - v
            ages = np.where(np.einsum("jw,jw->w", ahead - new, step) > 0, 0, ages + (dt == longest))
            v[:], ahead[:] = new, new + step * (ages / (ages + 3))
            energies, stride = self.energies(v), float(np.abs(step).max())
            size = max(abs(self.objective(energies.min())) / mapping.unit, 1e-6)
            idle = idle + 1 if abs(least - energies.sum()) < 1e-3 * _GAP * size else 0
            least = least if idle else float(energies.sum())
            if is_convex:
                floor = max(floor, self.floor(v, energies[0], dt))
                island.bound = self.objective(floor)
            yield 25 * CALL + self.found.step_work
            is_close = energies[0] - floor < _GAP * size or idle > _IDLE_STEPS or stride < _TIGHT
            if is_close and tolerance == _TIGHT:
                break
            tolerance = _TIGHT if is_close else max(min(tolerance, 1e-3 * stride), _TIGHT)
        inside = yield from projected(mapping, v, mapping.room(), _TIGHT, island)
        for point in (v if inside is None else inside).T[: starts.count]:
            island.offer(self._problem.decoded(point[: mapping.variables]))


def descend(
    problem: ContinuousProgram, request: Request, count: float | None, island: Island
) -> Steps[None]:
    """A convex program needs one start. Any other gets `count`, or as many as the limits allow."""
    island.reason = "stalled"
    if problem.size == 0 or (found := (yield from mapped(problem, island))) is None:
        return
    yield from island.count_sweeps(found.step_work)
    is_convex, done = _is_convex(found), 0
    count = 1 if is_convex else count or (2 * WIDTH if island.remaining == inf else inf)
    given = None if request.start is None else problem.encoded(request.start)
    while done < count and (island.remaining > 0 or done == 0):
        starts = Starts(found, island, done, int(min(count - done, WIDTH)))
        if not (yield from starts.place(0.5 * starts.draws() + 0.01 * (not is_convex), given)):
            island.reason, island.note = ("failed", EMPTY) if island.remaining > 0 else (None, None)
            return
        yield from _Descent(starts, problem).run(is_convex)
        done, given = done + starts.count, None
    island.reason = "stalled" if island.remaining > 200 * found.step_work else None
