"""Recognising a tour in a quadratic assignment: one side is a ring or a chain of equal steps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.linalg.factors import Factors

_TOLERANCE = 1e-9  # relative; the factors come from divisions


class Itinerary(NamedTuple):
    """A chain's tour has one more city, the last, which stands for both of its ends."""

    distances: Floats
    steps: Array  # in their order
    is_turned: bool  # the steps are the places, and the cities the items

    def places(self, tour: Array) -> Array:
        """Each item's place."""
        count = self.steps.size
        cities = np.roll(tour, -1 - int(tour.argmax()))[:count]
        places = np.empty(count, np.intp)
        if self.is_turned:
            places[cities] = self.steps
        else:
            places[self.steps] = cities
        return places


def _line(links: Array) -> Array | None:
    """The nodes in order, if the links make one ring or one chain."""
    degrees = links.sum(axis=1)
    if degrees.max() > 2:
        return None
    order, is_left = [int(degrees.argmin())], np.ones(len(links), np.bool_)
    while len(order) < len(links):
        is_left[order[-1]] = False
        if not (onward := links[order[-1]] & is_left).any():
            return None
        order.append(int(onward.argmax()))
    return np.array(order)


def _is_level(values: Floats, scale: float) -> bool:
    return bool(np.ptp(values, axis=0).max() <= _TOLERANCE * scale)


def _itinerary(steps: Floats, cities: Floats, linear: Floats, is_turned: bool) -> Itinerary | None:
    links = abs(steps).max(axis=0) > _TOLERANCE * abs(steps).max()
    if (order := _line(links)) is None:
        return None
    is_ring = links[order[0], order[-1]]
    legs = steps[:, order, np.roll(order, -1)].T[: order.size - (not is_ring)]
    distances = np.einsum("t,tab->ab", legs[0], cities)
    # What a city costs at every step, or a step for every city, changes no order.
    extra = linear[order] - linear[order[1]]
    extra -= extra[:, :1]
    scale = abs(linear).max() + abs(distances).max()
    if not (
        _is_level(legs, abs(legs).max()) and _is_level(extra if is_ring else extra[1:-1], scale)
    ):
        return None
    if not is_ring:
        distances = np.block([[distances, extra[-1:].T], [extra[:1], 0]])
    return Itinerary(distances - min(distances.min(), 0), order, is_turned)


def find_itinerary(factors: Factors) -> Itinerary | None:
    flow, distance, linear = factors
    if linear.shape[0] != linear.shape[1] or len(linear) < 5:
        return None
    return _itinerary(flow, distance, linear, False) or _itinerary(distance, flow, linear.T, True)
