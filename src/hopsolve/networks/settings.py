"""Checking the settings of a method."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.errors import InputError, show
from hopsolve.inputs.numbers import as_count, as_scalar


def check_choice(method: Any, setting: str, choices: Any) -> None:
    value = getattr(method, setting)
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(map(str, choices))
        raise InputError(f"{setting}={show(value)} is unknown; choose from {listed}")


def check_positive(method: Any, *settings: str, or_zero: bool = False) -> None:
    for setting in settings:
        if (value := getattr(method, setting)) is None:
            continue
        if (number := as_scalar(value, setting)) < 0 or not (number or or_zero):
            raise InputError(
                f"{setting}={show(value)} must be {'0 or more' if or_zero else 'above 0'}"
            )


def check_counts(method: Any, *settings: str) -> None:
    for setting in settings:
        if (value := getattr(method, setting)) is not None:
            object.__setattr__(method, setting, as_count(value, setting, 1, 10**12))


def check_flags(method: Any, *settings: str) -> None:
    for setting in settings:
        if not isinstance(value := getattr(method, setting), bool | np.bool_):
            raise InputError(f"{setting}={show(value)} must be True or False")
