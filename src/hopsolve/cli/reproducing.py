"""The command `reproduce`."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track

from hopsolve.cli import text
from hopsolve.cli.commands import print_json
from hopsolve.core.errors import InputError, show
from hopsolve.experiments.index import EXPERIMENTS
from hopsolve.experiments.table import Comparison
from hopsolve.plots.figures import check_picture_path, new_axes, save

_HEADER = "case", "method", "published", "measured", "published time", "time"


def _table(rows: list[Comparison]) -> str:
    cells = [_HEADER] + [
        (
            case,
            method,
            text.number(published),
            text.number(measured),
            f"{theirs:.2f} s",
            f"{ours:.3f} s",
        )
        for case, method, published, measured, theirs, ours in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def _plot(rows: list[Comparison], path: Path) -> None:
    ax, cases = new_axes(), list(dict.fromkeys(row.case for row in rows))
    methods = list(dict.fromkeys(row.method for row in rows))
    for place, method in enumerate(methods):
        own = [row for row in rows if row.method == method]
        at = np.array([cases.index(row.case) for row in own]) + 0.15 * (place - len(methods) / 2)
        ax.plot(at, [100 * (row.measured / row.published - 1) for row in own], "o", label=method)
    ax.axhline(0, color="0.6")
    ax.set_xticks(range(len(cases)), cases, fontsize=8)
    ax.set_ylabel("measured over published, %")
    ax.legend(frameon=False)
    save(ax.figure, path)


def reproduce(
    slug: str | None, data: Path | None, seed: int, as_json: bool, plot: Path | None
) -> None:
    if slug is None:
        summaries = {name: experiment.summary for name, experiment in EXPERIMENTS.items()}
        return (
            print_json({"experiments": summaries}) if as_json else text.say(text.aligned(summaries))
        )
    if slug != "all" and slug not in EXPERIMENTS:
        raise InputError(
            f"{show(slug)} is no experiment; choose from all, {', '.join(EXPERIMENTS)}"
        )
    if plot is not None:
        check_picture_path(plot)
    plans = {
        name: EXPERIMENTS[name].runs(data, seed) for name in EXPERIMENTS if slug in (name, "all")
    }
    console, tables = Console(stderr=True), {}
    for name, runs in plans.items():
        watched = track(
            runs, name, console=console, transient=True, disable=not console.is_terminal
        )
        tables[name] = [run() for run in watched]
    if as_json:
        print_json(
            {
                "experiments": {
                    name: [row._asdict() for row in rows] for name, rows in tables.items()
                }
            }
        )
    else:
        text.say("\n\n".join(f"{name}\n{_table(rows)}" for name, rows in tables.items()))
    if plot is not None:
        _plot([row for rows in tables.values() for row in rows], plot)
    return None
