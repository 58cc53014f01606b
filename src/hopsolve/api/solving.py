"""`solve`: check the arguments, run the driver, and report."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from hopsolve.api.methods import method_for
from hopsolve.api.result import Result, Solution, Status
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_SOLUTIONS, MAX_WORKERS
from hopsolve.core.memory import islands_that_fit
from hopsolve.core.protocols import Method, Problem, Request
from hopsolve.driver.crew import Crew
from hopsolve.driver.interrupts import Interrupts
from hopsolve.driver.pacing import Limits
from hopsolve.driver.progress import ProgressBar, is_watched
from hopsolve.driver.run import Run
from hopsolve.engine.cuda.access import as_device
from hopsolve.engine.opening import BRIEF
from hopsolve.inputs.numbers import as_count, as_scalar, as_seconds
from hopsolve.kernels.compiling import now
from hopsolve.problems.stated import Stated, as_problem

if TYPE_CHECKING:
    from hopsolve.driver.executors import Hosts
    from hopsolve.modeling.model import Model

_SMALL = 500  # variables, for which estimating the memory would be a good part of the call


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
        workers: Threads; by default, the usable cores. Fewer run if memory is short.
        start: An answer or a 0-1 vector to search from. The result is never worse.
        solutions: How many distinct answers to collect in `Result.solutions`.
        min_distance: In how many variables those must differ.
        callback: Gets a `Result` at each improvement, and stops the search by returning True.
        progress: Whether to draw a bar on stderr; by default, in a terminal or a notebook.
        device: "cpu", or "cuda" or "cuda:1" for an NVIDIA GPU, which takes problems without
            constraints. It is then the only worker by default; further ones are threads.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to search on. All of its
            workers take part, unless `workers` says how many.

    >>> from hopsolve import MaxCut
    >>> solve(MaxCut([(1, 2), (2, 3), (3, 1), (3, 4)])).objective
    3.0
    """
    started = now()
    if callback is not None and not callable(callback):
        raise InputError(f"callback={show(callback)} is not callable")
    settings = time_limit, max_sweeps, target, solutions, min_distance, start, device
    call = Call.of(as_problem(problem), method, seed, *settings)
    if device != "cpu" and executor is not None:
        raise InputError(f"device={device!r} and executor cannot be used together")
    count = as_workers(1 if workers is None and device != "cpu" else workers)
    bar = ProgressBar(bool(progress)) if (is_watched() if progress is None else progress) else None
    if executor is None:
        return call.run(count, started, callback, bar)
    from hopsolve.driver.executors import hosts_of

    with closing(hosts_of(executor, workers and count, count)) as hosts:
        return call.run(hosts, started, callback, bar)


class Call(NamedTuple):
    """A problem with its checked options."""

    problem: Stated
    method: Method
    request: Request
    limits: Limits

    @classmethod
    def of(
        cls,
        problem: Stated,
        method: Any,
        seed: Any,
        time_limit: Any,
        max_sweeps: Any,
        target: Any,
        solutions: Any,
        min_distance: Any,
        start: Any = None,
        device: Any = "cpu",
    ) -> Call:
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
        return cls(problem, chosen, request, limits)

    def as_one_of_many(self) -> Call:
        is_free = self.limits == (None, None, None) and self.request.solutions == 1
        is_plain = self.method.name == "auto" and self.problem.kind in ("qubo", "ising", "max-cut")
        is_brief = is_free and is_plain and self.problem.size <= BRIEF
        return self._replace(request=self.request._replace(is_brief=is_brief))

    def _crew(self, workers: int | Hosts) -> Crew:
        if workers == 1 and self.problem.size < _SMALL:
            return Crew(1, self.request)
        footprint = self.problem.footprint
        is_heavy = footprint.is_heavy and self.request.device == "cpu"
        count = islands_that_fit(footprint, workers if isinstance(workers, int) else 1)
        if isinstance(workers, int):
            return Crew(count, self.request, is_heavy)
        from hopsolve.driver.remote import RemoteCrew
        from hopsolve.driver.worker import Job

        return RemoteCrew(workers, Job(self.problem, self.method, self.request), is_heavy)

    def run(
        self,
        workers: int | Hosts,
        started: float | None = None,
        callback: Callable[[Result], object] | None = None,
        bar: ProgressBar | None = None,
        interrupts: Interrupts | None = None,
    ) -> Result:
        problem, method, request, limits = self
        notify = None if callback is None else lambda run: callback(_result(run, method))
        run = Run(
            problem, request, limits, now() if started is None else started, notify, bar, interrupts
        )
        try:
            run.execute(method, self._crew(workers))
        finally:
            if bar is not None:
                bar.close(run)
        return _result(run, method)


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
