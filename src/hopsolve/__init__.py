"""Solve quadratic 0-1 programs with Hopfield-type networks.

Names load on first use, so that importing the package, and `hopsolve --help`, stay quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hopsolve.analysis.circuits import Circuit, netlist
    from hopsolve.analysis.linearised import Linearisation
    from hopsolve.api.analyzing import analyze
    from hopsolve.api.many import solve_many
    from hopsolve.api.methods import methods
    from hopsolve.api.report import Report
    from hopsolve.api.result import Result, Solution, Status
    from hopsolve.api.solving import solve
    from hopsolve.core.errors import InputError
    from hopsolve.engine.auto import Auto
    from hopsolve.exact.method import Exact
    from hopsolve.formats.answers import read_answer
    from hopsolve.formats.files import read
    from hopsolve.formats.writing import write
    from hopsolve.modeling.functions import abs, implies, maximum, minimum, sum_squares
    from hopsolve.modeling.model import Model
    from hopsolve.networks.gee.alternatives import alternative
    from hopsolve.networks.gee.annealed import Hopfield, Lagrangian, MeanField, SteepestDescent
    from hopsolve.networks.gee.baselines import GreedyKnapsack, LPRounding, ThreeOpt, TourAnnealing
    from hopsolve.networks.gee.mapping import Mapping
    from hopsolve.networks.gee.tabu import Tabu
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
    from hopsolve.problems.continuous import ContinuousProgram
    from hopsolve.problems.ising import Ising
    from hopsolve.problems.knapsack import Knapsack
    from hopsolve.problems.layouts import GraphMatching, QuadraticAssignment
    from hopsolve.problems.maxcut import MaxCut
    from hopsolve.problems.pairings import Assignment, Crossbar
    from hopsolve.problems.partition import Partition
    from hopsolve.problems.program import Program
    from hopsolve.problems.queens import Queens
    from hopsolve.problems.sets import Clique, IndependentSet, VertexCover
    from hopsolve.problems.timetable import Lesson, Timetable
    from hopsolve.problems.tours import HamiltonPath, Tour

__version__ = "0.4.0"

__all__ = [
    "Adiabatic",
    "Assignment",
    "AssociativeMemory",
    "Auto",
    "Circuit",
    "Clique",
    "Coloring",
    "ContinuousProgram",
    "Critical",
    "Crossbar",
    "Discrete",
    "Exact",
    "GraphMatching",
    "GreedyKnapsack",
    "HamiltonPath",
    "Hopfield",
    "HybridAnnealing",
    "IndependentSet",
    "InputError",
    "Ising",
    "Knapsack",
    "LPRounding",
    "Lagrangian",
    "Lesson",
    "Linearisation",
    "Mapping",
    "MaxCut",
    "MeanField",
    "Model",
    "NegativeDiagonal",
    "Partition",
    "Program",
    "QuadraticAssignment",
    "Queens",
    "Report",
    "Result",
    "Solution",
    "Status",
    "SteepestDescent",
    "StochasticAnnealing",
    "Tabu",
    "ThreeOpt",
    "Timetable",
    "Tour",
    "TourAnnealing",
    "VertexCover",
    "WeightAnnealing",
    "abs",
    "alternative",
    "analyze",
    "implies",
    "maximum",
    "methods",
    "minimum",
    "netlist",
    "read",
    "read_answer",
    "solve",
    "solve_many",
    "sum_squares",
    "write",
]

_HOMES = {
    "Clique": "problems.sets",
    "IndependentSet": "problems.sets",
    "VertexCover": "problems.sets",
    "Coloring": "problems.coloring",
    "Partition": "problems.partition",
    "Tour": "problems.tours",
    "HamiltonPath": "problems.tours",
    "QuadraticAssignment": "problems.layouts",
    "GraphMatching": "problems.layouts",
    "Assignment": "problems.pairings",
    "Crossbar": "problems.pairings",
    "Queens": "problems.queens",
    "Knapsack": "problems.knapsack",
    "Timetable": "problems.timetable",
    "Lesson": "problems.timetable",
    "Hopfield": "networks.gee.annealed",
    "SteepestDescent": "networks.gee.annealed",
    "MeanField": "networks.gee.annealed",
    "Lagrangian": "networks.gee.annealed",
    "Tabu": "networks.gee.tabu",
    "analyze": "api.analyzing",
    "Report": "api.report",
    "Circuit": "analysis.circuits",
    "netlist": "analysis.circuits",
    "Linearisation": "analysis.linearised",
    "alternative": "networks.gee.alternatives",
    "Mapping": "networks.gee.mapping",
    "ContinuousProgram": "problems.continuous",
    "TourAnnealing": "networks.gee.baselines",
    "ThreeOpt": "networks.gee.baselines",
    "GreedyKnapsack": "networks.gee.baselines",
    "LPRounding": "networks.gee.baselines",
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
    "read_answer": "formats.answers",
    "solve": "api.solving",
    "solve_many": "api.many",
    "write": "formats.writing",
    **dict.fromkeys(("abs", "implies", "maximum", "minimum", "sum_squares"), "modeling.functions"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hopsolve' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"hopsolve.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
