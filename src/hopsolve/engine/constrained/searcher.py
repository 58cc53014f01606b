"""One island's networks and good points, which the ways of improving on them all work with."""

from __future__ import annotations

from functools import cached_property
from typing import Protocol

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.constrained.exchanges import Exchanges
from hopsolve.engine.constrained.harvest import Harvest, Pool, harvest, merge
from hopsolve.engine.constrained.lanes import Circuit, Lanes
from hopsolve.engine.constrained.tuning import Tuner, typical_field
from hopsolve.exact.findings import Findings
from hopsolve.exact.tree import Tree
from hopsolve.linalg.system import Point
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.structure import Structure

_POOLED = 4  # of a generation's points
_PART_SWEEPS = 3000  # at first; parts get as many more for each second of the search
_TREE_SHARES = ((60, 0.3), (400, 0.05))  # of a part's work, by its number of variables


class Network(Protocol):
    def generation(self, island: Island, work: float, varies: bool) -> Steps[Harvest]: ...

    def reheat(self, island: Island, work: float, states: list[Bits]) -> Steps[Harvest]: ...


class Searcher:
    def __init__(self, findings: Findings, structure: Structure, circuit: Circuit) -> None:
        self.findings, self.island = findings, findings.island
        self.structure, self.system = structure, structure.system
        self.random, self.pool = np.random.default_rng(self.island.seed()), Pool()
        self.circuit = circuit

    @property
    def best(self) -> Point:
        assert self.findings.best is not None
        return self.findings.best

    @cached_property
    def tuner(self) -> Tuner:
        field = typical_field(self.structure, self.circuit.couplings)
        return Tuner(field, self.island.seed())

    @cached_property
    def lanes(self) -> Lanes:
        return Lanes(self.circuit, self.tuner)

    @cached_property
    def exchanges(self) -> Exchanges:
        return Exchanges(self.structure, self.circuit.couplings, self.tuner)

    def absorb(self, found: Harvest) -> Steps[None]:
        """Merge points with the best one, report them, and pool the first few."""
        points, best = found.points, self.findings.best
        if best is not None:
            states = (point.bits for point in points[:_POOLED])
            merged = yield from merge(self.system, self.circuit.couplings, best, states)
            points = points if merged is best else [merged, *points]
        for place, point in enumerate(points):
            point = yield from self.findings.add(point)
            if place < _POOLED:
                yield self.pool.add(point)

    def take(self, states: list[Bits]) -> Steps[None]:
        yield from self.absorb((yield from harvest(self.system, None, states)))

    def search_part(self, fixed: Bits, work: float) -> Steps[None]:
        """Search the variables that are not fixed, as a problem of their own."""
        island, findings = self.island, self.findings
        part = yield from presolve(self.system, fixed, findings.keeps_all)
        if part is None or island.remaining <= 0:
            return
        if part.system.size == 0:
            yield from self.take([part.fixed])
            return
        structure = Structure.of(part.system)
        couplings = yield from couple(structure)
        if share := next((s for size, s in _TREE_SHARES if part.system.size < size), 0):
            tree = Tree(structure, couplings)
            yield tree.set_up_work
            if (yield from tree.search(island, share * work, findings, part.lift)):
                return
        circuit = yield from Circuit.of(structure, couplings)
        work = min(work, _PART_SWEEPS * (1 + island.spent / 1e9) * circuit.sweep_work)
        found = yield from Lanes(circuit, self.tuner).anneal(island, work)
        yield from self.take([part.lift(point.bits) for point in found.points[:_POOLED]])

    def search_around(self, bits: Bits, is_free: Array, work: float) -> Steps[None]:
        yield 5 * CALL + 3 * bits.size
        yield from self.search_part(np.where(is_free, np.int8(-1), bits), work)
