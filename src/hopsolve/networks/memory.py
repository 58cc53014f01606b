"""The Hopfield network as a memory."""

from __future__ import annotations

from math import inf
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.limits import check_size
from hopsolve.core.steps import Island, Steps
from hopsolve.inputs.numbers import as_count, as_numbers
from hopsolve.kernels.multipliers import WIDTH
from hopsolve.networks.spins import Batch, SpinNetwork
from hopsolve.problems.ising import Ising


def _as_bits(values: Array, off: int, argument: str) -> Array:
    if (is_wrong := (values != 1) & (values != off)).any():
        place = list(map(int, np.argwhere(is_wrong)[0]))
        raise InputError(f"{argument}{place} is {values[is_wrong][0]:g}, not {off} or 1")
    return (values == 1).view(np.int8)


class AssociativeMemory:
    """Stores patterns by Hebb's rule, and recalls one from a noisy copy by descent.

    `patterns` is a list of arrays of one shape, all of ±1 or all of 0 and 1. N neurons hold about
    0.14·N random patterns, and fewer that are alike. `problem` is the network, as an `Ising`.

    >>> memory = AssociativeMemory([[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]])
    >>> memory.recall([1, 1, 1, 1, 0, 0, 0, 1]).tolist()
    [1, 1, 1, 1, 0, 0, 0, 0]
    """

    def __init__(self, patterns: Any) -> None:
        values = as_numbers(patterns, "patterns")
        if values.ndim < 2 or values.size == 0:
            raise InputError(f"patterns must be a list of arrays, but its shape is {values.shape}")
        self._shape, self._off = values.shape[1:], -1 if (values < 0).any() else 0
        spins = 2.0 * _as_bits(values, self._off, "patterns").reshape(len(values), -1) - 1
        check_size("patterns", spins.shape[1], spins.shape[1] ** 2)
        self.problem = Ising(None, -np.triu(spins.T @ spins, 1))
        self._network = SpinNetwork(self.problem.program())

    def recall(self, probe: Any, seed: int = 0) -> Array:
        """The fixed point that a probe falls to, or one for each of a list of probes."""
        values = as_numbers(probe, "probe")
        if self._shape not in (values.shape, values.shape[1:]):
            raise InputError(f"probe has the shape {values.shape}, but the patterns {self._shape}")
        states = _as_bits(values, self._off, "probe").reshape(-1, self._network.size)

        def descend(island: Island) -> Steps[None]:
            for first in range(0, len(states), WIDTH):
                own = states[first : first + WIDTH]
                batch = Batch(self._network, island, list(own))
                yield from batch.use(self._network.weights)
                yield from batch.run(inf, 2**62)
                own[:] = batch.states()[: len(own)]

        Island(descend, as_count(seed, "seed", 0)).advance(inf, inf)
        return np.where(states == 1, 1, self._off).reshape(values.shape)
