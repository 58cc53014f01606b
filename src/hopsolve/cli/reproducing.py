"""The command `reproduce`."""

from __future__ import annotations

from pathlib import Path

from rich.console import Console
from rich.progress import track

from hopsolve.cli import text
from hopsolve.cli.commands import print_json
from hopsolve.core.errors import InputError, show
from hopsolve.core.text import aligned, number
from hopsolve.experiments.index import EXPERIMENTS
from hopsolve.experiments.table import Comparison
from hopsolve.plots.experiments import draw_tables
from hopsolve.plots.figures import check_picture_path, save

_HEADER = "case", "method", "published", "measured", "published time", "time", ""


def _figure(value: float | None, error: float | None) -> str:
    if value is None:
        return ""
    if error is None:
        return number(round(value, 3))
    return "{0:.{2}f} ± {1:.{2}f}".format(value, error, 3 if 0 < error < 0.01 else 2)


def _table(rows: list[Comparison]) -> str:
    """Without the columns that are empty."""
    cells = [_HEADER] + [
        (
            *(row.case, row.method),
            *(_figure(row.published, row.published_error), _figure(row.measured, row.error)),
            "" if row.published_seconds is None else f"{row.published_seconds:.2f} s",
            *(f"{row.seconds:.3f} s", row.remark),
        )
        for row in rows
    ]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    padded = ([cell.ljust(max(map(len, column))) for cell in column] for column in columns)
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def reproduce(
    slug: str | None, data: Path | None, seed: int, as_json: bool, plot: Path | None
) -> None:
    if slug is None:
        summaries = {name: experiment.summary for name, experiment in EXPERIMENTS.items()}
        return print_json({"experiments": summaries}) if as_json else text.say(aligned(summaries))
    if slug != "all" and slug not in EXPERIMENTS:
        raise InputError(
            f"{show(slug)} is no experiment; choose from all, {', '.join(EXPERIMENTS)}"
        )
    if plot is not None:
        check_picture_path(plot)
    names = [name for name, each in EXPERIMENTS.items() if data or not each.needs_data]
    plans = {
        name: EXPERIMENTS[name].runs(data, seed) for name in (names if slug == "all" else [slug])
    }
    if slug == "all" and (skipped := EXPERIMENTS.keys() - plans.keys()):
        text.say(f"leaving out {', '.join(sorted(skipped))}, for want of --data", aside=True)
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
        save(draw_tables(tables, {name: EXPERIMENTS[name].axes for name in tables}), plot)
    return None
