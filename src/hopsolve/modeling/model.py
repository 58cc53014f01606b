"""`Model`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import check_size
from hopsolve.core.protocols import Sense
from hopsolve.inputs.constraints import check_bounds
from hopsolve.modeling import axes as labelled
from hopsolve.modeling.affine import Affine
from hopsolve.modeling.atoms import LOWER, PEAKS, UPPER, Atoms, check_same_model
from hopsolve.modeling.comparison import Comparison, Ranged
from hopsolve.modeling.compiling import Statement
from hopsolve.modeling.expression import Expression, numbers
from hopsolve.modeling.problem import ModelProblem
from hopsolve.problems.integer import whole_bounds

if TYPE_CHECKING:
    from hopsolve.problems.program import Program


def _block(name: str, shape: tuple[int, ...], axes: labelled.Axes) -> Block:
    labels = (axis.labels if axis else range(n) for n, axis in zip(shape, axes, strict=True))
    return Block(name, tuple(labels))


def _spread(
    given: Any, like: Expression | Comparison, argument: str, infinite: bool = False
) -> Any:
    values = numbers(given, like.axes, infinite)
    try:
        return np.broadcast_to(values, like.shape).ravel()
    except ValueError:
        raise InputError(f"{argument} has the shape {values.shape}, not {like.shape}") from None


class Model:
    """A program stated in array algebra. Pass it to `solve`, and index the result by expressions.

    A *shape* is a length or a list of labels, or a tuple with one of those for each axis.

    >>> from hopsolve import solve
    >>> m = Model()
    >>> x = m.binary("take", ["tent", "stove", "chair"])
    >>> m.add([4, 2, 3] @ x <= 6, name="weight")
    >>> m.maximize([9, 4, 5] @ x)
    >>> result = solve(m)
    >>> result.answer, result[x["tent"] + x["chair"]]
    ({'take': {'tent': 1, 'stove': 1, 'chair': 0}}, 1)
    """

    def __init__(self) -> None:
        self._atoms = Atoms()
        self._variables: dict[str, Expression] = {}
        self._statements: list[Statement] = []
        self._uses: Counter[str] = Counter()  # of each name of a constraint
        self._objective = Affine.constant(np.zeros(1))
        self._sense: Sense = "min"

    def __repr__(self) -> str:
        rows = sum(statement.costs.size for statement in self._statements)
        return f"<Model: {self._atoms.variables.count:,} variables, {rows:,} constraints>"

    def integer(
        self, name: str, shape: Any = (), lower: Any = 0, upper: Any = np.inf
    ) -> Expression:
        """Whole numbers between bounds, which may be arrays. Both bounds must be finite."""
        if not isinstance(name, str) or not name:
            raise InputError(f"a variable's name must be text, and come first, not {show(name)}")
        if name in self._variables:
            raise InputError(f"the model already has a variable named {name!r}")
        shape, axes = labelled.declared(shape, name)
        check_size(repr(name), prod(shape))
        block, outline = _block(name, shape, axes), Comparison(self._atoms, shape, axes, ())
        lower = _spread(-np.inf if lower is None else lower, outline, f"lower of {name!r}", True)
        upper = _spread(np.inf if upper is None else upper, outline, f"upper of {name!r}", True)
        body = self._atoms.add_variables(block, *whole_bounds(lower, upper, BlockNames([block])))
        self._variables[name] = variables = Expression(self._atoms, body, shape, axes)
        return variables

    def binary(self, name: str, shape: Any = ()) -> Expression:
        """Variables that are 0 or 1."""
        return self.integer(name, shape, 0, 1)

    def spin(self, name: str, shape: Any = ()) -> Expression:
        """Variables that are -1 or +1."""
        self._variables[name] = spins = 2 * self.binary(name, shape) - 1
        return spins

    def one_hot(self, name: str, shape: Any, axis: int | tuple[int, ...] = -1) -> Expression:
        """Binary variables of which exactly one is 1 along `axis`."""
        if not labelled.declared(shape, name)[0]:
            raise InputError(
                f"one_hot needs a shape for {name!r}, with the choices on its last axis"
            )
        variables = self.binary(name, shape)
        self.add(variables.sum(axis) == 1, name=f"{name} is one-hot")
        return variables

    def _listed(self, given: Iterable[Any]) -> Comparison:
        """Constraints of one entry each, or of several, as one array."""
        items = [self._comparison(item) for item in given]
        depth = max((len(item.parts) for item in items), default=1)
        parts = []
        for k in range(depth):
            own = [item.parts[k] if k < len(item.parts) else _free(item.parts[0]) for item in items]
            bounds = (
                np.concatenate([np.empty(0), *(part[side] for part in own)]) for side in (1, 2)
            )
            parts.append(Ranged(Affine.stacked([part.body for part in own]), *bounds))
        shapes = {item.shape for item in items}
        shape = (len(items), *shapes.pop()) if len(shapes) == 1 else (parts[0].body.size,)
        is_quadratic = any(item.is_quadratic for item in items)
        return Comparison(self._atoms, shape, (None,) * len(shape), tuple(parts), is_quadratic)

    def _comparison(self, given: Any) -> Comparison:
        if isinstance(given, Comparison):
            check_same_model(given.atoms, self._atoms.identity)
            return given
        if isinstance(given, bool | np.bool_):  # as a sum over nothing gives
            return Expression(self._atoms, Affine.constant(np.array(float(given))), ()) >= 1
        if isinstance(given, Expression | str) or not np.iterable(given):
            raise InputError(f"add takes a comparison such as x.sum() <= 3, not {show(given)}")
        return self._listed(given)

    def add(self, constraint: Any, name: str | None = None, *, cost: Any = None) -> None:
        """Add an array of constraints, or a list of them.

        With a `cost`, they are soft: each unit by which one is broken makes the objective worse
        by that much.
        """
        comparison = self._comparison(constraint)
        label = f"constraint {len(self._statements) + 1}" if name is None else str(name)
        count = self._uses[label] + 1
        block = _block(label + f" ({count})" * (count > 1), comparison.shape, comparison.axes)
        names = BlockNames([block])
        if comparison.is_quadratic:
            raise InputError(
                f"constraint {block.name!r} has products of variables, and constraints must be "
                "linear; for binary variables, x*y <= z is x + y - 1 <= z"
            )
        for _, lower, upper in comparison.parts:
            check_bounds(lower, upper, names)
        costs = _spread(np.inf if cost is None else cost, comparison, "cost", infinite=True)
        if (costs < 0).any():
            raise InputError(f"the cost of {names[int(costs.argmin())]!r} is below zero")
        self._uses[label] = count
        self._statements.append(Statement(block, comparison.parts, costs))

    def fix(self, variables: Expression, values: Any) -> None:
        """Give some variables, such as `x[0, :]`, these values."""
        if not isinstance(variables, Expression):
            raise InputError(f"fix takes variables of the model, not {show(variables)}")
        check_same_model(variables.atoms, self._atoms.identity)
        terms, constants = variables.body
        if (terms.lengths != 1).any() or (terms.indices >= PEAKS).any() or not terms.values.all():
            raise InputError("fix takes variables; for other expressions, add a constraint with ==")
        values, facts = _spread(values, variables, "values"), self._atoms.variables.rows
        own, columns = (values - constants) / terms.values, terms.indices
        is_fine = (own >= facts[columns, LOWER]) & (own <= facts[columns, UPPER]) & (own % 1 == 0)
        _, firsts, places = np.unique(columns, return_index=True, return_inverse=True)
        if not (is_fine := is_fine & (own == own[firsts[places]])).all():
            k = int(is_fine.argmin())
            raise InputError(
                f"{self._atoms.names[columns[k]]!r} cannot be fixed at {values[k]:.15g}: that is "
                "not one of its values, or it is fixed at another"
            )
        facts[columns, LOWER] = facts[columns, UPPER] = own

    def _set_objective(self, given: Any, sense: Sense) -> None:
        anchor = Expression(self._atoms, Affine.constant(np.zeros(1)), ())
        objective = anchor.operand(given)
        if objective.size != 1:
            raise InputError(f"the objective has the shape {objective.shape}; add .sum()")
        self._objective, self._sense = objective.body, sense

    def minimize(self, objective: Any) -> None:
        self._set_objective(objective, "min")

    def maximize(self, objective: Any) -> None:
        self._set_objective(objective, "max")

    def problem(self) -> ModelProblem:
        """The model as it stands, as an immutable problem with `objective` and `violations`."""
        return ModelProblem(
            self._atoms, self._variables, self._objective, self._sense, self._statements
        )

    def program(self) -> Program:
        """The same over bits, with integers in binary digits."""
        return self.problem().program()


def _free(part: Ranged) -> Ranged:
    size = part.body.size
    return Ranged(Affine.constant(np.zeros(size)), np.full(size, -np.inf), np.full(size, np.inf))
