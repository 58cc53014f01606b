"""The parts of a network that touch only through the bias neuron."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.steps import CALL, Steps
from hopsolve.kernels import graphs
from hopsolve.linalg.network import Network


class Parts(NamedTuple):
    """Part p is `members[starts[p] : starts[p] + sizes[p]]`."""

    members: Array
    starts: Array
    sizes: Array

    def chosen(self, which: Array) -> Parts:
        return Parts(self.members, self.starts[which], self.sizes[which])


def whole(network: Network) -> Parts:
    """All the neurons as one part, in their own order."""
    size = network.size - 1
    return Parts(np.arange(size), np.zeros(1, np.int64), np.full(1, size))


def split(network: Network) -> Steps[Parts]:
    members, starts = np.empty(network.size - 1, np.int64), np.empty(network.size, np.int64)
    seen = np.zeros(network.size, np.bool_)
    count = graphs.components(network.indptr, network.indices, members, starts, seen)
    yield 3 * CALL + 4 * network.pass_work
    return Parts(members, starts[:count], starts[1 : count + 1] - starts[:count])
