"""Which picture shows the answer of each kind of problem."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.plots import grids, points
from hopsolve.plots.graphs import draw_graph

Drawing = Callable[[Any, Any, Array], None]  # of axes, a problem and a state

_DRAWINGS: dict[str, Drawing] = {
    "tour": points.draw_route,
    "path": points.draw_route,
    "graph-matching": points.draw_matching,
    "quadratic-assignment": points.draw_layout,
    "knapsack": points.draw_knapsack,
    "assignment": grids.draw_pairing,
    "crossbar": grids.draw_pairing,
    "queens": grids.draw_board,
    "timetable": grids.draw_timetable,
}


def _on_graph(ax: Any, problem: Any, state: Array) -> None:
    draw_graph(ax, problem.edges, problem.names, state, problem.kind)


def drawing_for(problem: Any) -> Drawing | None:
    return _on_graph if hasattr(problem, "edges") else _DRAWINGS.get(problem.kind)
