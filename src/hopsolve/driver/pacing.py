"""Turning limits in seconds and sweeps into work for one island."""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Search, Step
from hopsolve.kernels.compiling import now

_FIRST_SLICE = 3e5  # ticks; slices double from here, so that an early answer is seen early
_SLICE_TICKS = 8e6  # without a time limit; short enough for Ctrl-C to feel instant
_SLICE_SECONDS = 0.012  # with one, so that an overrun stays within 20 ms
_MEMORY = 0.03  # seconds over which the measured speed is averaged
_MOST_WORK = 8e9  # without a limit: about ten seconds
LEAST_SWEEPS = 300  # unless that is fewer sweeps than this


class Limits(NamedTuple):
    seconds: float | None
    sweeps: float | None
    target: float | None

    @property
    def stalls(self) -> bool:
        """Whether only a stall ends a search that proves nothing."""
        return self.seconds is None and self.sweeps is None


class Allowance(NamedTuple):
    """What remains for one island."""

    work: float
    nearest: str  # the limit that sets that, as a reason to stop
    limits: Limits  # the seconds and the sweeps


class Pace:
    """A search, with how far it has come and how fast it goes."""

    def __init__(self, search: Search, speed: float = 8e8) -> None:
        self.search, self.speed = search, speed
        self.work = self.sweeps = 0.0
        self.finished = False
        self.inbox: Array | None = None
        self._slice, self._sweep_work = _FIRST_SLICE, inf

    def allowance(self, limits: Limits, seconds_left: float, islands: int) -> Allowance:
        sweep_work = self.search.sweep_work
        if limits.stalls:
            most = max(_MOST_WORK, LEAST_SWEEPS * sweep_work)
            work = most - self.work if self.search.patience < inf else inf
            return Allowance(max(work, 0.0), "stalled", limits)
        sweeps = None if limits.sweeps is None else limits.sweeps / islands - self.sweeps
        left = Limits(None if limits.seconds is None else seconds_left, sweeps, None)
        by_time = seconds_left * self.speed
        if sweeps is not None and sweep_work < inf and sweeps * sweep_work <= by_time:
            return Allowance(max(sweeps * sweep_work, 0.0), "sweeps", left)
        return Allowance(max(by_time, 0.0), "time", left)

    def advance(self, remaining: float, is_timed: bool) -> Step:
        """Run one slice. This is what a worker thread calls."""
        work = min(self._slice, _SLICE_SECONDS * self.speed if is_timed else _SLICE_TICKS)
        if is_timed:
            work = min(work, max(remaining / 2, _FIRST_SLICE))
        self._slice = 2 * work
        self._sweep_work, start = self.search.sweep_work, now()
        step = self.search.advance(work, remaining)
        seconds = now() - start
        memory = min(_MEMORY, 1e-4 + self.work / self.speed)
        self.speed = (self.speed * memory + step.work) / (memory + seconds)
        return step

    def count(self, step: Step) -> None:
        """Book a slice. Only the driver's thread does, so no decision sees a slice half done."""
        self.work += step.work
        self.sweeps += step.work / self._sweep_work
        self.finished = step.finished

    def deliver(self) -> None:
        """Pass on the best state of the other islands, between two slices."""
        if self.inbox is not None:
            self.search.receive(self.inbox)
            self.inbox = None
