"""Answers that are drawn on a grid: pairings, the queens' board and timetables."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.inputs.labels import Labels
from hopsolve.plots.figures import MOST_NAMED, plain_text

_MOST_CELLS = 1_000_000  # that are shaded
_MOST_WRITTEN = 400  # lessons


def _axes(ax: Any, rows: Labels, columns: Labels, words: tuple[str, str]) -> None:
    ax.set(xlim=(-0.5, max(len(columns), 1) - 0.5), ylim=(max(len(rows), 1) - 0.5, -0.5))
    ax.set(ylabel=words[0], xlabel=words[1])
    for axis, labels in ((ax.yaxis, rows), (ax.xaxis, columns)):
        if len(labels) <= MOST_NAMED:
            texts = list(map(plain_text, labels))
            turn = 90 * (axis is ax.xaxis and sum(map(len, texts)) > 60)
            axis.set_ticks(range(len(texts)), texts, fontsize=7, rotation=turn, parse_math=False)


def _marks(ax: Any, problem: Any, state: Array, **style: Any) -> None:
    items, side = np.flatnonzero(state >= 0), max(problem.size, problem.width, 1)
    ax.scatter(state[items], items, max((150 / side) ** 2, 1), linewidths=0, **style)
    _axes(ax, problem.items, problem.places, problem.axes)


def draw_pairing(ax: Any, problem: Any, state: Array) -> None:
    """The costs or the requests, with the chosen pairs marked. What is forbidden stays white."""
    if 0 < problem.size * problem.width <= _MOST_CELLS:
        table = np.full((problem.size, problem.width), np.nan)
        costs, barred = problem.costs, problem.is_forbidden
        table[problem.pairs()] = costs if barred is None else np.where(barred, np.nan, costs)
        ax.imshow(table, cmap="winter", alpha=0.35, aspect="auto", interpolation="nearest")
    _marks(ax, problem, state, color="tab:red")


def draw_board(ax: Any, problem: Any, state: Array) -> None:
    if 0 < problem.size <= MOST_NAMED:
        ax.imshow(np.indices((problem.size,) * 2).sum(axis=0) % 2, cmap="Greys", vmin=0, vmax=5)
    _marks(ax, problem, state, color="black", marker="*")
    ax.set_aspect("equal")


def draw_timetable(ax: Any, problem: Any, state: Array) -> None:
    """A row for each class, or each first resource of an event, coloured by the second: the
    teacher."""
    from matplotlib import colormaps

    lessons = np.flatnonzero(state >= 0)
    used = [[*problem.courses[k].resources, ("", ""), ("", "")] for k in problem.owners[lessons]]
    rows, teachers = (dict.fromkeys(each[k] for each in used) for k in (0, 1))
    places, shades = ({key: k for k, key in enumerate(keys)} for keys in (rows, teachers))
    grid = np.full((max(len(rows), 1), len(problem.periods)), np.nan)
    for each, period in zip(used, (state[lessons] // problem.width).tolist(), strict=True):
        grid[places[each[0]], period] = shades[each[1]] % 20
        if lessons.size <= _MOST_WRITTEN:
            text, turn = plain_text(each[1][1])[:10], 90 * (len(problem.periods) > 10)
            ax.text(
                period,
                places[each[0]],
                text,
                ha="center",
                va="center",
                fontsize=6,
                rotation=turn,
                parse_math=False,
            )
    ax.imshow(grid, colormaps["tab20"], vmin=-0.5, vmax=19.5, alpha=0.6, aspect="auto")
    _axes(ax, [label for _, label in rows], problem.periods, ("class", "period"))
