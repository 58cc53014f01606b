"""Gee's annealed networks. Settings are in the objective's own units; one that is left out is
scaled from the problem."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Request
from hopsolve.core.steps import Island, Steps
from hopsolve.inputs.numbers import as_scalar
from hopsolve.kernels.analog import fields, flows
from hopsolve.kernels.analog.algebra import WIDTH
from hopsolve.kernels.analog.batch import GAMMA, PENALTY, TEMPERATURE, Pace
from hopsolve.linalg.operators import sheet
from hopsolve.linalg.spectra import extremes
from hopsolve.networks.gee import continuous, groups
from hopsolve.networks.gee.batches import Starts
from hopsolve.networks.gee.running import Analog
from hopsolve.networks.settings import check_choice, check_counts, check_positive
from hopsolve.problems.continuous import ContinuousProgram

# Of a step in which a force of one unit moves a neuron by 1:
_RATE = 0.02  # by how many units γ rises
_MOTION = 0.01  # what counts as rest, beside the radius of the polytope
_PATIENCE = 20  # how many such steps annealing waits at most
_STEPS, _MOST_WAITING = 400, 4e9  # that a start then takes, roughly; ticks, for waiting longer
_REAL_MOTION = 1e-7  # below which a state counts as at rest, where nothing anneals
_COOLING, _COLDEST = 0.006, 0.01  # of the first temperature
_MARGIN = 0.1  # how near to a vertex an annealed state must come
_HEAD_START, _SCATTER = 1.15, 2.0  # at most, of the later pairs: of γ's way to 0, and of φ
_MOST_PASSES = 1000  # of the alternating projection
# Of mean field annealing: the least penalty in typical forces, and the most that it is scaled by
_PENALTY, _PENALTY_RANGE = 2.0, 4.0
_SOFTENING = 0.5  # the share of a penalty's self-coupling that is left in, to steady the sweeps
_QUENCH = 0.85  # the share of the critical temperature that a later pair may skip
_RHO = 10.0  # units, over the norm of the rows


def _thoroughness(starts: Starts, reach: float) -> float:
    """By how much a larger network must move less to be at rest, as far as the work allows."""
    mapped, work = starts.mapped, min(_MOST_WAITING, starts.island.remaining / 2)
    return max(
        min(sqrt(mapped.mapping.variables) / 10, work * reach / (_STEPS * mapped.step_work)), 1.0
    )


@dataclass(frozen=True, kw_only=True)
class Annealed(Analog):
    """`annealing` turns `gamma` up or the temperature down, by `rate` at each step that is shorter
    than `motion`. The one that is turned starts at its critical value unless it is given."""

    annealings: ClassVar[tuple[str | None, ...]] = ("hysteretic", None)
    annealing: str | None = "hysteretic"
    gamma: float | None = None
    rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "annealing", self.annealings)
        check_positive(self, "rate")
        if self.gamma is not None:
            as_scalar(self.gamma, "gamma")

    def _deltas(self, starts: Starts) -> Array:
        """From near s all starts end alike, so each pair but the first is scattered further."""
        if self.delta is not None:
            return super()._deltas(starts)
        return super()._deltas(starts) + _SCATTER * starts.mapped.mapping.slope * starts.draws()

    def _pace(
        self, starts: Starts, dt: float, reach: float, shift: Any = 0.0, stride: float = inf
    ) -> Pace:
        """Set γ, and say how to anneal. A force of one unit moves a neuron by `reach` in a step.
        `shift` is what holds the neurons back beside γ: heat, less any self-coupling."""
        mapped, dials, mapping = starts.mapped, starts.dials, starts.mapped.mapping
        annealing, radius = (
            None if mapped.is_real else self.annealing,
            sqrt(mapping.slope * mapping.variables),
        )
        critical, rate, end = shift - mapped.high, 0.0, 0.0
        starts.dial = TEMPERATURE if annealing == "temperature" else GAMMA
        if self.gamma is not None:
            dials[GAMMA] = self.gamma / mapping.unit
        elif annealing == "hysteretic":
            dials[GAMMA] = critical - 0.02 + _HEAD_START * max(mapped.high, 0) * starts.draws()
        if annealing == "hysteretic":
            rate = _RATE * reach if self.rate is None else self.rate / mapping.unit
            end = float(np.max(shift)) - mapped.low + 2
        elif annealing == "temperature":
            hottest = float(dials[TEMPERATURE].max())
            rate, end = -(self.rate or _COOLING * reach * hottest), _COLDEST * hottest
        waiting = 50 if self.motion else _thoroughness(starts, reach)
        motion = self.motion or (_MOTION / waiting if annealing else _REAL_MOTION) * reach * radius
        patience = int(_PATIENCE / reach * waiting) if annealing else 2**62
        margin = _MARGIN if annealing else 0.0
        return Pace(
            float(dt),
            float(motion),
            float(stride),
            patience,
            starts.dial,
            float(rate),
            end,
            margin,
            0,
        )


@dataclass(frozen=True, kw_only=True)
class SteepestDescent(Annealed):
    """Descend within the polytope, while hysteretic annealing drives the state to a corner."""

    name: ClassVar[str] = "steepest-descent"
    form: str = "projected"
    projection: str = "exact"
    passes: int | None = None
    penalty: float | None = None
    stride: float = 0.2
    rounding: str = "nearest"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "form", ("projected", "penalty"))
        check_choice(self, "projection", ("exact", "alternating"))
        check_choice(self, "rounding", ("nearest", "down"))
        check_positive(self, "penalty", "stride")
        check_counts(self, "passes")

    def _cut(self) -> float:
        return 0.5 if self.rounding == "nearest" else 1 - 1e-4

    def _plan(self, problem: Any, request: Request, island: Island) -> Steps[None]:
        if isinstance(problem, ContinuousProgram) and replace(self, starts=None) == type(self)():
            return continuous.descend(problem, request, self.starts, island)
        return super()._plan(problem, request, island)

    def _prepare(self, starts: Starts) -> None:
        mapped, mapping, penalty = starts.mapped, starts.mapped.mapping, 0.0
        curvature = max(mapped.high - mapped.low, 1.0)
        if self.form == "penalty":
            penalty = (self.penalty or mapping.penalty) / mapping.unit
            curvature += penalty + mapping.stiffness / mapping.unit
        dt = 1 / curvature if self.dt is None else self.dt * mapping.unit
        pace = self._pace(starts, dt, min(dt, 1.0), stride=self.stride)
        if self.projection == "alternating":
            pace = pace._replace(passes=self.passes or _MOST_PASSES)
        given = *starts.arguments, pace, penalty
        starts.advance = lambda *due: flows.descend(*given, *due, starts.island.seed())


@dataclass(frozen=True, kw_only=True)
class Hopfield(Annealed):
    """Hopfield's analogue network of sigmoid neurons, with one penalty for the valid subspace."""

    name: ClassVar[str] = "hopfield"
    annealings: ClassVar[tuple[str | None, ...]] = ("hysteretic", "temperature", None)
    usual_starts: ClassVar[int] = WIDTH
    eta: float | None = None
    gain: float | None = None
    penalty: float | None = None
    noise: float = 0.0
    fading: float = 0.995

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "gain", "penalty", "fading")
        check_positive(self, "eta", "noise", or_zero=True)
        if self.fading >= 1 or (self.eta == 0 and self.annealing == "temperature"):
            raise InputError("fading must be below 1, and temperature annealing needs eta above 0")

    def _circuit(self, starts: Starts) -> tuple[float, float]:
        """The leak in the kernels' units, and the first temperature."""
        mapped, mapping = starts.mapped, starts.mapped.mapping
        leak, temperature = (
            None if self.eta is None else self.eta / mapping.unit,
            1 / (self.gain or 1),
        )
        if mapped.is_real:
            heat = mapped.entropy / mapping.unit
            return heat / temperature if leak is None or heat else leak, temperature
        if self.annealing != "temperature":
            return 0.1 * mapping.slope / temperature if leak is None else leak, temperature
        starts.dials[GAMMA] = gamma = (
            max(0.3, 0.3 - mapped.high) if self.gamma is None else self.gamma / mapping.unit
        )
        critical = mapping.slope * max(mapped.high + gamma, 0.1) / (leak or 1)
        return leak or 1.0, temperature if self.gain else 1.05 * critical

    def _prepare(self, starts: Starts) -> None:
        mapped, mapping, batch = starts.mapped, starts.mapped.mapping, starts.batch
        leak, temperature = self._circuit(starts)
        penalty = (self.penalty or mapping.penalty / (10 if mapped.is_real else 1)) / mapping.unit
        curvature = penalty + mapping.stiffness / mapping.unit + max(mapped.high, 0) + 1
        dt = 1.5 / (leak * temperature + curvature / 4)  # in temperatures; Euler's limit is 2
        dt = dt if self.dt is None else self.dt * mapping.unit / temperature
        starts.dials[TEMPERATURE], starts.time_unit = temperature, temperature / mapping.unit
        shift = leak * temperature / mapping.slope
        pace = self._pace(starts, dt, min(dt * mapping.slope, 1.0), shift)
        batch.v[:] = batch.v.clip(1e-3 * mapping.slope, 1 - 1e-3 * mapping.slope)
        batch.aim[:] = temperature * np.log(batch.v / (1 - batch.v))
        circuit = (
            penalty,
            leak,
            float(self.noise),
            float(self.fading),
            0.02 * penalty * mapped.is_real,
        )
        given = *starts.arguments, pace, circuit, sheet(mapping.size)
        starts.advance = lambda *due: flows.relax(*given, *due, starts.island.seed())


@dataclass(frozen=True, kw_only=True)
class MeanField(Annealed):
    """Mean field annealing, with a softmax for each one-hot group and penalties for other rows."""

    name: ClassVar[str] = "mean-field"
    annealings: ClassVar[tuple[str | None, ...]] = Hopfield.annealings
    takes_reals: ClassVar[bool] = False
    usual_starts: ClassVar[int] = 8 * WIDTH
    annealing: str | None = "temperature"
    form: str = "hinge"
    temperature: float | None = None
    penalty: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice(self, "form", ("hinge", "normalised", "plain"))
        check_positive(self, "temperature", "penalty")

    def _prepare_plain(self, starts: Starts) -> None:
        """It is Hopfield's network with η = 1, in the longest steps up to 1 that are stable."""
        shared = "annealing", "gamma", "rate", "motion", "dt", "penalty"
        gain = self.temperature and 1 / self.temperature
        if gain is None and self.annealing != "temperature":
            gain = 10 / (starts.mapped.mapping.slope * starts.mapped.mapping.unit)
        Hopfield(eta=1.0, gain=gain, **{name: getattr(self, name) for name in shared})._prepare(
            starts
        )

    def _prepare(self, starts: Starts) -> None:
        if self.form == "plain":
            return self._prepare_plain(starts)
        mapped, dials, unit = starts.mapped, starts.dials, starts.mapped.mapping.unit
        grouped = groups.groups_of(mapped, self.form == "hinge")
        if self.penalty is None:  # no one weight suits all problems, so the pairs try a range
            dials[PENALTY] = (
                groups.typical_force(starts) * _PENALTY * _PENALTY_RANGE ** starts.draws() ** 2
            )
        else:
            dials[PENALTY] = self.penalty / unit
        own = dials[PENALTY] * groups.self_coupling(grouped)
        dials[GAMMA] = -_SOFTENING * own if self.gamma is None else self.gamma / unit
        slope = groups.slope_of(grouped)
        critical = slope * (mapped.high + dials[GAMMA] + own).clip(min=0.3)
        usual = 1.05 - _QUENCH * starts.draws() if self.annealing else 0.1
        dials[TEMPERATURE] = (
            usual * critical if self.temperature is None else self.temperature / unit
        )
        shift = dials[TEMPERATURE] / slope - own
        pace = replace(
            self,
            rate=self.rate and self.rate / unit if self.annealing == "temperature" else self.rate,
        )._pace(starts, 1.0, 1.0, shift)
        starts.time_unit, starts.temperature_unit = 1.0, unit
        given = mapped.energy, grouped, mapped.limits, starts.batch, starts.room, pace
        starts.advance = lambda *due: fields.settle(*given, *due, starts.island.seed())
        return None


@dataclass(frozen=True, kw_only=True)
class Lagrangian(Annealed):
    """Descend in the neurons and ascend in a multiplier for each row. No step projects."""

    name: ClassVar[str] = "lagrangian"
    usual_starts: ClassVar[int] = WIDTH
    rho: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "rho")

    def _prepare(self, starts: Starts) -> None:
        mapped, mapping, limits = starts.mapped, starts.mapped.mapping, starts.mapped.limits
        rows, size, height = limits.rows, mapping.variables, limits.rows.height
        norm = extremes(lambda v: rows.weighted(rows.times(v), size), size)[1]
        rho = _RHO / max(sqrt(norm), 1) if self.rho is None else self.rho / mapping.unit
        curvature = mapping.stiffness / mapping.unit + max(mapped.high, 0) + 1 + rho * norm
        dt = 1 / (curvature + sqrt(norm)) if self.dt is None else self.dt * mapping.unit
        pace, batch = self._pace(starts, dt, min(dt, 1.0)), starts.batch
        duals = sheet(height), sheet(height), sheet(height)
        duals[1][:] = np.array([rows.times(v) for v in batch.v.T]).T
        own = batch._replace(**{name: getattr(batch, name)[:size] for name in batch._fields[:6]})
        given = mapped.energy, limits, own, starts.room, pace, float(rho), duals
        starts.advance = lambda *due: flows.saddle(*given, *due, starts.island.seed())
