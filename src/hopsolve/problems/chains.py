"""Whether a tour can keep a set of fixed edges."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.labels import Labels


def chains_of(size: int, pairs: Array, is_symmetric: bool, names: Labels) -> Array:
    """A tour that has all the pairs as edges, or an error that says why there is none."""
    ahead: dict[int, list[int]] = defaultdict(list)
    behind: dict[int, list[int]] = defaultdict(list)
    for tail, head in pairs.tolist():
        if tail == head:
            raise InputError(f"fixed joins {show(names[tail])} to itself")
        ahead[tail].append(head)
        (ahead if is_symmetric else behind)[head].append(tail)
    for crowded, others in (*ahead.items(), *behind.items()):
        if len(others) > 1 + is_symmetric:
            listed = ", ".join(show(names[other]) for other in others[:3])
            raise InputError(f"fixed gives {show(names[crowded])} too many neighbours: {listed}")
    firsts = [c for c in ahead if (len(ahead[c]) == 1 if is_symmetric else c not in behind)]
    chained: dict[int, None] = {}
    for first in (*firsts, *ahead):
        city: int | None = first
        before = len(chained)
        while city is not None and city not in chained:
            chained[city] = None
            city = next((other for other in ahead.get(city, ()) if other not in chained), None)
        is_cycle = len(ahead[first]) == 2 if is_symmetric else first in behind
        if is_cycle and 0 < len(chained) - before < size:
            raise InputError(f"fixed closes a loop at {show(names[first])} that leaves cities out")
    is_free = np.ones(size, np.bool_)
    is_free[list(chained)] = False
    return np.concatenate([np.array(list(chained), np.intp), np.flatnonzero(is_free)])
