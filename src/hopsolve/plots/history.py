"""The objective against time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def draw_history(ax: Any, history: Sequence[tuple[float, float]], elapsed: float) -> None:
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
    ax.set(xlabel="seconds", ylabel="best objective")
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.grid(alpha=0.3)
