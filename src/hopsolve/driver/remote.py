"""Islands on an executor. The first island runs here, and stands in until one of them reports."""

from __future__ import annotations

import os
from collections.abc import Collection, Hashable
from concurrent.futures import Future
from math import inf
from random import Random
from time import monotonic
from typing import Any, cast

from hopsolve import __version__
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Search, Step
from hopsolve.driver.archive import Entry
from hopsolve.driver.crew import Crew
from hopsolve.driver.executors import Hosts
from hopsolve.driver.pacing import LEAST_SWEEPS, Allowance, Limits, Pace
from hopsolve.driver.worker import Job, Order, Reply, forget, serve

_FIRST_SLICE, _SLICE = 0.05, 0.8  # seconds
_ROUND_TRIP = 0.01  # seconds of the driver and a Dask scheduler, which all the islands share
_FIRST_WORK, _MOST_WORK = 3e7, 4e9  # of a slice, without a time limit
_STRIKES = 3  # failures in a row, after which a place is given up
_DESERTED = 4.0  # seconds without any worker; Dask restarts one that died within about two


class _Shadow:
    """What the driver knows of a search that runs elsewhere."""

    def __init__(self, first: Search) -> None:
        self.sweep_work, self.patience = first.sweep_work, first.patience

    def close(self) -> None:
        pass


class _Outpost(Pace):
    def __init__(self, first: Pace, place: Hashable, is_lead: bool) -> None:
        self.shadow = _Shadow(first.search)
        super().__init__(cast(Search, self.shadow), first.speed)
        self.place, self.is_lead, self.needs_job = place, is_lead, True
        self.strikes, self.sent_at, self.is_last = 0, 0.0, False
        self.seconds, self.most_work = _FIRST_SLICE, _FIRST_WORK
        self.told: Entry | None = None

    def count(self, step: Step) -> None:
        self.work += step.work
        self.finished = step.finished or self.is_last


class RemoteCrew(Crew):
    def __init__(self, hosts: Hosts, job: Job, is_heavy: bool) -> None:
        super().__init__(1, job.request, is_heavy)
        self.may_be_late, self._hosts, self._job = True, hosts, job
        self._run, self._seeds = os.urandom(8).hex(), Random(job.request.seed + 1)
        self._first: Pace | None = None
        self._outposts: dict[Hashable, _Outpost] = {}
        self._places: Collection[Hashable] = ()
        self._barred: set[Hashable] = set()
        self._is_relieved = self._has_heard = False
        self._delay = _ROUND_TRIP  # what a round trip adds to a slice, in seconds
        self._staffed_at, self._cause = monotonic(), "they left the cluster"

    def recruits(self, first: Pace) -> list[Pace]:
        if self._first is not None or first.search.fork(0) is None:
            return []
        self._first = first
        return self._enlist()

    def _enlist(self) -> list[Pace]:
        assert self._first is not None
        self._places, joined = self._hosts.places, list[Pace]()
        has_lead = any(outpost.is_lead for outpost in self._outposts.values())
        for place in self._places:
            if place not in self._outposts and place not in self._barred:
                self._outposts[place] = _Outpost(self._first, place, not (has_lead or joined))
                joined.append(self._outposts[place])
        return joined

    def changes(self) -> tuple[list[Pace], list[Pace]]:
        joined, left = list[Pace](), list[Pace]()
        if self._first is None:
            return joined, left
        if self._hosts.places is not self._places:
            gone = self._outposts.keys() - (set(self._hosts.places) - self._barred)
            left, joined = [self._outposts.pop(place) for place in gone], self._enlist()
        if not self._is_relieved and (self._has_heard or not self._request.is_timed):
            self._is_relieved, left = True, [*left, self._first]
        if self._outposts:
            self._staffed_at = monotonic()
        elif monotonic() - self._staffed_at > _DESERTED * self._hosts.may_grow:
            self.failure = f"all the workers were lost: {self._cause}"
        return joined, left

    def submit(self, pace: Pace, allowance: Allowance, best: Entry | None) -> Future[Any]:
        if not isinstance(pace, _Outpost):
            return super().submit(pace, allowance, best)
        order, pace.sent_at = self._order(pace, allowance, best), monotonic()
        return self._hosts.send(
            pace.place, serve, __version__, order, cargo=self._job if pace.needs_job else None
        )

    def _order(self, pace: _Outpost, allowance: Allowance, best: Entry | None) -> Order:
        seconds, sweeps, _ = allowance.limits
        limits = Limits(None if seconds is None else seconds - 2 * self._delay, sweeps, None)
        work, news = inf if allowance.work > 0 else 0.0, best
        if not self._request.is_timed:
            work = _MOST_WORK if sweeps is not None else pace.most_work
            if pace.shadow.sweep_work < inf:
                work = max(work, LEAST_SWEEPS * pace.shadow.sweep_work)
            work, pace.is_last = min(work, allowance.work), allowance.work <= work
        elif best is pace.told:
            news = None
        pace.told = best
        state, rank = (
            None if news is None else news.state,
            (inf, inf) if best is None else best.rank,
        )
        seed = self._seeds.getrandbits(63)
        length = max(pace.seconds, 2 * _ROUND_TRIP * len(self._outposts))
        return Order(self._run, seed, pace.is_lead, limits, work, length, state, rank)

    def collect(self, pace: Pace, future: Future[Any]) -> Step | None:
        if not isinstance(pace, _Outpost):
            return super().collect(pace, future)
        if future.cancelled() or future.exception() is not None:
            self._strike(pace, None if future.cancelled() else future.exception())
            return None
        reply: Reply | None = future.result()
        if reply is None:
            pace.needs_job, pace.told = True, None
            return None
        pace.needs_job, pace.strikes, self._has_heard = False, 0, True
        pace.sweeps += reply.sweeps
        pace.shadow.sweep_work = reply.sweep_work
        pace.shadow.patience = reply.patience if reply.patience < inf else 0.0
        pace.seconds = min(2 * pace.seconds, _SLICE)
        pace.most_work = min(2 * pace.most_work, _MOST_WORK)
        self._delay += (min(monotonic() - pace.sent_at - reply.seconds, 0.1) - self._delay) / 8
        return reply.step

    def _strike(self, pace: _Outpost, error: BaseException | None) -> None:
        """Before any worker has reported, a fault in what was sent is the caller's to mend."""
        if error is not None and not self._has_heard and (fault := self._hosts.fault(error)):
            raise InputError(fault) from error
        self._cause = f"{type(error).__name__}: {error}" if error else "their slices were cancelled"
        pace.strikes, pace.needs_job, pace.told = pace.strikes + 1, True, None
        if pace.strikes >= _STRIKES:
            self._barred.add(pace.place)
            self._places = ()

    def close(self, paces: Collection[Pace], running: dict[Future[Any], Pace]) -> None:
        for future in running:
            future.cancel()
        forget(self._run)  # the executor may be threads of this process
        self._hosts.tell(self._outposts, forget, self._run)
        super().close(paces, running)
