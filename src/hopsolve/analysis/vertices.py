"""Visiting vertices of a polytope by the simplex method, to see how many are 0-1 points."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from math import inf, sqrt

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Constraints
from hopsolve.core.steps import Island, Steps
from hopsolve.exact.relaxation import Relaxation, is_affordable
from hopsolve.kernels.compiling import now, off_the_clock
from hopsolve.linalg.system import System

_FRACTION = 1e-5  # far above what the simplex method's tolerances leave
_Z = 1.96  # for a 95% interval


class Vertices:
    """What has been seen of the polytope of the hard rows, as they are stated."""

    def __init__(self, stated: Constraints, size: int) -> None:
        hard = np.flatnonzero(~stated.is_soft & (stated.rows.lengths > 0))
        slack = stated.tolerances * stated.absorbed
        sides = np.array([stated.lower - slack, stated.upper + slack, stated.costs])[:, hard]
        blank, rows = Compressed.blank(size), stated.rows.take(hard)
        self._stated, self._system = stated, System(blank, 1.0, np.zeros(size), 0.0, rows, sides)
        self.is_affordable = is_affordable(self._system)
        self.witness: Floats | None = None  # a fractional vertex
        is_missed = (stated.lower > slack) | (stated.upper < -slack)  # by a row without entries
        self.is_empty = bool((is_missed & ~stated.is_soft & (stated.rows.lengths == 0)).any())
        self.is_finished = self.is_empty
        self.sampled = self.integral = 0  # under random objectives

    @property
    def share(self) -> float | None:
        return self.integral / self.sampled if self.sampled else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's, for the share."""
        count, hits = self.sampled, self.integral
        if not count:
            return None
        centre, reach = hits + _Z**2 / 2, _Z * sqrt(hits * (count - hits) / count + _Z**2 / 4)
        return max(centre - reach, 0) / (count + _Z**2), min((centre + reach) / (count + _Z**2), 1)

    def visit(self, firsts: Sequence[Floats], samples: int, seed: int, end: float = inf) -> None:
        """Minimise the `firsts`, and then random objectives, until the clock reaches `end`."""
        with off_the_clock():
            import highspy  # noqa: F401
        island = Island(partial(self._plan, firsts, samples), seed)
        while not self.is_finished and now() < end:
            self.is_finished = island.advance(1e6, inf).finished
        island.close()

    def _is_inside(self, point: Floats) -> bool:
        rows, (lower, upper, _) = self._system.rows, self._system.sides
        sums, room = rows.times(point), 1e-10 * rows.reduce(np.abs(rows.values), np.maximum)
        return bool(((sums >= lower - room) & (sums <= upper + room)).all())

    def _plan(self, firsts: Sequence[Floats], samples: int, island: Island) -> Steps[None]:
        relaxation, random = Relaxation(self._system), np.random.default_rng(island.seed())
        for turn in range(-len(firsts), samples):
            relaxation.aim(firsts[turn] if turn < 0 else random.standard_normal(self._system.size))
            yield from relaxation.solve(island, inf)
            if relaxation.status != "Optimal":
                self.is_empty = relaxation.is_refuted()
                return
            vertex = relaxation.values().clip(0, 1) + 0.0
            is_fractional = np.abs(vertex - vertex.round()).max() > _FRACTION
            if self.witness is None and is_fractional and self._is_inside(vertex):
                self.witness = vertex.round(14)
            if turn >= 0:
                self.sampled += 1
                self.integral += not is_fractional and self._stated.holds(vertex.round())
