"""Laying a system out for the lanes, in float32 wherever that loses nothing that matters."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats, aligned_zeros
from hopsolve.core.compressed import Compressed
from hopsolve.kernels import multipliers
from hopsolve.kernels.multipliers import WIDTH, Replicas, Wiring
from hopsolve.linalg.system import transposed
from hopsolve.presolve.couplings import Couplings, Loose
from hopsolve.presolve.structure import Structure

_BITS = 23  # that float32 holds, with one to spare
_LEAST_DETAIL = 2**11  # quanta in a typical coefficient, for float32 to do


def _quanta(totals: Array) -> Array:
    """The finest powers of two in which float32 holds sums of these sizes."""
    return 2.0 ** (np.ceil(np.log2(np.maximum(totals, 1e-300))) - _BITS)


def _narrowed_rows(loose: Loose) -> tuple[Floats, Floats] | None:
    """The rows' terms and sides, rounded for float32. A row that loses digits is tightened by
    what they are likely to add up to, if it has room for that."""
    rows, sides = loose.rows, loose.sides.copy()
    quanta = np.maximum(_quanta(rows.reduce(np.abs(rows.values))), loose.factors)
    steps = quanta.repeat(rows.lengths)
    values = np.rint(rows.values / steps) * steps
    errors = np.sqrt(rows.reduce((values - rows.values) ** 2))
    margins = np.where(sides[2] == np.inf, 2 * errors, 0)
    if (margins > np.minimum(0.01, (sides[1] - sides[0]) / 8)).any():
        return None
    sides[0] = np.ceil((sides[0] + margins) / quanta) * quanta
    sides[1] = np.maximum(np.floor((sides[1] - margins) / quanta) * quanta, sides[0])
    return values, sides


def _narrowed_objective(couplings: Couplings) -> tuple[Floats, Floats] | None:
    linear, matrix = couplings.linear, couplings.matrix
    reach = np.abs(linear) + matrix.reduce(np.abs(matrix.values))[:-1]
    quantum = _quanta(reach.max())
    if quantum <= 1:
        return linear, matrix.values
    if np.median(reach[reach > 0]) < _LEAST_DETAIL * quantum:
        return None
    return np.rint(linear / quantum) * quantum, np.rint(matrix.values / quantum) * quantum


def _with_nulls(structure: Structure, loose: Loose) -> tuple[Loose, Compressed]:
    """Give each group a null option of its own, numbered after the variables, and the options.

    Where a row has the same term for all of a group's variables, as a nurse's total has for the
    shifts of a day, the null option takes the opposite term in their place.
    """
    size, count, rows, options = (
        structure.system.size,
        structure.group_rows.size,
        loose.rows,
        structure.options,
    )
    owners = options.owners()
    indices = np.where((options.indices == size) & (owners < count), size + owners, options.indices)
    options = options._replace(indices=indices.astype(np.uint32))
    members = np.bincount(structure.groups + 1, minlength=count + 1)
    entry_rows, groups = rows.owners(), structure.groups[rows.indices]
    keys = entry_rows * (count + 1) + groups + 1
    if count == 0 or members[1:].min() > rows.lengths.max(initial=0):
        return loose, options
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    alike = np.bincount(places, rows.values == rows.values[firsts[places]])
    is_shared = (alike == members[groups[firsts] + 1]) & (groups[firsts] >= 0)
    shared, is_kept = firsts[is_shared], ~is_shared[places]
    sides = loose.sides.copy()
    sides[:2] -= np.bincount(entry_rows[shared], rows.values[shared], rows.height)
    rows = Compressed.of(
        rows.height,
        np.append(entry_rows[is_kept], entry_rows[shared]),
        np.append(rows.indices[is_kept], size + groups[shared]),
        np.append(rows.values[is_kept], -rows.values[shared]),
    )
    return loose._replace(rows=rows, sides=sides), options


def wire(structure: Structure, couplings: Couplings, loose: Loose) -> Wiring:
    loose, options = _with_nulls(structure, loose)
    count = structure.group_rows.size
    size = structure.system.size + count
    rows, objective = _narrowed_rows(loose), _narrowed_objective(couplings)
    dtype: type = np.float32
    if rows is None or objective is None:
        rows, objective = (
            (loose.rows.values, loose.sides),
            (couplings.linear, couplings.matrix.values),
        )
        dtype = np.float64
    columns, sides = transposed(loose.rows.with_values(rows[0]), size), rows[1].T
    return Wiring(
        options=options,
        groups=count,
        linear=np.append(objective[0], np.zeros(count)).astype(dtype),
        couplings=couplings.matrix.with_values(objective[1].astype(dtype, copy=False)).padded(
            size + 1
        ),
        columns=columns.with_values(columns.values.astype(dtype, copy=False)),
        rivals=structure.rivals.padded(size),
        sides=np.where(np.isinf(sides), sides, sides.clip(-1e30, 1e30)).astype(dtype, order="C"),
    )


def blank_replicas(net: Wiring) -> Replicas:
    size, dtype = net.linear.size, net.linear.dtype
    return Replicas(
        states=np.zeros(size, np.uint16),
        best=np.zeros(size, np.uint16),
        fields=aligned_zeros(size * WIDTH, dtype),
        worths=aligned_zeros(size * WIDTH * (net.rivals.indices.size > 0), dtype),
        rows=aligned_zeros(len(net.sides) * multipliers.ROW, dtype),
        energies=np.zeros(2 * WIDTH),
        settings=np.zeros((len(multipliers.SETTINGS), WIDTH), dtype),
        cursor=np.zeros(1, np.int64),
    )
