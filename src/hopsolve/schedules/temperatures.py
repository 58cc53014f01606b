"""Temperatures read off a problem: from what it costs to flip each neuron at a local minimum.

The weights themselves mislead, since penalties cancel and outliers freeze. These costs scale
with whatever really holds the neurons in place.
"""

from __future__ import annotations

from math import log
from random import Random
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Floats

_SAMPLE = 512  # losses that are looked at
_PROGRESS = np.linspace(0, 1, 33)
_TAIL = np.array([0.7, 0.45, 0.2])  # for the few loose neurons that a sample misses


class Heating(NamedTuple):
    """How one anneal departs from the measured temperatures."""

    warmth: float = 1.0  # times the first temperature
    chill: float = 1.0  # times the last
    hubs: float = 1.0  # a neuron starts hotter by this power of its degree, beside the mean

    @classmethod
    def varied(cls, random: Random) -> Heating:
        return cls(random.uniform(0.7, 1.3), random.uniform(0.6, 1.2), random.uniform(0.0, 1.5))


USUAL = Heating()


class Temperatures(NamedTuple):
    top: float  # frees even the most tightly held neuron
    hot: float  # a little below where a typical neuron freezes
    cold: float  # freezes all but the loosest

    @classmethod
    def from_losses(cls, losses: Floats, sums: Floats) -> Temperatures:
        """From each variable's loss, and the network's `sums`.

        A loss within rounding of zero says nothing. Linear terms add to the losses but build no
        barriers, so the more they weigh, the cooler the start.
        """
        reach, power = sums[1, :-1], sums[2]
        bias_share = power[-1] / (power[:-1].sum() or 1.0)
        step = 1 + losses.size // _SAMPLE
        sample = losses[::step]
        sample = np.sort(sample[sample > 1e-14 * reach[::step]])
        if sample.size == 0:
            sample = np.array([reach.max(initial=0) or 1.0])
        usual = sample[: sample.size - sample.size // 50]
        hot = 0.3 * float(usual.sum()) / usual.size
        hot *= 1 - min(float(bias_share), 0.5)
        cold = min(hot / 6, float(sample[sample.size // 10]) / 4.5)
        return cls(max(0.3 * float(losses.max(initial=0)), hot), hot, cold)

    def schedule(self, heating: Heating) -> Floats:
        """Temperatures at even steps of progress.

        Over a narrow range the fall is nearly linear, which suits spin glasses. Over a wide one
        it is nearly geometric, so that every scale gets its turn.
        """
        cold = heating.chill * self.cold
        hot = max(heating.warmth * self.hot, 1.5 * cold)
        power = min(1.0, 1.5 / log(hot / cold))
        table = (hot**power + (cold**power - hot**power) * _PROGRESS) ** (1 / power)
        if heating.warmth >= 1 and self.top > 20 * hot:
            table = np.concatenate([np.geomspace(self.top, hot, 5)[:-1], table])
        return np.concatenate([table, cold * _TAIL])
