"""Ways to improve on the points in a searcher's pool."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hopsolve.core.arrays import Bits
from hopsolve.core.steps import CALL, Steps
from hopsolve.engine.constrained import blocks, regions
from hopsolve.engine.constrained.lanes import Circuit, Lanes
from hopsolve.engine.constrained.searcher import Network, Searcher
from hopsolve.engine.constrained.tuning import Tuner
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.structure import Structure

_BLOCK_SWEEPS = 700


def _some(searcher: Searcher, least: int, most: int) -> list[Bits]:
    """The states of some of the pool."""
    points, random = searcher.pool.points, searcher.island.random
    count = min(random.randint(least, most), len(points))
    return [point.bits for point in random.sample(points, count)]


def reheat(searcher: Searcher, networks: Sequence[Network], work: float) -> Steps[None]:
    """Anneal good states again from part of the way up, mostly with the first network."""
    points, random = searcher.pool.points, searcher.island.random
    states = [
        point.bits for point in (points[int(len(points) * random.random() ** 3)], *points[:4])
    ]
    network = networks[0] if random.random() < 0.55 else random.choice(networks)
    yield from searcher.absorb((yield from network.reheat(searcher.island, work, states)))


def cross(searcher: Searcher, work: float) -> Steps[None]:
    """Search the variables on which good states differ, which tries all their mixes."""
    bits = searcher.best.bits
    yield from searcher.search_around(bits, (np.array(_some(searcher, 2, 6)) != bits).any(0), work)


def search_region(searcher: Searcher, work: float) -> Steps[None]:
    bits, share = searcher.best.bits, searcher.island.random.uniform(0.15, 0.4)
    is_free = regions.choose(searcher.structure, bits, share, searcher.random)
    yield 50 * CALL + 20 * searcher.system.row_work
    yield from searcher.search_around(bits, is_free, work)


def move_blocks(searcher: Searcher, tuner: Tuner, work: float) -> Steps[None]:
    """Anneal the blocks that some good states share, and then let them come apart again."""
    island, system = searcher.island, searcher.system
    places = blocks.ties(searcher.structure, searcher.circuit.couplings, _some(searcher, 2, 7))
    part = yield from presolve(blocks.tied(system, places))
    yield 100 * CALL + 20 * system.row_work + 40 * system.matrix.values.size
    if part is None or part.system.size == 0:
        return
    structure = Structure.of(part.system)
    circuit = yield from Circuit.of(structure, (yield from couple(structure)))
    work = min(work, _BLOCK_SWEEPS * (1 + island.spent / 2e9) * circuit.sweep_work)
    found = yield from Lanes(circuit, tuner).generation(island, work)
    states = [part.lift(point.bits)[places] for point in found.points]
    yield from searcher.take(states[:1])
    yield from searcher.absorb(
        (yield from searcher.lanes.reheat(island, work * 0.5, states, cool=True))
    )
