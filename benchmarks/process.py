"""One solver in a process of its own, pinned to one core. Its answers are judged outside it."""

from __future__ import annotations

import multiprocessing
import os
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from benchmarks.instances import Instance
from benchmarks.program_solvers import Traced
from benchmarks.solvers import SOLVERS, Run, traced

_run: Run


class Trial(NamedTuple):
    value: float
    seconds: float
    history: Sequence[tuple[float, float]] = ()


def _pin() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some peers print
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def _load(solver: str, instance: Instance) -> None:
    global _run
    _run = SOLVERS[solver].prepare(instance)
    _run(2, 1, 0)


def _timed(*arguments: float) -> tuple[Traced, float]:
    start = time.perf_counter()
    returned = _run(*arguments)
    seconds = time.perf_counter() - start
    return traced(returned), seconds


class SolverProcess:
    def __init__(self, solver: str) -> None:
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            os.environ[variable] = "1"
        self._solver = solver
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _pin)
        self._loaded: Instance | None = None

    def trial(self, instance: Instance, effort: float, reads: int, seed: int, *own: Any) -> Trial:
        """Only hopsolve takes arguments of its `own`: a target and a method."""
        if self._loaded is not instance:
            self._pool.submit(_load, self._solver, instance).result()
            self._loaded = instance
        (bits, history), seconds = self._pool.submit(_timed, effort, reads, seed, *own).result()
        return Trial(instance.value(bits), seconds, history)
