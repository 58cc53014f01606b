"""Narrowing rows that cannot all hold down to a few that cannot."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.exact import tree
from hopsolve.exact.relaxation import Relaxation
from hopsolve.exact.tree import Tree
from hopsolve.linalg.system import System
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.structure import Structure

_TRIAL_SHARE = 0.03  # of the work, for each way to refute one set of rows


class _AnyPoint:
    cutoff = np.inf

    def take(self, bits: Bits) -> Steps[None]:
        self.cutoff = -np.inf
        yield CALL


def _is_refuted(island: Island, system: System, work: float, tries_lp: bool) -> Steps[bool]:
    if (part := (yield from presolve(system))) is None:
        return True
    if not 0 < part.system.size <= tree.LARGEST:
        return False
    if tries_lp:
        relaxation = Relaxation(part.system)
        if (yield from relaxation.solve(island, work)):
            return relaxation.is_refuted()
    structure, found = Structure.of(part.system), _AnyPoint()
    search = Tree(structure, (yield from couple(structure)))
    yield search.set_up_work
    return (yield from search.search(island, work, found)) and found.cutoff > 0


def narrow(island: Island, system: System, work: float, tries_lp: bool) -> Steps[Array]:
    """Drop runs of hard rows, ever shorter, wherever the rest are still refuted. The rows that
    are left conflict, whenever the work runs out."""
    rows, end = np.flatnonzero(system.costs == np.inf), island.spent + work
    run = rows.size
    while run > 1:
        run, first = (min(run, rows.size) + 1) // 2, 0
        while first < rows.size and run < rows.size:
            if island.spent >= end or island.remaining <= 0:
                return rows
            rest = np.delete(rows, slice(first, first + run))
            if (
                yield from _is_refuted(
                    island, system.with_rows(rest), _TRIAL_SHARE * work, tries_lp
                )
            ):
                rows = rest
            else:
                first += run
    return rows
