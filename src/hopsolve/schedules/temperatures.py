"""Temperatures read off a problem: from what it costs to flip each neuron at a local minimum.

The weights themselves mislead, since penalties cancel and outliers freeze. These costs scale
with whatever really holds the neurons in place.
"""

from __future__ import annotations

from math import log
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Floats

_SAMPLE = 512
_PROGRESS = np.linspace(0, 1, 33)


class Temperatures(NamedTuple):
    top: float  # frees even the most tightly held neuron
    hot: float  # a little below where a typical neuron freezes
    cold: float  # freezes all but the loosest

    @classmethod
    def from_losses(cls, losses: Floats, reach: Floats) -> Temperatures:
        """From each neuron's loss and Σ|w|. A loss within rounding of zero says nothing."""
        step = 1 + losses.size // _SAMPLE
        sample = losses[::step]
        sample = np.sort(sample[sample > 1e-14 * reach[::step]])
        if sample.size == 0:
            sample = np.array([reach.max(initial=0) or 1.0])
        usual = sample[: sample.size - sample.size // 50]
        hot = 0.3 * float(usual.sum()) / usual.size
        cold = min(hot / 5, float(sample[sample.size // 10]) / 3.5)
        return cls(max(0.3 * float(losses.max(initial=0)), hot), hot, cold)

    def schedule(self, warmth: float = 1.0) -> Floats:
        """Temperatures at even steps of progress, starting at `warmth` times `hot`.

        Over a narrow range the fall is nearly linear, which suits spin glasses. Over a wide one
        it is nearly geometric, so that every scale gets its turn.
        """
        hot = max(warmth * self.hot, 1.5 * self.cold)
        power = min(1.0, 1.5 / log(hot / self.cold))
        table = (hot**power + (self.cold**power - hot**power) * _PROGRESS) ** (1 / power)
        if warmth >= 1 and self.top > 20 * hot:
            return np.concatenate([np.geomspace(self.top, hot, 5)[:-1], table])
        return table
