"""A smaller network that stands for a larger one, and the steps that make it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Indices, Words
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import graphs, shrinking
from hopsolve.linalg.network import Network

SHRINK_PASSES = 14  # what one shrinking costs, in sweeps of the larger network
WORTH_A_ROUND = 0.02  # the least share of the neurons that a round of a large network removes
_SMALL = 2000  # entries of a network whose rounds cost next to nothing


class _Level(NamedTuple):
    votes: Indices  # each finer neuron is the majority of three links to coarser ones
    roots: Indices  # a finer neuron for each coarser one


class Reduction(NamedTuple):
    """`network`, and the way back to the one it came from. Offsets keep energies comparable."""

    network: Network
    levels: tuple[_Level, ...] = ()

    def lift(self, words: Words) -> Words:
        for level in reversed(self.levels):
            coarse, words = words, np.empty(len(level.votes), np.uint64)
            shrinking.lift(level.votes, coarse, words)
        return words

    def restrict(self, words: Words) -> Words:
        for level in self.levels:
            words = words.take(level.roots)
        return words

    def untied(self) -> Indices:
        """Ties that leave every neuron by itself."""
        return np.arange(0, 2 * self.network.size, 2, dtype=np.uint32)

    def can_shrink(self, island: Island) -> bool:
        """Whether there is time to shrink the network and then still use it."""
        return island.remaining > 3 * SHRINK_PASSES * self.network.pass_work

    def shrink(self, ties: Indices, roles: Array | None = None) -> Steps[Reduction]:
        """Merge tied neurons, and replace stars by triangles."""
        fine = self.network
        if roles is None:
            roles = np.zeros(fine.size, np.int8)
        votes, roots = np.empty((fine.size, 3), np.uint32), np.empty(fine.size, np.uint32)
        room = fine.weights.size // 2 + 1
        tails, heads, values = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room)
        size, count, energy = shrinking.shrink(
            *fine.arrays, ties, roles, votes, roots, tails, heads, values
        )
        yield 3 * CALL + 8 * fine.pass_work
        edges = tails[:count], heads[:count], values[:count]
        coarse = Network.from_edges(size, *edges, fine.offset + energy)
        yield 3 * CALL + 12 * count
        return Reduction(coarse, (*self.levels, _Level(votes, roots[:size])))

    def simplify(self, island: Island, thorough: bool = False) -> Steps[Reduction]:
        """Remove forced, dominated and low-degree neurons, round by round while it pays.

        If `thorough`, a small network gets as many rounds as remove anything.
        """
        while self.can_shrink(island):
            network = self.network
            ties, roles = self.untied(), np.zeros(network.size, np.int8)
            count = shrinking.tie_dominated(*network.arrays, ties, roles)
            yield 2 * CALL + 4 * network.pass_work
            is_cheap = thorough and network.weights.size < _SMALL
            if count <= (0 if is_cheap else WORTH_A_ROUND * network.size):
                break
            self = yield from self.shrink(ties, roles)
        return self

    def reorder(self, order: Array) -> Steps[Reduction]:
        """The same network with its neurons in another order, the bias neuron still last."""
        old, order = self.network, order.astype(np.uint32)
        assert old.indices is not None
        position = np.empty_like(order)
        position[order] = np.arange(order.size, dtype=np.uint32)
        arrays = np.empty_like(old.indptr), np.empty_like(old.indices), np.empty_like(old.weights)
        graphs.permute(*old.arrays, order, position, *arrays)
        votes = np.repeat(2 * position, 3).reshape(-1, 3)
        yield 6 * CALL + 4 * old.pass_work
        return Reduction(Network(*arrays, old.offset), (*self.levels, _Level(votes, order)))
