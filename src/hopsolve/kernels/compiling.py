"""Watching Numba compile, so that the clock can leave that time out and a terminal is told."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from numba.core import event


class _Stopwatch(event.Listener):
    """Runs except while any thread compiles a kernel or loads one from the cache."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._depth = 0
        self._paused_at = self._paused_for = 0.0

    def on_start(self, _: Any) -> None:
        with self._lock:
            if self._depth == 0:
                self._paused_at = perf_counter()
            self._depth += 1

    def on_end(self, _: Any) -> None:
        with self._lock:
            if self._depth == 1:
                self._paused_for += perf_counter() - self._paused_at
            self._depth = max(self._depth - 1, 0)

    def now(self) -> float:
        with self._lock:
            return (self._paused_at if self._depth else perf_counter()) - self._paused_for


def tell(cause: str) -> None:
    """Tell a terminal why nothing seems to happen."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"hopsolve: {cause}", file=sys.stderr)


class _Notice(event.Listener):
    told = False

    def on_start(self, compiling: Any) -> None:
        if self.told or not compiling.data["dispatcher"].__module__.startswith("hopsolve."):
            return
        self.told = True
        tell("compiling for this processor (once, a few seconds)")

    def on_end(self, _: Any) -> None:
        pass


_STOPWATCH = _Stopwatch()
event.register("numba:compiler_lock", _STOPWATCH)
event.register("numba:compile", _Notice())

now = _STOPWATCH.now


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For other work that a process does once, such as starting a GPU."""
    _STOPWATCH.on_start(None)
    try:
        yield
    finally:
        _STOPWATCH.on_end(None)
