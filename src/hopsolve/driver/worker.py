"""What runs on an executor's workers: a slice of an island.

A process keeps a run's problem and islands between slices. With a time limit, a slice continues any
island that is at rest there. Without one, it is a whole short search that depends on its order
alone, so that the run repeats wherever its slices land.
"""

from __future__ import annotations

from math import inf
from threading import Lock, Timer
from time import monotonic
from typing import NamedTuple

from hopsolve import __version__
from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Method, Problem, Request, Step
from hopsolve.driver.archive import Archive
from hopsolve.driver.pacing import Limits, Pace

_KEPT = 10.0  # seconds without a slice, after which a run is taken to be over
_SHORTEST = 0.02  # seconds; from then on, a record ends a slice


class Job(NamedTuple):
    problem: Problem
    method: Method
    request: Request


class Order(NamedTuple):
    run: str
    seed: int
    is_lead: bool  # a new island does what only the first does, such as proofs
    limits: Limits  # what is left of them for this island
    work: float  # at most, beside the set-up
    seconds: float  # of this slice
    news: Array | None  # the run's best state, unless the island has had it
    rank: tuple[float, float]  # of that state


class Reply(NamedTuple):
    step: Step
    sweeps: float
    seconds: float
    sweep_work: float
    patience: float


def check_version(found: object, wanted: str, where: str) -> None:
    if found != wanted:
        raise InputError(f"{where} has hopsolve {found}, but the caller has {wanted}; install that")


class _Guest(NamedTuple):
    """An island keeps its records, so that a reply that is lost cannot part a proof from them."""

    pace: Pace
    found: Archive


class _Site:
    """What this process keeps of a run."""

    def __init__(self, job: Job) -> None:
        self.job, self.resting = job, list[_Guest]()
        self.running = 0  # slices
        self.timer: Timer | None = None
        self._lock = Lock()
        self._template: Pace | None = None  # a search that goes no further than its set-up

    def _start(self, seed: int, start: Array | None) -> Pace:
        problem, method, request = self.job
        return Pace(method.start(problem, request._replace(seed=seed, start=start)))

    def guest(self, order: Order, end: float) -> _Guest:
        problem, _, request = self.job
        try:
            return self.resting.pop()
        except IndexError:
            found = Archive(problem, request.solutions, request.min_distance)
            return _Guest(self._new_island(order, end), found)

    def _new_island(self, order: Order, end: float) -> Pace:
        with self._lock:
            if not order.is_lead:
                first = self._template = self._template or self._start(self.job.request.seed, None)
                while (fork := first.search.fork(order.seed)) is None and not first.finished:
                    remaining = max(end - monotonic(), 0) * first.speed
                    first.count(first.advance(remaining, end < inf))
                if fork is not None:
                    return Pace(fork, first.speed)
        return self._start(order.seed, self.job.request.start)

    def close(self) -> None:
        for pace in filter(None, (*(guest.pace for guest in self.resting), self._template)):
            pace.search.close()


_SITES: dict[str, _Site] = {}
_LOCK = Lock()


def forget(run: str) -> None:
    with _LOCK:
        site = _SITES.pop(run, None)
    if site is not None and site.timer is not None:
        site.timer.cancel()
    if site is not None and not site.running:
        site.close()


def serve(version: str, order: Order, job: Job | None = None) -> Reply | None:
    """None if the job is needed, and was not sent."""
    check_version(__version__, version, "a worker")
    with _LOCK:
        if job is not None and order.run not in _SITES:
            _SITES[order.run] = _Site(job)
        if (site := _SITES.get(order.run)) is None:
            return None
        site.running += 1
        if site.timer is not None:
            site.timer.cancel()
    try:
        return _run_slice(site, order)
    finally:
        with _LOCK:
            site.running -= 1
            if not site.running and order.run in _SITES:
                site.timer = Timer(_KEPT, forget, [order.run])
                site.timer.daemon = True
                site.timer.start()


def _run_slice(site: _Site, order: Order) -> Reply:
    request, limits, began = site.job.request, order.limits, monotonic()
    end = began + (inf if limits.seconds is None else limits.seconds)
    is_last = not request.is_timed or end < began + 1.5 * order.seconds
    pace, found = guest = site.guest(order, end)
    pace.inbox, sweeps = order.news, pace.sweeps
    if limits.sweeps is not None:
        limits = limits._replace(sweeps=sweeps + limits.sweeps)
    work = searched = 0.0
    while True:
        remaining = inf if limits.stalls else pace.allowance(limits, end - monotonic(), 1).work
        if is_set_up := pace.search.sweep_work < inf:
            remaining = min(remaining, order.work - searched)
            pace.deliver()
        pace.count(step := pace.advance(max(remaining, 0.0), request.is_timed))
        work, searched = work + step.work, searched + step.work * is_set_up
        found.add(step.candidates)
        has_record = bool(found.entries) and found.entries[0].rank < order.rank
        is_due = not is_last and monotonic() > began + (_SHORTEST if has_record else order.seconds)
        if step.finished or step.proved or is_due or order.run not in _SITES:
            break
    search = pace.search
    if is_due and not step.finished:
        site.resting.append(guest)
    else:
        search.close()
    # A short search that has used up its work leaves more to try.
    is_done = step.finished and (searched < order.work / 2 or not order.work)
    news = [each.state for each in found.entries if has_record or request.solutions > 1]
    step = step._replace(candidates=news, work=work, finished=is_done, facts=None)
    seconds = monotonic() - began
    return Reply(step, pace.sweeps - sweeps, seconds, search.sweep_work, search.patience)
