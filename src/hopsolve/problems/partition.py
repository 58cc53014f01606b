"""Partitioning a graph."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import TOLERANCE, Block, BlockNames
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse, exact_dot
from hopsolve.core.limits import MAX_PARTS
from hopsolve.inputs.graphs import with_node_weights
from hopsolve.inputs.numbers import Scale, as_count, as_numbers, as_scalar, check_numbers
from hopsolve.linalg.adjacency import adjacency
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.labelled import Labelling
from hopsolve.problems.program import Program


def _shares(parts: Any, sizes: Any) -> Floats:
    count = as_count(parts, "parts", 1, MAX_PARTS)
    if sizes is None:
        return np.ones(count)
    shares = as_numbers(sizes, "sizes").astype(np.float64)
    check_numbers(shares, lambda k: f"sizes[{k}]")
    if shares.ndim != 1 or (shares < 0).any() or not shares.any():
        raise InputError(f"sizes={show(sizes)} must list each part's share, 0 or more")
    if count not in (2, shares.size):
        raise InputError(f"parts={count}, but sizes lists {shares.size}")
    as_count(shares.size, "the length of sizes", 1, MAX_PARTS)
    return shares


class Partition(Labelling):
    """Split the nodes into parts so that the edges between parts weigh as little as possible.

    No part weighs more than `(1 + imbalance)·⌈total / parts⌉`. With `sizes`, a part's share of the
    total is in proportion to its entry there. `weights` are the nodes', as for `IndependentSet`.
    An answer maps each node to a part from 0.

    >>> Partition([(1, 2), (2, 3), (3, 4)]).violations({1: 0, 2: 0, 3: 0, 4: 1})
    {'part[0]': 1.0}
    """

    kind = "partition"
    weights: Floats
    capacities: Floats
    imbalance: float
    sizes: Floats
    _scale: Scale

    def __init__(
        self,
        graph: Any,
        parts: int = 2,
        imbalance: float = 0.0,
        *,
        sizes: Any = None,
        weights: Any = None,
    ) -> None:
        stated, values, scale = with_node_weights(graph, weights)
        super().__init__(stated.links(), stated.labels)
        shares, room = _shares(parts, sizes), as_scalar(imbalance, "imbalance")
        if room < 0:
            raise InputError(f"imbalance={show(imbalance)} must be 0 or more; 0.03 allows 3%")
        due = values.sum(dtype=np.float64) * shares / shares.sum()
        due = np.ceil(due - 4e-16 * np.abs(due) * np.log2(values.size + 2) * (due % 1 != 0))
        capacities = due + room * np.abs(due)
        if scale.is_whole:
            capacities = np.floor(capacities + 4e-16 * np.abs(capacities) * (room > 0))
        values = values.astype(np.float64)
        for array in (values, capacities, shares):
            array.flags.writeable = False
        self.__dict__.update(
            weights=values, capacities=capacities, imbalance=room, sizes=shares, _scale=stated.scale
        )

    @property
    def parts(self) -> int:
        return self.capacities.size

    width = parts

    @cached_property
    def adjacency(self) -> Compressed:
        return adjacency(self.size, self.edges.rows, self.edges.columns, self.edges.values)

    @property
    def scale(self) -> Scale:
        return self._scale

    @property
    def is_symmetric(self) -> bool:
        return bool((self.capacities == self.capacities[0]).all())

    @cached_property
    def limits(self) -> Floats:
        """The capacities, with the room for rounding that real weights get."""
        is_real = (self.weights % 1).any()
        return self.capacities + is_real * TOLERANCE * np.abs(self.capacities)

    def _from_labels(self, given: Any, argument: str) -> Array:
        parts = self._listed(given, argument)
        if (is_wrong := ~((parts >= 0) & (parts < self.parts) & (parts == np.rint(parts)))).any():
            k = int(is_wrong.argmax())
            raise InputError(
                f"{argument} puts {show(self.names[k])} in part {parts[k]:g}, "
                f"not one of 0 to {self.parts - 1}"
            )
        return parts

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        edges, loads = self.edges, np.bincount(state, self.weights, self.parts)
        over = np.flatnonzero(loads > self.limits).tolist()
        violations = {f"part[{part}]": float(loads[part] - self.capacities[part]) for part in over}
        if self.scale.is_whole and self.scale.total >= 2**53:
            cut = exact_dot(edges.values, state[edges.rows] != state[edges.columns])
            return (float(cut) if float(cut) == cut else cut), violations
        return edges.cut(state), violations

    def program(self) -> Program:
        """An edge is cut unless its ends share a part."""
        one_hot = self._one_hot()
        count, edges, parts = self.parts, self.edges, np.arange(self.parts)
        variables, row_names = one_hot.variables, BlockNames([Block("part", (range(count),))])
        weights = self.weights.repeat(count)
        loads = Rows(row_names, variables % count, variables, -np.inf, self.capacities, weights)
        tails, heads = (
            (ends[:, None] * count + parts).ravel() for ends in (edges.rows, edges.columns)
        )
        products = Sparse(variables.size, tails, heads, -edges.values.repeat(count))
        names = BlockNames([Block("x", (self.names, range(count)))])
        return Derived(self, names, [one_hot, loads], products, None, edges.values.sum().item())
