"""Laying a dense network out for the kernels that keep the fields and work along the rows."""

from __future__ import annotations

from functools import cached_property
from math import sqrt

import numpy as np

from hopsolve.core.arrays import Array, aligned_zeros
from hopsolve.core.steps import CALL
from hopsolve.kernels import rows
from hopsolve.kernels.rows import BLOCK
from hopsolve.linalg.folded import Folded
from hopsolve.linalg.network import Network
from hopsolve.schedules.temperatures import Temperatures

ROWS_DENSITY = 0.2  # rows beat lanes once each neuron touches this share of the others
WALK_DENSITY = 0.02  # and from this share, walks on rows are worth racing against them
_MOVING = 0.12  # the share of the neurons that change in a typical step


def _thrifty_quantum(network: Folded) -> float | None:
    """A byte for each weight if they are of one scale, and otherwise two. None where that many
    hold them exactly."""
    levels = 126 if network.peak < 16 * network.typical else 32000
    if network.peak <= levels * network.grain:
        return None
    return max(network.peak / levels, float(network.sums[1, :-1].max()) / 2**30)


class Rows:
    """A network as a padded matrix of the narrowest type that holds it.

    With no `quantum` the weights are kept exactly: as integers where they have a grain that
    allows it, and otherwise as float64. With one, they are rounded to multiples of it. So they
    are in a large network, to save memory.
    """

    def __init__(self, network: Network, quantum: float | None = None) -> None:
        self.network, self.size = network, network.size - 1
        self.padded = -(-self.size // BLOCK) * BLOCK
        if quantum is None and isinstance(network, Folded):
            quantum = _thrifty_quantum(network)
        self.quantum = quantum or network.grain
        total, _, power, _ = network.sums.sum(axis=1).tolist()
        self.zero = -total / 4  # the network's energy where the kernels' is 0
        self.reach = float(network.sums[1, :-1].max())
        span = self.reach / self.quantum + (self.size if quantum else 0) if self.quantum else np.inf
        self.is_whole = span < 2**31 - 1 and self._fill_whole()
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

    def _fill_whole(self) -> bool:
        """Returns whether the weights fitted in 8 or in 16 bits."""
        self._fill(np.int8, 0.5)
        if 127 < self.peak <= 32767:
            self._fill(np.int16, 0.5)
        return self.peak <= 32767

    def _fill(self, dtype: type, half: float) -> None:
        self.matrix = aligned_zeros(self.padded**2, dtype).reshape(self.padded, -1)
        peak = max(
            rows.fill_rows(*strip, self.size, 1 / self.quantum, half, self.matrix[first:])
            for first, strip in self.network.strips()
        )
        self.peak: float = (peak + half) // 1 if half else peak  # the largest weight, in quanta

    @cached_property
    def coarse(self) -> Rows:
        """Rows of integers: these, or a rounded copy that serves while the network is hot."""
        if self.is_whole:
            return self
        peak = self.peak * self.quantum or self.reach
        typical = self.network.sums[1, :-1].mean() / max(self.network.degree, 1)
        levels = 126 if peak < 8 * typical else 32000
        return Rows(self.network, max(peak / levels, self.reach / 2**30))

    @property
    def closing_work(self) -> float:
        """The ticks kept in hand to finish and recheck the last generation."""
        return 5 * CALL + (1.5 if self.is_exact else 7) * self.network.pass_work
