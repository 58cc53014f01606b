"""Saving the best answer while the search goes on, so that a killed run can be taken up again."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from time import monotonic

from hopsolve.api.result import Result
from hopsolve.core.errors import InputError

_REST, _RESTS_PER_SAVE = 0.25, 10  # seconds between two saves, and in units of the last one


@contextmanager
def saving(save: Callable[[Result], None]) -> Iterator[Callable[[Result], None]]:
    """Gives a callback for `solve`. A thread saves its latest result, while the search goes on."""
    latest, is_over = list[Result](), Event()

    def keep_up() -> None:
        rest = _REST
        while not is_over.wait(rest):
            began = monotonic()
            if latest:
                with suppress(InputError):  # the last save reports what is still wrong then
                    save(latest.pop())
            rest = max(_REST, _RESTS_PER_SAVE * (monotonic() - began))

    def note(result: Result) -> None:
        latest[:] = [result]

    thread = Thread(target=keep_up, name="hopsolve-saving")
    thread.start()
    try:
        yield note
    finally:
        is_over.set()
        thread.join()
