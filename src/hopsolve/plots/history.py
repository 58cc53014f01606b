"""The objective against time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from hopsolve.core.files import as_path
from hopsolve.plots.figures import new_axes, save


def plot_history(
    history: Sequence[tuple[float, float]], elapsed: float, title: str, path: Any, ax: Any
) -> Any:
    ax = ax or new_axes()
    if history:
        seconds, values = (
            [float(value) for value in column] for column in zip(*history, strict=True)
        )
        (line,) = ax.step(
            [*seconds, max(elapsed, seconds[-1])], [*values, values[-1]], where="post"
        )
        ax.plot(seconds, values, "o", color=line.get_color(), markersize=4)
        if elapsed > 30 * seconds[0] > 0:
            ax.set_xscale("log")
    ax.set(xlabel="seconds", ylabel="best objective", title=title)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.grid(alpha=0.3)
    if path is not None:
        save(ax.figure, as_path(path))
    return ax.figure
