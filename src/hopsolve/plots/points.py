"""Answers that are drawn among points: routes, matchings, layouts and knapsacks."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.metrics import METRICS
from hopsolve.inputs.labels import Labels
from hopsolve.plots.figures import MOST_NAMED, plain_text
from hopsolve.plots.graphs import flattened, spread_out

_PIVOTS = 200  # columns of a matrix of distances that are enough to lay it out
_MOST_LINES = 3000


def _from_matrix(distances: Array) -> Floats:
    """Points in the plane at about these distances."""
    pivots = np.arange(0, len(distances), 1 + len(distances) // _PIVOTS)
    both = (distances[:, pivots] + distances[pivots].T) / 2
    both[pivots, np.arange(pivots.size)] = 0
    finite = both[np.isfinite(both)]
    return (
        flattened(np.abs(both.clip(max=1.5 * finite.max(initial=0))))
        if both.size
        else both.reshape(0, 2)
    )


def _plane(points: Floats) -> Floats:
    return np.pad(points[:, :2], ((0, 0), (0, max(2 - points.shape[1], 0))))


def _dots(ax: Any, places: Floats, names: Labels, color: str = "tab:blue") -> None:
    ax.scatter(*places.T, s=min(30, 3000 / (len(places) + 1)), color=color, zorder=3, linewidths=0)
    for place, name in zip(places, names if len(names) <= MOST_NAMED else (), strict=False):
        ax.annotate(
            plain_text(name),
            place,
            (3, 3),
            textcoords="offset points",
            fontsize=7,
            parse_math=False,
        )
    ax.set(aspect="equal", xticks=[], yticks=[])


def _lines(ax: Any, tails: Floats, heads: Floats, **style: Any) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(np.stack([tails, heads], axis=1)), **style))


def draw_route(ax: Any, problem: Any, state: Array) -> None:
    """Without points, the cities are placed by their distances."""
    lengths, cities = problem.lengths, state[state >= 0]
    places = _from_matrix(problem.matrix()) if lengths.metric is None else _plane(lengths.values)
    if lengths.metric and METRICS[lengths.metric].radius:  # longitude runs across
        places = places[:, ::-1]
    cities = np.append(cities, cities[: int(problem.is_closed)])
    ax.plot(*places[cities].T, color="0.25", linewidth=min(1.3, 60 / (cities.size + 1) ** 0.5))
    _dots(ax, places, problem.names)


def _unit(places: Floats) -> Floats:
    places = places - places.sum(axis=0) / max(len(places), 1)
    return places / (np.abs(places).max(initial=0) or 1)


def draw_matching(ax: Any, problem: Any, state: Array) -> None:
    """The two side by side, with a line and a colour for each matched pair."""
    from matplotlib import colormaps

    sides = []
    for k, (weights, names) in enumerate(
        zip(problem.matrices, (problem.items, problem.places), strict=True)
    ):
        tails, heads = np.triu(weights, 1).nonzero()
        is_drawn = problem.points is None and weights.size
        places = (
            spread_out(len(weights), tails, heads)
            if is_drawn
            else _plane(problem.points[k] if problem.points else np.empty((0, 2)))
        )
        places = _unit(places) + np.array([2.6 * k, 0])
        if is_drawn:
            _lines(ax, places[tails[:_MOST_LINES]], places[heads[:_MOST_LINES]], colors="0.6")
        _dots(ax, places, names, "0.2")
        sides.append(places)
    items = np.flatnonzero(state >= 0)
    colors = colormaps["turbo"]((sides[0][items, 1] + 1) / 2)
    _lines(ax, sides[0][items], sides[1][state[items]], colors=colors, linewidths=0.8, alpha=0.7)


def draw_layout(ax: Any, problem: Any, state: Array) -> None:
    """The places by their distances, each with its facility, and the heaviest flows."""
    places, items = _from_matrix(problem.distance), np.flatnonzero(state >= 0)
    _dots(ax, places, (), "0.8")
    flows = np.triu(np.abs(problem.flow + problem.flow.T)[np.ix_(items, items)], 1) * 1.0
    heaviest = np.argsort(-flows, axis=None)[: min(3 * items.size, np.count_nonzero(flows))]
    tails, heads = (places[state[items[ends]]] for ends in np.unravel_index(heaviest, flows.shape))
    widths = 3 * flows.ravel()[heaviest] / (flows.max(initial=0) or 1)
    _lines(ax, tails, heads, colors="tab:orange", linewidths=widths, alpha=0.7)
    _dots(ax, places[state[items]], [problem.items[k] for k in items])


def draw_knapsack(ax: Any, problem: Any, state: Array) -> None:
    """Each item's value against its weight, or with several rows its mean share of them."""
    rows, is_single = problem.rows, len(problem.rows) == 1
    shares = (
        np.ones(1) if is_single else 1 / np.where(rows.upper, np.abs(rows.upper), 1) / len(rows)
    )
    weights, size = rows.rows.weighted(shares, problem.size), min(30, 6000 / (problem.size + 1) + 1)
    for bit, color, label in ((0, "0.7", "left"), (1, "tab:orange", "packed")):
        ax.scatter(weights[state == bit], problem.linear[state == bit], size, color, label=label)
    ax.set(xlabel="weight" if is_single else "mean share of the capacities", ylabel="value")
    ax.legend()
