"""Arrays of linear and quadratic expressions, which behave as NumPy's arrays do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_MAGNITUDE, check_size
from hopsolve.inputs.matrices import compressed_rows
from hopsolve.inputs.numbers import as_numbers
from hopsolve.modeling import axes as labelled
from hopsolve.modeling.affine import Affine
from hopsolve.modeling.atoms import Atoms, check_same_model
from hopsolve.modeling.axes import Axes
from hopsolve.modeling.comparison import Comparison, Ranged

AxisChoice = int | tuple[int, ...] | None


def numbers(given: Any, axes: Axes, may_be_infinite: bool = False) -> Floats:
    """Data that meet an expression with these axes."""
    if type(given) in (int, float) and abs(given) < 2**53:
        return np.array(given, float)
    data = given.toarray() if hasattr(given, "toarray") else labelled.aligned(given, axes)
    values = as_numbers(data, "the data").astype(np.float64, copy=False)
    is_fine = (np.abs(values) <= MAX_MAGNITUDE) | (may_be_infinite & np.isinf(values))
    if not is_fine.all():
        place = list(map(int, np.unravel_index(is_fine.argmin(), values.shape))) or ""
        raise InputError(
            f"the data{place} is {values.flat[is_fine.argmin()]}; numbers in a model must be "
            f"finite and at most {MAX_MAGNITUDE:g}"
        )
    return values


def first_expression(given: Any) -> Expression | None:
    """In an expression, or in nested lists or an array of objects."""
    if isinstance(given, Expression):
        return given
    if isinstance(given, np.ndarray) and given.dtype == object:
        given = given.ravel().tolist()
    found = map(first_expression, given) if isinstance(given, list | tuple) else ()
    return next((each for each in found if each is not None), None)


class Expression:
    """An array of expressions in the variables of one `Model`."""

    __pandas_priority__ = 10_000  # so that `series * x` comes here
    __hash__ = object.__hash__

    def __init__(
        self,
        atoms: Atoms,
        body: Affine | tuple[Expression, Expression],
        shape: tuple[int, ...],
        axes: Axes | None = None,
        is_quadratic: bool = False,
    ) -> None:
        self.atoms, self._body, self.shape, self.is_quadratic = atoms, body, shape, is_quadratic
        self.axes = (None,) * len(shape) if axes is None else axes

    @property
    def body(self) -> Affine:
        """Sums wait until they are needed, so that adding terms one by one takes linear time."""
        if not isinstance(self._body, Affine):
            parts, waiting = [], [self]
            while waiting:
                body = waiting.pop()._body
                if isinstance(body, Affine):
                    parts.append(body)
                else:
                    waiting += body[::-1]
            self._body = Affine.total(parts).tidied()
        return self._body

    def __reduce__(self) -> Any:
        return Expression, (self.atoms, self.body, self.shape, self.axes, self.is_quadratic)

    def like(self, body: Affine, shape: tuple[int, ...], axes: Axes | None = None) -> Expression:
        return Expression(self.atoms, body, shape, axes, self.is_quadratic)

    def operand(self, given: Any) -> Expression:
        """Another expression, a list of them or data, as an expression of the same model."""
        if isinstance(given, Expression):
            check_same_model(given.atoms, self.atoms.identity)
            return given
        if isinstance(given, Comparison):
            raise InputError("a comparison is not a number; see hopsolve.implies")
        if first_expression(given) is None:
            values = numbers(given, self.axes)
            return Expression(self.atoms, Affine.constant(values), values.shape)
        if isinstance(given, np.ndarray):
            return self.operand(given.tolist())
        return rearranged(np.stack, [self.operand(item) for item in given])

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_constant(self) -> bool:
        return isinstance(self._body, Affine) and self._body.terms.values.size == 0

    def __repr__(self) -> str:
        return (
            f"<{'Quadratic' if self.is_quadratic else 'Linear'} expression of shape {self.shape}>"
        )

    def __bool__(self) -> NoReturn:
        raise InputError("an expression has no value until the model is solved; use result[...]")

    __float__ = __int__ = __bool__

    def value_in(self, problem: Any, state: Array) -> Any:
        """What `result[expression]` gives."""
        if not hasattr(problem, "evaluate"):
            raise InputError("this result is not that of a Model")
        return problem.evaluate(self, state)

    # Shapes

    @cached_property
    def places(self) -> Array:
        return np.arange(self.size).reshape(self.shape)

    def at(self, places: Any, axes: Axes | None = None) -> Expression:
        return self.like(self.body.take(np.ravel(places)), np.shape(places), axes)

    def __getitem__(self, key: Any) -> Expression:
        if first_expression(key) is not None or isinstance(key, Comparison):
            raise InputError("an index cannot depend on variables; multiply by a one_hot array")
        key, axes = labelled.translated(key, self.axes)
        return self.at(self.places[key], axes)

    def __len__(self) -> int:
        return len(self.places)

    def __iter__(self) -> Iterator[Expression]:
        return (self.at(places, self.axes[1:]) for places in self.places)

    def reshape(self, *shape: Any) -> Expression:
        return self.like(self.body, self.places.reshape(*shape).shape)

    def ravel(self) -> Expression:
        return self.reshape(-1)

    flatten = ravel

    def transpose(self, *order: Any) -> Expression:
        places = self.places.transpose(*order)
        given = np.ravel(order).tolist() if order and order[0] is not None else None
        return self.at(places, tuple(self.axes[k] for k in given or range(self.ndim)[::-1]))

    @property
    def T(self) -> Expression:
        return self.transpose()

    def diagonal(self, *arguments: Any, **options: Any) -> Expression:
        return self.at(self.places.diagonal(*arguments, **options))

    def spread(self, shape: tuple[int, ...]) -> Expression:
        if shape == self.shape:
            return self
        check_size("the expression", 0, prod(shape))
        return self.at(np.broadcast_to(self.places, shape))

    def meet(self, given: Any) -> tuple[Expression, Expression, Axes]:
        """This and another operand in one shape, with its axes."""
        other = self.operand(given)
        try:
            shape = (
                self.shape
                if other.shape == self.shape
                else np.broadcast_shapes(self.shape, other.shape)
            )
        except ValueError:
            raise InputError(
                f"the shapes {self.shape} and {other.shape} do not broadcast"
            ) from None
        return (
            self.spread(shape),
            other.spread(shape),
            labelled.broadcast(self.axes, other.axes, shape),
        )

    def _reduced(
        self, reduce: Callable[[Affine, int], Affine], axis: AxisChoice, keepdims: bool
    ) -> Expression:
        """`reduce` gets the rows in as many runs as the result has entries."""
        gone = range(self.ndim) if axis is None else normalize_axis_tuple(axis, self.ndim)
        kept = [k for k in range(self.ndim) if k not in gone]
        order = [*kept, *sorted(gone)]
        body = self.body if order == sorted(order) else self.at(self.places.transpose(order)).body
        shown = range(self.ndim) if keepdims else kept
        shape = tuple(self.shape[k] if k in kept else 1 for k in shown)
        axes = tuple(self.axes[k] if k in kept else None for k in shown)
        return self.like(reduce(body, prod(shape)), shape, axes)

    def sum(self, axis: AxisChoice = None, *, keepdims: bool = False) -> Expression:
        return self._reduced(Affine.summed, axis, keepdims)

    def mean(self, axis: AxisChoice = None, *, keepdims: bool = False) -> Expression:
        total = self.sum(axis, keepdims=keepdims)
        return total / (self.size / max(total.size, 1))

    def max(self, axis: AxisChoice = None, *, keepdims: bool = False) -> Expression:
        def peaks(body: Affine, count: int) -> Affine:
            if body.size == count:
                return body
            if body.size == 0:
                raise InputError("there is no maximum or minimum of nothing")
            return self.atoms.add_peaks(body, body.size // count)

        if self.is_quadratic:
            raise InputError("abs, maximum and minimum take linear expressions, not products")
        return self._reduced(peaks, axis, keepdims)

    def min(self, axis: AxisChoice = None, *, keepdims: bool = False) -> Expression:
        return -(-self).max(axis, keepdims=keepdims)

    # Arithmetic

    def __add__(self, given: Any) -> Expression:
        ours, other, axes = self.meet(given)
        is_quadratic = ours.is_quadratic or other.is_quadratic
        is_shared = ours is other or not (
            isinstance(ours._body, Affine) or isinstance(other._body, Affine)
        )
        if is_shared:  # a sum of sums could meet its parts any number of times
            other = other.like(other.body, other.shape)
        return Expression(self.atoms, (ours, other), ours.shape, axes, is_quadratic)

    __radd__ = __add__

    def __neg__(self) -> Expression:
        return self.like(self.body.scaled(-1.0), self.shape, self.axes)

    def __pos__(self) -> Expression:
        return self

    def __invert__(self) -> Expression:
        return 1 - self

    def __sub__(self, given: Any) -> Expression:
        return self + -self.operand(given)

    def __rsub__(self, given: Any) -> Expression:
        return -self + given

    def __mul__(self, given: Any) -> Expression:
        ours, other, axes = self.meet(given)
        if ours.is_constant:
            ours, other = other, ours
        if other.is_constant:
            return ours.like(ours.body.scaled(other.body.constants), ours.shape, axes)
        if ours.is_quadratic or other.is_quadratic:
            terms = self.atoms.describe(ours.body), self.atoms.describe(other.body)
            raise InputError(
                f"multiplying {terms[0]} by {terms[1]} makes a product of three or more variables; "
                "an objective can be quadratic at most"
            )
        products = self.atoms.add_products(ours.body, other.body)
        return Expression(self.atoms, products, ours.shape, axes, is_quadratic=True)

    __rmul__ = __mul__

    def __truediv__(self, given: Any) -> Expression:
        ours, other, axes = self.meet(given)
        if not (other.is_constant and other.body.constants.all()):
            raise InputError("an expression can be divided only by numbers other than zero")
        (terms, constants), by = ours.body, other.body.constants
        terms = terms.with_values(terms.values / by.repeat(terms.lengths))
        return ours.like(Affine(terms, constants / by), ours.shape, axes)

    def __rtruediv__(self, given: Any) -> Expression:
        return self.operand(given) / self

    def __pow__(self, power: Any) -> Expression:
        if not isinstance(power, int | float | np.number) or power not in (1, 2):
            raise InputError(f"an expression can be raised to the power 1 or 2, not {show(power)}")
        return self * self if power == 2 else self

    def __abs__(self) -> Expression:
        return largest([self, -self])

    def _times_matrix(self, given: Any, axis: int) -> Expression:
        """Replace an axis by its product with the rows of a constant matrix."""
        along = self.axes[axis]
        if hasattr(given, "tocsr"):
            weights = compressed_rows(given, "the matrix")
            weights = weights.with_values(numbers(weights.values, ()))
            shape = given.shape
        else:
            matrix = numbers(given, (None, along))
            weights, shape = Compressed.from_dense(np.atleast_2d(matrix)), matrix.shape
        if len(shape) not in (1, 2) or shape[-1] != self.shape[axis]:
            raise InputError(
                f"@ cannot join data of shape {shape} to an axis of {self.shape[axis]}"
            )
        places = np.moveaxis(self.places, axis, -1)
        outer, count = places.shape[:-1], prod(places.shape[:-1])
        check_size("the expression", 0, count * weights.values.size)
        tiled = weights.take(np.tile(np.arange(weights.height), count))
        picks = places.reshape(count, shape[-1])[:, weights.indices].astype(np.uint32)
        axes = tuple(own for k, own in enumerate(self.axes) if k != axis % self.ndim)
        body = self.body.mixed(tiled._replace(indices=picks.ravel()))
        if len(shape) == 1:
            return self.like(body, outer, axes)
        product = self.like(body, (*outer, shape[0]), (*axes, None))
        order = list(range(self.ndim - 1))
        order.insert(axis % self.ndim, self.ndim - 1)
        return product.transpose(order)

    def __matmul__(self, given: Any) -> Expression:
        if self.ndim == 0:
            raise InputError("@ needs arrays; use * for a single expression")
        if first_expression(given) is None:
            turned = given.T if hasattr(given, "T") else given
            return self._times_matrix(
                np.transpose(given) if isinstance(given, list | tuple) else turned, -1
            )
        other = self.operand(given)
        if other.ndim == 0 or self.shape[-1] != other.shape[max(other.ndim - 2, 0)]:
            raise InputError(f"@ cannot join the shapes {self.shape} and {other.shape}")
        if other.ndim == 1:
            return (self * other).sum(-1)
        return (self[..., None] * (other if self.ndim == 1 else other[..., None, :, :])).sum(-2)

    def __rmatmul__(self, given: Any) -> Expression:
        if self.ndim == 0 or first_expression(given) is not None:
            return self.operand(given) @ self
        return self._times_matrix(given, max(self.ndim - 2, 0))

    dot = __matmul__

    # Comparisons

    def between(self, lower: Any, upper: Any) -> Comparison:
        """`lower <= self <= upper`, where those are numbers."""
        bounds = numbers(lower, self.axes, True), numbers(upper, self.axes, True)
        ours = self
        for bound in bounds:
            ours = ours if bound.shape in ((), ours.shape) else ours + np.zeros(bound.shape)
        part = Ranged(ours.body, *(np.broadcast_to(bound, ours.shape).ravel() for bound in bounds))
        return Comparison(self.atoms, ours.shape, ours.axes, (part,), self.is_quadratic)

    def _compared(self, given: Any, has_lower: bool, has_upper: bool) -> Comparison:
        if isinstance(given, Comparison) or first_expression(given) is not None:
            return (self - given)._compared(0, has_lower, has_upper)
        return self.between(given if has_lower else -np.inf, given if has_upper else np.inf)

    def __le__(self, given: Any) -> Comparison:
        return self._compared(given, False, True)

    def __ge__(self, given: Any) -> Comparison:
        return self._compared(given, True, False)

    def __eq__(self, given: Any) -> Comparison:  # type: ignore[override]
        return self._compared(given, True, True)

    def __lt__(self, given: Any) -> NoReturn:
        raise InputError(
            "constraints take <=, >= or ==, not <, > or !=, which Python's own max, min and sorted "
            "use too; for whole numbers write x <= 2 for x < 3, and abs(x - y) >= 1 for x != y"
        )

    __gt__ = __ne__ = __lt__

    # NumPy and SciPy

    def __array__(self, *_: Any, **__: Any) -> Array:
        """One opaque object, which makes SciPy's matrices leave `@` to us."""
        box = np.empty((), object)
        box[()] = self
        return box

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        from hopsolve.modeling.functions import apply_ufunc

        return (
            apply_ufunc(self, ufunc, inputs)
            if method == "__call__" and not options
            else NotImplemented
        )

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        from hopsolve.modeling.functions import apply_function

        return apply_function(self, function, arguments, options)


def rearranged(function: Callable[..., Array], items: Sequence[Expression]) -> Expression:
    """Apply a NumPy function that only moves the entries of a list of arrays."""
    firsts = np.cumsum([0, *(item.size for item in items)])
    try:
        places = function([item.places + first for item, first in zip(items, firsts, strict=False)])
    except ValueError as error:
        raise InputError(f"the expressions do not fit together: {error}") from None
    body = Affine.stacked([item.body for item in items]).take(places.ravel())
    return Expression(items[0].atoms, body, places.shape, None, any(i.is_quadratic for i in items))


def largest(items: Sequence[Expression]) -> Expression:
    """The maximum of some expressions, entry by entry."""
    shaped = items[0]
    for item in items[1:]:
        spread, _, axes = shaped.meet(item)
        shaped = spread.like(spread.body, spread.shape, axes)
    stacked = rearranged(lambda parts: np.stack(parts, -1), [i.spread(shaped.shape) for i in items])
    return stacked.like(stacked.body, stacked.shape, (*shaped.axes, None)).max(-1)
