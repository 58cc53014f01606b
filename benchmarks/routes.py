"""The time that surrounds a search, through each interface, reader, writer, class and method.

Each is set beside the time that the work needs, and they are ranked from the worst ratio down.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from math import isqrt
from pathlib import Path
from timeit import repeat
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from benchmarks import variety
from benchmarks.report import duration, table, times
from benchmarks.sweep import SIZES

Timing = tuple[str, float, float]  # what, its seconds, and those that the work needs
_LIMIT = 0.1
_LEAST = 0.002  # seconds: nobody waits on less, so no work is taken to need less
_SHOWN = 12


def _time(call: Callable[[], object]) -> float:
    return min(repeat(call, number=1, repeat=2))


def _problems(size: int, rng: np.random.Generator) -> list[tuple[str, Callable[[], Any]]]:
    """Each with the extensions that it is written under."""
    graph = abs(variety.unconstrained("positive reals", size, rng).matrix)
    qubo, side = variety.unconstrained("integers", size, rng).matrix, isqrt(size)
    job, points = variety.constrained("tight assignment", size, rng), rng.random((size, 2))
    flow, distance = rng.integers(0, 9, (2, side, side))
    rows, weights = LinearConstraint(job.rows, job.lower, job.upper), rng.integers(1, 99, (2, size))
    return [
        ("txt edges mtx", lambda: hs.MaxCut(graph)),
        ("qubo sparse", lambda: hs.Program(qubo)),
        ("csv", lambda: hs.Ising(None, np.kron(flow, distance)[:1000, :1000])),
        ("lp mps qplib", lambda: hs.Program(qubo, job.linear, constraints=rows)),
        ("clq", lambda: hs.Clique(graph)),
        ("mis", lambda: hs.IndependentSet(graph)),
        ("dimacs", lambda: hs.VertexCover(graph)),
        ("col", lambda: hs.Coloring(graph)),
        ("graph", lambda: hs.Partition(sparse.csr_array(graph).sign(), 4, 0.03)),
        ("tsp", lambda: hs.Tour(points=1000 * points, metric="EUC_2D")),
        ("qap", lambda: hs.QuadraticAssignment(flow, distance)),
        ("kp", lambda: hs.Knapsack(*weights, 10 * size)),
        ("", lambda: hs.HamiltonPath(points=points)),
        ("", lambda: hs.GraphMatching(np.triu(flow), np.triu(distance))),
        ("", lambda: hs.Assignment(flow)),
        ("", lambda: hs.Crossbar(flow > 6)),
        ("", lambda: hs.Queens(size)),
        ("", lambda: hs.Timetable(flow > 4, side, side)),
        ("", lambda: hs.ContinuousProgram(qubo, bounds=(0, 1))),
    ]


def _solves(make: Callable[[], Any]) -> Iterator[Timing]:
    """Stating and solving within a limit. The papers' methods get the programs and the cut."""
    problem = make()
    is_general = problem.kind in ("max-cut", "qubo", "program")
    for name, method in hs.methods.items():
        if name == "auto" or (is_general and name != "exact" and not method.refusal(problem)):
            seconds = _time(lambda m=method: hs.solve(make(), m, time_limit=_LIMIT, workers=1))
            yield f"{problem.kind} by `{name}`", seconds, _LIMIT


def _files(problem: Any, path: Path) -> Iterator[Timing]:
    """Beside splitting the text into words, and making them from numbers."""
    writing = _time(partial(hs.write, problem, path))
    text = path.read_text().replace(",", " ")
    numbers = range(len(text.split()))
    yield f"writing {path.suffix}", writing, _time(lambda: " ".join(map(str, numbers)))
    yield f"reading {path.suffix}", _time(partial(hs.read, path, problem.kind)), _time(text.split)


def _interfaces(size: int, rng: np.random.Generator, folder: Path) -> Iterator[Timing]:
    from hopsolve.interop.dimod import HopfieldSampler, to_bqm, to_cqm

    job, qubo = (
        variety.constrained("loose assignment", size, rng),
        variety.QUBOS["integers"](size, rng),
    )
    program = hs.Program(
        qubo, job.linear, constraints=LinearConstraint(job.rows, job.lower, job.upper)
    )
    options, sampler = {"time_limit": _LIMIT, "workers": 1}, HopfieldSampler()

    def modelled() -> Any:
        m = hs.Model()
        x = m.binary("x", size)
        m.add((job.rows @ x).between(job.lower, job.upper))
        m.minimize(x @ (qubo @ x) + job.linear @ x)
        return hs.solve(m, **options)[x]

    hs.write(program, path := folder / "model.mps")
    line = [sys.executable, "-m", "hopsolve", "solve", path, "--json", "--time-limit", str(_LIMIT)]
    routes = {
        "`Model`": modelled,
        "dimod, a BQM": partial(sampler.sample, to_bqm(hs.Program(qubo)), **options),
        "dimod, a CQM": partial(sampler.sample_cqm, to_cqm(program), **options),
        "the command": partial(subprocess.run, line, capture_output=True),
    }
    if find_spec("ommx"):
        from ommx.v1 import DecisionVariable, Instance, Linear, Quadratic

        from hopsolve.interop.ommx import HopfieldAdapter

        pairs = qubo.tocoo()
        sums = (Linear(terms=dict(zip(r.indices.tolist(), r.data, strict=True))) for r in job.rows)
        instance = Instance.from_components(
            decision_variables=[DecisionVariable.binary(k) for k in range(size)],
            objective=Quadratic(columns=pairs.col, rows=pairs.row, values=pairs.data),
            constraints=[row <= upper for row, upper in zip(sums, job.upper, strict=True)],
            sense=Instance.MINIMIZE,
        )
        routes["OMMX"] = partial(HopfieldAdapter.solve, instance, **options)
    yield from ((name, _time(route), _LIMIT) for name, route in routes.items())


def _timings(size: int, rng: np.random.Generator, folder: Path) -> Iterator[Timing]:
    for extensions, make in _problems(size, rng):
        yield from _solves(make)
        for extension in extensions.split():
            yield from _files(make(), folder / f"problem.{extension}")
    yield from _interfaces(size, rng, folder)


def routes(seed: int, shows_all: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        timings = [
            (seconds / max(needed, _LEAST), what, f"{size:,}", duration(seconds), duration(needed))
            for size in SIZES
            for what, seconds, needed in _timings(size, np.random.default_rng(seed), Path(folder))
        ]
    worst = sorted(timings, reverse=True)[: None if shows_all else _SHOWN]
    header = "What", "Size", "Time", "The work needs", "Ratio"
    rows = ((*cells, times(ratio)) for ratio, *cells in worst)
    return f"{len(timings)} timings. The worst:\n\n{table(header, rows)}"
