"""The loop: hand out slices, recheck what comes back, and decide when to stop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING, Any

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Method, Problem, Request, Step
from hopsolve.driver.archive import Archive
from hopsolve.driver.crew import Crew
from hopsolve.driver.interrupts import Interrupts
from hopsolve.driver.pacing import Allowance, Limits, Pace
from hopsolve.kernels.compiling import now

if TYPE_CHECKING:
    from concurrent.futures import Future

_WORTH_THREADS = 2e6  # ticks
_GRACE_SECONDS, _GRACE_SHARE = 0.008, 0.03  # past the time limit, to collect what is in hand
_SPOILED = 0.012  # seconds past the grace at which the promise on overruns is broken
_INTERRUPT_GRACE = 0.08  # seconds to collect what is in hand, of the 0.2 that are promised
_GLANCE = 0.01  # seconds between two looks at the clock, while slices may be late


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
        interrupts: Interrupts | None = None,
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
        self._former: list[Pace] = []  # islands that have left
        self._running: dict[Future[Any], Pace] = {}
        self._interrupts = interrupts or Interrupts()
        self._progress_at = 0.0  # the work per island when the archive last changed
        self._is_over = False  # as opposed to closing, when there is a reason but work goes on
        self._limit = "stalled"  # the limit that is nearest
        self._cut_off, self._may_extend = inf, True
        self._glance: float | None = None
        if limits.seconds is not None:
            self._cut_off = limits.seconds + max(_GRACE_SECONDS, _GRACE_SHARE * limits.seconds)

    @property
    def elapsed(self) -> float:
        return now() - self.started

    @property
    def sweeps(self) -> int:
        total = sum(pace.sweeps for pace in self._paces + self._former)
        return int(min(total + 0.5, self.limits.sweeps or inf))

    def execute(self, method: Method, crew: Crew) -> None:
        with self._interrupts:
            if self.request.start is not None:
                self._take([self.request.start], None)
            try:
                if self._interrupts.requested:
                    self._end("interrupted")
                else:
                    self._run(Pace(method.start(self.problem, self.request)), crew)
            finally:
                crew.close(self._paces + self._former, self._running)
            if not self.archive.entries:
                self._take([self.problem.blank()], None)

    def _run(self, first: Pace, crew: Crew) -> None:
        """Run the first island in this thread, until it ends or others can join it."""
        self._paces.append(first)
        while not (self._is_over or first.finished):
            remaining = self._allowance(first).work
            if remaining > _WORTH_THREADS:
                self._paces += crew.recruits(first)
            if len(self._paces) > 1 or crew.is_heavy:
                self._run_together(first, crew)
                return
            self._digest(first, first.advance(remaining, self.request.is_timed))

    def _run_together(self, first: Pace, crew: Crew) -> None:
        """Without a time limit, slices are taken back in turn, so that the run can be repeated."""
        from queue import Empty, SimpleQueue

        running, idle, ended = self._running, list(self._paces), SimpleQueue[Any]()
        self._glance = _GLANCE if crew.may_be_late else None
        while not self._is_over:
            # The first goes last: a pool that forks its processes must find no thread at work.
            for pace in sorted(self._muster(crew, idle), key=lambda pace: pace is first):
                best = self.archive.entries[0] if self.archive.entries else None
                running[future := crew.submit(pace, self._allowance(pace), best)] = pace
                future.add_done_callback(ended.put)
            idle = []
            try:
                future = self._due(ended)
            except Empty:
                self._review()
                continue
            pace = running.pop(future)
            if (step := crew.collect(pace, future)) is not None:
                self._digest(pace, step)
            if not pace.finished:
                is_worth = pace is first and self._allowance(first).work > _WORTH_THREADS
                idle = [pace, *(recruits := crew.recruits(first) if is_worth else [])]
                self._paces += recruits

    def _due(self, ended: Any) -> Future[Any]:
        """The next slice to take back. It raises `Empty` when the clock needs a look first."""
        while True:
            oldest = None if self.request.is_timed else next(iter(self._running), None)
            if oldest is not None and oldest.done():
                return oldest
            if (future := ended.get(timeout=self._glance)) in self._running and oldest is None:
                return future

    def _muster(self, crew: Crew, idle: list[Pace]) -> list[Pace]:
        """Follow the islands that come and go, and give those that want a slice."""
        joined, left = crew.changes()
        if left:
            self._former += left
            self._paces = [pace for pace in self._paces if pace not in left]
            for future in [future for future, pace in self._running.items() if pace in left]:
                future.cancel()
                if future.done():
                    del self._running[future]
        self._paces += joined
        if crew.failure is not None:
            self.note = crew.failure
            self._end("failed")
        return [pace for pace in idle + joined if pace not in self._former and not self._is_over]

    def _allowance(self, pace: Pace) -> Allowance:
        """There is no work left once there is a reason to stop."""
        limits = self.limits
        if limits.sweeps is not None and self._former:
            limits = limits._replace(sweeps=limits.sweeps - sum(p.sweeps for p in self._former))
        left = inf if limits.seconds is None else limits.seconds - self.elapsed
        allowance = pace.allowance(limits, left, max(len(self._paces), 1))
        if self.reason in ("interrupted", "stalled"):
            return allowance._replace(work=0.0)
        self._limit = allowance.nearest
        return allowance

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
        if self.limits.stalls and self.reason is None and self._has_stalled(pace):
            self.reason = "stalled"
        if self.conflict is not None and pace.finished:
            self._end("proved")
        elif step.proved and self.conflict is None:
            self._end("stalled")  # rounding spoiled the proof, and there is nothing more to try
        self._review(step.reason)

    def _review(self, own_reason: str | None = None) -> None:
        if self._on_slice is not None:
            self._on_slice(self)
        if self._is_over:
            return
        if self._interrupts.requested and self.reason != "interrupted":
            self.reason = "interrupted"
            self._cut_off = min(self._cut_off, self.elapsed + _INTERRUPT_GRACE)
        if self._is_past_cut_off() or (self._paces and all(p.finished for p in self._paces)):
            reason = self.reason or own_reason or self._limit
            self._end(reason if self.conflict is None else "proved")

    def _has_stalled(self, pace: Pace) -> bool:
        return self._work() - self._progress_at > max(pace.search.patience, 2 * self._progress_at)

    def _is_past_cut_off(self) -> bool:
        elapsed = self.elapsed
        is_spoiled = elapsed > self._cut_off + _SPOILED and self._glance is None
        if is_spoiled and not self.archive.entries and self._may_extend:
            # One step of the set-up has overrun the limit already, so at least return an answer.
            self._cut_off, self._may_extend = 1.5 * elapsed, False
        return elapsed > self._cut_off

    def _work(self) -> float:
        return sum(pace.work for pace in self._paces) / max(len(self._paces), 1)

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
