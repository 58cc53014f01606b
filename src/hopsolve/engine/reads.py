"""Independent anneals of one network, each of which gives a state: *reads*, in dimod's word."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats, Words
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine import walks
from hopsolve.engine.lanes import QUENCH_SWEEPS, Lanes
from hopsolve.engine.layout import Layout, lay_out, quantum_for, survey
from hopsolve.engine.rows import ROWS_DENSITY, Rows
from hopsolve.kernels.annealing import WIDTH
from hopsolve.kernels.noise import EXPONENTIAL, LOGISTIC
from hopsolve.linalg.network import Network, bits_of, words_of
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.temperatures import USUAL, Heating, Temperatures

_SHORT_REACH = 32000  # quanta, which 16 bits hold
_FIDELITY = 200  # the coldest stated temperature, in rounding errors of a field
_MANY_SCALES = 100  # from the coldest measured temperature to the highest
_SCORCHING = 1e6  # times the largest field: as good as infinite, and still a number


class Regime(NamedTuple):
    """With `temperatures`, one for each sweep, reads follow them to the letter."""

    sweeps: int
    temperatures: Floats | None = None
    is_gibbs: bool = False


class Batch(NamedTuple):
    reads: int
    starts: Bits  # for the first of them; the others start at random


def _heating(temperatures: Temperatures) -> Heating:
    """A read has no second chance, so where the weights span many scales it passes through all."""
    top, hot, cold = temperatures
    return Heating(top / hot, 1 / _MANY_SCALES, 0.0) if top > _MANY_SCALES * cold else USUAL


def _faithful_quantum(network: Network, regime: Regime) -> float:
    """A unit in which no stated temperature can tell that the lanes round."""
    assert regime.temperatures is not None
    reach = float(network.sums[1, :-1].max()) or 1.0
    if reach <= _SHORT_REACH * network.grain and not regime.is_gibbs:
        return network.grain  # whole losses meet positive thresholds exactly
    allowed = regime.temperatures.min(initial=reach) / (_FIDELITY * sqrt(network.degree + 1))
    return reach / _SHORT_REACH if reach / _SHORT_REACH <= allowed else reach * 1e-12


class LaneReader(NamedTuple):
    """Lanes that would be idle are shared out, and a read is then the best of its `share`."""

    reduction: Reduction
    layout: Layout
    regime: Regime
    share: int
    width: int = WIDTH

    def _start(self, island: Island, batch: Batch) -> Words | None:
        if not len(batch.starts):
            return None
        size = batch.starts.shape[1]
        draws = np.frombuffer(island.random.randbytes(WIDTH * size), np.uint8).reshape(size, WIDTH)
        lanes = np.zeros((size + 1, WIDTH), np.uint8)
        lanes[:-1] = draws & 1
        lanes[:-1, : len(batch.starts) * self.share] = batch.starts.T.repeat(self.share, axis=1)
        words = np.packbits(lanes, axis=1, bitorder="little").view(np.uint64).ravel()
        return self.reduction.restrict(words)

    def read(self, island: Island, batch: Batch) -> Steps[Bits]:
        layout, (sweeps, stated, is_gibbs) = self.layout, self.regime
        if stated is None:
            heating = _heating(layout.temperatures)
            schedule, hubs = layout.temperatures.schedule(heating), heating.hubs
            sweeps = max(sweeps - QUENCH_SWEEPS, 0)
        else:  # sweep k runs at entry k, counted from 1
            ceiling = _SCORCHING * (float(layout.network.sums[1].max()) or 1.0)
            schedule, hubs = np.append(stated[:1], stated).clip(max=ceiling), 0.0
        start, noise = self._start(island, batch), LOGISTIC if is_gibbs else EXPONENTIAL
        lanes = Lanes(layout, island, 0.0, start, schedule / layout.quantum, hubs, noise)
        done = 0
        while done < sweeps:
            count = min(sweeps - done, 1 + int(island.slice / lanes.sweep_work))
            yield lanes.sweep(done / sweeps, (done + count) / sweeps, count, island.seed())
            done += count
        chosen = np.arange(batch.reads)
        if stated is None:
            energies = (yield from lanes.quench(island)).energies[: batch.reads * self.share]
            chosen = chosen * self.share + energies.reshape(batch.reads, -1).argmin(axis=1)
        words = self.reduction.lift(lanes.words)
        octets = (words[:-1] ^ words[-1]).view(np.uint8).reshape(-1, 8).T.copy()
        return (octets[chosen >> 3] >> (chosen & 7).astype(np.uint8)[:, None] & 1).view(np.int8)


class RowReader(NamedTuple):
    rows: Rows
    sweeps: int
    width: int = 1

    def read(self, island: Island, batch: Batch) -> Steps[Bits]:
        start = words_of(batch.starts[0]) if len(batch.starts) else None
        assert self.rows.temperatures is not None
        work, heating = self.sweeps * self.rows.replica_work, _heating(self.rows.temperatures)
        found = yield from walks.anneal(self.rows, island, work, start, heating)
        return bits_of(found.words)[None]


def _rows_if_quicker(network: Network, count: int, regime: Regime) -> Rows | None:
    if regime.temperatures is not None or network.degree <= ROWS_DENSITY * network.size:
        return None
    rows = Rows(network)
    by_lanes = -(-count // WIDTH) * regime.sweeps * 1.5 * network.pass_work
    return rows if count * (regime.sweeps * rows.replica_work + 30 * CALL) < by_lanes else None


def make_reader(
    island: Island, network: Network, count: int, regime: Regime
) -> Steps[LaneReader | RowReader]:
    """What all the batches share. There is no presolve, which would hide ties from the reads."""
    if (rows := _rows_if_quicker(network, count, regime)) is not None:
        yield from walks.anneal(rows, island, 32 * rows.replica_work)  # to measure temperatures
        return RowReader(rows, regime.sweeps)
    network, is_stated = network.sparse(), regime.temperatures is not None
    losses: Array = (yield from survey(island, network))[0]
    measured = Temperatures.from_losses(losses[:-1], network.sums)
    quantum = quantum_for(network, measured.cold * _heating(measured).chill)
    quantum = _faithful_quantum(network, regime) if is_stated else quantum
    reduction, layout = yield from lay_out(island, Reduction(network), losses, quantum)
    return LaneReader(reduction, layout, regime, 1 if is_stated else max(WIDTH // count, 1))
