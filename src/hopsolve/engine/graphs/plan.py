"""Which engine `auto` gives a problem on a graph."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from hopsolve.core.protocols import Request
from hopsolve.core.steps import Plan, Steps
from hopsolve.engine.graphs.coloring import plan_coloring
from hopsolve.engine.graphs.node_sets import plan_clique, plan_independent
from hopsolve.engine.graphs.partitions import plan_partition
from hopsolve.problems.coloring import Coloring
from hopsolve.problems.labelled import Labelling
from hopsolve.problems.partition import Partition
from hopsolve.problems.sets import Clique, IndependentSet, VertexCover
from hopsolve.problems.stated import Stated

_PLANS: dict[type, Callable[..., Steps[None]]] = {
    Clique: plan_clique,
    IndependentSet: plan_independent,
    VertexCover: plan_independent,
    Coloring: plan_coloring,
    Partition: plan_partition,
}
_MOST_LISTED = 1000  # bits of a program in which several solutions are sought
_MOST_PROVED = 48  # bits of a partition's program, whose tree search can prove its answer


def graph_plan(problem: Stated, request: Request) -> Plan | None:
    """None where the problem's `program()` serves better."""
    bits = problem.bit_count if isinstance(problem, Labelling) else problem.size
    if request.solutions > 1 and bits <= _MOST_LISTED:
        return None
    if isinstance(problem, Partition) and (bits <= _MOST_PROVED or (problem.weights < 0).any()):
        return None
    plan = next(plan for kind, plan in _PLANS.items() if isinstance(problem, kind))
    return partial(plan, problem, request)
