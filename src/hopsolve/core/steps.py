"""Writing a search as a generator that yields the ticks of each piece of work."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from math import inf
from random import Random
from typing import Any, Protocol, TypeVar

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Search, Step

T = TypeVar("T")
Steps = Generator[float, None, T]
Plan = Callable[["Island"], Steps[None]]

CALL = 2_000.0  # the ticks of one call of a kernel or of NumPy, with the Python around it
GRACE = 5e6  # the ticks by which a step that is worth finishing may pass the limit
_LEAST_SLICE = 20_000.0  # ticks, so that a kernel outweighs its call


def slowness(span: float) -> float:
    """How much longer work takes when it jumps about in this many bytes."""
    return min(max(span / 1.5e6, 1.0) ** 0.7, 8.0)


class View(Protocol):
    """Translates states, for a plan that works on only some of the problem's variables."""

    @property
    def is_sound(self) -> bool:
        """Whether a proof for those holds for the whole."""

    def lift(self, bits: Array) -> Array: ...

    def restrict(self, bits: Array) -> Array: ...


class Island:
    """One worker's search: it runs a plan in slices, and is the plan's view of the driver."""

    def __init__(self, plan: Plan, seed: int) -> None:
        self.random = Random(seed)
        self.spent = 0.0
        self.sweep_work = inf  # set-up is not counted in sweeps
        self.patience = inf
        self.bound: float | None = None
        self.proved = False
        self.conflict: Sequence[str] | None = None
        self.view: View | None = None
        self.trace: Any = None
        self.reason: str | None = None
        self.note: str | None = None
        self.facts: dict[str, Any] = {}
        self.shared_plan: Plan | None = None  # what further islands should run
        self.inbox: list[Array] = []
        self._outbox: list[Array] = []
        self._pause = self._end = 0.0
        self._steps = plan(self)

    @property
    def remaining(self) -> float:
        return self._end - self.spent

    @property
    def slice(self) -> float:
        """The ticks until the driver wants control back."""
        return max(self._pause - self.spent, _LEAST_SLICE)

    def seed(self) -> int:
        """A fresh seed for a kernel."""
        return self.random.getrandbits(63)

    def count_sweeps(self, sweep_work: float) -> Steps[None]:
        """End the set-up. The pause lets the driver turn a limit on sweeps into work."""
        self.sweep_work = sweep_work
        self.pause()
        yield 0.0

    def offer(self, state: Array) -> None:
        self._outbox.append(state if self.view is None else self.view.lift(state))

    def announce(self, state: Array) -> None:
        """Offer a record, and end the slice, so that the driver sees it at once."""
        self.offer(state)
        self.pause()

    def pause(self) -> None:
        """End the slice at the next yield."""
        self._pause = self.spent

    def stages(
        self, work: float, count: int = 1, reserve: float = 0.0
    ) -> Iterator[tuple[float, float, float]]:
        """Cut a schedule of `work` ticks into at least `count` stages that fit the slices.

        Each stage is its first and last share of the schedule, and its ticks. When the limit
        draws near, the rest is hurried so as to end `reserve` ticks before it.
        """
        end, progress = self.spent + work, 0.0
        longest = max(min(work, self.remaining), 1.0) / count
        while progress < 1:
            left = min(end - self.spent, self.remaining - reserve)
            ticks = min(self.slice, longest)
            if left < 1.3 * ticks:
                yield progress, 1.0, max(left, 0.0)
                return
            reached = progress + (1 - progress) * ticks / left
            yield progress, reached, ticks
            progress = reached

    def advance(self, work: float, remaining_work: float) -> Step:
        start = self.spent
        self._pause, self._end = start + work, start + remaining_work
        finished = True
        for ticks in self._steps:
            self.spent += ticks
            if self.spent >= self._pause:
                finished = False
                break
        candidates, self._outbox = self._outbox, []
        proved = self.proved and (self.view is None or self.view.is_sound)
        claims = proved, self.conflict, self.trace, self.reason, self.note, self.facts
        return Step(candidates, self.spent - start, self.bound, finished, *claims)

    def fork(self, seed: int) -> Island | None:
        if self.shared_plan is None:
            return None
        island = Island(self.shared_plan, seed)
        island.sweep_work, island.patience = self.sweep_work, self.patience
        island.view = self.view
        return island

    def receive(self, state: Array) -> None:
        self.inbox = [state if self.view is None else self.view.restrict(state)]

    def close(self) -> None:
        """Free the plan's arrays now: it refers back to the island, which would delay that."""
        self._steps.close()
        self.shared_plan = self.view = None


def relay(
    island: Island,
    search: Search,
    work: float,
    report: Callable[[Array], Steps[Any]],
    share: float = 1.0,
) -> Steps[bool]:
    """Run another search within this one, for `work`, and report its candidates but no claim.

    It is told of a `share` of the work that remains. Returns whether it has finished.
    """
    end = island.spent + work
    while True:
        ticks = max(min(island.slice, end - island.spent), _LEAST_SLICE)
        step = search.advance(ticks, share * island.remaining)
        yield step.work
        for state in step.candidates:
            yield from report(state)
        if step.finished or step.proved or island.spent >= end:
            return step.finished or step.proved
