"""The ways to measure the distance between two points.

Each has a formula, which judges answers, and a description from which the search works out nearly
the same numbers by itself. Names in capitals are TSPLIB's, and give whole numbers.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf, pi
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Floats

Formula = Callable[[Floats, Floats], Floats]  # of two arrays of points, each along the last axis

_EARTH, _TSPLIB_EARTH, _TSPLIB_PI = 6371.0088, 6378.388, 3.141592  # the radii are in kilometres
_NEAREST, _UP, _NEXT = 0.5, 1 - 2.0**-30, 1.0  # what is added before rounding down
_MOTORS = np.array([1.25, 1.5, 1.15])  # the speeds of XRAY2's three axes


class Metric(NamedTuple):
    formula: Formula
    axes: int | None = None  # how many coordinates a point must have
    norm: float = 2.0
    shift: float = 0.0  # 0 where distances are not rounded
    embed: Callable[[Floats], Floats] = lambda points: points
    period: float = 0.0  # of the first embedded axis, if it wraps
    radius: float = 0.0  # of a sphere, on which embedded points lie and distances are arcs


def _euclidean(a: Floats, b: Floats, divisor: float = 1.0) -> Floats:
    return np.sqrt(((a - b) ** 2).sum(axis=-1) / divisor)


def _manhattan(a: Floats, b: Floats) -> Floats:
    return np.abs(a - b).sum(axis=-1)


def _maximum(a: Floats, b: Floats) -> Floats:
    return np.abs(a - b).max(axis=-1)


def _rounded(formula: Formula) -> Formula:
    return lambda a, b: np.floor(formula(a, b) + 0.5)


def _radians(points: Floats) -> Floats:
    """Of angles written as degrees.minutes."""
    degrees = np.trunc(points)
    return _TSPLIB_PI * (degrees + 5 * (points - degrees) / 3) / 180


def _geographical(a: Floats, b: Floats) -> Floats:
    a, b = _radians(a), _radians(b)
    across, along = np.cos(a[..., 1] - b[..., 1]), np.cos(a[..., 0] - b[..., 0])
    cosine = ((1 + across) * along - (1 - across) * np.cos(a[..., 0] + b[..., 0])) / 2
    return np.floor(_TSPLIB_EARTH * np.arccos(cosine.clip(-1, 1)) + 1)


def _great_circle(a: Floats, b: Floats) -> Floats:
    sines = np.sin(np.radians(a - b) / 2) ** 2
    cosines = np.cos(np.radians(a[..., 0])) * np.cos(np.radians(b[..., 0]))
    return 2 * _EARTH * np.arcsin(np.sqrt((sines[..., 0] + cosines * sines[..., 1]).clip(0, 1)))


def _on_sphere(angles: Floats) -> Floats:
    (sin, across), (cos, along) = np.sin(angles.T), np.cos(angles.T)
    return np.column_stack([cos * along, cos * across, sin])


def _diffractometer(speeds: Floats) -> Metric:
    """The time that three motors take, of which the first turns a full circle."""

    def formula(a: Floats, b: Floats) -> Floats:
        gaps = np.abs(a - b)
        gaps[..., 0] = np.minimum(gaps[..., 0], np.abs(gaps[..., 0] - 360))
        return 100 * (gaps / speeds).max(axis=-1)

    period = 36000 / float(speeds[0])
    return Metric(_rounded(formula), 3, inf, _NEAREST, lambda p: 100 * p / speeds, period)


_NORMS = {"EUC": (_euclidean, 2.0), "MAN": (_manhattan, 1.0), "MAX": (_maximum, inf)}

METRICS: dict[str, Metric] = {
    "euclidean": Metric(_euclidean),
    "manhattan": Metric(_manhattan, norm=1.0),
    "maximum": Metric(_maximum, norm=inf),
    "great-circle": Metric(
        _great_circle, 2, embed=lambda points: _on_sphere(points * pi / 180), radius=_EARTH
    ),
    **{
        f"{name}_{axes}D": Metric(_rounded(formula), axes, norm, _NEAREST)
        for name, (formula, norm) in _NORMS.items()
        for axes in (2, 3)
    },
    "CEIL_2D": Metric(lambda a, b: np.ceil(_euclidean(a, b)), 2, shift=_UP),
    "ATT": Metric(lambda a, b: np.ceil(_euclidean(a, b, 10.0)), 2, 2.0, _UP, lambda p: p / 10**0.5),
    "GEO": Metric(
        _geographical, 2, 2.0, _NEXT, lambda p: _on_sphere(_radians(p)), radius=_TSPLIB_EARTH
    ),
    "XRAY1": _diffractometer(np.ones(3)),
    "XRAY2": _diffractometer(_MOTORS),
}
