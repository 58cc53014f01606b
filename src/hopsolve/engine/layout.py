"""Laying a sparse network out for the annealing kernel."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import graphs
from hopsolve.kernels.annealing import Tier, fill_tier
from hopsolve.kernels.noise import NOISE_SIZE
from hopsolve.linalg.network import Network, pass_work, single
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.temperatures import Temperatures

_TIER_TYPES = (np.int8, np.int16, np.float64)
_WIDER_TYPES = (np.int16, np.int32, np.float64)
_TIER_REACH = np.array([126.5, 32766.5])
_TIER_COST = np.array([0.9, 1.5, 5.0])  # of a sweep, in passes
_HIDDEN_SCATTER = 3  # a sweep overlaps its cache misses, and feels them this much less
_SURVEY_PASSES = 5  # of a descent that only has to show the usual losses
_STRETCH = 4096  # neurons are sorted within stretches, to keep the locality that they came with
_BANDS = 16  # in a tier: half an octave of degrees each
_USUAL_BAND = 5  # that of the mean degree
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
    tier_weights: list[tuple[Array, Array]]

    def tiers(self) -> tuple[Tier, ...]:
        """The tiers, with room for one run of the annealing kernel."""
        return tuple(
            (weights, totals, np.empty(NOISE_SIZE, weights.dtype), np.empty(0, wider))
            for (weights, totals), wider in zip(self.tier_weights, _WIDER_TYPES, strict=True)
        )

    @cached_property
    def anneal_work(self) -> float:
        """The ticks of a sweep of the annealing kernel."""
        tier, _, first, end = self.bands.T
        entries = self.network.indptr[end] - self.network.indptr[first]
        work = (_TIER_COST[tier] * (pass_work(entries, end - first) + 90)).sum()
        return float(work) * max(self.network.scatter / _HIDDEN_SCATTER, 1)


def quantum_for(network: Network, cold: float) -> float:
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


def colours_of(network: Network, order: Array) -> Array:
    """Numbers from 1 up for these neurons, such that those of one number do not touch."""
    colours, seen = np.zeros(network.size, np.uint32), np.zeros(network.size + 2, np.uint32)
    graphs.colour(network.indptr, network.indices, order.astype(np.uint32), colours, seen)
    return colours


def _order(network: Network, bands: Array) -> Array:
    """Equal degrees in a row make the loops predictable; equal colours keep them independent."""
    colours = colours_of(network, np.arange(network.size))
    key = (np.minimum(network.degrees, 1023) << 6 | np.minimum(colours, 63)).astype(np.uint16)
    order = key.argsort(kind="stable")  # a radix sort, on 16 bits
    groups = bands.astype(np.uint16) << 10
    if network.size > 8 * _STRETCH:
        groups |= (np.arange(network.size) // max(_STRETCH, network.size >> 9)).astype(np.uint16)
    return order[groups[order].argsort(kind="stable")]


def survey(island: Island, network: Network) -> Steps[tuple[Floats, Array]]:
    """A state at or near a local minimum, and what each flip would cost there."""
    words = single(network.random(island), 0)
    losses = yield from network.descend(island, words, _SURVEY_PASSES)
    return losses, words


def lay_out(
    island: Island, reduction: Reduction, losses: Floats, quantum: float | None = None
) -> Steps[tuple[Reduction, Layout]]:
    network = reduction.network
    temperatures = Temperatures.from_losses(losses[:-1], network.sums)
    quantum = quantum or quantum_for(network, temperatures.cold)
    bands = _bands(network, quantum)
    order = _order(network, bands)
    yield 30 * CALL + 12 * network.pass_work
    reduction = yield from reduction.reorder(order)
    counts = np.bincount(bands[:-1])
    origins: dict[int, int] = {}
    rows, first = [], 0
    for band in counts.nonzero()[0].tolist():
        tier, end = band // _BANDS, first + int(counts[band])
        rows.append((tier, origins.setdefault(tier, first), first, end))
        first = end
    heats = np.exp2((counts.nonzero()[0] % _BANDS - _USUAL_BAND) / 2)
    network, table = reduction.network, np.array(rows)
    tiers = [_tier(network, quantum, table[table[:, 0] == k], t) for k, t in enumerate(_TIER_TYPES)]
    yield 10 * CALL + 4 * network.pass_work
    return reduction, Layout(network, temperatures, quantum, table, heats, tiers)


def _tier(network: Network, quantum: float, bands: Array, dtype: type) -> tuple[Array, Array]:
    first, end = (int(bands[0, 2]), int(bands[-1, 3])) if len(bands) else (0, 0)
    weights = np.empty(network.indptr[end] - network.indptr[first], dtype)
    totals: Array = np.empty(end - first, dtype)
    if end > first:
        rounds = dtype is not np.float64
        fill_tier(network.indptr, network.weights, first, 1 / quantum, rounds, weights, totals)
    return weights, totals
