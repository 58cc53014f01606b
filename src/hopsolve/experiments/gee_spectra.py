"""Gee's experiments on the linearised dynamics."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np

from hopsolve.analysis.linearised import Linearisation
from hopsolve.api.solving import solve
from hopsolve.experiments.gee_samples import DESCENT, SAMPLE, field, random_tours
from hopsolve.experiments.table import Comparison, Runs, histogram, mean_and_error, solved
from hopsolve.problems.layouts import GraphMatching
from hopsolve.problems.tours import HamiltonPath

PAIR = replace(DESCENT, starts=2)
_NODES = 10  # he states neither the size of his graphs nor the spread of their weights


def early_motion(_: object, seed: int) -> Runs:
    start, path = perf_counter(), HamiltonPath(points=np.random.default_rng(seed).random((10, 2)))
    linear, method = Linearisation(path), replace(PAIR, delta=1e-3, trace=True)
    trace = solve(path, method, seed=seed, workers=1, progress=False).trace
    axes = {"iopr": linear.iopr / np.linalg.norm(linear.iopr), "xmax": linear.modes()[1][0]}
    moves = [states - linear.mapping.middle for states in trace.paths]
    orders = [state.reshape(10, 10).argmax(axis=1) for state in trace.states]
    seconds = perf_counter() - start

    def component(run: int, axis: str) -> Comparison:
        values = moves[run] @ axes[axis]
        curve = np.column_stack([trace.times[run], values]).tolist()
        name = f"from s {'+-'[run]} δ, along {axis}"
        return Comparison("final component", name, None, values[-1], None, seconds, curve=curve)

    def fact(case: str, published: float, measured: Any) -> Comparison:
        return Comparison(case, "steepest descent", published, float(measured), None, seconds)

    first = (moves[0][1] + moves[1][1]) / 2
    return [
        lambda: fact("cosine of iopr and xmax", 0, abs(axes["iopr"] @ axes["xmax"])),
        lambda: fact(
            "cosine of iopr and the first step", 1, first @ axes["iopr"] / np.linalg.norm(first)
        ),
        lambda: fact("the paths are each other's reverse", 1, (orders[0] == orders[1][::-1]).all()),
        *(partial(component, run, axis) for run in (0, 1) for axis in axes),
    ]


def tours(_: object, seed: int, count: int = SAMPLE) -> Runs:
    """Z is the squared length of a tour's components along the dominant pair of modes."""

    @cache
    def sample(is_euclidean: bool) -> tuple[list[Any], list[Linearisation]]:
        problems = random_tours(seed, is_euclidean, count)
        return problems, list(map(Linearisation, problems))

    def measure(is_euclidean: bool, name: str, method: Any, published: float | None) -> Comparison:
        start, (problems, linears) = perf_counter(), sample(is_euclidean)
        shares = [
            float((linear.grid(result.answer)[:2, 0] ** 2).sum())
            for linear, result in zip(linears, solved(problems, method), strict=True)
            if not result.violations
        ]
        name += ", Euclidean" if is_euclidean else ", random"
        spread, squares = float(np.std(shares, ddof=1)), (np.array(shares) - np.mean(shares)) ** 2
        error = mean_and_error(squares.tolist())[1] / (2 * spread)
        rest = None, error, f"mean {np.mean(shares):.2f}", histogram(shares, 0, 1)
        return Comparison("sd of Z", name, published, spread, None, perf_counter() - start, *rest)

    return [
        partial(measure, False, "optimal", "exact", 0.23),
        partial(measure, False, "steepest descent", DESCENT, 0.11),
        partial(measure, False, "mean field", field(1.5, 1.0), 0.14),
        partial(measure, True, "optimal", "exact", None),
    ]


def alternatives(_: object, seed: int, count: int = SAMPLE) -> Runs:
    """A matching's objective, the mismatch, is a constant plus four times his energy."""
    halves = np.triu(np.random.default_rng(seed).random((count, 2, _NODES, _NODES)), 1)
    constants = 2 * (halves**2).sum(axis=(1, 2, 3))

    @cache
    def mismatches(objective: str) -> tuple[Any, float]:
        results = solved(
            [GraphMatching(*pair) for pair in halves], replace(PAIR, objective=objective)
        )
        return np.array([each.objective for each in results]), sum(each.elapsed for each in results)

    def measure(case: str, published: float | None) -> Comparison:
        (standard, _), (other, seconds) = mismatches("standard"), mismatches("kronecker")
        gains = (standard - other).round(9)
        values = 100 * {
            "better, % of instances": gains > 0,
            "worse, % of instances": gains < 0,
            "gain, % of the energy": gains / (constants - standard),
            "gain, % of the mismatch": gains / standard,
        }[case].astype(float)
        (mean, error), curve = mean_and_error(values), histogram(values, -10, 10)
        rest = ("published as about 0", curve) if "energy" in case else ("", ())
        name = "Kronecker alternative"
        return Comparison(case, name, published, mean, None, seconds, None, error, *rest)

    return [
        partial(measure, "better, % of instances", 33),
        partial(measure, "worse, % of instances", None),
        partial(measure, "gain, % of the energy", None),
        partial(measure, "gain, % of the mismatch", None),
    ]
