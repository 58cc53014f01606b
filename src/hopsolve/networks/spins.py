"""Any program as a network of ±1 neurons with penalties, and a batch of epochs on it."""

from __future__ import annotations

from functools import cached_property, partial
from math import log2

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats, aligned_zeros
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.kernels import discrete
from hopsolve.kernels.discrete import Epochs, Penalties, Weights
from hopsolve.kernels.multipliers import WIDTH
from hopsolve.kernels.noise import LOGISTIC
from hopsolve.linalg.spectra import extremes
from hopsolve.linalg.system import full_rows, transposed
from hopsolve.problems.program import Program

_LANES = np.arange(WIDTH, dtype=np.uint16)[:, None]
_FLOAT32_RANGE = 2.0**14  # of the weights' sizes, within which float32 serves


class SpinNetwork:
    """The objective, as one to minimise, is `offset + unit·(-x'Wx/2 - b'x)`, with x = 2·bits - 1.
    The unit is a power of two near a typical field."""

    def __init__(self, program: Program) -> None:
        network, size = program.network(), program.size
        # The network's energy is minus a cut, in which the bias neuron stays at -1.
        if network.indices is None:
            square = network.weights.reshape(size + 1, size + 1)
            couplings, biases = full_rows(square[:size, :size] * -0.5), square[size, :size] / 2
        else:
            whole = Compressed(network.indptr, network.indices, network.weights * -0.5)
            biases, last = np.zeros(size), whole.span(size)
            biases[whole.indices[last]] = -whole.values[last]
            rows = whole.trimmed(size)
            couplings = rows.keep(rows.indices < size)
        self.size, self.offset = size, network.offset - network.weights.sum() / 4
        squares = couplings.reduce(couplings.values**2) + biases**2
        self.typical = float(np.sqrt(squares).mean()) if squares.any() else 1.0
        self.unit = 2.0 ** round(log2(self.typical))
        scale, stated = program.scale, program.rows
        is_narrow = scale.peak < _FLOAT32_RANGE * scale.least and stated.is_whole.all()
        is_narrow = is_narrow and np.abs(stated.rows.values).sum() < 2**21
        # With constraints or unlike weights, the last choices are worth far less than a field.
        self.depth = (
            0.05
            if stated
            else max(min(scale.least / scale.peak, 1) ** 0.25, 0.3)
            if scale.peak
            else 1
        )
        self.dtype = np.float32 if is_narrow else np.float64
        self.couplings = couplings.with_values(couplings.values / self.unit)
        self.biases: Floats = biases / self.unit
        self.weights = self.cast(self.couplings.values, 0.0, self.biases)
        self.penalties = self._penalties(program)
        self.sweep_work = 30 + 6 * size + 2 * stated.rows.values.size + couplings.values.size / 4

    def cast(self, values: Floats, uniform: float, biases: Floats) -> Weights:
        couplings = self.couplings.with_values(values.astype(self.dtype))
        return Weights(couplings, float(uniform), biases.astype(self.dtype))

    def _penalties(self, program: Program) -> Penalties:
        """Rows are scaled so that their terms are about 1. The lanes try weights from a small part
        of a typical flip's cost up to more than any flip can gain."""
        stated, rows = program.rows, program.rows.rows
        sizes = rows.reduce(np.abs(rows.values))
        units = 2.0 ** np.rint(np.log2(np.where(sizes > 0, sizes / np.maximum(rows.lengths, 1), 1)))
        centres, room = rows.reduce(rows.values) / 2, stated.tolerances * sizes / 2
        lower, upper = (
            (stated.lower - room - centres) / units,
            (stated.upper + room - centres) / units,
        )
        sides = lower, upper, stated.costs * units / self.unit, stated.lower == stated.upper
        columns = transposed(
            rows.with_values(rows.values / 2 / units.repeat(rows.lengths)), self.size
        )
        reach = 2 * (self.couplings.reduce(np.abs(self.couplings.values)) + np.abs(self.biases))
        weights = np.geomspace(0.03, 4 * reach.max(initial=1), WIDTH)
        return Penalties(
            columns.with_values(columns.values.astype(self.dtype)),
            np.array(sides).T.astype(self.dtype, order="C"),
            weights.astype(self.dtype),
        )

    @cached_property
    def critical_temperature(self) -> float:
        """The largest eigenvalue of W, in the objective's unit, by Lanczos' method."""
        matrix, size = self.couplings, self.size
        is_full = matrix.values.size > matrix.indices.size
        times = (
            partial(np.einsum, "ij,j", matrix.values.reshape(size, -1)) if is_full else matrix.times
        )
        return max(extremes(times, size)[1], 0.0) * self.unit


class Batch:
    """Sixteen epochs side by side. Temperatures and energies are in the objective's unit."""

    def __init__(self, network: SpinNetwork, island: Island, starts: list[Bits]) -> None:
        self._network, self._island, size = network, island, network.size
        states = np.frombuffer(bytearray(island.random.randbytes(2 * size)), np.uint16)
        for lane, bits in enumerate(starts):
            states ^= (states >> lane & 1 ^ bits.astype(np.uint16)) << lane
        self._epochs = Epochs(
            states=states,
            fields=aligned_zeros(size * WIDTH, network.dtype),
            sums=aligned_zeros((len(network.penalties.sides) + 1) * WIDTH, network.dtype),
            order=np.arange(size, dtype=np.uint32),
            flips=np.empty(size, np.uint16),
            earlier=np.array([states, states]),
        )
        self._weights: Weights | None = None
        self._slow = slowness(2.0 * self._epochs.fields.nbytes)

    def use(self, weights: Weights) -> Steps[None]:
        if weights is not self._weights:
            self._weights = weights
            discrete.begin(weights, self._network.penalties, self._epochs)
            yield 4 * CALL + 2 * self._slow * self._network.sweep_work

    def run(
        self,
        work: float,
        most: int,
        batch: int = 1,
        temperature: float = 0.0,
        allowance: float = 0.0,
    ) -> Steps[tuple[int, bool]]:
        """Returns the number of sweeps, and whether the epochs have settled."""
        network = self._network
        # Rounding in the kept fields must not let a neuron flip to and fro for nothing.
        allowance = allowance / network.unit - 64 * np.finfo(network.dtype).eps
        ticks, count, is_settled = discrete.sweep(
            *(self._weights, network.penalties, self._epochs, batch),
            *(temperature / network.unit, allowance, max(work / self._slow, 1), most),
            *(LOGISTIC, self._island.seed()),
        )
        yield 4 * CALL + self._slow * ticks
        return count, is_settled

    def energies(self) -> Steps[Floats]:
        """Two rows: on the true weights with the penalties, and the hard rows' penalties alone."""
        network, current, energies = self._network, self._weights, np.empty((2, WIDTH))
        yield from self.use(network.weights)
        discrete.measure(network.weights, network.penalties, self._epochs, energies)
        yield from self.use(current or network.weights)
        return energies * network.unit + [[network.offset], [0]]

    def states(self) -> Array:
        return (self._epochs.states >> _LANES & 1).astype(np.int8)
