"""The controls of simulated bifurcation, and the selection among its replicas.

The constants come from a joint search over random, planar, power-law and mesh graphs. The
optimum is broad: a tenth more or less of any one changes little.
"""

from __future__ import annotations

from random import Random
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats

SELECTIONS = 30  # in a long run
STEPS_PER_SELECTION = 12  # at least
_PUSH = 1.25
_DEGREE_POWER = 0.4


class Controls(NamedTuple):
    """The spring and the outputs' gain, at the start and at the end."""

    springs: tuple[float, float] = (1.55, 0.43)
    gains: tuple[float, float] = (1.2, 1.8)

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


def push_scales(reach: Floats, power: Floats) -> Floats:
    """What each neuron's field is multiplied by, given its Σ|w| and Σw².

    Dividing by the size of a random field makes the dynamics free of scale. Hubs are held back
    further, or they would settle first and dictate to the rest.
    """
    spread = np.sqrt(power)
    spread = np.where(spread > 0, spread, np.maximum(reach, 1e-300))
    degree = np.maximum((reach / spread) ** 2, 1)
    return _PUSH / spread * (degree.mean() / degree) ** _DEGREE_POWER


def select(energies: Floats) -> tuple[Array, Array]:
    """The best quarter of the replicas, and the worst quarter that they replace."""
    order = energies.argsort(kind="stable")
    count = energies.size // 4
    return order[:count], order[-count:]
