"""What comparing expressions gives."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, NoReturn

from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError
from hopsolve.modeling.affine import Affine
from hopsolve.modeling.atoms import Atoms
from hopsolve.modeling.axes import Axes


class Ranged(NamedTuple):
    """`lower <= body <= upper`, row by row."""

    body: Affine
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """An array of constraints, for `Model.add`. Each holds where its row of every part does."""

    atoms: Atoms
    shape: tuple[int, ...]
    axes: Axes
    parts: tuple[Ranged, ...]
    is_quadratic: bool = False

    def __repr__(self) -> str:
        return f"<Comparison of shape {self.shape}>"

    def __bool__(self) -> NoReturn:
        raise InputError(
            "a comparison of variables is neither true nor false until the model is solved, so it "
            "cannot be chained (a <= x <= b) or used with if, and, or, not, max or min; write "
            "x.between(a, b), add each side by itself, or use hopsolve.implies and hopsolve.maximum"
        )
