"""The network of a large dense problem, which is not stored beside the problem."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.forms import LARGE_DENSE, Dense, Form
from hopsolve.core.memory import check_room
from hopsolve.kernels import graphs
from hopsolve.kernels.scanning import scan_numbers
from hopsolve.linalg.network import Network, Strip, pass_work

_LEAST = 1200  # variables, from which writing the network out takes longer than reading it twice
_STRIP = 32  # rows


def network_of(
    form: Form, scale: float, biases: Floats | None, balance: bool, offset: float
) -> Network:
    """Couplings `scale·(M + M')`. With `balance`, each bias loses its neuron's couplings."""
    if isinstance(form, Dense) and form.size >= _LEAST and form.stored.dtype.kind == "f":
        return Folded(form.stored, scale, biases, balance, offset)
    return Network.from_form(form, scale, biases, balance, offset)


class Folded(Network):
    """It reads the problem's matrix a strip at a time, and writes `weights` out only if asked."""

    def __init__(
        self, matrix: Array, scale: float, biases: Floats | None, balance: bool, offset: float
    ) -> None:
        n = len(matrix)
        self._matrix, self._scale, self.offset, self.size = matrix, scale, offset, n + 1
        self.indptr = np.arange(0, self.size**2 + 1, self.size, dtype=np.uint32)
        self.indices, self.scatter = None, 1.0
        self.pass_work = pass_work(self.size**2, self.size)
        self.pass_work /= 3 if n > LARGE_DENSE else 1  # its fixed costs are those of one state
        self.sums, scans = np.zeros((4, n + 1)), []
        for first, (indptr, _, weights) in self.strips():
            graphs.describe_rows(indptr, weights, sums := np.empty((4, indptr.size - 1)))
            self.sums[:, first : first + indptr.size - 1] = sums
            scans.append(scan_numbers(weights))
        total, peak = self.sums[0], self.sums[3]
        self.peak = float(peak.max())  # of the couplings between variables
        self.biases = b = np.append(np.zeros(n) if biases is None else biases, 0) - balance * total
        self.sums[:3] += b, abs(b), b * b
        self.sums[3] = np.maximum(peak, abs(b))
        self.sums[:, n] = b.sum(), abs(b).sum(), (b * b).sum(), abs(b).max()
        parts = np.array(scans + 2 * [scan_numbers(b)]).T
        self._numbers = (
            parts[0].sum(),
            parts[1].max(),
            parts[2].min(),
            parts[3].sum(),
            parts[4].min(),
        )

    def strips(self) -> Iterator[tuple[int, Strip]]:
        """Without the biases."""
        room, zeros = np.empty((_STRIP, self.size)), np.zeros(self.size)
        for first in range(0, self.size - 1, _STRIP):
            strip = room[: self.size - 1 - first]
            graphs.symmetrise(self._matrix, first, self._scale, False, zeros, strip)
            yield first, (self.indptr[: len(strip) + 1], None, strip.ravel())

    def _full_rows(self) -> Iterator[Floats]:
        for first, (_, _, weights) in self.strips():
            strip = weights.reshape(-1, self.size)
            strip[:, -1] = self.biases[first : first + len(strip)]
            yield strip
        yield self.biases[None]

    @cached_property
    def weights(self) -> Floats:  # type: ignore[override]
        check_room("this method, which writes the network out,", 8 * self.size**2)
        weights, end = np.empty(self.size**2), 0
        for strip in self._full_rows():
            weights[end : end + strip.size], end = strip.ravel(), end + strip.size
        return weights

    @cached_property
    def arrays(self) -> Strip:  # type: ignore[override]
        return self.indptr, None, self.weights

    def sparse(self) -> Network:
        check_room("a sparse copy of this network", 24 * self.degree * self.size)
        pieces = [
            (np.count_nonzero(rows, axis=1), rows.nonzero()[1].astype(np.uint32), rows[rows != 0])
            for rows in self._full_rows()
        ]
        counts, columns, weights = map(np.concatenate, zip(*pieces, strict=True))
        indptr = np.append(0, counts.cumsum()).astype(np.uint32)
        return Network(indptr, columns, weights, self.offset)

    def _square(self) -> tuple[Array, float, Floats]:
        return self._matrix, self._scale, self.biases[:-1]
