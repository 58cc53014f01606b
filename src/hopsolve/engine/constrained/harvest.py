"""What a generation gives, and the pool of good points that generations are merged with."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels import crossing
from hopsolve.kernels.multipliers import INFEASIBLE
from hopsolve.linalg.system import Point, System
from hopsolve.presolve.couplings import Couplings

_POOL = 12  # good points that are kept to be crossed
_ALIKE = 0.1  # of the mean distance to the pool, under which a point only replaces another


class Harvest(NamedTuple):
    points: list[Point]  # the best first

    @property
    def energies(self) -> Array:
        return np.array([point.rank[0] * INFEASIBLE or point.objective for point in self.points])


def merge(
    system: System, couplings: Couplings, best: Point, others: Iterable[Bits]
) -> Steps[Point]:
    """The point with each independent piece that another state does better."""
    bits, changed = best.bits.copy(), 0
    for other in others:
        changed += crossing.merge(
            *(couplings.linear, couplings.matrix, couplings.unit, system.rows, system.sides),
            *(bits, other, np.arange(system.size), np.zeros((2, system.size))),
        )
        yield 4 * CALL + 1.5 * system.row_work + couplings.matrix.values.size / 8
    if not changed:
        return best
    merged, work = system.point(bits)
    yield work
    return merged if merged.rank < best.rank else best


def harvest(system: System, couplings: Couplings | None, states: list[Bits]) -> Steps[Harvest]:
    """Rank the states, the first of which is thought the best, and merge them."""
    points = []
    for bits in states:
        point, work = system.point(bits)
        points.append(point)
        yield work
    points.sort(key=lambda point: point.rank)
    if couplings is not None and len(points) > 1:
        merged = yield from merge(system, couplings, points[0], (p.bits for p in points[1:]))
        points[0] = merged
    return Harvest(points)


class Pool:
    """Good points that differ from one another, the best first."""

    def __init__(self) -> None:
        self.points: list[Point] = []

    def add(self, point: Point) -> float:
        """Returns the ticks."""
        points = self.points
        if len(points) == _POOL and point.rank >= points[-1].rank:
            return 0.0
        distances = [np.count_nonzero(point.bits != other.bits) for other in points]
        near = _ALIKE * sum(distances) / max(len(points), 1)
        alike = [other for other, far in zip(points, distances, strict=True) if far <= near]
        if all(point.rank <= other.rank for other in alike):
            kept = [other for other, far in zip(points, distances, strict=True) if far > near]
            self.points = sorted([point, *kept], key=lambda point: point.rank)[:_POOL]
        return len(points) * (CALL + point.bits.size / 8)
