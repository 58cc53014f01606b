"""Generated instances in the place of two that Gee only draws. They are not his data."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from hopsolve.analysis.linearised import Linearisation
from hopsolve.core.arrays import Floats
from hopsolve.experiments.gee_spectra import PAIR
from hopsolve.experiments.table import Comparison, Runs, mean_and_error, solved
from hopsolve.problems.layouts import GraphMatching
from hopsolve.problems.tours import HamiltonPath

_LABEL = "generated stand-in"
_CITIES, _TURNS = 30, 2.0
_DOTS, _COPIES, _NOISE = 14, 10, 0.03
_STROKES = {
    2: [(0, 0.8), (0.3, 1), (0.6, 0.8), (0, 0), (0.6, 0)],
    3: [(0, 1), (0.6, 0.85), (0.2, 0.5), (0.6, 0.2), (0, 0)],
    4: [(0.45, 0), (0.45, 1), (0, 0.3), (0.6, 0.3)],
    6: [(0.5, 1), (0, 0.5), (0.1, 0), (0.55, 0.05), (0.55, 0.45), (0.1, 0.45)],
    7: [(0, 1), (0.6, 1), (0.2, 0)],
}


def spiral(_: object, seed: int) -> Runs:
    """The shortest path ends in the middle, but the auxiliary problem puts remote cities last."""
    angles = 2 * np.pi * _TURNS * np.sqrt(np.linspace(0.03, 1, _CITIES))
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * angles[:, None] / angles[-1]
    path = HamiltonPath(points=points + np.random.default_rng(seed).normal(0, 0.005, points.shape))

    def measure(name: str, method: object) -> Comparison:
        (result,) = solved([path], method)
        rest = None, result.elapsed, None, None, _LABEL, points[result.answer].tolist()
        return Comparison("length", name, None, result.objective, *rest)

    def ends() -> Comparison:
        (result,) = solved([Linearisation(path).auxiliary()], "auto")
        cities = result.x.reshape(_CITIES, _CITIES).argmax(axis=1)[[0, -1]]
        radius = float(np.hypot(*points[cities].T).min())
        rest = None, result.elapsed, None, None, _LABEL
        return Comparison("radius of the inner end", "auxiliary problem", None, radius, *rest)

    return [
        partial(measure, "auto", "auto"),
        partial(measure, "steepest descent", PAIR),
        partial(measure, "with the Kronecker alternative", replace(PAIR, objective="kronecker")),
        ends,
    ]


def _dots(digit: int) -> Floats:
    """Evenly along its stroke."""
    corners = np.array(_STROKES[digit])
    way = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
    return np.column_stack([np.interp(np.linspace(0, way[-1], _DOTS), way, c) for c in corners.T])


def digits(_: object, seed: int, count: int = _COPIES) -> Runs:
    """Each noisy, turned, scaled and shuffled copy is taken for the digit that matches best."""
    random, templates = np.random.default_rng(seed), list(map(_dots, _STROKES))
    copies = []
    for dots in templates * count:
        turn = random.uniform(0.5, 2) * np.exp(2j * np.pi * random.random())
        moved = (dots + random.normal(0, _NOISE, dots.shape)) @ [turn, 1j * turn]
        copies.append(random.permutation(np.column_stack([moved.real, moved.imag])))
    problems = [GraphMatching.from_points(copy, dots) for copy in copies for dots in templates]

    def measure(name: str, method: object) -> Comparison:
        results = solved(problems, method)
        named = np.reshape([result.objective for result in results], (len(copies), -1)).argmin(1)
        mean, error = mean_and_error(
            (100.0 * (named == np.arange(named.size) % len(templates))).tolist()
        )
        matches = results[0].answer
        curve = copies[0][sorted(matches, key=matches.__getitem__)].tolist()
        rest = None, sum(result.elapsed for result in results), None, error, _LABEL, curve
        return Comparison("recognised, %", name, None, mean, *rest)

    return [
        partial(measure, "steepest descent", PAIR),
        partial(measure, "with the Kronecker alternative", replace(PAIR, objective="kronecker")),
    ]
