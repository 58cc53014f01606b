"""Laying a sparse network out for the lane kernels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import graphs
from hopsolve.kernels.bifurcation import PARTICLES
from hopsolve.linalg.network import Network, single
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.bifurcation import push_scales
from hopsolve.schedules.temperatures import Temperatures

TIER_TYPES = (np.int8, np.int16, np.float64)
_TIER_REACH = np.array([126.5, 32766.5])
_TIER_COST = (0.8, 1.3, 4.5)  # of a sweep, in passes
_STRETCH = 4096  # neurons are sorted within stretches, to keep the locality that they came with


@dataclass(frozen=True, eq=False)
class Layout:
    """A network sorted by tier, with its temperatures and the quantum of its integer lanes."""

    network: Network
    temperatures: Temperatures
    quantum: float
    tier_ends: list[int]

    @cached_property
    def tiers(self) -> tuple[Array, ...]:
        """For each tier, twice its weights and its rows' sums, in quanta."""
        indptr, arrays, first = self.network.indptr, [], 0
        for dtype, end in zip(TIER_TYPES, self.tier_ends, strict=True):
            if end == first:
                arrays += [np.empty(0, dtype)] * 2
                continue
            weights = self.network.weights[indptr[first] : indptr[end]] / self.quantum
            if dtype is np.float64:
                arrays += [2 * weights, self.network.sums[0, first:end] / self.quantum]
            else:
                whole = np.rint(weights).astype(np.int32)
                running = np.zeros(whole.size + 1, np.int32)
                np.cumsum(whole, out=running[1:])
                ends = running[indptr[first : end + 1] - indptr[first]]
                arrays += [(2 * whole).astype(dtype), (ends[1:] - ends[:-1]).astype(dtype)]
            first = end
        return tuple(arrays)

    @cached_property
    def anneal_work(self) -> float:
        """The ticks of a sweep of the annealing kernel."""
        tiers = zip(_TIER_COST, self.tiers[::2], self.tiers[1::2], strict=True)
        return (
            sum(
                cost * (0.45 * weights.size + 1.5 * totals.size + 70 * (totals.size > 0))
                for cost, weights, totals in tiers
            )
            + 20.0
        )

    @cached_property
    def pushes(self) -> tuple[Array, Array]:
        """The offsets and the scaled float32 weights that the bifurcation kernel reads."""
        network = self.network
        assert network.indices is not None
        scales = np.repeat(push_scales(*network.sums[1:3]), np.diff(network.indptr))
        weights = network.weights * scales
        weights[np.abs(weights) < 1e-12] = 0  # subnormal products are very slow
        return network.indices * np.uint32(PARTICLES), weights.astype(np.float32)


def _quantum(network: Network, cold: float) -> float:
    """The coarsest unit whose rounding errors stay well below the coldest temperature."""
    quantum = max(network.grain, cold / (1.5 * sqrt(network.degree + 1)))
    reach = float(np.partition(network.sums[1], network.size // 2)[network.size // 2])
    if reach > _TIER_REACH[0] * quantum:  # most need 16 bits anyway, so use more of them
        return max(network.grain, min(quantum, reach / 2000))
    return quantum


def _order(network: Network, tiers: Array) -> Array:
    """Equal degrees in a row make the loops predictable; equal colours keep them independent."""
    colours = np.zeros(network.size, np.uint32)
    graphs.colour(network.indptr, network.indices, colours, np.zeros(network.size + 2, np.uint32))
    degrees = network.indptr[1:] - network.indptr[:-1]
    key = (np.minimum(degrees, 1023) << 6 | np.minimum(colours, 63)).astype(np.uint16)
    order = key.argsort(kind="stable")  # a radix sort, on 16 bits
    groups = tiers.astype(np.uint16) << 14
    if network.size > 8 * _STRETCH:
        groups |= (np.arange(network.size) // max(_STRETCH, network.size >> 13)).astype(np.uint16)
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
    reach = network.sums[1]
    temperatures = Temperatures.from_losses(losses[:-1], reach[:-1])
    quantum = _quantum(network, temperatures.cold)
    slack = 0 if quantum == network.grain else np.diff(network.indptr) / 2
    tiers = _TIER_REACH.searchsorted(reach / quantum + slack)
    tiers[-1] = len(TIER_TYPES)
    order = _order(network, tiers)
    yield 20 * CALL + 10 * network.pass_work
    reduction = yield from reduction.reorder(order)
    ends = np.bincount(tiers)[:-1].cumsum().tolist()
    return reduction, Layout(reduction.network, temperatures, quantum, ends)
