"""Laying a sparse network out for the annealing kernel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import graphs
from hopsolve.kernels.annealing import Tier
from hopsolve.kernels.noise import NOISE_SIZE
from hopsolve.linalg.network import Network, single
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.temperatures import Temperatures

_TIER_TYPES = (np.int8, np.int16, np.float64)
_WIDER_TYPES = (np.int16, np.int32, np.float64)
_TIER_REACH = np.array([126.5, 32766.5])
_TIER_COST = np.array([0.9, 1.5, 5.0])  # of a sweep, in passes
_STRETCH = 4096  # neurons are sorted within stretches, to keep the locality that they came with
_BANDS = 16  # in a tier: half an octave of degrees each
_USUAL_BAND = 5
_BANDED_SIZE = 400  # below this, filling several tables of thresholds would cost too much


@dataclass(frozen=True, eq=False)
class Layout:
    """A network sorted by tier and band, with its temperatures and the unit of its lanes.

    Hubs freeze long before other neurons, and then dictate to them. So a neuron starts hotter
    in proportion to its degree, which on power-law graphs is worth several times the sweeps.
    """

    network: Network
    temperatures: Temperatures
    quantum: float
    bands: Array  # as the annealing kernel takes them
    heats: Floats

    @cached_property
    def _tier_weights(self) -> list[tuple[Array, Array]]:
        indptr, arrays = self.network.indptr, []
        for tier, dtype in enumerate(_TIER_TYPES):
            bands = self.bands[self.bands[:, 0] == tier]
            if not len(bands):
                arrays.append((np.empty(0, dtype), np.empty(0, dtype)))
                continue
            first, end = bands[0, 2], bands[-1, 3]
            weights = self.network.weights[indptr[first] : indptr[end]] / self.quantum
            totals = self.network.sums[0, first:end] / self.quantum
            if dtype is not np.float64:
                weights = np.rint(weights).astype(np.int32)
                running = np.zeros(weights.size + 1, np.int32)
                np.cumsum(weights, out=running[1:])
                totals = np.diff(running[indptr[first : end + 1] - indptr[first]])
            arrays.append(((2 * weights).astype(dtype), totals.astype(dtype)))
        return arrays

    def tiers(self) -> tuple[Tier, ...]:
        """The tiers, with room for one run of the annealing kernel."""
        return tuple(
            (weights, totals, np.empty(NOISE_SIZE, weights.dtype), np.empty(0, wider))
            for (weights, totals), wider in zip(self._tier_weights, _WIDER_TYPES, strict=True)
        )

    @cached_property
    def anneal_work(self) -> float:
        """The ticks of a sweep of the annealing kernel."""
        tier, _, first, end = self.bands.T
        entries = self.network.indptr[end] - self.network.indptr[first]
        return float((_TIER_COST[tier] * (0.45 * entries + 1.5 * (end - first) + 90)).sum())


def _quantum(network: Network, cold: float) -> float:
    """The coarsest unit whose rounding errors stay well below the coldest temperature."""
    quantum = max(network.grain, cold / (1.5 * sqrt(network.degree + 1)))
    reach = float(np.partition(network.sums[1], network.size // 2)[network.size // 2])
    if reach > _TIER_REACH[0] * quantum:  # most need 16 bits anyway, so use more of them
        return max(network.grain, min(quantum, reach / 2000))
    return quantum


def _bands(network: Network, quantum: float) -> Array:
    """Each neuron's tier and band, as one number. The bias neuron's comes after all others."""
    degrees = network.degrees
    slack = 0 if quantum == network.grain else degrees / 2
    bands = _TIER_REACH.searchsorted(network.sums[1] / quantum + slack) * _BANDS + _USUAL_BAND
    if network.size >= _BANDED_SIZE:
        octaves = np.log2(np.maximum(degrees, 1) / max(degrees[:-1].mean(), 1), dtype=np.float32)
        bands += np.rint(2 * octaves).clip(-_USUAL_BAND, _BANDS - _USUAL_BAND - 1).astype(np.intp)
    bands[-1] = len(_TIER_TYPES) * _BANDS
    return bands


def _order(network: Network, bands: Array) -> Array:
    """Equal degrees in a row make the loops predictable; equal colours keep them independent."""
    colours = np.zeros(network.size, np.uint32)
    graphs.colour(network.indptr, network.indices, colours, np.zeros(network.size + 2, np.uint32))
    key = (np.minimum(network.degrees, 1023) << 6 | np.minimum(colours, 63)).astype(np.uint16)
    order = key.argsort(kind="stable")  # a radix sort, on 16 bits
    groups = bands.astype(np.uint16) << 10
    if network.size > 8 * _STRETCH:
        groups |= (np.arange(network.size) // max(_STRETCH, network.size >> 9)).astype(np.uint16)
    return order[groups[order].argsort(kind="stable")]


def survey(island: Island, network: Network) -> Steps[tuple[Floats, Array]]:
    """A local minimum below a random state, and what each flip would cost there."""
    words = single(network.random(island), 0)
    losses = yield from network.descend(island, words)
    return losses, words


def lay_out(
    island: Island, reduction: Reduction, losses: Floats
) -> Steps[tuple[Reduction, Layout]]:
    network = reduction.network
    temperatures = Temperatures.from_losses(losses[:-1], network.sums)
    quantum = _quantum(network, temperatures.cold)
    bands = _bands(network, quantum)
    order = _order(network, bands)
    yield 30 * CALL + 12 * network.pass_work
    reduction = yield from reduction.reorder(order)
    counts = np.bincount(bands[:-1])
    rows, origins, first = [], {}, 0
    for band in counts.nonzero()[0].tolist():
        tier, end = band // _BANDS, first + int(counts[band])
        rows.append((tier, origins.setdefault(tier, first), first, end))
        first = end
    heats = np.exp2((counts.nonzero()[0] % _BANDS - _USUAL_BAND) / 2)
    return reduction, Layout(reduction.network, temperatures, quantum, np.array(rows), heats)
