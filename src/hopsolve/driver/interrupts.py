"""Ctrl-C: the first asks the search to stop, and a second within a second raises."""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` adds 10 µs of enum lookups
import threading
from math import inf
from time import monotonic
from typing import Any

_SECOND_PRESS = 1.0


class Interrupts:
    """Takes over SIGINT for one call, unless the program has a handler of its own."""

    _last = -inf  # shared between calls, so that two presses leave a loop of short solves

    def __init__(self) -> None:
        self.requested = False
        self._is_installed = False

    def _handle(self, *_: Any) -> None:
        previous, Interrupts._last = Interrupts._last, monotonic()
        if Interrupts._last - previous < _SECOND_PRESS:
            Interrupts._last = -inf
            raise KeyboardInterrupt
        self.requested = True

    def __enter__(self) -> Interrupts:
        if threading.current_thread() is threading.main_thread():
            previous = signal.getsignal(signal.SIGINT)
            self._is_installed = previous is signal.default_int_handler
            if self._is_installed:
                signal.signal(signal.SIGINT, self._handle)
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_installed:
            signal.signal(signal.SIGINT, signal.default_int_handler)
