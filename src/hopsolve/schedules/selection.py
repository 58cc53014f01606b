"""Resampling: during a run, the worst replicas give way to copies of the best."""

from __future__ import annotations

from hopsolve.core.arrays import Array, Floats


class Selections:
    """Spreads selections evenly over a run whose stages may be cut to any length."""

    def __init__(self, affordable: float, most: int) -> None:
        self.count = max(1, int(min(affordable, most)))
        self._due = 1 / self.count

    def is_due(self, progress: float) -> bool:
        if not self._due - 0.2 / self.count <= progress < 1 - 0.5 / self.count:
            return False
        self._due = progress + 1 / self.count
        return True


def select(energies: Floats, share: float) -> tuple[Array, Array]:
    """The best replicas, and as many of the worst for them to replace."""
    order = energies.argsort(kind="stable")
    count = max(1, round(share * energies.size))
    return order[:count], order[-count:]
