"""The tables and the plot of `docs/benchmarks.md`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import inf
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

Rows = list[dict[str, Any]]

DOCS = Path(__file__).parent.parent / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def duration(seconds: float | None) -> str:
    if seconds is None or seconds == inf:
        return "missed"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.1f}×"


def _race_table(rows: Rows, title: str) -> str:
    ratios = [row["ratio"] for row in rows]
    header = "Instance", "Variables", "Value", "Best peer", "Its time", "hopsolve", "Sooner by"
    cells = (
        (
            *(row["instance"], f"{row['size']:,}", f"{row['value']:.9g}", row["peer"]),
            *(duration(row["peer_seconds"]), duration(row["seconds"]), times(row["ratio"])),
        )
        for row in rows
    )
    summary = f"geometric mean **{times(geometric_mean(ratios))}**, least {times(min(ratios))}"
    return f"{title} ({len(rows)} instances): {summary}.\n\n{table(header, cells)}"


def races(rows: Rows) -> str:
    titles = {True: "The peer is still improving at 10 s", False: "The peer has settled sooner"}
    groups = {title: [r for r in rows if r["improving"] == key] for key, title in titles.items()}
    return "\n\n".join(_race_table(group, title) for title, group in groups.items() if group)


def quality(rows: Rows) -> str:
    gset = [row for row in rows if re.fullmatch(r"G\d+", row["instance"])]
    others = [row for row in rows if row not in gset]
    missed = [row for row in others if row["gap"] > 0]
    gaps = [row["gap"] for row in gset] or [0.0]
    header = "Instance", "Variables", "Best known", "Median", "Gap", "Seeds at best", "Median time"
    cells = (
        (
            *(row["instance"], f"{row['size']:,}", f"{row['best']:.9g}", f"{row['value']:.9g}"),
            *(f"{row['gap']:.3f}%", row["hits"], duration(row["seconds"])),
        )
        for row in gset + missed
    )
    return (
        f"Gset ({len(gset)} graphs): mean gap **{fmean(gaps):.3f}%**, largest {max(gaps):.3f}%. "
        f"Of the other {len(others)} files, {len(others) - len(missed)} reach their listed value."
        f"\n\n{table(header, cells)}"
    )


def plot_races(rows: Rows, path: Path) -> None:
    from matplotlib.figure import Figure

    rows = sorted((row for row in rows if row["seconds"]), key=lambda row: row["seconds"])
    ours, theirs = ([row[key] for row in rows] for key in ("seconds", "peer_seconds"))
    names = [row["instance"] for row in rows]
    figure = Figure(figsize=(7.5, 1.2 + 0.24 * len(rows)), layout="constrained")
    ax = figure.subplots()
    ax.hlines(names, ours, theirs, color="0.8", zorder=0)
    ax.plot(ours, names, "o", label="hopsolve")
    ax.plot(theirs, names, "s", label="best peer")
    ax.set(xscale="log", xlabel="seconds to the same value, on one core")
    ax.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=100)


def publish(section: str, text: str) -> None:
    """Replace what stands between a section's two markers in the docs."""
    path = DOCS / "benchmarks.md"
    start, end = f"<!-- {section} -->", f"<!-- /{section} -->"
    before, _, rest = path.read_text(encoding="utf-8").partition(start)
    path.write_text(f"{before}{start}\n{text}\n{rest[rest.index(end) :]}", encoding="utf-8")
