"""The progress bar."""

from __future__ import annotations

import sys
from typing import Any

from hopsolve.driver.run import Run

_PERIOD = 0.1  # seconds between two drawings
_WORTH_SHOWING = 0.3  # seconds; loading Rich would spoil a shorter limit


def _is_notebook() -> bool:
    return "ipykernel" in sys.modules


def is_watched() -> bool:
    """Whether this is a terminal or a notebook."""
    return _is_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """Draws on stderr, from the driver's own thread. Unless it was asked for, it appears only
    in a run long enough to need it, and leaves nothing behind."""

    def __init__(self, was_asked_for: bool) -> None:
        self._was_asked_for = was_asked_for
        self._due = 0.0 if was_asked_for else _PERIOD
        self._bar: Any = None

    def __call__(self, run: Run) -> None:
        elapsed, seconds = run.elapsed, run.limits.seconds
        if elapsed < self._due:
            return
        self._due = elapsed + _PERIOD
        if self._bar is not None or self._was_asked_for or (seconds or 1e9) > _WORTH_SHOWING:
            self._draw(run)

    def _draw(self, run: Run) -> None:
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self._bar = Progress(
                BarColumn(),
                TextColumn("{task.description}"),
                # In a notebook, as plain text: Rich's own way there needs ipywidgets.
                console=Console(
                    stderr=True, force_jupyter=False, force_terminal=_is_notebook() or None
                ),
                auto_refresh=False,
                transient=not self._was_asked_for,
                redirect_stdout=False,
            )
            self._bar.add_task("", total=None if run.limits.stalls else 1)
            self._bar.start()
        seconds, sweeps, _ = run.limits
        done = max(run.elapsed / seconds if seconds else 0, run.sweeps / sweeps if sweeps else 0)
        best = f"{run.history[-1][1]:.12g}" if run.history else "none yet"
        text = f"{run.elapsed:.1f} s, {run.sweeps:,} sweeps, best {best}"
        self._bar.update(0, completed=done, description=text, refresh=True)

    def close(self, run: Run) -> None:
        if self._bar is not None:
            self._draw(run)
            self._bar.stop()
