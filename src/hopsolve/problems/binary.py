"""What all problems over a vector of bits share."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Form
from hopsolve.core.memory import Footprint
from hopsolve.core.protocols import Sense
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import Terms, is_keyed
from hopsolve.inputs.numbers import Scale
from hopsolve.linalg.network import Network
from hopsolve.problems.stated import Stated


class BinaryProblem(Stated):
    """A problem over bits, stated by a matrix, a vector and an offset."""

    mirrored: ClassVar[bool] = False  # a state and its complement are the same solution
    _off: ClassVar[int] = 0  # what an answer may call a bit that is 0
    rows: Constraints = Constraints.none()  # as they are stored, for the rest of the package
    _terms: Terms

    def __init__(self, terms: Terms, offset: float, sense: Sense) -> None:
        self.__dict__.update(_terms=terms, offset=offset, sense=sense)

    def __repr__(self) -> str:
        rows = f", {len(self.rows):,} rows" if self.rows else ""
        return f"<{type(self).__name__}: {self.size:,} variables{rows}, {self.sense}>"

    @property
    def scale(self) -> Scale:
        """What is known of the objective's coefficients."""
        return self._terms.scale

    @property
    def names(self) -> Labels:
        """The variables' labels, in the order of `x`."""
        return self._terms.labels

    @property
    def form(self) -> Form:
        """The matrix as it is stored, for the rest of the package. It must not be changed."""
        return self._terms.form

    @property
    def footprint(self) -> Footprint:
        form, entries = self.form, self.rows.rows.values.size
        if isinstance(form, Dense):
            return Footprint.of_dense(self.size, entries, not self.rows and form.is_large)
        return Footprint.of_sparse(self.size, entries + form.count)

    @property
    def fits_float64(self) -> bool:
        form, linear, *_ = self._terms
        return all(part is None or part.dtype == np.float64 for part in (form.values, linear))

    def _value(self, x: Bits) -> float:
        """The objective without its offset, in float64."""
        return self._terms.value(x)

    def _whole_value(self, x: Bits) -> int:
        """The same in unbounded integers, for data that are whole numbers."""
        return self._terms.whole_value(x)

    def network(self) -> Network:
        """The objective as the search sees it."""
        return self.program().network()

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        return self._total(state), {}

    def _total(self, x: Array) -> float:
        """The value with its offset, exactly for whole numbers."""
        scale = self._terms.scale
        peak = float(np.abs(x).max(initial=1)) if x.itemsize > 1 else 1  # of integer variables
        is_large = scale.total * peak**2 + abs(self.offset) >= 2**53
        if scale.is_whole and is_large and self.offset % 1 == 0:
            exact = self._whole_value(x) + int(self.offset)
            return float(exact) if float(exact) == exact else exact
        return self._value(x) + self.offset

    def state(self, given: Any, argument: str = "x") -> Bits:
        values = self._listed(given, argument)
        off = self._off if is_keyed(given) or (values == self._off).any() else 0
        wrong = (values != 1) & (values != off)
        if wrong.any():
            k = int(wrong.argmax())
            raise InputError(
                f"{argument} gives {show(self.names[k])} the value {values[k]:g}, not {off} or 1"
            )
        return (values == 1).view(np.int8)

    def blank(self) -> Bits:
        return np.zeros(self.size, np.int8)

    def bits(self, state: Array) -> Array:
        return state.astype(np.int64)  # int8 would overflow in users' own arithmetic

    def identity(self, state: Array) -> bytes:
        return (state ^ state[:1] if self.mirrored else state).tobytes()

    def distances(self, state: Array, others: Array) -> Array:
        differing = np.count_nonzero(others != state, axis=1)
        return np.minimum(differing, self.size - differing) if self.mirrored else differing

    def _named(self, values: Array) -> dict[Hashable, int]:
        return dict(zip(self.names, values.tolist(), strict=True))

    def _matrix(self) -> Any:
        form = self.form
        if isinstance(form, Dense):
            return _read_only(form.stored)
        from scipy.sparse import csr_array

        form = form.sparse()
        return csr_array((form.values, (form.rows, form.columns)), shape=(self.size, self.size))

    def _vector(self) -> Array:
        linear = self._terms.linear
        return _read_only(np.zeros(self.size) if linear is None else linear)


class NodeSet(BinaryProblem):
    """One whose answer is a set of nodes."""

    def state(self, given: Any, argument: str = "x") -> Bits:
        if not isinstance(given, set | frozenset):
            return super().state(given, argument)
        state = np.zeros(self.size, np.int8)
        state[Numbering(self.names).positions(given, argument)] = 1
        return state

    def answer(self, state: Array) -> set[Hashable]:
        return set(map(self.names.__getitem__, np.flatnonzero(state).tolist()))


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
