"""Turning what users call numbers into arrays, and refusing what is not one."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from math import inf
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import WIDENED
from hopsolve.core.limits import MAX_MAGNITUDE
from hopsolve.kernels.scanning import scan_numbers

Namer = Callable[[int], str]  # a flat index → how a message names that entry


class Scale(NamedTuple):
    """What is known of a set of coefficients."""

    total: float = 0.0  # Σ|v|
    peak: float = 0.0  # the largest |v|
    least: float = inf  # the smallest nonzero |v|
    grain: float = 2.0**30  # a power of two that divides them all, or 0

    def joined(self, other: Scale) -> Scale:
        return Scale(
            self.total + other.total,
            max(self.peak, other.peak),
            min(self.least, other.least),
            min(self.grain, other.grain),
        )

    @property
    def is_whole(self) -> bool:
        """Whether they are integers of 64 bits."""
        return self.grain >= 1 and self.peak < 2**63

    @property
    def rounding(self) -> float:
        """A bound, with room to spare, on the error of float64 sums of the coefficients."""
        return 0.0 if self.total < self.grain * 2.0**48 else self.total * 2.0**-48

    def margin(self, value: float = 0.0) -> float:
        """By how much a sum must beat this one to count as better."""
        if self.grain and not self.rounding:
            return self.grain * (1 - 2**-10)
        return max(self.rounding, 1e-11 * abs(value))


def as_numbers(given: Any, argument: str) -> Array:
    """A fresh C-ordered float64 array; int64 only for integers that float64 would round."""
    if np.ma.is_masked(given):
        raise InputError(f"{argument} has masked entries; fill them first")
    try:
        array = np.asarray(given)
    except (TypeError, ValueError):
        raise InputError(
            f"{argument} must be an array of numbers with rows of equal length"
        ) from None
    kind = array.dtype.kind
    if kind in "iu" and array.itemsize == 8 and array.size:
        highest = int(array.max())
        if max(highest, -int(array.min())) > 2**53 and highest < 2**63:
            return array.astype(np.int64, order="C")
    if kind not in "biuf":
        items = array.ravel().tolist() if kind == "O" else np.array(given, object).ravel().tolist()
        for k, item in enumerate(items):
            if isinstance(item, complex) or not isinstance(item, Number | np.bool_):
                place = list(map(int, np.unravel_index(k, array.shape))) or ""
                raise InputError(f"{argument}{place} is {show(item)}, which is not a real number")
    try:
        return array.astype(np.float64, order="C")
    except OverflowError:
        raise InputError(f"{argument} has a number past the limit of {MAX_MAGNITUDE:g}") from None


def scale_of(values: Array) -> Scale:
    if values.dtype == np.float32:  # too large to widen at once
        pieces = np.array_split(values.ravel(), 1 + values.size // WIDENED)
        return reduce(Scale.joined, (scale_of(piece.astype(np.float64)) for piece in pieces))
    total, peak, least, _, grain = scan_numbers(values.ravel().astype(np.float64, copy=False))
    return Scale(total, peak, least, grain if values.dtype == np.float64 else 1.0)


def check_numbers(values: Array, name_of: Namer) -> Scale:
    scale = scale_of(values)
    if not (scale.total < inf and scale.peak <= MAX_MAGNITUDE):
        flat = values.ravel()
        k = int(np.argmin(np.abs(flat) <= np.float64(MAX_MAGNITUDE)))
        cause = f"past the limit of {MAX_MAGNITUDE:g}" if np.isfinite(flat[k]) else "not finite"
        raise InputError(f"{name_of(k)} is {flat[k]}, which is {cause}")
    return scale


def as_scalar(given: Any, argument: str) -> float:
    """A finite number, as a float unless that would round it."""
    if type(given) is float and abs(given) <= MAX_MAGNITUDE:
        return given
    array = as_numbers(given, argument)
    if array.ndim:
        raise InputError(f"{argument} must be one number, not an array of shape {array.shape}")
    check_numbers(array, lambda _: argument)
    return array.item()


def as_seconds(time_limit: Any) -> float | None:
    """None for no limit."""
    if time_limit is None or (isinstance(time_limit, float) and time_limit == inf):
        return None
    seconds = as_scalar(time_limit, "time_limit")
    if seconds < 0 or isinstance(time_limit, bool | np.bool_):
        raise InputError(f"time_limit={show(time_limit)} must be a number of seconds, 0 or more")
    return seconds


def as_count(given: Any, argument: str, least: int, most: float = inf) -> int:
    is_whole = isinstance(given, int | np.integer) and not isinstance(given, bool)
    if not (is_whole or (isinstance(given, float) and given.is_integer())) or given < least:
        raise InputError(f"{argument}={show(given)} must be a whole number, {least} or more")
    if given > most:
        raise InputError(f"{argument}={show(given)} is past the limit of {most:,}")
    return int(given)
