"""`solve`: check the arguments, run the driver, and report."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hopsolve.api.methods import method_for
from hopsolve.api.result import Result, Solution, Status
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_SOLUTIONS, MAX_WORKERS
from hopsolve.core.protocols import Method, Problem, Request
from hopsolve.driver.pacing import Limits
from hopsolve.driver.progress import ProgressBar, is_watched
from hopsolve.driver.run import Run
from hopsolve.engine.cuda.access import as_device
from hopsolve.inputs.numbers import as_count, as_scalar, as_seconds
from hopsolve.kernels.compiling import now
from hopsolve.problems.stated import as_problem

if TYPE_CHECKING:
    from hopsolve.modeling.model import Model


def solve(
    problem: Problem | Model,
    method: str | Method = "auto",
    *,
    time_limit: float | None = None,
    max_sweeps: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    start: Any = None,
    solutions: int = 1,
    min_distance: int = 1,
    callback: Callable[[Result], object] | None = None,
    progress: bool | None = None,
    device: str = "cpu",
    executor: Any = None,
) -> Result:
    """Search for the best answer to a problem, and recheck it from the problem's own data.

    Args:
        problem: A `Model`, a `Program`, a `MaxCut` or another problem, as `read` also gives.
        method: A name from `hopsolve.methods`, or its settings object.
        time_limit: Seconds for the whole call, one-time compilation apart. With neither this
            nor `max_sweeps`, the search stops when it has stalled.
        max_sweeps: A limit on work that, unlike time, gives repeatable answers.
        target: Stop at an objective this good.
        seed: With the same `workers` and no `time_limit`, the same seed gives the same answer.
        workers: Threads; by default, the usable cores.
        start: An answer or a 0-1 vector to search from. The result is never worse.
        solutions: How many distinct answers to collect in `Result.solutions`.
        min_distance: In how many variables those must differ.
        callback: Gets a `Result` at each improvement, and stops the search by returning True.
        progress: Whether to draw a bar on stderr; by default, in a terminal or a notebook.
        device: "cpu", or "cuda" or "cuda:1" for an NVIDIA GPU, which takes problems without
            constraints. It is then the only worker by default; further ones are threads.
        executor: Only None.

    >>> from hopsolve import MaxCut
    >>> solve(MaxCut([(1, 2), (2, 3), (3, 1), (3, 4)])).objective
    3.0
    """
    started = now()
    problem = as_problem(problem)
    if executor is not None:
        raise InputError("executor is not supported by this version; use workers")
    if callback is not None and not callable(callback):
        raise InputError(f"callback={show(callback)} is not callable")
    chosen = method_for(problem, method)
    limits = _limits(
        time_limit, max_sweeps, problem.goal if target is None and solutions == 1 else target
    )
    request = Request(
        seed=as_seed(seed),
        start=None if start is None else problem.state(start, "start"),
        solutions=as_count(solutions, "solutions", 1, MAX_SOLUTIONS),
        min_distance=as_count(min_distance, "min_distance", 1, 2**31),
        is_timed=limits.seconds is not None,
        device=as_device(device),
    )
    if device != "cpu" and chosen.name != "auto":
        raise InputError(f"device={device!r} runs only method='auto', not {chosen.name!r}")
    workers = as_workers(1 if workers is None and device != "cpu" else workers)
    bar = ProgressBar(bool(progress)) if (is_watched() if progress is None else progress) else None
    notify = None if callback is None else lambda run: callback(_result(run, chosen))
    run = Run(problem, request, limits, started, notify, bar)
    try:
        run.execute(chosen, workers)
    finally:
        if bar is not None:
            bar.close(run)
    return _result(run, chosen)


def _limits(time_limit: Any, max_sweeps: Any, target: Any) -> Limits:
    return Limits(
        as_seconds(time_limit),
        None if max_sweeps is None else as_count(max_sweeps, "max_sweeps", 1, 10**18),
        None if target is None else as_scalar(target, "target"),
    )


def as_seed(seed: Any) -> int:
    return int.from_bytes(os.urandom(4)) if seed is None else as_count(seed, "seed", 0)


def as_workers(workers: Any) -> int:
    """By default, the usable cores."""
    if workers is not None:
        return as_count(workers, "workers", 1, MAX_WORKERS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _result(run: Run, method: Method) -> Result:
    problem, entries = run.problem, run.archive.entries
    best = entries[0]
    status = Status.OPTIMAL if run.proved else Status.FEASIBLE
    if best.violations:
        status = Status.UNKNOWN if run.conflict is None else Status.INFEASIBLE
    return Result(
        problem,
        best.state,
        best.objective,
        status=status,
        bound=run.bound,
        violations=best.violations,
        conflict=list(run.conflict or ()) if best.violations else [],
        solutions=[Solution(problem, e.state, e.objective) for e in entries if not e.violations],
        history=list(run.history),
        elapsed=run.elapsed,
        sweeps=run.sweeps,
        stop_reason=run.reason,
        seed=run.request.seed,
        method=method.name,
        trace=run.trace,
        note=run.note if best.violations or run.reason == "failed" else None,
    )
