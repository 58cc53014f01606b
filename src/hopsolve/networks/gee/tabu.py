"""Gee's tabu network."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, sqrt
from typing import ClassVar

import numpy as np

from hopsolve.kernels.analog.algebra import WIDTH
from hopsolve.kernels.analog.batch import GAMMA, Pace
from hopsolve.kernels.analog.repulsion import CLOCKS, LONG_ENOUGH, Memory, wander
from hopsolve.linalg.operators import sheet
from hopsolve.networks.gee.batches import Mapped, Starts
from hopsolve.networks.gee.running import Analog
from hopsolve.networks.settings import check_choice, check_counts, check_positive

_ALPHA, _DT, _MOTION = 0.01, 0.1, 0.001  # in the kernels' units
_MARGIN = 0.05  # Gee's: how near to a vertex a state is rounded
_STEPS, _STEPS_PER_NEURON = 3000, 20  # of a start whose length is left open


@dataclass(frozen=True, kw_only=True)
class Tabu(Analog):
    """Descend from vertex to vertex of the polytope, pushed on by a fading memory of the way."""

    name: ClassVar[str] = "tabu"
    takes_reals: ClassVar[bool] = False
    usual_starts: ClassVar[int] = WIDTH
    form: str = "frozen"
    alpha: float | None = None
    beta: float | None = None
    epsilon: float = 0.1
    rounding: str = "every"
    passes: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "form", ("frozen", "coupled"))
        check_choice(self, "rounding", ("every", "margin"))
        check_positive(self, "alpha", "beta", "epsilon")
        check_counts(self, "passes")

    def _most_steps(self, found: Mapped) -> int:
        return _STEPS + _STEPS_PER_NEURON * min(found.mapping.size, 1000)

    def _cut(self) -> None:
        """Every state has been looked at on the way."""

    def _prepare(self, starts: Starts) -> None:
        mapping, unit = starts.mapped.mapping, starts.mapped.mapping.unit
        alpha = _ALPHA if self.alpha is None else self.alpha / unit
        escape = alpha / self.epsilon * sqrt(mapping.size)  # from which it leaves every vertex
        beta = max(1.0, escape) if self.beta is None else self.beta / unit**2
        dt, s = _DT if self.dt is None else self.dt * unit, mapping.s
        centre = s if ((s > 0) & (s < 1)).all() else starts.batch.v.mean(axis=1)
        pace = Pace(dt, self.motion or _MOTION, inf, 0, GAMMA, 0.0, 0.0, _MARGIN, self.passes or 0)
        clocks, starts.dial = sheet(CLOCKS), GAMMA
        clocks[LONG_ENOUGH] = np.inf
        forms = self.form == "coupled", self.rounding == "every"
        memory = Memory(
            alpha, beta, float(self.epsilon), *forms, centre, sheet(mapping.size), clocks
        )
        given = *starts.arguments, pace, memory
        starts.advance = lambda *due: wander(*given, *due)
