"""The one form that every unconstrained problem takes for the search: a max-cut.

The *energy* of a state is minus the weight of the couplings that it cuts. The last neuron is the
*bias neuron*: linear terms are couplings to it, and a variable is 1 where it differs from it. So
a state equals its mirror image, and no kernel needs a case for linear terms.

States are words, with a replica in each bit. A single state has all its bits alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from math import inf
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats, Indices, Words
from hopsolve.core.forms import Dense, Form
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import folding, graphs, replicas
from hopsolve.kernels.scanning import scan_numbers

_FEW, _MANY = 60, 50_000  # neurons
_FLIP_WORK = 2.0  # ticks for each neuron: a flip in a dense network reads a row and a column
Strip = tuple[Indices, Indices | None, Floats]  # some rows, stored as a network is


def pass_work(entries: Any, neurons: Any) -> Any:
    """The ticks of one sweep in lanes over this many entries and neurons."""
    return 0.45 * entries + 1.5 * neurons


class State(NamedTuple):
    energy: float
    words: Words


class Population(NamedTuple):
    """The first `len(energies)` replicas of `words`."""

    energies: Floats
    words: Words

    @classmethod
    def of(cls, state: State) -> Population:
        return cls(np.array([state.energy]), state.words)

    def ranking(self) -> list[int]:
        """The replicas, best first."""
        return self.energies.argsort(kind="stable").tolist()

    def state(self, replica: int) -> State:
        return State(float(self.energies[replica]), single(self.words, replica))

    def best(self) -> State:
        if self.energies.size == 1:  # it is a single state already
            return State(self.energies.item(), self.words)
        return self.state(int(self.energies.argmin()))


def single(words: Words, replica: int) -> Words:
    """One replica, copied into every bit."""
    return ((words.view(np.int64) << (63 - replica)) >> 63).view(np.uint64)


def words_of(bits: Array) -> Words:
    """A 0-1 vector as a single state, with the bias neuron added."""
    words = np.zeros(bits.size + 1, np.int64)
    np.negative(bits, out=words[:-1], dtype=np.int64)
    return words.view(np.uint64)


def bits_of(words: Words) -> Bits:
    """The variables of the first replica."""
    return (words[:-1] ^ words[-1]).astype(np.int8) & 1


class Network:
    """A symmetric CSR matrix with no diagonal. A dense one has full rows and no `indices`.

    The problem's objective, as one to minimise, is `offset` plus the energy.
    """

    def __init__(
        self, indptr: Indices, indices: Indices | None, weights: Floats, offset: float = 0.0
    ) -> None:
        self.indptr, self.indices, self.weights, self.offset = indptr, indices, weights, offset
        self.arrays: Strip = (indptr, indices, weights)
        self.size = indptr.size - 1
        self.pass_work: float = pass_work(weights.size, self.size)
        # What cache misses add to irregular work.
        self.scatter: float = min(1 + self.size / 1e5, 4 * max(self.size / 1e6, 1) ** 0.3)

    @classmethod
    def from_edges(
        cls, size: int, tails: Indices, heads: Indices, values: Floats, offset: float = 0.0
    ) -> Network:
        indptr = np.zeros(size + 1, np.uint32)
        indices, weights = np.empty(2 * values.size, np.uint32), np.empty(2 * values.size)
        count = graphs.assemble(
            tails, heads, values, indptr, indices, weights, np.zeros(size, np.uint32)
        )
        return cls(indptr, indices[:count], weights[:count], offset)

    @classmethod
    def from_form(
        cls, form: Form, scale: float, biases: Floats | None, balance: bool, offset: float
    ) -> Network:
        n = form.size
        if isinstance(form, Dense):
            matrix = np.empty((n + 1, n + 1))
            last = np.zeros(n + 1)
            if biases is not None:
                last[:n] = biases
            values = form.values.astype(np.float64, copy=False)
            graphs.symmetrise(values, 0, scale, balance, last, matrix[:n])
            matrix[n] = last
            indptr = np.arange(0, matrix.size + 1, n + 1, dtype=np.uint32)
            return cls(indptr, None, matrix.ravel(), offset)
        count = form.values.size
        total = count if biases is None else count + n
        tails, heads = np.empty(total, np.uint32), np.empty(total, np.uint32)
        values = np.empty(total)
        tails[:count], heads[:count] = form.rows, form.columns
        np.multiply(form.values, scale, out=values[:count])
        if biases is not None:
            values[count:] = biases
            graphs.add_bias_edges(tails, heads, values, n, balance)
        return cls.from_edges(n + 1, tails, heads, values, offset)

    def strips(self) -> Iterator[tuple[int, Strip]]:
        """All the rows, some at a time, each time with the number of the first."""
        yield 0, self.arrays

    def zeros(self) -> Words:
        return np.zeros(self.size, np.uint64)

    def random(self, island: Island) -> Words:
        """64 random states."""
        if self.size > _MANY:  # Python's generator would hold all other threads up
            return np.random.PCG64(island.seed()).random_raw(self.size)
        return np.frombuffer(bytearray(island.random.randbytes(8 * self.size)), np.uint64)

    def sparse(self) -> Network:
        if self.indices is not None:
            return self
        places = np.flatnonzero(self.weights != 0)
        indptr = np.searchsorted(places, self.indptr).astype(np.uint32)
        columns = (places % self.size).astype(np.uint32)
        return Network(indptr, columns, self.weights[places], self.offset)

    @cached_property
    def sums(self) -> Floats:
        """Each neuron's Σw, Σ|w|, Σw² and largest |w|, as four rows."""
        sums = np.empty((4, self.size))
        graphs.describe_rows(self.indptr, self.weights, sums)
        return sums

    @cached_property
    def _numbers(self) -> tuple[float, float, float, int, float]:
        return scan_numbers(self.weights)

    @cached_property
    def degrees(self) -> Indices:
        """The length of each stored row."""
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def degree(self) -> float:
        """The mean number of neighbours."""
        return self._numbers[3] / self.size

    @property
    def grain(self) -> float:
        """A number that divides every weight, or 0 if there is no useful one."""
        _, peak, least, _, grain = self._numbers
        return peak if least == peak else grain

    @property
    def rounding(self) -> float:
        """Energies that differ by less than this may be equal."""
        total, *_, grain = self._numbers
        return 0.0 if total < grain * 2.0**52 else total * 2.0**-52

    @cached_property
    def floor(self) -> float:
        """The energy of cutting every positive coupling and no other. No state lies lower."""
        return float(self.sums[:2].sum()) / -4

    @cached_property
    def biases(self) -> Floats:
        """Each neuron's coupling to the bias neuron."""
        row = slice(self.indptr[-2], None)
        if self.indices is None:
            return self.weights[row]
        biases = np.zeros(self.size)
        biases[self.indices[row]] = self.weights[row]
        return biases

    def is_satisfied_by(self, words: Words) -> bool:
        """Whether a single state cuts every positive coupling and no negative one."""
        sparse = self.sparse()
        cut = np.repeat(words, sparse.degrees) != words[sparse.indices]
        return bool((cut == (sparse.weights > 0)).all())

    def measure(self, words: Words, count: int = replicas.GROUP) -> Steps[Population]:
        energies = np.empty(count)
        replicas.measure(*self.arrays, words, energies)
        yield CALL + 1.8 * self.pass_work * count / replicas.GROUP
        return Population(energies, words)

    @property
    def _keeps_fields(self) -> bool:
        return self.indices is None and self.size > _FEW

    def _square(self) -> tuple[Array, float, Floats]:
        """A dense network as `scale·(M + M')`, and the biases that M leaves out."""
        return self.weights.reshape(self.size, -1), 0.5, np.zeros(self.size)

    def _descend_dense(self, island: Island, words: Words) -> Steps[tuple[Floats, float]]:
        """A single state keeps its fields, which spares all passes but one."""
        (matrix, scale, biases), signs = self._square(), words ^ words[-1]
        n = len(matrix)
        spins, fields = np.zeros((2, n + 16))
        spins[:n], fields[:n] = np.where(signs[:n], -1, 1), biases
        folding.add_fields(matrix, scale, spins, fields)
        yield 4 * CALL + 0.3 * matrix.size
        margins, flips, most = 1e-13 * self.sums[1], 0, 0
        while flips == most and (most == 0 or island.remaining > 0):
            most = 1 + int(min(island.slice / (_FLIP_WORK * n), n))
            flips = folding.descend(matrix, scale, margins, spins, fields, most)
            yield CALL + _FLIP_WORK * n * flips
        words[n:], words[:n] = 0, words_of(spins[:n] < 0)[:n]
        losses = np.append(-spins[:n] * fields[:n], np.zeros(self.size - n))
        return losses, float((spins[:n] * biases).sum() - losses.sum() - self.sums[0].sum()) / 4

    def descend(self, island: Island, words: Words, passes: float = inf) -> Steps[Floats]:
        """Take the first 16 replicas to local minima in place, unless time or `passes` run out.

        For a single state, what is returned is the cost of flipping each neuron.
        """
        if self._keeps_fields and np.array_equal(words, single(words, 0)):
            return (yield from self._descend_dense(island, words))[0]
        stale, losses = np.ones(self.size, np.bool_), np.zeros(self.size)
        left = passes * self.weights.size + 1 if self.weights.size else 1.0
        while True:
            budget = min(island.slice, left)
            visits = replicas.descend(*self.arrays, self.sums, words, stale, losses, budget)
            left -= visits
            yield 2 * CALL + (1.2 * visits + 6 * self.size) * self.scatter
            if visits < budget or left <= 0 or island.remaining <= 0:
                return losses

    def settle(self, island: Island, words: Words) -> Steps[State]:
        """The local minimum below a single state, on the true weights."""
        words = words.copy()
        if self._keeps_fields:
            return State((yield from self._descend_dense(island, words))[1], words)
        yield from self.descend(island, words)
        return (yield from self.measure(words)).state(0)
