"""A dimod sampler, which takes the keywords of dwave-samplers' `SimulatedAnnealingSampler`."""

from __future__ import annotations

from inspect import signature
from math import inf
from typing import Any

import numpy as np

from hopsolve.api.result import Result
from hopsolve.api.solving import as_seed, as_workers, solve
from hopsolve.core.arrays import Array, Bits
from hopsolve.core.errors import InputError, show
from hopsolve.core.extras import needing
from hopsolve.core.limits import MAX_ENTRIES, MAX_SOLUTIONS
from hopsolve.driver.reading import draw_reads
from hopsolve.engine.reads import Regime
from hopsolve.inputs.numbers import as_count, as_seconds
from hopsolve.interop.betas import SHAPES, regime_of
from hopsolve.interop.to_dimod import to_bqm, to_cqm
from hopsolve.kernels.compiling import now
from hopsolve.modeling.from_dimod import from_bqm, from_cqm, from_dqm

with needing("dimod", "hopsolve.interop.dimod"):
    import dimod

__all__ = ["HopfieldSampler", "to_bqm", "to_cqm"]

_FEW_ROWS = 8  # are judged sooner than dimod looks up their labels
_SCHEDULE = tuple(signature(regime_of).parameters)
_SEARCH = ("method", "max_sweeps", "target", "min_distance", "callback", "device", "executor")
_COMMON = ("num_reads", "seed", "workers", "time_limit", "progress", "interrupt_function")
_STARTS = ("initial_states", "initial_states_generator")


def _check_kind(model: Any, kind: type, argument: str) -> None:
    if not isinstance(model, kind):
        raise InputError(f"{argument} must be a dimod.{kind.__name__}, not {show(model)}")


def _starts(model: Any, options: dict[str, Any]) -> tuple[Array, int]:
    """The initial states in the model's order, tiled if that is asked for, and how many reads."""
    given, generator = options.get("initial_states"), options.get(_STARTS[1], "random")
    if generator not in ("none", "tile", "random"):
        raise InputError(f"{_STARTS[1]}={show(generator)} must be 'none', 'tile' or 'random'")
    size = len(model.variables)
    states = np.empty((0, size), np.int8)
    if given is not None:
        states, labels = dimod.as_samples(given, labels_type=dimod.variables.Variables)
        if len(states) and (strangers := model.variables ^ labels):
            raise InputError(
                f"initial_states and the model differ in the variable {show(next(iter(strangers)))}"
            )
        order = list(map(labels.index, model.variables)) if len(states) else []
        states = states[:, order].reshape(len(states), size)
    count = as_count(options.get("num_reads", len(states) or 1), "num_reads", 1)
    if count * size > MAX_ENTRIES or count > MAX_ENTRIES // 10:
        raise InputError(f"num_reads={count:,} rows of {size:,} variables would not fit in memory")
    if generator != "random" and len(states) < (count if generator == "none" else 1):
        raise InputError(f"initial_states has {len(states)} states, too few for {count} reads")
    return np.resize(states, (count, size)) if generator == "tile" else states[:count], count


def _search(problem: Any, count: int, starts: Any, options: dict[str, Any]) -> Result:
    """`solve`, from the best of the starts."""
    settings = {key: options[key] for key in (*_SEARCH, *_COMMON[1:-1]) if key in options}
    if "num_sweeps" in options and "max_sweeps" not in options:
        settings["max_sweeps"] = count * as_count(options["num_sweeps"], "num_sweeps", 1)
    if (interrupt := options.get("interrupt_function")) is not None:
        callback = settings.get("callback", lambda _: False)
        settings["callback"] = lambda result: callback(result) or interrupt()

    def rank(start: Any) -> tuple[float, float]:
        objective, violations = problem.judge(problem.state(start, "initial_states"))
        return sum(violations.values()), objective

    start = min(starts, key=rank, default=None)
    return solve(problem, solutions=min(count, MAX_SOLUTIONS), start=start, **settings)


def _ranked(result: Result, count: int) -> list[Array]:
    """The distinct answers, best first, and from the top again until there are enough."""
    states = [each.state for each in result.solutions] or [result.state]
    return [states[k % len(states)] for k in range(count)]


def _info(result: Result) -> dict[str, Any]:
    fields = ("bound", "conflict", "stop_reason", "seed", "sweeps", "elapsed")
    return {"status": str(result.status), **{name: getattr(result, name) for name in fields}}


def _values(bqm: Any, bits: Bits) -> Array:
    return 2 * bits - 1 if bqm.vartype is dimod.SPIN else bits


def _read(
    bqm: Any, problem: Any, count: int, regime: Regime, starts: Bits, options: dict[str, Any]
) -> tuple[Bits, dict[str, Any]]:
    seed, seconds = as_seed(options.get("seed")), as_seconds(options.get("time_limit"))
    interrupt = options.get("interrupt_function", lambda: False)
    end, bits = now() + (inf if seconds is None else seconds), np.empty((count, 0), np.int8)
    if problem.size:
        settings = seed, as_workers(options.get("workers")), lambda: interrupt() or now() > end
        bits = draw_reads(problem.network(), count, regime, starts, *settings)
    if regime.temperatures is None and len(starts := starts[: len(bits)]):
        given, found = (
            bqm.energies((_values(bqm, each), bqm.variables))
            for each in (starts, bits[: len(starts)])
        )
        bits[: len(starts)][given < found] = starts[given < found]
    return bits, {"seed": seed}


class HopfieldSampler(dimod.Sampler):
    """Samples dimod's models with hopsolve. `sample_ising` and `sample_qubo` work as `sample` does.

    >>> HopfieldSampler().sample_qubo({("a", "a"): -2, ("b", "b"): 1, ("a", "b"): 3}).first.energy
    np.float64(-2.0)
    """

    def __init__(self) -> None:
        self._parameters: dict[str, list[str]] = {
            name: [] for name in (*_COMMON, *_STARTS, *_SCHEDULE, *_SEARCH)
        }
        self._parameters["beta_schedule_type"] = ["beta_schedule_options"]
        self._properties = {"beta_schedule_options": SHAPES}

    @property
    def parameters(self) -> dict[str, list[str]]:
        """Each keyword, with the properties that bear on it."""
        return self._parameters

    @property
    def properties(self) -> dict[str, Any]:
        """The shapes that a schedule can have."""
        return self._properties

    def _options(self, given: dict[str, Any], is_constrained: bool = False) -> dict[str, Any]:
        known = self.remove_unknown_kwargs(**given)
        options = {key: value for key, value in known.items() if value is not None}
        if not callable(options.get("interrupt_function", print)):
            raise InputError(
                f"interrupt_function={show(known['interrupt_function'])} is not callable"
            )
        stated = [key for key in ("beta_range", "beta_schedule") if key in options]
        others = ["constraints"] * is_constrained + [key for key in _SEARCH if key in options]
        if stated and others:
            raise InputError(
                f"{stated[0]} asks for plain annealing, which cannot go with {others[0]}; without "
                "it, hopsolve measures its own temperatures"
            )
        return options

    def sample(
        self,
        bqm: Any,
        beta_range: Any = None,
        num_reads: Any = None,
        num_sweeps: Any = None,
        **options: Any,
    ) -> Any:
        """Sample a `BinaryQuadraticModel`, and return a `SampleSet` with a row for each read.

        Args:
            bqm: The model.
            beta_range: Inverse temperatures to follow to the letter. By default they are measured.
            num_reads: How many rows. They are independent unless a limit or a method is given.
            num_sweeps: The length of each read, 1,000 by default.
            options: The other keywords of `SimulatedAnnealingSampler`, such as `seed` and
                `initial_states`, and those of `hopsolve.solve`, such as `time_limit` and `workers`.
        """
        _check_kind(bqm, dimod.BinaryQuadraticModel, "bqm")
        given = {"beta_range": beta_range, "num_reads": num_reads, "num_sweeps": num_sweeps}
        options = self._options(options | given)
        regime = regime_of(**{key: options[key] for key in _SCHEDULE if key in options})
        problem, (states, count) = from_bqm(bqm), _starts(bqm, options)
        if states.size and not (np.isin(states, (0, 1)).all() or np.isin(states, (-1, 1)).all()):
            raise InputError("initial_states must hold bits or spins")
        starts = (states == 1).view(np.int8)
        is_limited = not options.keys().isdisjoint(("time_limit", *_SEARCH))
        if regime.temperatures is None and (is_limited or count == 1):
            budget = {} if is_limited else {"num_sweeps": regime.sweeps}
            result = _search(problem, count, starts, options | budget)
            bits, info = np.array(_ranked(result, count), np.int8), _info(result)
        else:
            bits, info = _read(bqm, problem, count, regime, starts, options)
        samples = _values(bqm, bits), bqm.variables
        if len(bits) <= _FEW_ROWS and bqm.dtype == np.float64:
            energies = np.array([problem.judge(row)[0] for row in bits], np.float64)
        else:
            energies = bqm.energies(samples)
        return _sample_set(samples, bqm.vartype, energies, info)

    def sample_cqm(self, cqm: Any, **options: Any) -> Any:
        """Search a `ConstrainedQuadraticModel`, with the limits of `hopsolve.solve`.

        The rows are the best distinct answers. If any is feasible, all are, so `first` can be
        trusted. Otherwise they hold the least violated point, and `info["status"]` says more.
        """
        _check_kind(cqm, dimod.ConstrainedQuadraticModel, "cqm")
        options = self._options(options, is_constrained=True)
        problem: Any = from_cqm(cqm)
        states, count = _starts(cqm, options)
        starts = [dict(zip(cqm.variables, state, strict=True)) for state in states.tolist()]
        result = _search(problem, count, starts, options)
        values = np.array(list(map(problem.own_values, _ranked(result, count))))
        samples = values, cqm.variables
        return dimod.SampleSet.from_samples_cqm(samples, cqm, info=_info(result), sort_labels=False)

    def sample_dqm(self, dqm: Any, **options: Any) -> Any:
        """Search a `DiscreteQuadraticModel`, as `sample_cqm` does. The samples hold its cases."""
        _check_kind(dqm, dimod.DiscreteQuadraticModel, "dqm")
        options = self._options(options, is_constrained=True)
        problem, (states, count) = from_dqm(dqm), _starts(dqm, options)
        groups = problem.rows.rows
        cases = np.arange(problem.size) - groups.starts[groups.owners()]
        if ((states < 0) | (states >= groups.lengths) | (states % 1 != 0)).any():
            raise InputError("initial_states must hold a case of each variable")
        result = _search(problem, count, states[:, groups.owners()] == cases, options)
        values = [groups.reduce(cases * bits, np.maximum) for bits in _ranked(result, count)]
        samples = np.array(values), dqm.variables
        return _sample_set(samples, "DISCRETE", dqm.energies(samples), _info(result))


def _sample_set(samples: tuple[Array, Any], vartype: Any, energies: Array, info: Any) -> Any:
    """As `SampleSet.from_samples` makes it, but without its passes over the labels."""
    values, variables = samples
    fields = [("sample", values.dtype, values.shape[1:]), ("energy", energies.dtype)]
    record = np.ones(len(values), [*fields, ("num_occurrences", int)])
    record["sample"], record["energy"] = values, energies
    return dimod.SampleSet(record.view(np.recarray), variables, info, vartype)
