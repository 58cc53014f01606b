"""Where the islands run: here, on threads of this process."""

from __future__ import annotations

from collections.abc import Collection
from random import Random
from typing import TYPE_CHECKING, Any

from hopsolve.core.protocols import Request, Step
from hopsolve.driver.archive import Entry
from hopsolve.driver.pacing import Allowance, Pace

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


class Crew:
    """One step of a `heavy` problem may outlast a limit, so the driver never waits for it."""

    failure: str | None = None  # why no island is left

    def __init__(self, count: int, request: Request, is_heavy: bool = False) -> None:
        self.is_heavy = self.may_be_late = is_heavy
        self._count, self._request = count, request
        self._has_recruited = count == 1
        self._pool: ThreadPoolExecutor | None = None

    def recruits(self, first: Pace) -> list[Pace]:
        """Further islands, once the first has a set-up to share. That one must be at rest."""
        if self._has_recruited or first.search.fork(0) is None:
            return []
        self._has_recruited, seeds = True, Random(self._request.seed + 1)
        forks = (first.search.fork(seeds.getrandbits(63)) for _ in range(self._count - 1))
        return [Pace(fork, first.speed) for fork in forks if fork is not None]

    def changes(self) -> tuple[list[Pace], list[Pace]]:
        """The islands that have joined since the last call, and those that have left."""
        return [], []

    def submit(self, pace: Pace, allowance: Allowance, best: Entry | None) -> Future[Any]:
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self._count, "hopsolve")
        pace.deliver()
        return self._pool.submit(pace.advance, allowance.work, self._request.is_timed)

    def collect(self, pace: Pace, future: Future[Any]) -> Step | None:
        """What a finished slice gave, or None if it came to nothing."""
        return future.result()

    def close(self, paces: Collection[Pace], running: dict[Future[Any], Pace]) -> None:
        """A slice that is left behind closes its island when it ends."""
        late = {pace for future, pace in running.items() if self.may_be_late and not future.done()}
        if self._pool is not None:
            self._pool.shutdown(wait=not late)
        for future, pace in running.items():
            future.add_done_callback(lambda _, search=pace.search: search.close())  # type: ignore[misc]
        for pace in set(paces) - late:
            pace.search.close()
