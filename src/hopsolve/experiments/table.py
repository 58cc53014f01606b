"""What an experiment gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple


class Comparison(NamedTuple):
    case: str
    method: str
    published: float | None  # None for a variant of our own
    measured: float
    published_seconds: float | None
    seconds: float
    published_error: float | None = None  # the standard errors of means
    error: float | None = None
    remark: str = ""


Runs = list[Callable[[], Comparison]]


def mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    return fmean(values), stdev(values) / len(values) ** 0.5
