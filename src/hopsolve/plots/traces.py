"""The energies of a network's epochs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats

_MOST_SHOWN = 32


def draw_trace(ax: Any, energies: Sequence[Floats]) -> None:
    """The last epochs, which are the longest, and the one that ended lowest."""
    for line in energies[-_MOST_SHOWN:]:
        ax.plot(line, color="0.75", linewidth=0.8)
    if energies:
        ax.plot(energies[int(np.argmin([line[-1] for line in energies]))], label="lowest epoch")
        ax.legend(frameon=False)
    ax.set(xlabel="stage", ylabel="energy")
    ax.grid(alpha=0.3)
