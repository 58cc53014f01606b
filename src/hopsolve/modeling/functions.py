"""Functions of expressions, ours and NumPy's."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.modeling.comparison import Comparison, Ranged
from hopsolve.modeling.expression import (
    AxisChoice,
    Expression,
    first_expression,
    largest,
    rearranged,
)


def _operands(name: str, given: Any) -> list[Expression]:
    if (first := first_expression(list(given))) is None:
        raise InputError(
            f"{name} takes expressions of a Model, not {show(given[0] if given else None)}"
        )
    return [first.operand(item) for item in given]


def sum_squares(expression: Any, axis: AxisChoice = None) -> Expression:
    """The sum of the squares of a linear expression's entries."""
    return (_operands("sum_squares", [expression])[0] ** 2).sum(axis)


def abs(expression: Any) -> Expression:
    """The absolute value of each entry of a linear expression. Python's `abs` does the same."""
    return operator.abs(_operands("abs", [expression])[0])


def maximum(*expressions: Any, axis: AxisChoice = None) -> Expression:
    """The largest of several linear expressions or numbers, entry by entry; or, of one array,
    its largest entry, along `axis` if that is given."""
    items = _operands("maximum", expressions)
    if len(items) > 1 and axis is not None:
        raise InputError("maximum takes an axis only with one array")
    return largest(items) if len(items) > 1 else items[0].max(axis)


def minimum(*expressions: Any, axis: AxisChoice = None) -> Expression:
    """As `maximum`."""
    return -maximum(*(-item for item in _operands("minimum", expressions)), axis=axis)


def _sides(comparison: Comparison) -> list[Expression]:
    """Expressions that are all 0 or less exactly where the comparison holds."""
    if comparison.is_quadratic:
        raise InputError("implies takes linear expressions, not products")
    sides = []
    for body, *bounds in comparison.parts:
        for sign, bound in zip((-1, 1), bounds, strict=True):
            if (is_bounded := np.isfinite(bound)).any():
                side = body._replace(constants=body.constants - np.where(is_bounded, bound, 0))
                side = side.scaled(sign * is_bounded.astype(float))
                sides.append(Expression(comparison.atoms, side, comparison.shape, comparison.axes))
    return sides


def _falsity(condition: Any, role: str) -> Expression:
    """An expression that is 0 or less where the condition holds, and otherwise 1 or more."""
    if isinstance(condition, Comparison):
        sides = _sides(condition)
        if not sides or any(side.atoms.unit_of(side.body) != 1 for side in sides):
            raise InputError(f"the {role} of implies must compare whole numbers")
        sides = [s for s in sides if (s.atoms.extremes(s.body)[1] > 0).any()] or sides[:1]
        falsity = largest(sides)
        is_bounded = (falsity.atoms.extremes(falsity.body)[0] >= 0).all()
        return falsity if is_bounded else maximum(falsity, 0)
    truth = _operands("implies", [condition])[0]
    if not truth.is_quadratic and truth.atoms.unit_of(truth.body) == 1:
        least, most = truth.atoms.extremes(truth.body)
        if (least >= 0).all() and (most <= 1).all():
            return 1 - truth
    raise InputError(
        f"the {role} of implies must be a comparison, or a linear expression that is 0 or 1; "
        "for a sum, write x.sum() >= 1"
    )


def implies(condition: Any, consequence: Any) -> Comparison:
    """The constraint that, entry by entry, the consequence holds wherever the condition does.

    Each is a comparison, or a 0-1 expression that stands for being 1.
    """
    falsity = _falsity(condition, "condition")
    if isinstance(consequence, Comparison):
        sides = _sides(consequence) or [falsity * 0]
    else:
        sides = [_falsity(consequence, "consequence")]
    parts = []
    for side in sides:
        most = np.maximum(side.atoms.extremes(side.body)[1], 0).reshape(side.shape)
        relaxed = side - falsity * most
        parts.append(Ranged(relaxed.body, np.full(relaxed.size, -np.inf), np.zeros(relaxed.size)))
    return Comparison(falsity.atoms, relaxed.shape, relaxed.axes, tuple(parts))


def _difference(array: Expression, n: int = 1, axis: int = -1) -> Expression:
    for _ in range(n):
        places = np.arange(array.shape[axis])
        later, earlier = (array.at(array.places.take(p, axis)) for p in (places[1:], places[:-1]))
        array = later - earlier
    return array


_UFUNCS: dict[Any, Callable[..., Any]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.absolute: operator.abs,
    np.square: lambda array: array**2,
    np.maximum: maximum,
    np.minimum: minimum,
}
# The data of these must not become expressions: a matrix may be sparse, and a bound infinite.
_REFLECTED: dict[Any, tuple[str, str]] = {
    np.matmul: ("__matmul__", "__rmatmul__"),
    np.dot: ("__matmul__", "__rmatmul__"),
    np.power: ("__pow__", "__pow__"),
    np.less_equal: ("__le__", "__ge__"),
    np.greater_equal: ("__ge__", "__le__"),
    np.equal: ("__eq__", "__eq__"),
    **dict.fromkeys((np.less, np.greater, np.not_equal), ("__lt__", "__lt__")),
}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.sum: Expression.sum,
    np.mean: Expression.mean,
    np.max: Expression.max,
    np.min: Expression.min,
    np.shape: lambda array: array.shape,
    np.ndim: lambda array: array.ndim,
    np.diff: _difference,
    np.trace: lambda array: array.diagonal().sum(-1),
    np.outer: lambda left, right: operator.mul(
        *(
            item.ravel()[key]
            for item, key in zip(
                _operands("outer", (left, right)), (np.s_[:, None], np.s_[:]), strict=True
            )
        )
    ),
}
_JOINING = {np.stack, np.concatenate, np.hstack, np.vstack, np.column_stack}
_MOVING = {
    *(np.reshape, np.ravel, np.transpose, np.swapaxes, np.moveaxis, np.squeeze, np.expand_dims),
    *(np.broadcast_to, np.take, np.roll, np.flip, np.tile, np.repeat, np.diagonal),
    np.lib.stride_tricks.sliding_window_view,
}


def apply_ufunc(ours: Expression, function: Any, inputs: Any) -> Any:
    if function in _UFUNCS:
        return _UFUNCS[function](*map(ours.operand, inputs))
    if function in _REFLECTED and (inputs[0] is ours or function is not np.power):
        is_second = not isinstance(inputs[0], Expression)
        return getattr(inputs[is_second], _REFLECTED[function][is_second])(inputs[not is_second])
    raise InputError(f"numpy.{function.__name__} does not take the expressions of a Model")


def apply_function(ours: Expression, function: Any, arguments: Any, options: Any) -> Any:
    first, *rest = arguments
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](*arguments, **options)
    if function in _JOINING:
        items = [ours.operand(item) for item in first]
        return rearranged(lambda parts: function(parts, *rest, **options), items)
    if function in _MOVING and first is ours:
        return ours.at(function(ours.places, *rest, **options))
    return apply_ufunc(ours, function, arguments)
