"""Gee's networks: their speed beside plain NumPy, their reach, and continuous programs."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint

import hopsolve as hs
from benchmarks.report import duration, table, times
from hopsolve.experiments import gee_samples

_LARGE = {
    "Steepest descent on 100 cities": """
hs.solve(hs.Tour(points=rng.random((5, 2))), "steepest-descent")
tour = hs.Tour(points=rng.random((100, 2)))
best, start = hs.solve(tour, max_sweeps=1000, workers=1).objective, time.perf_counter()
result = hs.solve(tour, "steepest-descent", seed=0, workers=1)
outcome = f"{result.status}, {100 * (result.objective / best - 1):.1f}% above the best tour"
""",
    "Mapping 100,000 variables and 10,000 random rows of 30": """
def program(size):
    rows = sparse.random_array((size // 10, size), density=30 / size, rng=rng, format="csr")
    sums, is_equality = rows @ (rng.random(size) < 0.5), rng.random(size // 10) < 0.5
    quadratic = sparse.random_array((size, size), density=4 / size, rng=rng)
    limits = LinearConstraint(rows, np.where(is_equality, sums, -np.inf), sums)
    return hs.Program(quadratic, rng.normal(size=size), constraints=limits)
hs.Mapping(program(1000)).critical_gamma
large, start = program(100_000), time.perf_counter()
mapping = hs.Mapping(large)
miss, _ = abs(mapping.A @ mapping.s - mapping.b).max(), mapping.critical_gamma
outcome = f"s meets the rows to {miss:.0e}, with the critical γ"
""",
}
_SCRIPT = """
import resource, time, numpy as np, hopsolve as hs
from scipy import sparse
from scipy.optimize import LinearConstraint
rng = np.random.default_rng(0)
{}
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(f"{{seconds:.1f}} s, {{peak // 1024:,}} MB; {{outcome}}")
"""
_CONTINUOUS = "lp", "sparse lp", "scaled lp", "qp", "low-rank qp", "scaled qp"


def _centred(grid: np.ndarray) -> np.ndarray:
    return grid - grid.mean(0) - grid.mean(1, keepdims=True) + grid.mean() + 1 / len(grid)


def _plain_descent(distances: np.ndarray, grid: np.ndarray, gammas: np.ndarray, dt: float) -> None:
    """With Dykstra's projection, to the same tolerance and from the last step's correction."""
    shift = np.zeros_like(grid)
    for gamma in gammas:
        aim = grid + dt * (
            gamma * (grid - 0.5) - (np.roll(grid, 1, 0) + np.roll(grid, -1, 0)) @ distances
        )
        while True:
            grid = (aim + shift).clip(0, 1)
            gap = _centred(grid) - grid
            if abs(gap).max() <= 2.5e-4:
                break
            shift += gap


def _plain_field(
    distances: np.ndarray, grid: np.ndarray, temperatures: np.ndarray, _: float
) -> None:
    for temperature in temperatures:
        for row in np.random.default_rng(0).permutation(len(grid)):
            beside = grid[row - 1] + grid[(row + 1) % len(grid)]
            inputs = 0.8 * grid[row] - beside @ distances - 1.2 * (grid.sum(axis=0) - 1)
            weights = np.exp((inputs - inputs.max()) / temperature)
            grid[row] = weights / weights.sum()


def _on_tours(name: str, method: Any, plain: Any) -> tuple[object, ...]:
    """The plain loop repeats every start of the first 10 tours, step for step."""
    tours, seconds = gee_samples.random_tours(0, True), []
    hs.solve(tours[0], method, workers=1)
    for seed, tour in enumerate(tours):
        start, _ = perf_counter(), hs.solve(tour, method, seed=seed, workers=1)
        seconds.append(perf_counter() - start)
    theirs = 0.0
    for seed, tour in enumerate(tours[:10]):
        trace = hs.solve(tour, replace(method, trace=True), seed=seed, workers=1).trace
        start, distances = perf_counter(), tour.matrix()
        for path, parameters, at in zip(trace.paths, trace.parameters, trace.times, strict=True):
            plain(distances, path[0].reshape(10, 10), parameters[:-1], np.diff(at).max())
        theirs += perf_counter() - start
    return name, len(trace.paths), duration(sum(seconds)), times(theirs / sum(seconds[:10]))


def random_continuous(size: int, height: int, kind: str, seed: int) -> hs.ContinuousProgram:
    """A third of the rows are equalities. A scaled one has columns of sizes from 0.01 to 100."""
    rng = np.random.default_rng(seed)
    units = 10 ** rng.uniform(-2, 2, size) if "scaled" in kind else np.ones(size)
    lower, upper = -rng.uniform(0, 5, size) * units, rng.uniform(1, 9, size) * units
    rows = rng.normal(size=(height, size)) * (
        rng.random((height, size)) < (0.04 if "sparse" in kind else 1)
    )
    rows, is_equality = rows / units**0.5, np.arange(height) % 3 == 0
    sums = rows @ rng.uniform(lower, upper)
    limits = LinearConstraint(rows, np.where(is_equality, sums, -np.inf), sums + ~is_equality)
    factor = rng.normal(size=(size // 10 if "low-rank" in kind else size, size)) / units**0.5
    quadratic = factor.T @ factor / size if "qp" in kind else None
    return hs.ContinuousProgram(
        quadratic, rng.normal(size=size), constraints=limits, bounds=(lower, upper)
    )


def highs_value(problem: hs.ContinuousProgram) -> float:
    import highspy

    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    with tempfile.TemporaryDirectory() as folder:
        hs.write(problem, Path(folder) / "program.mps")
        highs.readModel(str(Path(folder) / "program.mps"))
    highs.run()
    assert highs.getModelStatus().name == "kOptimal"
    return float(highs.getObjectiveValue())


def _beside_highs(kind: str) -> tuple[object, ...]:
    problems, gaps, ours, theirs = (
        [random_continuous(200, 100, kind, s) for s in range(5)],
        [],
        [],
        [],
    )
    hs.solve(problems[0], time_limit=0.1)
    for problem in problems:
        start, best = perf_counter(), highs_value(problem)
        theirs.append(perf_counter() - start)
        result = hs.solve(problem, workers=1)
        gaps.append(np.inf if result.violations else abs(result.objective / best - 1))
        ours.append(result.elapsed)
    return kind, f"{max(gaps):.0e}", duration(np.median(ours)), duration(np.median(theirs))


def networks() -> str:
    runs = (
        ("steepest descent, Gee's settings", gee_samples.DESCENT, _plain_descent),
        ("steepest descent, our defaults", hs.SteepestDescent(), _plain_descent),
        ("mean field, Gee's settings", gee_samples.field(1.2, 0.8), _plain_field),
        ("mean field, our defaults", hs.MeanField(), _plain_field),
    )
    large = (
        (
            name,
            subprocess.check_output(
                [sys.executable, "-c", _SCRIPT.format(body)], text=True
            ).strip(),
        )
        for name, body in _LARGE.items()
    )
    parts = (
        table(
            ("Network", "Starts", "The 1,000 tours of gee-6.1", "Beside plain NumPy"),
            [_on_tours(*run) for run in runs],
        ),
        table(("Large problem", "Measured"), large),
        table(
            (
                "200 variables, 100 rows",
                "Largest relative gap to HiGHS",
                "Median time",
                "HiGHS, through a file",
            ),
            map(_beside_highs, _CONTINUOUS),
        ),
    )
    return "\n\n".join(parts)
