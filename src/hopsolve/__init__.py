"""Solve quadratic 0-1 programs with Hopfield-type networks.

Names load on first use, so that importing the package, and `hopsolve --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hopsolve.api.methods import methods
    from hopsolve.api.result import Result, Solution, Status
    from hopsolve.api.solving import solve
    from hopsolve.core.errors import InputError
    from hopsolve.engine.auto import Auto
    from hopsolve.exact.method import Exact
    from hopsolve.formats.files import read, write
    from hopsolve.modeling.functions import abs, implies, maximum, minimum, sum_squares
    from hopsolve.modeling.model import Model
    from hopsolve.networks.mandoi import (
        Adiabatic,
        Critical,
        Discrete,
        HybridAnnealing,
        NegativeDiagonal,
        StochasticAnnealing,
        WeightAnnealing,
    )
    from hopsolve.networks.memory import AssociativeMemory
    from hopsolve.problems.coloring import Coloring
    from hopsolve.problems.ising import Ising
    from hopsolve.problems.maxcut import MaxCut
    from hopsolve.problems.partition import Partition
    from hopsolve.problems.program import Program
    from hopsolve.problems.sets import Clique, IndependentSet, VertexCover

__version__ = "0.2.0"

__all__ = [
    "Adiabatic",
    "AssociativeMemory",
    "Auto",
    "Clique",
    "Coloring",
    "Critical",
    "Discrete",
    "Exact",
    "HybridAnnealing",
    "IndependentSet",
    "InputError",
    "Ising",
    "MaxCut",
    "Model",
    "NegativeDiagonal",
    "Partition",
    "Program",
    "Result",
    "Solution",
    "Status",
    "StochasticAnnealing",
    "VertexCover",
    "WeightAnnealing",
    "abs",
    "implies",
    "maximum",
    "methods",
    "minimum",
    "read",
    "solve",
    "sum_squares",
    "write",
]

_HOMES = {
    "Clique": "problems.sets",
    "IndependentSet": "problems.sets",
    "VertexCover": "problems.sets",
    "Coloring": "problems.coloring",
    "Partition": "problems.partition",
    "AssociativeMemory": "networks.memory",
    "Adiabatic": "networks.mandoi",
    "Critical": "networks.mandoi",
    "Discrete": "networks.mandoi",
    "HybridAnnealing": "networks.mandoi",
    "NegativeDiagonal": "networks.mandoi",
    "StochasticAnnealing": "networks.mandoi",
    "WeightAnnealing": "networks.mandoi",
    "Auto": "engine.auto",
    "Exact": "exact.method",
    "InputError": "core.errors",
    "Ising": "problems.ising",
    "MaxCut": "problems.maxcut",
    "Model": "modeling.model",
    "Program": "problems.program",
    "Result": "api.result",
    "Solution": "api.result",
    "Status": "api.result",
    "methods": "api.methods",
    "read": "formats.files",
    "solve": "api.solving",
    "write": "formats.files",
    **dict.fromkeys(("abs", "implies", "maximum", "minimum", "sum_squares"), "modeling.functions"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hopsolve' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"hopsolve.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
