"""Laying a dense network out for the kernels that keep the fields and work along the rows."""

from __future__ import annotations

from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, aligned_zeros
from hopsolve.core.forms import LARGE_DENSE
from hopsolve.core.steps import CALL
from hopsolve.kernels import rows
from hopsolve.kernels.jit import has_mask_registers
from hopsolve.kernels.rows import BLOCK, PLANE_BLOCK
from hopsolve.linalg.folded import Folded
from hopsolve.linalg.network import Network
from hopsolve.schedules.temperatures import Temperatures

ROWS_DENSITY = 0.2  # rows beat lanes once each neuron touches this share of the others
WALK_DENSITY = 0.02  # and from this share, walks on rows are worth racing against them
_LEAST_PACKED = 400  # neurons; fewer are quicker to add as bytes
_FINENESS = 500  # quanta in the play of real weights
_MOVING = 0.12  # the share of the neurons that change in a typical step


def _play(network: Network) -> float:
    """How much the couplings usually differ from each other and from 0: in the first rows, unless
    those are stronger than most."""
    indptr, _, weights = next(network.strips())[1]
    sample = weights[: indptr[min(8, indptr.size - 1)]]
    sample = np.sort(sample[sample != 0])
    if sample.size == 0:
        return 0.0
    means = (network.sums[1] - abs(network.biases)) / max(network.degree, 1)
    spreads = abs(sample), abs(sample - sample[sample.size // 2]), means[means > 0]
    return min(float(np.sort(each)[each.size // 2]) for each in spreads if each.size)


def _thrifty_quantum(network: Network) -> float | None:
    """A unit for real weights that is far finer than their play. A large network gets one byte for
    each weight if that is fine enough, and two at most."""
    if isinstance(network, Folded) and network.size > LARGE_DENSE:
        levels = 126 if network.peak < 16 * max(_play(network), network.grain) else 32000
        if network.peak <= levels * network.grain:
            return None
        return max(network.peak / levels, float(network.sums[1, :-1].max()) / 2**30)
    is_rounded = network.size > _LEAST_PACKED and not network.grain
    return _play(network) / _FINENESS or None if is_rounded else None


class Rows:
    """A network as a padded matrix of the narrowest type that holds it.

    With no `quantum` the weights are kept exactly: as integers where they have a grain that
    allows it, and otherwise as float64. With one, they are rounded to multiples of it. So are
    the real weights of any but a small network, where 16 bits hold them finely.
    """

    def __init__(self, network: Network, quantum: float | None = None) -> None:
        self.network, self.size = network, network.size - 1
        self.padded = -(-self.size // BLOCK) * BLOCK
        is_fine = quantum is None and network.size <= LARGE_DENSE
        quantum = quantum or _thrifty_quantum(network)
        is_fine &= quantum is not None
        self.quantum = quantum or network.grain
        total, _, power, _ = network.sums.sum(axis=1).tolist()
        self.zero = -total / 4  # the network's energy where the kernels' is 0
        self.reach = float(network.sums[1, :-1].max())
        span = self.reach / self.quantum + (self.size if quantum else 0) if self.quantum else np.inf
        self.is_whole = span < 2**31 - 1 and self._fill_whole(is_fine)
        self.is_exact = self.is_whole and not quantum  # so that the kernels' energies are true
        field_type: type = np.int16 if span <= 32767 else np.int32
        if not self.is_whole:
            self.quantum, field_type = max(self.reach * 1e-12, 1e-300), np.float64
            self._fill(np.float64, 0.0)
        biases = network.biases[:-1] / self.quantum
        self.biases: Array = np.zeros(self.padded, field_type)
        self.biases[: self.size] = np.rint(biases) if self.is_whole else biases
        self.flip_work = 10 + self.padded * (self.matrix.itemsize + self.biases.itemsize) / 160
        self.spread = sqrt(power / self.size) / self.quantum  # the size of a random field
        self.scan_work = 20 + self.padded / 5  # a replica's step, without the rows that it adds
        self.replica_work = self.scan_work + _MOVING * self.size * self.flip_work
        self.temperatures: Temperatures | None = None  # measured by the first anneal

    def _fill_whole(self, is_fine: bool) -> bool:
        """Returns whether the weights fitted in 8 or in 16 bits."""
        self.peak: float = _FINENESS if is_fine else 0
        if not is_fine:
            self._fill(np.int8, 0.5)
        if 127 < self.peak <= 32767:
            self._fill(np.int16, 0.5)
        return self.peak <= 32767

    def _fill(self, dtype: type, half: float) -> None:
        self.matrix = aligned_zeros(self.padded**2, dtype).reshape(self.padded, -1)
        peak, scale = 0.0, 1 / self.quantum
        for first, strip in self.network.strips():
            peak = max(peak, rows.fill_rows(*strip, self.size, scale, half, self.matrix[first:]))
        self.peak = (peak + half) // 1 if half else peak  # the largest weight, in quanta

    @property
    def coarse(self) -> Rows:
        """Rows of integers: these, or a rounded copy that serves while the network is hot."""
        return self._rounded or self

    @cached_property
    def _rounded(self) -> Rows | None:
        """Never itself: such a cycle would keep the matrices until Python next collects."""
        if self.is_exact or self.matrix.itemsize == 1:
            return None
        peak = self.peak * self.quantum or self.reach
        typical = self.network.sums[1, :-1].mean() / max(self.network.degree, 1)
        levels = 126 if peak < 8 * typical else 32000
        if self.is_whole and levels > 126:
            return None
        return Rows(self.network, max(peak / levels, self.reach / 2**30))

    @cached_property
    def bit_planes(self) -> tuple[Array, Array, int, Array] | None:
        """Up to four evenly spaced weights, as in most graphs, fit in an eighth or a quarter of the
        room. Then far more of the matrix stays in the cache."""
        if self.size < _LEAST_PACKED or self.peak > 3 or not has_mask_registers():
            return None
        matrix = self.matrix[: self.size, : self.size]
        low = int(matrix.min())
        levels = np.zeros((self.padded, -(-self.size // PLANE_BLOCK) * PLANE_BLOCK), np.uint8)
        np.subtract(matrix, low, out=levels[: self.size, : self.size], casting="unsafe")
        np.fill_diagonal(levels, 0)
        used = int(np.bitwise_or.reduce(levels, axis=None))
        worths = np.array([bit for bit in (1, 2, 4) if used & bit], self.biases.dtype)
        if not 0 < worths.size <= 2:
            return None
        bits = [np.packbits(levels & np.uint8(bit), axis=1, bitorder="little") for bit in worths]
        is_used = (np.arange(self.padded) < self.size).astype(self.biases.dtype)
        return np.array(bits).view(np.uint64), worths, low, is_used

    @property
    def closing_work(self) -> float:
        """The ticks kept in hand to finish and recheck the last generation."""
        return 5 * CALL + (1.5 if self.is_exact else 7) * self.network.pass_work
