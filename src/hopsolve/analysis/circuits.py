"""A network as resistors, capacitors and amplifiers."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from dataclasses import KW_ONLY, dataclass
from math import ceil
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from hopsolve.analysis.outline import entries_of
from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.limits import MAX_RESISTORS
from hopsolve.formats import spice
from hopsolve.inputs.numbers import as_count, as_scalar
from hopsolve.networks.gee.mapping import Mapping
from hopsolve.networks.settings import check_choice, check_positive
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.stated import as_problem

_LINEAR_GAIN = 2.0  # any above 1 lets self-feedback cancel the leak
_LEAK = 1.1  # η, beside the most conductance that meets at a node
_HEAT = 0.02  # η·Tp, beside the critical value for an eigenvalue of one unit
_CONCAVITY, _LEAST_GAMMA = 0.5, 0.05  # of the least eigenvalue; units
_SCATTER = 0.1  # of the start, beside the neurons' slope
_DURATION = 60.0  # of the time in which a force of one unit moves a neuron by 1
_MOST_STEPS = 1e7  # of a simulation, which would take minutes


def _check_resistors(count: float) -> None:
    if count > MAX_RESISTORS:
        raise InputError(
            f"this circuit needs about {count:,.0f} resistors, which is past the limit of "
            f"{MAX_RESISTORS:,}"
        )


def _weights(mapping: Mapping) -> Any:
    """Tn, which only the projector makes dense."""
    if len(mapping.program.rows):
        _check_resistors(mapping.size**2)
        weights = mapping.Tn.toarray()
        return sparse.csr_array(weights * (np.abs(weights) > 1e-9 * mapping.unit))
    matrix = mapping.program.form.compressed().to_scipy(mapping.size)
    weights = (matrix + matrix.T) * -float(mapping.program.sign)
    _check_resistors(weights.nnz + mapping.size)
    return weights


@dataclass(eq=False)
class Circuit:
    """The components, in ohms, farads, amperes, volts and seconds, of a problem's penalty form.

    Each neuron's input node has a capacitor, a resistor to ground (`leaks`) and a current source.
    `conductances[j, k]` joins it to neuron k's output, or if negative to the inverted output.
    `resistance` is the least of those resistors. `gamma` and `penalty` are the networks'.

    >>> from hopsolve import MaxCut
    >>> Circuit(MaxCut([(1, 2), (2, 3)])).settle().tolist() in ([0, 1, 0], [1, 0, 1])
    True
    """

    problem: Any
    network: str = "hopfield"
    _: KW_ONLY
    gamma: float | None = None
    penalty: float | None = None
    resistance: float = 1e3
    capacitance: float = 1e-9
    duration: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice(self, "network", ("hopfield", "steepest-descent"))
        check_positive(self, "resistance", "capacitance", "duration")
        self.problem = problem = as_problem(self.problem)
        if isinstance(problem, ContinuousProgram) or not problem.size:
            raise InputError(f"a circuit needs at least one 0-1 variable, and {problem!r} has none")
        if entries_of(problem) > 20 * MAX_RESISTORS:  # without making its program
            _check_resistors(entries_of(problem))
        self.mapping = mapping = Mapping(problem, penalty=self.penalty)
        weights, is_decided = _weights(mapping), np.arange(mapping.size) < mapping.variables
        random = np.random.default_rng(as_count(self.seed, "seed", 0))
        start = mapping.middle + _SCATTER * mapping.slope * random.standard_normal(mapping.size)
        self.start: Floats = mapping.project(start).clip(1e-3, 1 - 1e-3)
        if self.gamma is not None:
            couplings = is_decided * float(as_scalar(self.gamma, "gamma"))
        elif len(mapping.program.rows):
            least = min(mapping.eigenvalues[0], 0)
            couplings = is_decided * (_LEAST_GAMMA * mapping.unit - _CONCAVITY * least)
        else:  # with no diagonal, every minimum is at a corner
            couplings = _LEAST_GAMMA * mapping.unit - weights.diagonal()
        self._build(weights + sparse.diags_array(couplings), mapping.bn - couplings / 2)

    def _build(self, weights: Any, biases: Floats) -> None:
        mapping, unit, own = self.mapping, self.mapping.unit, weights.diagonal()
        if self.network == "hopfield":
            loads = abs(weights).sum(axis=1)
            eta = _LEAK * max(loads.max(), unit)
            grounds, self.gain = eta - loads, eta / (_HEAT * mapping.slope * unit)
            pace = mapping.slope * self.gain * unit
        else:
            self.gain, pace, grounds = _LINEAR_GAIN, unit, np.full(mapping.size, unit)
            others = (weights - sparse.diags_array(own)) / self.gain
            needs = own + grounds + abs(others).sum(axis=1)
            weights = others + sparse.diags_array(needs / (self.gain - np.where(needs < 0, -1, 1)))
        scale = 1 / (self.resistance * (abs(weights).max() or unit))
        self.conductances = sparse.csr_array(weights * scale)
        self.conductances.eliminate_zeros()
        self.leaks: Floats = 1 / (grounds * scale)
        self.currents: Floats = biases * scale
        self.capacitances: Floats = np.full(mapping.size, float(self.capacitance))
        self.duration = self.duration or float(_DURATION * self.capacitance / (scale * pace))

    @property
    def voltages(self) -> Floats:
        """Of the capacitors at the start."""
        return logit(self.start) / self.gain if self.network == "hopfield" else self.start

    def perturbed(self, tolerance: float, seed: int = 0) -> Circuit:
        """A copy in which each resistor, capacitor and source is off by up to this share."""
        if not 0 <= as_scalar(tolerance, "tolerance") < 1:
            raise InputError(f"tolerance={show(tolerance)} must be at least 0, and below 1")
        other, random = copy(self), np.random.default_rng(as_count(seed, "seed", 0))

        def off(values: Floats) -> Floats:
            return values * random.uniform(1 - tolerance, 1 + tolerance, values.size)

        other.conductances = self.conductances.copy()
        other.conductances.data = 1 / off(1 / self.conductances.data)
        other.leaks, other.currents = off(self.leaks), off(self.currents)
        other.capacitances = off(self.capacitances)
        return other

    def simulate(self, points: int = spice.POINTS) -> tuple[Floats, Floats]:
        """Times up to `duration`, and the neurons' values at each: Kirchhoff's law for these very
        components, integrated by Heun's method."""
        is_sigmoid, points = self.network == "hopfield", as_count(points, "points", 1, 10**6)
        rates = sparse.diags_array(1 / self.capacitances)
        drains = (1 / self.leaks + abs(self.conductances).sum(axis=1)) / self.capacitances
        feeds: Any = rates @ self.conductances
        inflows = self.currents / self.capacitances
        if not is_sigmoid:
            feeds, drains = feeds * self.gain - sparse.diags_array(drains), 0 * drains
        fastest = abs(feeds).sum(axis=1).max() * (self.gain / 4 if is_sigmoid else 1) + drains.max()
        times = np.linspace(0, self.duration or 0, points + 1)
        if (steps := ceil(max(times[1] * fastest, 4))) * points > _MOST_STEPS:
            raise InputError(f"duration={self.duration:g} would take over {_MOST_STEPS:,.0f} steps")
        feeds, dt = feeds.toarray() if feeds.shape[0] < 100 else feeds, times[1] / steps

        def output(u: Floats) -> Floats:
            return expit(u * self.gain) if is_sigmoid else u

        def stepped(u: Floats) -> Floats:
            u = u + dt * (feeds @ output(u) + inflows - drains * u)
            return u if is_sigmoid else u.clip(0, 1)

        u, path = self.voltages, [self.start]
        for _ in range(points):
            for _ in range(steps):
                u = (u + stepped(stepped(u))) / 2
            path.append(output(u))
        return times, np.array(path)

    def settle(self) -> Any:
        """The 0-1 vector of `program()` that it ends nearest to. That need not be feasible."""
        return (self.simulate()[1][-1, : self.mapping.variables] > 0.5).astype(np.int64)

    def lines(self) -> Iterator[str]:
        return spice.lines(self)

    def netlist(self) -> str:
        return "\n".join(self.lines()) + "\n"


def netlist(problem: Any, network: str = "hopfield", **settings: Any) -> str:
    """A SPICE netlist of the problem's `Circuit`, with a transient analysis."""
    return Circuit(problem, network, **settings).netlist()
