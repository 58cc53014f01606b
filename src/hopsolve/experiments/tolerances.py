"""How the tolerance of a circuit's components degrades its answers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from hopsolve.analysis.circuits import Circuit
from hopsolve.experiments.table import Comparison, Runs, mean_and_error, solved
from hopsolve.problems.maxcut import MaxCut
from hopsolve.problems.pairings import Assignment
from hopsolve.problems.tours import Tour

_PROBLEMS: dict[str, Callable[[np.random.Generator], Any]] = {
    "max-cut of 20 nodes": lambda random: MaxCut(np.triu(random.normal(size=(20, 20)), 1)),
    "assignment of 5": lambda random: Assignment(random.random((5, 5))),
    "tour of 6 cities": lambda random: Tour(points=random.random((6, 2))),
}


def study(_: object, seed: int, count: int = 20) -> Runs:
    """Each of `count` instances is built once as a Hopfield circuit."""

    def measure(name: str, percent: float) -> Comparison:
        start, random, errors = perf_counter(), np.random.default_rng(seed), []
        problems = [_PROBLEMS[name](random) for _ in range(count)]
        for k, (problem, best) in enumerate(zip(problems, solved(problems, "exact"), strict=True)):
            x = Circuit(problem, seed=k).perturbed(percent / 100, k).settle()
            value, violations = problem.program().judge(x)
            errors += [] if violations else [100 * abs(value / best.objective - 1)]
        mean, error = mean_and_error([100.0 * (k < len(errors)) for k in range(count)])
        remark = f"their mean error is {fmean(errors):.1f}%" if errors else ""
        rest = None, perf_counter() - start, None, error, remark, [(percent, mean)]
        return Comparison(f"valid at ±{percent}%, %", name, None, mean, *rest)

    return [partial(measure, name, percent) for name in _PROBLEMS for percent in (0, 0.1, 1, 5, 20)]
