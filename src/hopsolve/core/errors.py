"""The one error that bad input raises."""

import reprlib
from typing import Any

import numpy as np


class InputError(ValueError):
    """An argument or a file cannot be used. The message names it and the cause."""


def show(value: Any) -> str:
    """A user's value for a message: short, and with control characters escaped."""
    return reprlib.repr(value.item() if isinstance(value, np.generic) else value)
