"""Gee's shares of integral vertices. Polytopes differ far more than samples of one do, so each
figure spreads its vertices over many."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np

from hopsolve.analysis.vertices import Vertices
from hopsolve.experiments.gee_samples import random_knapsacks
from hopsolve.experiments.table import Comparison, Runs, mean_and_error
from hopsolve.problems.timetable import Timetable

_EACH = 25  # vertices of a polytope


def _share(problems: Sequence[Any], seed: int) -> tuple[float, float, float]:
    """The mean in per cent, the seconds, and the standard error."""
    start, shares = perf_counter(), []
    for k, problem in enumerate(problems):
        vertices = Vertices((program := problem.program()).rows, program.size)
        vertices.visit([], _EACH, seed * len(problems) + k)
        shares.append(100 * (vertices.share or 0.0))
    mean, error = mean_and_error(shares)
    return mean, perf_counter() - start, error


def knapsacks(_: object, seed: int, count: int = 400) -> Runs:
    def measure(items: int) -> Comparison:
        mean, seconds, error = _share(random_knapsacks(seed, items, count), seed)
        rest = None, seconds, None, error, "", [(items, mean)]
        return Comparison(f"{items} items", "integral vertices, %", 50, mean, *rest)

    return [partial(measure, items) for items in (5, 10, 50, 100, 250)]


def timetables(_: object, seed: int, count: int = 40) -> Runs:
    """n each of teachers, classes, rooms and periods, and lessons for distinct random pairs."""

    def measure(n: int, sparseness: float) -> Comparison:
        random, lessons = np.random.default_rng([seed, n]), round((1 - sparseness) * n * n)
        tables = (random.permutation(n * n).reshape(n, n) < lessons for _ in range(count))
        mean, seconds, error = _share([Timetable(table * 1, n, n) for table in tables], seed)
        rest = None, seconds, None, error, "", [(sparseness, mean)]
        return Comparison(f"sparseness {sparseness}", f"n = {n}", None, mean, *rest)

    return [partial(measure, n, share) for n in range(2, 6) for share in (0, 0.25, 0.5, 0.75)]
