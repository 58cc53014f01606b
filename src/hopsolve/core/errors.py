"""The one error that bad input raises."""

import reprlib
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60


class InputError(ValueError):
    """An argument or a file cannot be used. The message names it and the cause."""


def show(value: Any) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    is_scalar = getattr(value, "ndim", None) == 0 and hasattr(value, "item")
    return _SHORT.repr(value.item() if is_scalar else value)
