"""The groups of neurons that mean field annealing normalises."""

from __future__ import annotations

import numpy as np

from hopsolve.core.compressed import Compressed
from hopsolve.kernels.analog.algebra import pull
from hopsolve.kernels.analog.fields import Groups
from hopsolve.linalg.operators import sheet
from hopsolve.networks.gee.batches import Mapped, Starts
from hopsolve.networks.gee.mapping import limits_of


def groups_of(mapped: Mapped, is_hinged: bool) -> Groups:
    """Disjoint rows that allow one neuron to be on, first come, first served. Under a Kronecker
    product those are the rows of its grid."""
    (rows, _, sides), size = mapped.limits, mapped.energy.size
    is_unit = ~rows.reduce(rows.values != 1, np.logical_or) & (rows.lengths > 0)
    owners, chosen = np.full(size, -1), list[int]()
    for row in np.flatnonzero(is_unit & (sides[1] == 1) & (sides[2] == np.inf)).tolist():
        if owners[columns := rows.indices[rows.span(row)]].max() < 0:
            owners[columns] = len(chosen)
            chosen.append(row)
    count = len(chosen) + int((owners < 0).sum())
    owners[owners < 0] = np.arange(len(chosen), count)
    may_rest, rest = np.ones(count, np.bool_), np.delete(np.arange(rows.height), chosen)
    may_rest[: len(chosen)] = sides[0, chosen] <= 0
    members = Compressed.of(count, owners, np.arange(size), np.ones(size))
    others = limits_of(rows.take(rest), sides[:, rest], size)
    return Groups(
        members, may_rest, np.arange(count), mapped.diagonal, others, sheet(rest.size), is_hinged
    )


def slope_of(groups: Groups) -> float:
    """Gee's φ: 1/n in a softmax of n, and 1/4 for a sigmoid."""
    lengths = groups.members.lengths
    return float(
        np.average(
            np.minimum(1 / (lengths + groups.may_rest), 0.25 + 0.25 * (lengths > 1)),
            weights=lengths,
        )
    )


def self_coupling(groups: Groups) -> float:
    """What the square of the rows, with a weight of 1, would couple a neuron to itself by."""
    rows, _, sides = groups.rest
    is_squared = (sides[2] == np.inf) & ((sides[0] == sides[1]) | (not groups.is_hinged))
    return float((rows.reduce(rows.values**2) * is_squared).sum()) / groups.members.values.size


def typical_force(starts: Starts) -> float:
    """The spread of the forces at random corners as full as the starts, and their lean."""
    mapped, v, size = starts.mapped, starts.batch.v, starts.mapped.energy.size
    corners, forces = sheet(len(v)), sheet(len(v))
    corners[:] = starts.random.random(v.shape) < v
    pull(mapped.energy, corners, forces, starts.room.shifted)
    return float(forces[:size].std() + 0.25 * abs(forces[:size].mean())) or 1.0
