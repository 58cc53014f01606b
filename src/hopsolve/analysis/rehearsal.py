"""What `auto` does with a problem, found out by starting it."""

from __future__ import annotations

from math import inf
from typing import Any, NamedTuple

from hopsolve.core.protocols import Request
from hopsolve.engine.auto import Auto
from hopsolve.kernels.compiling import now
from hopsolve.problems.stated import Stated

_SLICE, _SEARCH = 2e6, 1e8  # ticks; the search goes on for a while, in case a proof is near

_SETS = "reductions, and then annealing and tabu search in turns, as it asks for an independent set"
_SWAPS = "pools of orders improved by swaps, as it is a permutation under a Kronecker product"
_ROUTES = (
    "Lin and Kernighan's search and the merging of tours, which keep every tour valid; "
    "up to about 20 cities, dynamic programming"
)
# By the engine that a plan has named, or else by the kind of problem.
_ENGINES = {
    "presolve": "presolve alone, which settles it",
    "enumeration": "enumeration, as it is small enough to try every state",
    "tree": "a tree search, as it is small enough to search whole",
    "knapsack": "dynamic programming, as it has one inequality and a linear objective",
    "annealing": "annealing of many replicas side by side, with selection, as it is sparse",
    "merging": "short anneals that are merged, as replicas share most of their structure",
    "tiles": "annealing and merging of one tile at a time, as it is very large and like a mesh",
    "bifurcation": "simulated bifurcation, as it is dense and its fields are like a spin glass's",
    "dense annealing": "annealing that keeps its fields, as it is dense and has a bias",
    "recovered": "the engine for constraints beside the usual ones, as it has one-hot or counting "
    "rows folded in as penalties; stating them as constraints would have them rechecked",
    "route": _ROUTES,
    "hopping": "basin hopping, as it looks like constraints folded in as penalties; "
    "stating them as constraints would serve better",
    "multipliers": "Potts neurons for its groups and multiplier neurons for its other rows, "
    "as it has constraints",
    "priced multipliers": "Potts and multiplier neurons guided by the LP relaxation, "
    "as it has constraints and a linear objective",
    **dict.fromkeys(("pairs", "independent-set", "vertex-cover"), _SETS),
    **dict.fromkeys(("swaps", "quadratic-assignment", "graph-matching"), _SWAPS),
    **dict.fromkeys(("tour", "path"), _ROUTES),
    **dict.fromkeys(("assignment", "crossbar"), "SciPy's exact routine, as it is a matching"),
    "clique": "branch and bound, and local search on the densest core, as it asks for a clique",
    "coloring": "tabu search that gives up one colour at a time, as it asks for a colouring",
    "partition": "coarsening and refinement, as it asks for a balanced partition",
    "queens": "a direct construction, as one is known for every board that has an answer",
    "timetable": "trades of periods that keep each class free of clashes, as it is a timetable",
    "continuous": "projected descent, or with entropy Hopfield's network, as it is continuous",
}


class Rehearsal(NamedTuple):
    engine: str | None  # None if the time was up first
    left: tuple[int, int] | None  # the variables and rows after presolve, if there is one
    is_feasible: bool | None
    conflict: list[str]
    is_solved: bool


def rehearse(problem: Stated, seed: int, end: float) -> Rehearsal:
    """As with no limit on the search, until the clock reaches `end`."""
    search = Auto().start(problem, Request(seed, None, 1, 1, False))
    verdicts = [problem.judge(problem.blank())]
    searched, conflict, is_proved = 0.0, None, False
    facts: dict[str, Any] = {}
    try:
        while now() < end and (searched < _SEARCH or facts.get("engine") == "presolve"):
            step = search.advance(_SLICE, inf)
            facts, conflict, is_proved = step.facts, step.conflict, step.proved
            verdicts += map(problem.judge, step.candidates)
            searched += step.work * (search.sweep_work < inf)
            if step.finished or is_proved:
                break
    finally:
        search.close()
    values = [objective for objective, violations in verdicts if not violations]
    if conflict is not None and not values:
        return Rehearsal("a proof that no point is feasible", None, False, list(conflict), False)
    best = (min if problem.sense == "min" else max)(values, default=None)
    is_solved = best is not None and is_proved and problem.vouches_for(best)
    name = facts.get("engine", problem.kind)
    if name == "presolve" and not is_proved:  # the engine had not been chosen yet
        name = None
    return Rehearsal(_ENGINES.get(name), facts.get("left"), bool(values) or None, [], is_solved)
