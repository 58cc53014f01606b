"""What an experiment gives."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import Any, NamedTuple

import numpy as np

from hopsolve.api.result import Result
from hopsolve.api.solving import solve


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
    curve: Sequence[Sequence[float]] = ()  # points of the experiment's figure, under `method`


Runs = list[Callable[[], Comparison]]


def mean_and_error(values: Sequence[float]) -> tuple[float, float]:
    return fmean(values), stdev(values) / len(values) ** 0.5


def histogram(values: Sequence[float], low: float, high: float) -> list[list[float]]:
    """The middles of 20 bins, and the share of the values in each."""
    counts, edges = np.histogram(np.clip(values, low, high), 20, (low, high))
    return np.column_stack([(edges[1:] + edges[:-1]) / 2, counts / len(values)]).tolist()


def solved(problems: Sequence[Any], method: Any) -> list[Result]:
    return [
        solve(each, method, seed=k, workers=1, progress=False) for k, each in enumerate(problems)
    ]
