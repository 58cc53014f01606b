"""Gee's examples of two neurons."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from hopsolve.api.result import Result
from hopsolve.api.solving import solve
from hopsolve.experiments.table import Comparison, Runs
from hopsolve.networks.gee.annealed import Hopfield, MeanField, SteepestDescent
from hopsolve.networks.gee.tabu import Tabu
from hopsolve.problems.knapsack import Knapsack
from hopsolve.problems.program import Program

_TRACED: dict[str, Any] = {"starts": 1, "delta": 0, "trace": True}
_NEAR = 0.01  # to a vertex


def _run(problem: Program, method: Any, seed: int) -> Result:
    return solve(problem, replace(method, **_TRACED), seed=seed, workers=1, progress=False)


def _two_items() -> Knapsack:
    return Knapsack([1, 2], [1, 1], 1.7)


def _ends(
    problem: Program, methods: dict[str, Any], published: tuple[float, float], seed: int
) -> Runs:
    result_of = cache(lambda name: _run(problem, methods[name], seed))

    def measure(name: str, k: int) -> Comparison:
        result = result_of(name)
        state = float(result.trace.states[0][k])
        return Comparison(f"final v{k + 1}", name, published[k], state, None, result.elapsed)

    return [partial(measure, name, k) for name in methods for k in (0, 1)]


def two_neurons(_: object, seed: int) -> Runs:
    methods = {
        "Hopfield, η = 0, Tp = 1": Hopfield(annealing=None, eta=0, gain=1),
        "Hopfield, η = 1, Tp = 0.01": Hopfield(annealing=None, eta=1, gain=100),
        "steepest descent": SteepestDescent(annealing=None),
        "mean field, Tp from 10 by 0.1": MeanField(form="plain", gamma=0, temperature=10, rate=0.1),
    }
    return _ends(Program([[-0.5, 0.5], [0.5, -0.5]], [1, -2]), methods, (0, 1), seed)


def fractional_vertex(_: object, seed: int) -> Runs:
    methods = {
        "steepest descent": SteepestDescent(annealing=None),
        "with annealing": SteepestDescent(),
    }
    return _ends(_two_items(), methods, (0.7, 1), seed)


def tabu_walk(_: object, seed: int) -> Runs:
    """The order in which the network first reaches the five vertices, and when it has seen all."""
    vertices = np.array([(0.7, 1), (0, 1), (0, 0), (1, 0), (1, 0.7)])

    @cache
    def walk(form: str) -> tuple[list[int], list[float], float]:
        method = Tabu(form=form, alpha=0.01, beta=2, dt=0.002, motion=1e-6, steps=4000)
        result = _run(_two_items(), method, seed)
        gaps = np.abs(result.trace.paths[0][:, None] - vertices).max(axis=2)
        firsts = sorted(
            (int(near.argmax()), k) for k, near in enumerate(gaps.T < _NEAR) if near.any()
        )
        return (
            [k for _, k in firsts],
            [result.trace.times[0][at] for at, _ in firsts],
            result.elapsed,
        )

    def visited(form: str) -> Comparison:
        order, _, seconds = walk(form)
        way = " ".join("({:g}, {:g})".format(*vertices[k]) for k in order)
        return Comparison(
            "vertices visited", f"tabu, {form}", 5, len(order), None, seconds, remark=way
        )

    def time_taken(form: str) -> Comparison:
        _, times, seconds = walk(form)
        remark = "published as over 60"
        return Comparison(
            "time to the last", f"tabu, {form}", 60, times[-1], None, seconds, remark=remark
        )

    return [partial(row, form) for form in ("frozen", "coupled") for row in (visited, time_taken)]
