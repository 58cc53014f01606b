"""Gee's means over random tours and knapsacks. He lists no instances, so ours are new."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from hopsolve.experiments.table import Comparison, Runs, mean_and_error, solved
from hopsolve.networks.gee.annealed import MeanField, SteepestDescent
from hopsolve.networks.gee.baselines import GreedyKnapsack, LPRounding, ThreeOpt, TourAnnealing
from hopsolve.networks.gee.tabu import Tabu
from hopsolve.problems.knapsack import Knapsack
from hopsolve.problems.tours import Tour

SAMPLE, _CITIES, _ITEMS = 1000, 10, 10

# His settings. He states no dt or size of the starting noise, and no number of tabu steps.
DESCENT = SteepestDescent(starts=1, delta=0.01, stride=0.05, rate=0.01, motion=0.005)
_RELAXING = SteepestDescent(starts=1, delta=0, annealing=None, dt=0.1, motion=1e-4, rounding="down")
_TABU = Tabu(starts=1, delta=0, alpha=0.01, beta=1, dt=0.1, motion=0.001, rounding="margin")

_LARGE = {
    50: (0.37, -11.7),
    100: (0.06, -7.1),
    150: (-0.01, -6.0),
    200: (-0.31, -6.9),
    250: (-0.34, -14.1),
}
_EACH_SIZE = 10


class _Published(NamedTuple):
    mean: float
    deviation: float
    valid: int = SAMPLE


def field(c1: float, c2: float) -> MeanField:
    """His c2 couples each neuron to itself. Ours have no such coupling where it equals c1."""
    return MeanField(
        starts=1, delta=0.01, form="normalised", penalty=c1, gamma=c2 - c1, rate=0.001, motion=0.005
    )


def random_tours(seed: int, is_euclidean: bool, count: int = SAMPLE) -> list[Tour]:
    random = np.random.default_rng([seed, is_euclidean])
    if is_euclidean:
        return [Tour(points=points) for points in random.random((count, _CITIES, 2))]
    return [Tour(half + half.T) for half in np.triu(random.random((count, _CITIES, _CITIES)), 1)]


def random_knapsacks(seed: int, items: int, count: int = SAMPLE) -> list[Knapsack]:
    random = np.random.default_rng([seed, items])
    draws = zip(random.random((count, 2, items)), random.random(count), strict=True)
    return [Knapsack(profits, sizes, share * sizes.sum()) for (profits, sizes), share in draws]


def _errors(
    draw: Callable[[], Sequence[Any]], rows: dict[str, tuple[Any, _Published | None]]
) -> Runs:
    """Each method's mean error in per cent of the optimum, over its valid answers."""
    problems = cache(draw)
    optima = cache(lambda: [result.objective for result in solved(problems(), "exact")])

    def measure(name: str) -> Comparison:
        published, results = rows[name][1], solved(problems(), rows[name][0])
        errors = [
            100 * abs(result.objective / best - 1) if best else 0.0
            for result, best in zip(results, optima(), strict=True)
            if not result.violations
        ]
        (mean, error), seconds = mean_and_error(errors), sum(result.elapsed for result in results)
        remark = f"{len(errors)} valid" + (f"; published {published.valid}" if published else "")
        theirs = published and published.mean, published and published.deviation / SAMPLE**0.5
        return Comparison(
            "mean error, %", name, theirs[0], mean, None, seconds, theirs[1], error, remark
        )

    return [partial(measure, name) for name in rows]


def tours(is_euclidean: bool, _: object, seed: int, count: int = SAMPLE) -> Runs:
    c1, c2 = (1.2, 0.8) if is_euclidean else (1.5, 1.0)
    published = (
        [(0.71, 1.64), (1.36, 2.39, 987), (0.01, 0.06), (0.02, 0.25)]
        if is_euclidean
        else [(13.5, 13.7), (9.73, 10.7, 988), (0.29, 1.35), (0.84, 2.99)]
    )
    methods = {
        "steepest descent": DESCENT,
        "mean field": field(c1, c2),
        "simulated annealing": TourAnnealing(temperature=0.5),
        "3-opt": ThreeOpt(),
    }
    rows: dict[str, tuple[Any, _Published | None]] = {
        name: (method, _Published(*figures))  # type: ignore[arg-type]
        for (name, method), figures in zip(methods.items(), published, strict=True)
    }
    rows["steepest descent, our defaults"] = SteepestDescent(), None
    rows["mean field, our defaults"] = MeanField(), None
    return _errors(partial(random_tours, seed, is_euclidean, count), rows)


def relaxed_knapsacks(_: object, seed: int, count: int = SAMPLE) -> Runs:
    rows: dict[str, tuple[Any, _Published | None]] = {
        "steepest descent, rounded down": (_RELAXING, _Published(3.72, 9.24)),
        "exact LP, rounded down": (LPRounding(), None),
    }
    return _errors(partial(random_knapsacks, seed, _ITEMS, count), rows)


def tabu_knapsacks(_: object, seed: int, count: int = SAMPLE) -> Runs:
    published = _Published(4.56, 10.3, 995)
    rows: dict[str, tuple[Any, _Published | None]] = {
        "tabu, frozen": (_TABU, published),
        "tabu, coupled": (replace(_TABU, form="coupled"), None),
        "tabu, every state rounded": (replace(_TABU, rounding="every"), None),
        "tabu, our defaults": (Tabu(), None),
    }
    return _errors(partial(random_knapsacks, seed, _ITEMS, count), rows)


def large_knapsacks(_: object, seed: int) -> Runs:
    def measure(items: int, name: str, method: Any, published: float | None) -> Comparison:
        problems = random_knapsacks(seed, items, _EACH_SIZE)
        results, rounded = solved(problems, method), solved(problems, LPRounding())
        gains = [
            100 * (ours.objective * (not ours.violations) / theirs.objective - 1)
            if theirs.objective
            else 0.0
            for ours, theirs in zip(results, rounded, strict=True)
        ]
        (mean, error), seconds = mean_and_error(gains), sum(result.elapsed for result in results)
        case = f"{items} items, % over LP rounding"
        return Comparison(case, name, published, mean, None, seconds, None, error)

    return [
        partial(measure, items, *row)
        for items, (tabu, greedy) in _LARGE.items()
        for row in (
            ("tabu, every state rounded", replace(_TABU, rounding="every"), tabu),
            ("tabu, frozen", _TABU, None),
            ("greedy", GreedyKnapsack(), greedy),
        )
    ]
