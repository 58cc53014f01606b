"""Running a method on a problem's `program()`, or on the problem behind a program."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request, Search, Step

Convert = Callable[[Array], Array]
Start = Callable[[Any, Request], Search]


class Translated:
    """A search whose states are not those of the problem that the driver has."""

    def __init__(self, inner: Search, inwards: Convert, outwards: Convert) -> None:
        self._inner, self._inwards, self._outwards = inner, inwards, outwards

    @classmethod
    def start(cls, problem: Any, request: Request, start: Start) -> Translated:
        """Search the problem's program."""
        return cls._of(problem.program(), request, start, problem.encoded, problem.decoded)

    @classmethod
    def start_source(cls, program: Any, request: Request, start: Start) -> Translated:
        """Search the problem that a program came from."""
        source = program.source
        return cls._of(source, request, start, source.decoded, source.encoded)

    @classmethod
    def _of(
        cls, searched: Any, request: Request, start: Start, inwards: Convert, outwards: Convert
    ) -> Translated:
        state = None if request.start is None else inwards(request.start)
        return cls(start(searched, request._replace(start=state)), inwards, outwards)

    @property
    def sweep_work(self) -> float:
        return self._inner.sweep_work

    @property
    def patience(self) -> float:
        return self._inner.patience

    def advance(self, work: float, remaining_work: float) -> Step:
        step = self._inner.advance(work, remaining_work)
        return step._replace(candidates=list(map(self._outwards, step.candidates)))

    def fork(self, seed: int) -> Translated | None:
        inner = self._inner.fork(seed)
        return None if inner is None else Translated(inner, self._inwards, self._outwards)

    def receive(self, state: Array) -> None:
        self._inner.receive(self._inwards(state))

    def close(self) -> None:
        self._inner.close()
