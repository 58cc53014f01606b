"""Schedules that move a network's weights from an easy problem to the real one.

Each takes entries d, their mean m, the largest |d - m| and a progress from 0 to 1, and gives the
entries at that point. All give d at the end.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hopsolve.core.arrays import Floats

Schedule = Callable[[Floats, float, float, float], Floats]


def _alpha(progress: float) -> float:
    """From very large down to nearly 0."""
    progress = min(max(progress, 1e-3), 1 - 1e-9)
    return (1 - progress) / progress / 3


def _exponential(entries: Floats, mean: float, spread: float, progress: float) -> Floats:
    return entries * -np.expm1(-1 / _alpha(progress))


def _linear(entries: Floats, mean: float, spread: float, progress: float) -> Floats:
    return entries * progress


def _exponential_smoothing(entries: Floats, mean: float, spread: float, progress: float) -> Floats:
    alpha, gaps = spread * _alpha(progress), entries - mean
    exponents = np.minimum(alpha / np.maximum(np.abs(gaps), spread * 1e-12), 700)
    return mean + np.sign(gaps) * alpha / np.expm1(exponents)


def _power_smoothing(entries: Floats, mean: float, spread: float, progress: float) -> Floats:
    """The power falls to 1, so the weights start nearly constant but for the largest."""
    gaps = (entries - mean) / spread
    return mean + spread * np.sign(gaps) * np.abs(gaps) ** (1 + 3 * _alpha(progress))


def adiabatic(entries: Floats, mean: float, spread: float, progress: float) -> Floats:
    return mean + progress * (entries - mean)


SCHEDULES: dict[str, Schedule] = {
    "exponential": _exponential,
    "linear": _linear,
    "exponential-smoothing": _exponential_smoothing,
    "power-smoothing": _power_smoothing,
}
