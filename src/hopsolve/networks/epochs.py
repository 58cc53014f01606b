"""The loop that all the discrete networks share: epochs from random states, and the best wins."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Any, ClassVar, NamedTuple

import numpy as np

from hopsolve.core.arrays import Bits, Floats
from hopsolve.core.protocols import Problem, Request, Search
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.core.translation import Translated
from hopsolve.kernels.discrete import Weights
from hopsolve.kernels.multipliers import WIDTH
from hopsolve.networks.settings import check_counts, check_flags
from hopsolve.networks.spins import Batch, SpinNetwork
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.program import Program
from hopsolve.schedules.weights import Schedule

_FIRST_SWEEPS, _MOST_SWEEPS, _GROWTH = 30, 30_000, 4  # of epochs whose length is left open
_STAGES = 40  # values that a schedule takes in an epoch
_MOST_TRACED = 1024  # epochs
_PATIENCE = 30  # sweeps for each neuron


@dataclass(frozen=True, eq=False)
class Trace:
    """For each epoch: its energy after each stage, and its final state, feasible or not. The energy
    is the objective, as one to minimise, on the true weights and with the penalties."""

    energies: list[Floats] = field(default_factory=list)
    states: list[Bits] = field(default_factory=list)


class Stage(NamedTuple):
    weights: Weights
    temperature: float = 0.0
    allowance: float = 0.0  # by how much a flip may go uphill


def scheduled(
    network: SpinNetwork, schedule: Schedule, progress: float, holds_biases: bool = False
) -> Weights:
    """W's mean is over all its entries off the diagonal. What its zeros become is the uniform
    part, so a sparse network stays sparse."""
    values, biases, size = network.couplings.values, network.biases, network.size
    mean = float(values.sum()) / max(size * (size - 1), 1)
    entries = np.append(values, 0.0)
    entries = schedule(entries, mean, float(np.abs(entries - mean).max()) or 1.0, progress)
    if not holds_biases:
        mean = float(biases.mean())
        biases = schedule(biases, mean, float(np.abs(biases - mean).max()) or 1.0, progress)
    return network.cast(entries[:-1] - entries[-1], entries[-1], biases)


@dataclass(frozen=True, kw_only=True)
class EpochMethod(ABC):
    """`epochs` is how many to run, and `sweeps` how long each is. Left out, they grow to fill the
    limits of `solve`. With `trace`, the result has a `Trace`."""

    name: ClassVar[str]
    epochs: int | None = None
    sweeps: int | None = None
    trace: bool = False

    def __post_init__(self) -> None:
        check_counts(self, "epochs", "sweeps")
        check_flags(self, "trace")

    def refusal(self, problem: Problem) -> str | None:
        return "takes only 0-1 variables" if isinstance(problem, ContinuousProgram) else None

    def start(self, problem: Any, request: Request) -> Search:
        if not isinstance(problem, Program):
            return Translated.start(problem, request, self.start)
        return Island(partial(self._plan, problem, request), request.seed)

    @abstractmethod
    def _stage(self, network: SpinNetwork, progress: float) -> Stage: ...

    def _settle(
        self,
        network: SpinNetwork,
        batch: Batch,
        island: Island,
        most: int,
        size: int,
        log: list[Floats],
    ) -> Steps[None]:
        """Threshold sweeps on the true weights, `size` neurons at once."""
        yield from batch.use(network.weights)
        is_settled = False
        while most > 0 and not is_settled:
            count, is_settled = yield from batch.run(island.slice, 1 if self.trace else most, size)
            most = most - count if island.remaining > -20 * network.sweep_work else 0
            if self.trace:
                log.append((yield from batch.energies())[0])

    def _epoch(
        self, network: SpinNetwork, batch: Batch, island: Island, sweeps: int, log: list[Floats]
    ) -> Steps[None]:
        """The schedule in stages, and then threshold sweeps until nothing moves."""
        stages = min(sweeps, _STAGES)
        reserve = 12 * network.sweep_work + 60 * CALL
        for place in range(stages):
            stage = self._stage(network, place / max(stages - 1, 1))
            if stage.weights is not network.weights:
                yield 15 * CALL + 10 * network.couplings.values.size
            yield from batch.use(stage.weights)
            end, is_settled = island.spent + (island.remaining - reserve) / (stages - place), False
            goal, done = sweeps * (place + 1) // stages, sweeps * place // stages
            while done < goal and island.spent < end and not is_settled:
                count, is_settled = yield from batch.run(
                    min(island.slice, end - island.spent), goal - done, 1, *stage[1:]
                )
                done += count
            if self.trace:
                log.append((yield from batch.energies())[0])
            if island.remaining <= reserve:
                break
        yield from self._settle(network, batch, island, 1000, 1, log)

    def _plan(self, problem: Program, request: Request, island: Island) -> Steps[None]:
        if problem.program().size == 0:
            island.offer(problem.blank())
            island.reason = "stalled"
            return
        network = SpinNetwork(problem.program())
        yield 60 * CALL + 40 * network.sweep_work
        if self.epochs is None:
            island.patience = max(_PATIENCE * network.size * network.sweep_work, 5e6)
            if not self.trace:
                island.shared_plan = partial(self._run, network, request._replace(start=None))
        yield from island.count_sweeps(network.sweep_work)
        yield from self._run(network, request, island)

    def _run(self, network: SpinNetwork, request: Request, island: Island) -> Steps[None]:
        left, best = self.epochs or inf, (inf, inf)
        starts = [] if request.start is None else [request.start]
        sweeps = self.sweeps or (_FIRST_SWEEPS if self.epochs is None else 500)
        island.trace = trace = Trace() if self.trace else None
        while left > 0 and (island.remaining > 12 * network.sweep_work or best[0] == inf):
            batch, count, before = (
                Batch(network, island, starts),
                int(min(left, WIDTH)),
                island.spent,
            )
            log: list[Floats] = [(yield from batch.energies())[0]] if trace else []
            yield from self._epoch(network, batch, island, sweeps, log)
            (energies, broken), states = (yield from batch.energies())[:, :count], batch.states()
            broken = broken / network.penalties.weights[:count]
            for lane in np.lexsort((energies, broken))[: request.solutions].tolist():
                if (rank := (broken[lane], energies[lane])) < best or request.solutions > 1:
                    best = min(best, rank)
                    island.offer(states[lane])
                    yield 10 * CALL + 2 * network.sweep_work
            if trace and len(trace.states) < _MOST_TRACED:
                trace.energies.extend(np.array(log).T[:count])
                trace.states.extend(states[:count])
            yield 20 * CALL
            left, starts = left - count, []
            if self.sweeps is None and self.epochs is None:
                is_last = island.remaining < _GROWTH * (1 + _GROWTH) * (island.spent - before)
                sweeps = min(
                    sweeps * (_GROWTH**3 if is_last else _GROWTH), _MOST_SWEEPS * (1 + 2 * is_last)
                )
        island.reason = None if left else "sweeps"
