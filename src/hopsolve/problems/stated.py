"""What all problems share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from importlib import import_module
from math import ceil, floor
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.memory import Footprint
from hopsolve.core.protocols import Sense
from hopsolve.inputs.labels import Labels, Numbering
from hopsolve.inputs.matrices import is_keyed, keyed_values
from hopsolve.inputs.numbers import Scale, as_numbers

if TYPE_CHECKING:
    from hopsolve.problems.program import Program

# By library and class: a module, which loads when it is first needed, and its function.
_CONVERTERS = {
    ("dimod", "BinaryQuadraticModel"): ("from_dimod", "from_bqm"),
    ("dimod", "ConstrainedQuadraticModel"): ("from_dimod", "from_cqm"),
    ("ommx", "Instance"): ("from_ommx", "from_instance"),
}


class Stated(ABC):
    """An immutable problem. It follows `core.protocols.Problem`."""

    kind: ClassVar[str]  # as `read` and the command name it
    sense: Sense
    offset: float = 0.0
    goal: float | None = None  # an objective at which there is nothing more to ask

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"a {type(self).__name__} cannot be changed; make a new one")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    @property
    def sign(self) -> int:
        """What turns the objective into one to minimise."""
        return 1 if self.sense == "min" else -1

    @property
    @abstractmethod
    def names(self) -> Labels: ...

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    @abstractmethod
    def scale(self) -> Scale:
        """What is known of the objective's coefficients."""

    @property
    def footprint(self) -> Footprint:
        return Footprint.of_sparse(self.size, 0)

    @abstractmethod
    def judge(self, state: Array) -> tuple[float, dict[str, float]]: ...

    @abstractmethod
    def state(self, given: Any, argument: str = "x") -> Array: ...

    @abstractmethod
    def blank(self) -> Array: ...

    @abstractmethod
    def bits(self, state: Array) -> Array: ...

    @abstractmethod
    def identity(self, state: Array) -> bytes: ...

    @abstractmethod
    def distances(self, state: Array, others: Array) -> Array: ...

    @abstractmethod
    def answer(self, state: Array) -> Any:
        """A state in the problem's own terms."""

    @abstractmethod
    def program(self) -> Program:
        """The same objective and constraints over the 0-1 vector `x`."""

    def decoded(self, bits: Array) -> Array:
        """The state that a point of `program()` stands for."""
        return bits

    def encoded(self, state: Array) -> Array:
        """And the way back."""
        return state

    def objective(self, x: Any) -> float:
        """The value of an answer or of a 0-1 vector."""
        return self.judge(self.state(x))[0]

    def violations(self, x: Any) -> dict[str, float]:
        """By how much an answer or a 0-1 vector breaks each constraint that it breaks."""
        return self.judge(self.state(x))[1]

    def _listed(self, given: Any, argument: str, names: Labels | None = None) -> Array:
        """The numbers of an answer or of a vector, in the order of `names`."""
        names = self.names if names is None else names
        size = len(names)
        if is_keyed(given):
            places = Numbering(names).positions(given.keys(), argument)
            values = np.full(size, np.inf)
            values[places] = keyed_values(given, argument)
            if not (counts := np.bincount(places, minlength=size)).all():
                raise InputError(f"{argument} has no value for {show(names[int(counts.argmin())])}")
        else:
            values = as_numbers(given, argument)
            if values.shape != (size,):
                raise InputError(
                    f"{argument} must have {size} values, but its shape is {values.shape}"
                )
        return values

    def vouches_for(self, objective: float) -> bool:
        scale = self.scale
        if scale.grain == 1:  # whole numbers are promised exactly
            return scale.rounding == 0
        return scale.rounding <= max(scale.least / 8, 1e-10 * abs(objective - self.offset))

    def round_bound(self, bound: float) -> float:
        scale = self.scale
        slack = scale.rounding + (abs(self.offset) * 2.0**-48 if self.offset % 0.25 else 0)
        if slack or not scale.grain or abs(self.offset) > 2.0**50 * scale.grain:
            slack = max(slack, abs(bound) * 2.0**-48)
            return bound - slack if self.sense == "min" else bound + slack
        tighten = ceil if self.sense == "min" else floor
        return self.offset + tighten((bound - self.offset) / scale.grain) * scale.grain


def _from_library(given: Any) -> Any:
    """A model of another library as a problem, and anything else as it is."""
    for kind in type(given).__mro__:
        if converter := _CONVERTERS.get((kind.__module__.partition(".")[0], kind.__name__)):
            return getattr(import_module(f"hopsolve.modeling.{converter[0]}"), converter[1])(given)
    return given


def as_problem(given: Any) -> Stated:
    """A problem as it is, a `Model` as it stands, and a model of dimod or OMMX as a copy."""
    if isinstance(given, Stated):
        return given
    problem = given.problem() if callable(getattr(given, "problem", None)) else _from_library(given)
    if not isinstance(problem, Stated):
        raise InputError(
            f"problem must be a Model, a Program, a MaxCut or the like, not {show(given)}; "
            "hopsolve.read opens files"
        )
    return problem
