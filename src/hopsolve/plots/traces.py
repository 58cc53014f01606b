"""How a network's starts or epochs went."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats

_MOST_SHOWN = 32
_SNAPSHOTS = 8


def draw_trace(ax: Any, energies: Sequence[Floats]) -> None:
    """The last epochs, which are the longest, and the one that ended lowest."""
    for line in energies[-_MOST_SHOWN:]:
        ax.plot(line, color="0.75", linewidth=0.8)
    if energies:
        ax.plot(energies[int(np.argmin([line[-1] for line in energies]))], label="lowest")
        ax.legend(frameon=False)
    ax.set(xlabel="stage", ylabel="energy")
    ax.grid(alpha=0.3)


def draw_forming(ax: Any, trace: Any, x: Floats, shape: tuple[int, int] | None) -> None:
    """The start that ended nearest to x. A grid is shown at points that lie evenly along its way
    from the middle to a corner, and any other state as a column for each record."""
    if not trace.paths:
        return
    start = int(np.argmin([np.abs(state - x).sum() for state in trace.states]))
    path, style = (
        trace.paths[start],
        {"cmap": "Blues", "vmin": 0, "vmax": 1, "interpolation": "nearest"},
    )
    if shape is None:
        ax.imshow(path.T, aspect="auto", **style)
        ax.set(xlabel="record", ylabel="variable")
        return
    way = np.append(0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum())
    shown = way.searchsorted(np.linspace(0, way[-1], _SNAPSHOTS))
    tiles = np.pad(
        path[shown].reshape(-1, *shape), ((0, 0), (0, 1), (0, 1)), constant_values=np.nan
    )
    ax.imshow(np.block([list(half) for half in np.split(tiles, 2)]), **style)
    for k, value in enumerate(trace.parameters[start][shown]):
        row, column = divmod(k, _SNAPSHOTS // 2)
        place = column * (shape[1] + 1) - 0.5, row * (shape[0] + 1) - 0.5
        ax.text(*place, f"{value:.3g}", va="bottom", fontsize=7)
    ax.set_axis_off()
