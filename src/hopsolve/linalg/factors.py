"""A quadratic assignment as the search sees it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Floats


class Factors(NamedTuple):
    """Minimise `Σ flow[t,i,j]·distance[t,p[i],p[j]] / 2 + Σ linear[i,p[i]]`.

    Term 0 is symmetric, and term 1, if there is one, antisymmetric. Diagonals are zero, and there
    are at least as many places as items.
    """

    flow: Floats
    distance: Floats
    linear: Floats

    @classmethod
    def of(cls, flow: Floats, distance: Floats, linear: Floats) -> Factors:
        """For `Σ flow[i,j]·distance[p[i],p[j]] + Σ linear[i,p[i]]`, with any matrices."""
        linear = linear + np.outer(flow.diagonal(), distance.diagonal())
        is_symmetric = np.array_equal(flow, flow.T) or np.array_equal(distance, distance.T)
        signs = (1,) if is_symmetric else (1, -1)
        flows = np.array([flow + sign * flow.T for sign in signs])
        distances = np.array([distance + sign * distance.T for sign in signs]) / 2
        np.fill_diagonal(flows[0], 0)
        np.fill_diagonal(distances[0], 0)
        return cls(flows, distances, linear)
