"""Millions of variables, Dask workers and thousands of small problems, on generated input.

Each case runs in a fresh process, whose peak memory counts the user's arrays too.
"""

from __future__ import annotations

import multiprocessing
import pickle
import resource
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from statistics import fmean
from time import perf_counter, process_time, sleep
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from benchmarks.report import duration, table

Row = tuple[str, str]


def _signed(tails: np.ndarray, heads: np.ndarray, size: int) -> Any:
    signs = np.random.default_rng(0).choice([-1.0, 1.0], tails.size)
    return sparse.coo_array((signs, (tails, heads)), shape=(size, size))


def torus(size: int) -> Any:
    side = round(size**0.5)
    nodes = np.arange(side**2, dtype=np.int32).reshape(side, side)
    heads = np.concatenate([np.roll(nodes, 1, axis).ravel() for axis in (0, 1)])
    return _signed(np.tile(nodes.ravel(), 2), heads, side**2)


def random_graph(size: int) -> Any:
    """Of degree 4."""
    rng, nodes = np.random.default_rng(1), np.arange(size, dtype=np.int32)
    return _signed(np.tile(nodes, 2), np.concatenate([rng.permutation(nodes) for _ in "ab"]), size)


def _peak() -> float:
    """In bytes, on Linux."""
    return 1024.0 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _warm() -> None:
    hs.solve(hs.Ising(None, torus(10_000)), time_limit=0.2)


def _glass(make: Callable[[int], Any], size: int, limit: float, workers: int) -> Row:
    _warm()
    base, problem = _peak(), hs.Ising(None, make(size))
    result = hs.solve(problem, time_limit=limit, workers=workers, seed=1)
    update = 1e9 * workers * result.elapsed / (64 * result.sweeps * problem.size)
    peak, held = _peak(), _peak() - base
    if size < 10**6:  # too little to show in the process's pages
        tracemalloc.start()
        hs.solve(hs.Ising(None, make(size)), time_limit=limit, workers=workers, seed=1)
        held = tracemalloc.get_traced_memory()[1]
    cores = "one core" if workers == 1 else "two cores"
    return (
        f"±1 {make.__name__.replace('_', ' ')}, {problem.size:,} spins, {limit:g} s, {cores}",
        f"{result.objective / problem.size:.4f} per spin after {result.elapsed:.1f} s; "
        f"{update:.3f} ns per update; {peak / 1e9:.2f} GB, of which "
        f"{held / (2 * problem.size):.0f} bytes per edge",
    )


def _ring() -> Row:
    _warm()
    nodes, start = np.arange(10**6), perf_counter()
    matrix = sparse.coo_array((np.ones(nodes.size), (nodes, np.roll(nodes, 1))))
    result = hs.solve(hs.Ising(None, matrix))
    return "A ring of a million spins", f"{result.status} in {duration(perf_counter() - start)}"


def _dense() -> Row:
    matrix = np.random.default_rng(0).standard_normal((20_000, 20_000), np.float32)
    result = hs.solve(hs.Program(matrix), time_limit=15, seed=1)
    return (
        "A dense float32 QUBO of 20,000 variables, 15 s",
        f"{_peak() / matrix.nbytes:.2f}× its matrix; first answer at {result.history[0][0]:.1f} s",
    )


def _constrained() -> Row:
    rng, items, choices, hosts = np.random.default_rng(0), 100_000, 10, 1000
    size = items * choices
    host = (rng.integers(0, hosts, (items, 1)) + np.arange(choices) * 100).ravel() % hosts
    groups = sparse.csr_array((np.ones(size), np.arange(size), np.arange(0, size + 1, choices)))
    sizes = rng.integers(1, 20, size).astype(float)
    loads = sparse.csr_array((sizes, (host, np.arange(size))))
    rows = [LinearConstraint(groups, 1, 1), LinearConstraint(loads, ub=0.8 * sizes.sum() / 1e4)]
    problem = hs.Program(
        random_graph(size), 20 - sizes + rng.integers(0, 10, size), constraints=rows
    )
    result = hs.solve(problem, time_limit=30, target=1e99, seed=1)
    return (
        "A million variables in one-hot groups, under 1,000 capacities",
        f"{result.status} after {result.elapsed:.1f} s",
    )


def _many() -> Row:
    matrices = np.random.default_rng(0).normal(size=(10_000, 30, 30))
    makers = hs.Program, lambda q: hs.Ising(None, q)
    hs.solve_many([make(matrices[0]) for make in makers])
    start = perf_counter()
    results = hs.solve_many((makers[k % 2](q) for k, q in enumerate(matrices)), seed=0)
    rate, sample = len(results) / (perf_counter() - start), results[:1000]
    proofs = hs.solve_many([result.problem for result in sample], "exact")
    hits = fmean(a.objective <= b.objective + 1e-9 for a, b in zip(sample, proofs, strict=True))
    return (
        "`solve_many` on 10,000 QUBOs and spin glasses of 30 variables",
        f"{rate:,.0f} a second; {hits:.1%} of the first 1,000 at the proved optimum",
    )


def _dask() -> Row:
    from distributed import Client, LocalCluster

    from hopsolve.driver.remote import RemoteCrew

    problem, sizes, collect = hs.Ising(None, random_graph(10_000)), [], RemoteCrew.collect

    def weigh(crew: RemoteCrew, pace: Any, future: Any) -> Any:
        sizes.extend([len(pickle.dumps(future.result()))] * hasattr(pace, "place"))
        return collect(crew, pace, future)

    threads = hs.solve(problem, time_limit=20, workers=2).sweeps
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as machines, Client(machines) as client:
        hs.solve(problem, time_limit=3, executor=client)
        before = process_time()
        sleep(5)
        idle, before = (process_time() - before) / 5, process_time()
        with patch.object(RemoteCrew, "collect", weigh):
            workers = hs.solve(problem, time_limit=20, executor=client).sweeps
        spent = process_time() - before - 20 * idle
    return (
        "Two Dask workers beside two threads, 10,000 spins, 20 s",
        f"{workers / threads:.1%} of the sweeps, in {len(sizes)} slices. Each costs the driver and "
        f"the scheduler {duration(spent / len(sizes))}. A reply has {min(sizes):,} bytes, or "
        f"{max(sizes):,} with a record.",
    )


def _rows() -> Iterator[Row]:
    glasses = [(torus, 10**6, 20, 2), (torus, 10**7, 120, 2), (random_graph, 10**7, 120, 2)]
    glasses += [(make, 10**4, 2, 2) for make in (torus, random_graph)]
    cases = [*((_glass, *glass) for glass in glasses)]
    for case in [*cases, (_ring,), (_dense,), (_constrained,), (_many,), (_dask,)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool.submit(*case).result()


def scale() -> str:
    return table(("What", "Measured"), _rows())
