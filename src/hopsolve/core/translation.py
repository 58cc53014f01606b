"""Running a method on a problem's `program()`, where the problem's own states are not bits."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request, Search, Step


class Translated:
    def __init__(self, problem: Any, inner: Search) -> None:
        self._problem, self._inner = problem, inner

    @classmethod
    def start(
        cls, problem: Any, request: Request, start: Callable[[Any, Request], Search]
    ) -> Translated:
        bits = None if request.start is None else problem.encoded(request.start)
        return cls(problem, start(problem.program(), request._replace(start=bits)))

    @property
    def sweep_work(self) -> float:
        return self._inner.sweep_work

    @property
    def patience(self) -> float:
        return self._inner.patience

    def advance(self, work: float, remaining_work: float) -> Step:
        step = self._inner.advance(work, remaining_work)
        return step._replace(candidates=[self._problem.decoded(bits) for bits in step.candidates])

    def fork(self, seed: int) -> Translated | None:
        inner = self._inner.fork(seed)
        return None if inner is None else Translated(self._problem, inner)

    def receive(self, state: Array) -> None:
        self._inner.receive(self._problem.encoded(state))

    def close(self) -> None:
        self._inner.close()
