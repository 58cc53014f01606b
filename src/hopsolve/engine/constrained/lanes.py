"""Generations of the network of Potts and multiplier neurons."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.engine.constrained.harvest import Harvest, harvest
from hopsolve.engine.constrained.tuning import Tuner
from hopsolve.engine.constrained.wiring import blank_replicas, wire
from hopsolve.kernels import multipliers
from hopsolve.kernels.multipliers import CLOSING, TEMPERATURE, WIDTH, Wiring
from hopsolve.kernels.noise import EXPONENTIAL, GUMBEL
from hopsolve.presolve.couplings import Couplings, Loose
from hopsolve.presolve.structure import Structure

_NOISES = np.array([EXPONENTIAL, GUMBEL])
_SPAN = 3.5  # times its middle value at which the temperature starts
_LANES = np.arange(WIDTH, dtype=np.uint16)[:, None]


class Circuit(NamedTuple):
    """A system laid out for the lanes, which islands share."""

    structure: Structure
    couplings: Couplings
    loose: Loose
    net: Wiring

    @classmethod
    def of(cls, structure: Structure, couplings: Couplings) -> Steps[Circuit]:
        loose = Loose.of(structure, structure.is_loose & ~structure.is_conflict, couplings.unit)
        net = wire(structure, couplings, loose)
        yield 80 * CALL + 20 * structure.system.row_work + 3 * couplings.matrix.values.size
        return cls(structure, couplings, loose, net)

    @property
    def slowness(self) -> float:
        net = self.net
        scattered = (net.rivals.indices.size > 0) + (net.couplings.indices.size > 0)
        return slowness(
            net.linear.itemsize * WIDTH * (3 * len(net.sides) + scattered * net.linear.size)
        )

    @property
    def sweep_work(self) -> float:
        """About what a sweep costs, its flips included."""
        net = self.net
        entries = net.columns.values.size + net.rivals.indices.size / 2
        return 200 + self.slowness * (
            2 * entries + 8 * (net.linear.size + len(net.sides) + net.groups)
        )


class Lanes:
    def __init__(self, circuit: Circuit, tuner: Tuner) -> None:
        self._circuit, self._tuner = circuit, tuner
        self._replicas = blank_replicas(circuit.net)
        self._rows = self._replicas.rows.reshape(-1, 3, WIDTH)
        self._prices = np.zeros(len(self._rows))  # to start from
        self._sweep_work = circuit.sweep_work

    def take_prices(self, prices: Floats) -> None:
        """Start from these prices of the system's rows."""
        loose = self._circuit.loose
        self._prices = prices[loose.numbers] / loose.factors / self._circuit.couplings.unit

    def _words(self, states: list[Bits]) -> Array:
        """The states in turn, one for each lane."""
        structure, net = self._circuit.structure, self._circuit.net
        chosen = np.array([states[lane % len(states)] for lane in range(WIDTH)], np.uint16)
        words = np.bitwise_or.reduce(chosen << _LANES)
        return np.append(words, ~structure.by_neuron(words, np.bitwise_or)[: net.groups])

    def _blank_words(self) -> Array:
        """Each group at its last option, and every single variable off."""
        net = self._circuit.net
        words = np.zeros(net.linear.size, np.uint16)
        words[net.options.indices[net.options.starts[1 : net.groups + 1] - 1]] = 2**WIDTH - 1
        return words

    def anneal(self, island: Island, work: float) -> Steps[Harvest]:
        yield from self._run(island, work, self._blank_words(), 0.0)
        return (yield from self._harvest(island, work))

    def generation(self, island: Island, work: float, varies: bool = False) -> Steps[Harvest]:
        """Anneal, and learn from the lanes that do best."""
        found = yield from self.anneal(island, work)
        self._tuner.learn(self._replicas.energies[WIDTH:])
        return found

    def reheat(
        self, island: Island, work: float, states: list[Bits], cool: bool = False
    ) -> Steps[Harvest]:
        """Run the cooler end of the schedule from these states."""
        start = island.random.uniform(0.6 if cool else 0.3, 0.85)
        yield from self._run(island, work, self._words(states), start)
        return (yield from self._harvest(island, work))

    def _run(self, island: Island, work: float, words: Array, start: float) -> Steps[None]:
        """Go through the schedule from `start` on. Lanes that are reheated forget their first
        states, so as to report what they find even where it is no better."""
        net, replicas, rows = self._circuit.net, self._replicas, self._rows
        reserve = 6 * self._circuit.structure.system.row_work + 100 * CALL
        work = min(work, max(island.remaining - reserve, 0.0))
        replicas.settings[:] = self._tuner.propose(max(work / self._sweep_work, 1))
        replicas.settings[TEMPERATURE] /= self._circuit.couplings.unit
        rows[:, 1], rows[:, 2] = self._prices[:, None], 0
        yield 25 * CALL + multipliers.begin(net, replicas, words) + 20 * (len(rows) + words.size)
        slow = self._circuit.slowness
        spent, sweeps, forgets = 0.0, 0, start > 0
        for first, last, ticks in island.stages(work, 4, reserve):
            first, last = (start + (1 - start) * share for share in (first, last))
            if forgets and first > start:
                replicas.energies[WIDTH:], forgets = np.inf, False
            ticks, count = multipliers.sweep(
                net, replicas, first, last, _SPAN, ticks / slow, _NOISES, island.seed()
            )
            ticks *= slow
            if last < CLOSING and count > 3:
                self._prices = rows[:, 1].mean(axis=1, dtype=np.float64)
            spent, sweeps = spent + ticks, sweeps + count
            yield 6 * CALL + ticks
        self._sweep_work = spent / sweeps if sweeps > 3 else self._sweep_work

    def _harvest(self, island: Island, work: float) -> Steps[Harvest]:
        system, replicas = self._circuit.structure.system, self._replicas
        scores = replicas.energies[WIDTH:]
        affordable = min(work / 20, island.remaining / 2) / (3 * system.row_work + 10 * CALL)
        lanes = scores.argsort(kind="stable")[: max(int(affordable), 1)]
        states = (replicas.best[: system.size] >> _LANES[lanes] & 1).astype(np.int8)
        return harvest(system, self._circuit.couplings, list(states))
