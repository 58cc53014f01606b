"""Mandoi's discrete networks. Temperatures are in the objective's unit; by default they follow the
size of a typical field."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.steps import Island, Steps
from hopsolve.inputs.numbers import as_count
from hopsolve.networks.epochs import EpochMethod, Stage, scheduled
from hopsolve.networks.settings import check_choice, check_positive
from hopsolve.networks.spins import Batch, SpinNetwork
from hopsolve.schedules.weights import SCHEDULES, adiabatic

_UPDATES = ("asynchronous", "synchronous", "batch")
_HOT, _COLD = 0.48, 0.1  # typical fields
_MOST_SWEEPS = 200  # of `discrete`, whose batches need never settle


@dataclass(frozen=True, kw_only=True)
class Discrete(EpochMethod):
    """Threshold neurons descend from random states, one at a time, all at once, or in batches."""

    name: ClassVar[str] = "discrete"
    update: str = "asynchronous"
    batch: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "update", _UPDATES)
        as_count(self.batch, "batch", 1, 10**12)

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        return Stage(network.weights)

    def _epoch(
        self, network: SpinNetwork, batch: Batch, island: Island, sweeps: int, log: list[Floats]
    ) -> Steps[None]:
        size = (1, network.size, int(self.batch))[_UPDATES.index(self.update)]
        return self._settle(network, batch, island, self.sweeps or _MOST_SWEEPS, size, log)


@dataclass(frozen=True, kw_only=True)
class StochasticAnnealing(EpochMethod):
    """A Boltzmann machine that cools geometrically from `hot` to `cold`."""

    name: ClassVar[str] = "stochastic-annealing"
    hot: float | None = None
    cold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "hot", "cold")
        if self.hot and self.cold and self.cold > self.hot:
            raise InputError(f"cold={show(self.cold)} is above hot={show(self.hot)}")

    def _range(self, network: SpinNetwork) -> tuple[float, float]:
        hot = self.hot or max(_HOT * network.typical, self.cold or 0)
        return hot, self.cold or hot * _COLD / _HOT * network.depth

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        hot, cold = self._range(network)
        return Stage(network.weights, hot * (cold / hot) ** progress)


@dataclass(frozen=True, kw_only=True)
class Critical(StochasticAnnealing):
    """A Boltzmann machine that cools from the critical temperature, the largest eigenvalue of W."""

    name: ClassVar[str] = "critical"

    def _range(self, network: SpinNetwork) -> tuple[float, float]:
        hot = self.hot or max(network.critical_temperature or network.typical, self.cold or 0)
        return hot, self.cold or min(_COLD * network.typical * network.depth, hot / 2)


@dataclass(frozen=True, kw_only=True)
class WeightAnnealing(EpochMethod):
    """Threshold neurons follow weights that move from smooth ones to the true ones."""

    name: ClassVar[str] = "weight-annealing"
    schedule: str = "exponential-smoothing"
    hold_biases: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "schedule", SCHEDULES)

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        return Stage(scheduled(network, SCHEDULES[self.schedule], progress, self.hold_biases))


@dataclass(frozen=True, kw_only=True)
class HybridAnnealing(WeightAnnealing, StochasticAnnealing):
    """Weight annealing with noisy neurons that cool."""

    name: ClassVar[str] = "hybrid-annealing"

    def _range(self, network: SpinNetwork) -> tuple[float, float]:
        """Cooler than without the schedule, as weak weights act like heat."""
        hot = self.hot or max(2 * _COLD * network.typical, self.cold or 0)
        return hot, self.cold or hot / 2

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        weights = WeightAnnealing._stage(self, network, progress).weights
        return StochasticAnnealing._stage(self, network, progress)._replace(weights=weights)


@dataclass(frozen=True, kw_only=True)
class Adiabatic(EpochMethod):
    """Threshold neurons follow a straight path from constant weights to the true ones."""

    name: ClassVar[str] = "adiabatic"

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        return Stage(scheduled(network, adiabatic, progress))


@dataclass(frozen=True, kw_only=True)
class NegativeDiagonal(EpochMethod):
    """Threshold neurons inhibit themselves by `kappa`, which falls to zero, and so can climb."""

    name: ClassVar[str] = "negative-diagonal"
    kappa: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "kappa")

    def _stage(self, network: SpinNetwork, progress: float) -> Stage:
        return Stage(
            network.weights, 0.0, 2 * (self.kappa or 0.5 * network.typical) * (1 - progress)
        )
