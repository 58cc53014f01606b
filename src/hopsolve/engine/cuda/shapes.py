"""Sharing a GPU between more replicas and quicker sweeps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats

_MEETING = 1280.0  # the ticks that a team of several programs takes to meet
_NEARLY_AS_QUICK = 1.35  # times the quickest sweep: a shape this slow is still taken


class Shape(NamedTuple):
    team: int
    groups: int
    sweep_work: float


class Shapes:
    """The ways to launch a sweep whose phases have `pieces` pieces of `costs` ticks each."""

    def __init__(self, programs: int, groups: range, pieces: Array, costs: Floats) -> None:
        widest = min(int(pieces.max()), programs)
        ordered = np.unique((programs // np.arange(1, widest + 1)).clip(groups[0], groups[-1]))[
            ::-1
        ]
        teams = np.clip(programs // ordered, 1, widest)
        works = -(-pieces // teams[:, None]) @ costs + (teams > 1) * (_MEETING * pieces.size)
        self.all = list(map(Shape, teams.tolist(), ordered.tolist(), works.tolist()))
        self.quickest = self.within(0.0)

    def within(self, sweep_work: float) -> Shape:
        """The one with the most replicas whose sweep is that quick, or nearly the quickest."""
        limit = max(sweep_work, _NEARLY_AS_QUICK * min(shape.sweep_work for shape in self.all))
        return next(shape for shape in self.all if shape.sweep_work <= limit)
