"""What all problems over a vector of bits share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable
from math import ceil, floor
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Form
from hopsolve.core.protocols import Sense
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import Terms, is_keyed, keyed_values
from hopsolve.inputs.numbers import Scale, as_numbers
from hopsolve.linalg.network import Network

if TYPE_CHECKING:
    from hopsolve.problems.program import Program


class BinaryProblem(ABC):
    """An immutable problem, stated by a matrix, a vector and an offset."""

    kind: ClassVar[str]  # as `read` and the command name it
    mirrored: ClassVar[bool] = False  # a state and its complement are the same solution
    _off: ClassVar[int] = 0  # what an answer may call a bit that is 0
    rows: Constraints = Constraints.none()  # as they are stored, for the rest of the package
    _terms: Terms
    offset: float
    sense: Sense

    def __init__(self, terms: Terms, offset: float, sense: Sense) -> None:
        self.__dict__.update(_terms=terms, offset=offset, sense=sense)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def __repr__(self) -> str:
        rows = f", {len(self.rows):,} rows" if self.rows else ""
        return f"<{type(self).__name__}: {self.size:,} variables{rows}, {self.sense}>"

    @property
    def sign(self) -> int:
        """What turns the objective into one to minimise."""
        return 1 if self.sense == "min" else -1

    @property
    def scale(self) -> Scale:
        """What is known of the objective's coefficients."""
        return self._terms.scale

    @property
    def names(self) -> Labels:
        """The variables' labels, in the order of `x`."""
        return self._terms.labels

    @property
    def size(self) -> int:
        return self._terms.form.size

    @property
    def form(self) -> Form:
        """The matrix as it is stored, for the rest of the package. It must not be changed."""
        return self._terms.form

    @property
    def fits_float64(self) -> bool:
        form, linear, *_ = self._terms
        return all(part is None or part.dtype == np.float64 for part in (form.values, linear))

    @abstractmethod
    def _value(self, x: Bits) -> float:
        """The objective without its offset, in float64."""

    @abstractmethod
    def _whole_value(self, x: Bits) -> int:
        """The same in unbounded integers, for data that are whole numbers."""

    @abstractmethod
    def answer(self, state: Array) -> Any:
        """A 0-1 vector in the problem's own terms."""

    @abstractmethod
    def network(self) -> Network:
        """The problem as the search sees it."""

    @abstractmethod
    def program(self) -> Program:
        """The same objective over the same 0-1 vector."""

    def objective(self, x: Any) -> float:
        """The value of an answer or of a 0-1 vector."""
        return self.judge(self.state(x))[0]

    def violations(self, x: Any) -> dict[str, float]:
        """By how much an answer or a 0-1 vector breaks each constraint that it breaks."""
        return self.judge(self.state(x))[1]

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

    def _listed(self, given: Any, argument: str) -> Array:
        """The numbers of an answer or of a vector, in the order of `names`."""
        if is_keyed(given):
            places = Numbering(self.names).positions(given.keys(), argument)
            values = np.full(self.size, np.inf)
            values[places] = keyed_values(given, argument)
            if np.unique(places).size < self.size:
                missing = np.setdiff1d(np.arange(self.size), places)[0]
                raise InputError(f"{argument} has no value for {show(self.names[missing])}")
        else:
            values = as_numbers(given, argument)
            if values.shape != (self.size,):
                raise InputError(
                    f"{argument} must have {self.size} values, but its shape is {values.shape}"
                )
        return values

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

    def vouches_for(self, objective: float) -> bool:
        scale = self.scale
        if scale.grain == 1:  # whole numbers are promised exactly
            return scale.rounding == 0
        return scale.rounding <= max(scale.least / 8, 1e-10 * abs(objective - self.offset))

    def round_bound(self, bound: float) -> float:
        scale = self.scale
        slack = scale.rounding + (abs(self.offset) * 2.0**-48 if self.offset % 0.25 else 0)
        if slack or abs(self.offset) > 2.0**50 * scale.grain:
            slack = max(slack, abs(bound) * 2.0**-48)
            return bound - slack if self.sense == "min" else bound + slack
        tighten = ceil if self.sense == "min" else floor
        return self.offset + tighten((bound - self.offset) / scale.grain) * scale.grain

    def _named(self, values: Array) -> dict[Hashable, int]:
        return dict(zip(self.names, values.tolist(), strict=True))

    def _matrix(self) -> Any:
        form = self.form
        if isinstance(form, Dense):
            return _read_only(form.values)
        from scipy.sparse import csr_array

        form = form.sparse()
        return csr_array((form.values, (form.rows, form.columns)), shape=(self.size, self.size))

    def _vector(self) -> Array:
        linear = self._terms.linear
        return _read_only(np.zeros(self.size) if linear is None else linear)


def as_problem(given: Any) -> BinaryProblem:
    """A problem as it is, and a `Model` as it stands."""
    problem = given.problem() if callable(getattr(given, "problem", None)) else given
    if not isinstance(problem, BinaryProblem):
        raise InputError(
            f"problem must be a Model, a Program, an Ising or a MaxCut, not {show(given)}; "
            "hopsolve.read opens files"
        )
    return problem


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view
