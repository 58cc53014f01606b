"""The loop: hand out slices, recheck what comes back, and decide when to stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from random import Random
from typing import TYPE_CHECKING, Any

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Method, Problem, Request, Step
from hopsolve.driver.archive import Archive
from hopsolve.driver.interrupts import Interrupts
from hopsolve.driver.pacing import Limits, Pace
from hopsolve.kernels.compiling import now

if TYPE_CHECKING:
    from concurrent.futures import Future

_WORTH_THREADS = 2e6  # ticks
_GRACE_SECONDS, _GRACE_SHARE = 0.008, 0.03  # past the time limit, to collect what is in hand
_SPOILED = 0.012  # seconds past the grace at which the promise on overruns is broken
_INTERRUPT_GRACE = 0.08


class Run:
    """One call of `solve`. `on_improvement` stops it by returning True."""

    def __init__(
        self,
        problem: Problem,
        request: Request,
        limits: Limits,
        started: float,
        on_improvement: Callable[[Run], object] | None = None,
        on_slice: Callable[[Run], None] | None = None,
    ) -> None:
        self.problem, self.request, self.limits, self.started = problem, request, limits, started
        self.archive = Archive(problem, request.solutions, request.min_distance)
        self.history: list[tuple[float, float]] = []
        self.bound: float | None = None
        self.proved = False
        self.trace: Any = None
        self.conflict: Sequence[str] | None = None
        self.reason: str | None = None
        self.note: str | None = None
        self._on_improvement, self._on_slice = on_improvement, on_slice
        self._paces: list[Pace] = []
        self._interrupts = Interrupts()
        self._progress_at = 0.0  # the work per island when the archive last changed
        self._is_over = False  # as opposed to closing, when there is a reason but work goes on
        self._limit = "stalled"  # the limit that is nearest
        self._cut_off, self._may_extend = inf, True
        if limits.seconds is not None:
            self._cut_off = limits.seconds + max(_GRACE_SECONDS, _GRACE_SHARE * limits.seconds)

    @property
    def elapsed(self) -> float:
        return now() - self.started

    @property
    def sweeps(self) -> int:
        return int(min(sum(pace.sweeps for pace in self._paces) + 0.5, self.limits.sweeps or inf))

    def execute(self, method: Method, workers: int) -> None:
        with self._interrupts:
            if self.request.start is not None:
                self._take([self.request.start], None)
            try:
                self._paces.append(Pace(method.start(self.problem, self.request)))
                self._run_alone(workers)
                if len(self._paces) > 1:
                    self._run_together()
            finally:
                for pace in self._paces:
                    pace.search.close()
            if not self.archive.entries:
                self._take([self.problem.blank()], None)

    def _run_alone(self, workers: int) -> None:
        """Run the first island in this thread, until it ends or others can join it."""
        first = self._paces[0]
        while not (self._is_over or first.finished):
            remaining = self._remaining(first)
            if workers > 1 and remaining > _WORTH_THREADS:
                self._fork(first, workers - 1)
                if len(self._paces) > 1:
                    return
            self._digest(first, first.advance(remaining, self.request.is_timed))

    def _fork(self, first: Pace, count: int) -> None:
        seeds = Random(self.request.seed + 1)
        for _ in range(count):
            if (search := first.search.fork(seeds.getrandbits(63))) is None:
                return
            self._paces.append(Pace(search, first.speed))

    def _run_together(self) -> None:
        """Without a time limit, slices are taken back in turn, so that the run can be repeated."""
        from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

        is_timed = self.request.is_timed
        with ThreadPoolExecutor(len(self._paces), "hopsolve") as pool:
            running: dict[Future[Step], Pace] = {}
            idle = list(self._paces)
            while not self._is_over:
                for pace in idle:
                    pace.deliver()
                    running[pool.submit(pace.advance, self._remaining(pace), is_timed)] = pace
                if not running:
                    return
                ready = wait(running, None, FIRST_COMPLETED).done if is_timed else running
                future = next(iter(ready))
                pace = running.pop(future)
                self._digest(pace, future.result())
                idle = [] if pace.finished else [pace]

    def _remaining(self, pace: Pace) -> float:
        """The island's remaining work, which is none once there is a reason to stop."""
        if self.reason in ("interrupted", "stalled"):
            return 0.0
        seconds = self.limits.seconds
        left = inf if seconds is None else seconds - self.elapsed
        remaining, self._limit = pace.allowance(self.limits, left, len(self._paces))
        return max(remaining, 0.0)

    def _digest(self, pace: Pace, step: Step) -> None:
        pace.count(step)
        self.trace, self.note = step.trace or self.trace, step.note or self.note
        if step.bound is not None:
            bound, tighter = (
                self.problem.round_bound(step.bound),
                max if self.problem.sense == "min" else min,
            )
            self.bound = bound if self.bound is None else tighter(bound, self.bound)
        if step.candidates or (self.archive.entries and (step.proved or step.bound is not None)):
            self._take(step.candidates, pace, step.proved)
        if step.conflict is not None:
            self.conflict, self.bound = step.conflict, None
        if self._on_slice is not None:
            self._on_slice(self)
        if self._is_over:
            return
        if self._interrupts.requested and self.reason != "interrupted":
            self.reason = "interrupted"
            self._cut_off = min(self._cut_off, self.elapsed + _INTERRUPT_GRACE)
        if self.limits.stalls and self.reason is None and self._has_stalled(pace):
            self.reason = "stalled"
        if self.conflict is not None and (pace.finished or self._is_past_cut_off()):
            self._end("proved")
        elif step.proved:
            self._end("stalled")  # rounding spoiled the proof, and there is nothing more to try
        elif self._is_past_cut_off() or all(pace.finished for pace in self._paces):
            self._end(self.reason or step.reason or self._limit)

    def _has_stalled(self, pace: Pace) -> bool:
        return self._work() - self._progress_at > max(pace.search.patience, 2 * self._progress_at)

    def _is_past_cut_off(self) -> bool:
        elapsed = self.elapsed
        if elapsed > self._cut_off + _SPOILED and not self.archive.entries and self._may_extend:
            # One step of the set-up has overrun the limit already, so at least return an answer.
            self._cut_off, self._may_extend = 1.5 * elapsed, False
        return elapsed > self._cut_off

    def _work(self) -> float:
        return sum(pace.work for pace in self._paces) / len(self._paces)

    def _end(self, reason: str) -> None:
        if not self._is_over:
            self.reason, self._is_over = reason, True

    def _take(self, states: Sequence[Array], source: Pace | None, is_proof: bool = False) -> None:
        entries = self.archive.entries
        previous = entries[0].rank if entries else None
        if self.archive.add(states) and source is not None:
            self._progress_at = self._work()
        best = self.archive.entries[0]
        is_feasible = not best.violations
        meets_bound = self.request.solutions == 1 and best.objective == self.bound
        if is_feasible and (is_proof or meets_bound) and self.problem.vouches_for(best.objective):
            self.proved, self.bound = True, best.objective
        if previous is None or best.rank < previous:
            if is_feasible:
                self.history.append((self.elapsed, best.objective))
            for pace in self._paces:
                if source is not None and pace is not source:
                    pace.inbox = best.state
            if self._on_improvement is not None and self._on_improvement(self):
                self._end("callback")
        if self.proved:
            self._end("proved")
        elif is_feasible and self._reaches_target(best.objective):
            self._end("target")

    def _reaches_target(self, objective: float) -> bool:
        target = self.limits.target
        if target is None:
            return False
        shortfall = objective - target if self.problem.sense == "min" else target - objective
        return shortfall <= (1e-13 * abs(target) if objective % 1 else 0)  # sums of reals round
