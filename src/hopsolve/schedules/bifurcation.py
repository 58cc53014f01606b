"""The controls of simulated bifurcation.

The constants come from a search over dense and sparse random graphs, with weights of ±1 and
Gaussian ones. The optimum is broad.
"""

from __future__ import annotations

from random import Random
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Floats

_PUSH = 1.25  # of a random field, beside the spring
_DEGREE_POWER = 0.4  # by which hubs are held back


class Controls(NamedTuple):
    """The spring and the outputs' gain, at the start and at the end."""

    springs: tuple[float, float]
    gains: tuple[float, float]

    def varied(self, random: Random) -> Controls:
        """The dynamics are nearly deterministic, so runs with equal controls fall alike."""
        stiffness, sharpness = random.uniform(0.75, 1.15), random.uniform(0.85, 1.5)
        return Controls(
            (self.springs[0] * stiffness, self.springs[1] * stiffness),
            (self.gains[0] * sharpness, self.gains[1] * sharpness),
        )

    def between(self, start: float, stop: float) -> Controls:
        """The part of the run from one share of it to another."""
        springs, gains = ((a + (b - a) * start, a + (b - a) * stop) for a, b in self)
        return Controls(springs, gains)


TUNED = Controls((1.55, 0.12), (1.1, 1.6))


def push_scales(reach: Floats, power: Floats) -> Floats:
    """What each neuron's field is multiplied by, given its Σ|w| and Σw² in quanta.

    Dividing by the size of a random field makes the dynamics free of scale. Hubs are held back
    further, or they would settle first and dictate to the rest.
    """
    spread = np.sqrt(np.maximum(power, 1e-6))
    degree = np.maximum((reach / spread) ** 2, 1)
    return _PUSH / spread * (degree.mean() / degree) ** _DEGREE_POWER
