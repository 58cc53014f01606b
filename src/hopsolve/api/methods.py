"""The table of methods."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from hopsolve.core.errors import InputError, show
from hopsolve.core.protocols import Method, Problem
from hopsolve.engine.auto import Auto
from hopsolve.exact.method import Exact
from hopsolve.networks import mandoi
from hopsolve.networks.gee import annealed, baselines, tabu

_ALL: tuple[Method, ...] = (
    Auto(),
    Exact(),
    annealed.Hopfield(),
    annealed.SteepestDescent(),
    annealed.MeanField(),
    tabu.Tabu(),
    annealed.Lagrangian(),
    mandoi.Discrete(),
    mandoi.StochasticAnnealing(),
    mandoi.WeightAnnealing(),
    mandoi.HybridAnnealing(),
    mandoi.Adiabatic(),
    mandoi.NegativeDiagonal(),
    mandoi.Critical(),
    baselines.TourAnnealing(),
    baselines.ThreeOpt(),
    baselines.GreedyKnapsack(),
    baselines.LPRounding(),
)
_CLASSES = tuple(type(method) for method in _ALL)

methods: Mapping[str, Method] = MappingProxyType({method.name: method for method in _ALL})


def method_for(problem: Problem, given: Any) -> Method:
    """The method that a name or a settings object stands for, if it takes this problem."""
    method = methods.get(given) if isinstance(given, str) else given
    if not isinstance(method, _CLASSES):
        raise InputError(f"method={show(given)} is unknown; choose from {', '.join(methods)}")
    if (refusal := method.refusal(problem)) is not None:
        able = ", ".join(name for name, other in methods.items() if other.refusal(problem) is None)
        raise InputError(f"method={method.name!r} {refusal}; these take this problem: {able}")
    return method
