"""Ways to improve on the points in a searcher's pool."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hopsolve.core.arrays import Bits
from hopsolve.core.steps import CALL, Steps
from hopsolve.engine.constrained import blocks, regions
from hopsolve.engine.constrained.lanes import Circuit, Lanes
from hopsolve.engine.constrained.searcher import Network, Searcher
from hopsolve.engine.constrained.strides import Strides
from hopsolve.engine.constrained.tuning import Tuner
from hopsolve.linalg.system import System
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.structure import Structure
from hopsolve.problems.integer import IntegerProgram

_RECAST_SWEEPS = 700  # of a search of a smaller, derived program, at first
_REGION = 600  # variables, beyond which a region may be any smaller share of them


def _some(searcher: Searcher, least: int, most: int) -> list[Bits]:
    """The states of some of the pool."""
    points, random = searcher.pool.points, searcher.island.random
    count = min(random.randint(least, most), len(points))
    return [point.bits for point in random.sample(points, count)]


def _favourite(searcher: Searcher) -> Bits:
    """One of the pool's states, and most often the best."""
    points = searcher.pool.points
    return points[int(len(points) * searcher.island.random.random() ** 3)].bits


def reheat(searcher: Searcher, networks: Sequence[Network], work: float) -> Steps[None]:
    """Anneal good states again from part of the way up, mostly with the first network."""
    random = searcher.island.random
    states = [_favourite(searcher), *(point.bits for point in searcher.pool.points[:4])]
    network = networks[0] if random.random() < 0.55 else random.choice(networks)
    yield from searcher.absorb((yield from network.reheat(searcher.island, work, states)))


def cross(searcher: Searcher, work: float) -> Steps[None]:
    """Search the variables on which good states differ, which tries all their mixes."""
    bits = searcher.best.bits
    yield from searcher.search_around(bits, (np.array(_some(searcher, 2, 6)) != bits).any(0), work)


def search_region(searcher: Searcher, work: float) -> Steps[None]:
    bits, random = searcher.best.bits, searcher.island.random
    share = random.uniform(0.15, 0.4) * min(_REGION / bits.size, 1) ** random.random()
    is_free = regions.choose(searcher.structure, bits, share, searcher.random)
    yield 50 * CALL + 20 * searcher.system.row_work
    yield from searcher.search_around(bits, is_free, work)


def _anneal_recast(
    searcher: Searcher, system: System, tuner: Tuner, work: float
) -> Steps[list[Bits]]:
    """The states that a brief generation finds for the problem in other variables."""
    island, whole = searcher.island, searcher.system
    yield 200 * CALL + 20 * whole.row_work + 40 * whole.matrix.values.size
    part = yield from presolve(system)
    if part is None or part.system.size == 0:
        return [] if part is None else [part.fixed]
    structure = Structure.of(part.system)
    circuit = yield from Circuit.of(structure, (yield from couple(structure)))
    work = min(work, _RECAST_SWEEPS * (1 + island.spent / 2e9) * circuit.sweep_work)
    found = yield from Lanes(circuit, tuner).generation(island, work)
    return [part.lift(point.bits) for point in found.points]


def move_blocks(searcher: Searcher, tuner: Tuner, work: float) -> Steps[None]:
    """Anneal the blocks that some good states share, and then let them come apart again."""
    places = blocks.ties(searcher.structure, searcher.circuit.couplings, _some(searcher, 2, 7))
    before = searcher.island.spent
    found = yield from _anneal_recast(searcher, blocks.tied(searcher.system, places), tuner, work)
    if states := [bits[places] for bits in found]:
        yield from searcher.take(states[:1])
        work = min(work, searcher.island.spent - before) / 2
        yield from searcher.absorb(
            (yield from searcher.lanes.reheat(searcher.island, work, states, cool=True))
        )


def step_integers(
    searcher: Searcher, problem: IntegerProgram, tuner: Tuner, work: float
) -> Steps[None]:
    """Anneal steps of the integers from a good state: the shortest, and some of any length."""
    random, span = searcher.island.random, int((problem.upper - problem.lower).max())
    stride = int(span ** (random.random() ** 2))
    steps = sorted({1, 2, stride // 2 + 1, stride, 2 * stride, *([span] * random.getrandbits(1))})
    strides = Strides.of(problem, searcher.findings.part, _favourite(searcher), steps)
    if strides.integers.size:
        found = yield from _anneal_recast(searcher, strides.system(searcher.system), tuner, work)
        yield from searcher.take([strides.lift(bits) for bits in found[:3]])
