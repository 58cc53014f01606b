"""Explicit SIMD for Numba: a `Lanes` value is a fixed number of scalars that move together.

LLVM lowers these vectors to AVX-512, AVX2, SSE2 or NEON, whichever the target has, so there
is one code path. Operators work lane by lane; a scalar operand is cast and repeated.
Comparisons give boolean lanes, which `where` consumes. Widths must be compile-time constants.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaTypeError
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_I32, _I64 = ir.IntType(32), ir.IntType(64)


class Lanes(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _primitive(definition: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(prefer_literal=True)(definition)


def _constant(width: Any) -> int:
    if not isinstance(width, types.IntegerLiteral):
        raise NumbaTypeError("the number of lanes must be a constant")
    return int(width.literal_value)


def _convert(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    """Cast lanes, or cast and repeat a scalar."""
    vector = context.get_value_type(target)
    if not isinstance(source, Lanes):
        scalar = context.cast(builder, value, source, target.dtype)
        first = builder.insert_element(vector(ir.Undefined), scalar, _I32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_I32, target.width)(None))
    if source == target:
        return value
    widens = target.dtype.bitwidth > source.dtype.bitwidth
    match isinstance(source.dtype, types.Float), isinstance(target.dtype, types.Float):
        case True, True:
            cast = builder.fpext if widens else builder.fptrunc
        case True, False:
            cast = builder.fptosi
        case False, True:
            cast = builder.sitofp
        case _:
            cast = builder.sext if widens else builder.trunc
    return cast(value, vector)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, n: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(Lanes(array_type.dtype, n))
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@_primitive
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """`array.flat[start : start + width]`, unchecked."""
    n = _constant(width)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, args[0], args[1], n), align=1)

    return Lanes(array.dtype, n)(array, types.intp, width), emit


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def _suffix(lanes: Lanes) -> str:
    kind = "f" if isinstance(lanes.dtype, types.Float) else "i"
    return f"v{lanes.width}{kind}{lanes.dtype.bitwidth}"


@_primitive
def load_first(_: Any, array: Any, start: Any, count: Any, width: Any) -> Any:
    """Like `load`, but lanes from `count` on are zero, and their memory is not touched."""
    result = Lanes(array.dtype, _constant(width))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        vector = context.get_value_type(result)
        numbers = ir.VectorType(_I32, result.width)(list(range(result.width)))
        limit = _convert(context, builder, args[2], types.intp, Lanes(types.int32, result.width))
        address = _address(context, builder, array, args[0], args[1], result.width)
        mask = builder.icmp_signed("<", numbers, limit)
        name = f"llvm.masked.load.{_suffix(result)}.p0"
        return _call(builder, name, vector, address, _I32(1), mask, vector(None))

    return result(array, types.intp, types.intp, width), emit


def _halving(builder: Any, vector: Any, combine: Callable[[Any, Any], Any]) -> Any:
    while (half := vector.type.count // 2) > 0:
        low, high = (
            builder.shuffle_vector(vector, vector, ir.VectorType(_I32, half)(list(part)))
            for part in (range(half), range(half, 2 * half))
        )
        vector = combine(low, high)
    return builder.extract_element(vector, _I32(0))


@_primitive
def add_up(_: Any, lanes: Any) -> Any:
    """The sum of real lanes."""
    return lanes.dtype(lanes), lambda _, builder, __, args: _halving(builder, args[0], builder.fadd)


@_primitive
def largest(_: Any, lanes: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        is_real = isinstance(lanes.dtype, types.Float)

        def pick(a: Any, b: Any) -> Any:
            compare = builder.fcmp_ordered if is_real else builder.icmp_signed
            return builder.select(compare(">", a, b), a, b)

        return _halving(builder, args[0], pick)

    return lanes.dtype(lanes), emit


@_primitive
def lane_at(_: Any, lanes: Any, lane: Any) -> Any:
    signature = lanes.dtype(lanes, types.intp)
    return signature, lambda _, builder, __, args: builder.extract_element(*args)


@_primitive
def clip(_: Any, lanes: Any, limit: Any) -> Any:
    """Real lanes, held between `-limit` and `limit`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        high = _convert(context, builder, args[1], limit, lanes)
        low = builder.fneg(high)
        below = builder.select(builder.fcmp_ordered("<", args[0], high), args[0], high)
        return builder.select(builder.fcmp_ordered(">", below, low), below, low)

    return lanes(lanes, limit), emit


@_primitive
def larger(_: Any, lanes: Any, other: Any) -> Any:
    """Real lanes, each raised to at least `other`, which is lanes or a scalar."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        floor = _convert(context, builder, args[1], other, lanes)
        return builder.select(builder.fcmp_ordered(">", args[0], floor), args[0], floor)

    return lanes(lanes, other), emit


@_primitive
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Write lanes, cast to the array's type, from `array.flat[start]` on, unchecked."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        cast = _convert(context, builder, args[2], value, Lanes(array.dtype, value.width))
        builder.store(cast, _address(context, builder, array, args[0], args[1], value.width), 1)

    return types.void(array, types.intp, value), emit


@_primitive
def lanes_like(_: Any, array: Any, value: Any, width: Any) -> Any:
    """A scalar or lanes, as lanes of the array's element type."""
    result = Lanes(array.dtype, _constant(width))

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return _convert(context, builder, args[1], value, result)

    return result(array, value, width), emit


@_primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    result = chosen if isinstance(chosen, Lanes) else other

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        left = _convert(context, builder, args[1], chosen, result)
        return builder.select(args[0], left, _convert(context, builder, args[2], other, result))

    return result(mask, chosen, other), emit


def _pack(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), _I64)


def _unpack(builder: Any, word: Any, width: int) -> Any:
    bits = builder.trunc(word, ir.IntType(width))
    return builder.bitcast(bits, ir.VectorType(ir.IntType(1), width))


@_primitive
def pack(_: Any, mask: Any) -> Any:
    """Boolean lanes as a word: lane r is bit r."""
    return types.uint64(mask), lambda _, builder, __, args: _pack(builder, args[0])


@_primitive
def unpack(_: Any, word: Any, width: Any) -> Any:
    """The low bits of a word as boolean lanes."""
    n = _constant(width)
    signature = Lanes(types.boolean, n)(types.uint64, width)
    return signature, lambda _, builder, __, args: _unpack(builder, args[0], n)


def _neuron_address(context: Any, builder: Any, states: Any, args: Any) -> Any:
    n = 64 if states.dtype == types.int8 else 1
    return _address(context, builder, states, args[0], builder.mul(args[1], _I64(n)), n)


@_primitive
def load_neuron(_: Any, states: Any, neuron: Any) -> Any:
    """One neuron in 64 replicas, from a word or from 64 bytes that are each 0 or -1."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        stored = builder.load(_neuron_address(context, builder, states, args), align=1)
        if states.dtype == types.int8:
            return builder.icmp_signed("<", stored, stored.type(None))
        return _unpack(builder, builder.bitcast(stored, _I64), 64)

    return Lanes(types.boolean, 64)(states, types.intp), emit


@_primitive
def store_neuron(_: Any, states: Any, neuron: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        cast = builder.sext if states.dtype == types.int8 else builder.bitcast
        stored = ir.VectorType(*((ir.IntType(8), 64) if states.dtype == types.int8 else (_I64, 1)))
        builder.store(cast(args[2], stored), _neuron_address(context, builder, states, args), 1)

    return types.void(states, types.intp, mask), emit


@_primitive
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to fetch `array.flat[place]` into the cache."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = _address(context, builder, array, args[0], args[1], 1)
        address = builder.bitcast(address, ir.IntType(8).as_pointer())
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))

    return types.void(array, types.intp), emit


@_primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    signature = types.intp(types.uint64)
    return signature, lambda _, builder, __, args: builder.cttz(args[0], cgutils.false_bit)


def _define(function: Any, emit: Callable[[Any, bool, Any, Any], Any], compares: bool) -> None:
    """Give lanes an operator. This bypasses `overload`, which would compile a function for
    each use."""

    def shared(left: Any, right: Any) -> Any:
        return left if isinstance(left, Lanes) else right

    def typer(left: Any, right: Any) -> Lanes | None:
        lanes = shared(left, right)
        if not isinstance(lanes, Lanes):
            return None
        return Lanes(types.boolean, lanes.width) if compares else lanes

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = shared(*signature.args)
        left, right = (
            _convert(context, builder, value, kind, lanes)
            for value, kind in zip(args, signature.args, strict=True)
        )
        return emit(builder, isinstance(lanes.dtype, types.Float), left, right)

    type_callable(function)(lambda _: typer)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *operands)(lower)


def _arithmetic(function: Any, name: str) -> None:
    def emit(builder: Any, is_real: bool, left: Any, right: Any) -> Any:
        if is_real:
            return getattr(builder, "f" + name)(left, right, flags=("contract",))
        return getattr(builder, name)(left, right)

    _define(function, emit, compares=False)


def _comparison(function: Any, symbol: str) -> None:
    def emit(builder: Any, is_real: bool, left: Any, right: Any) -> Any:
        return (builder.fcmp_ordered if is_real else builder.icmp_signed)(symbol, left, right)

    _define(function, emit, compares=True)


_arithmetic(operator.add, "add")
_arithmetic(operator.sub, "sub")
_arithmetic(operator.mul, "mul")
_arithmetic(operator.truediv, "div")
_arithmetic(operator.xor, "xor")
_arithmetic(operator.and_, "and_")
_comparison(operator.gt, ">")
_comparison(operator.lt, "<")
_comparison(operator.eq, "==")
