"""Ctrl-C: the first asks the search to stop, and a second within a second raises."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` adds 10 µs of enum lookups
import threading
from math import inf
from time import monotonic
from typing import Any

_SECOND_PRESS = 1.0  # seconds


class Interrupts:
    """Takes over SIGINT for one call, unless the program has a handler of its own."""

    _last = -inf  # shared between calls, so that two presses leave a loop of short solves

    def __init__(self) -> None:
        self.requested = False
        self._is_installed, self._depth = False, 0

    def _handle(self, *_: Any) -> None:
        previous, Interrupts._last = Interrupts._last, monotonic()
        if Interrupts._last - previous < _SECOND_PRESS:
            Interrupts._last = -inf
            raise KeyboardInterrupt
        self.requested = True

    def __enter__(self) -> Interrupts:
        """It nests, so that the runs of one call can share it, on any thread."""
        if threading.current_thread() is threading.main_thread():
            self._depth += 1
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                self._is_installed = True
                signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        if threading.current_thread() is threading.main_thread():
            self._depth -= 1
            if self._is_installed and self._depth == 0:
                signal.signal(signal.SIGINT, signal.default_int_handler)
