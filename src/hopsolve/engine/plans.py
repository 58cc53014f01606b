"""Which engine `auto` gives each kind of problem that is not a program."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from hopsolve.core.protocols import Request
from hopsolve.core.steps import Plan

_GRAPH_KINDS = "clique", "independent-set", "vertex-cover", "coloring", "partition"
# A module, which loads when it is first needed, and its function of a problem and a request.
_PLANNERS = {
    **dict.fromkeys(_GRAPH_KINDS, ("graphs.plan", "graph_plan")),
    **dict.fromkeys(("tour", "path"), ("routes.plan", "plan_route")),
    "quadratic-assignment": ("placements.layouts", "plan_layout"),
    "graph-matching": ("placements.layouts", "plan_layout"),
    **dict.fromkeys(("assignment", "crossbar"), ("placements.pairings", "plan_pairing")),
    "queens": ("placements.queens", "plan_queens"),
    "timetable": ("placements.timetables", "plan_timetable"),
}


def own_plan(problem: Any, request: Request) -> Plan | None:
    """None where the problem's `program()` serves better."""
    module, planner = _PLANNERS[problem.kind]
    return getattr(import_module(f"hopsolve.engine.{module}"), planner)(problem, request)
