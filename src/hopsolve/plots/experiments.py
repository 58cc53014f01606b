"""The figures of the papers' experiments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_CURVES_HEIGHT = 16  # in rows of a table


def _compare(ax: Any, rows: Sequence[Any]) -> None:
    """Published and measured values, with their standard errors."""
    places = np.arange(len(rows))
    published = np.array([(row.published, row.published_error) for row in rows], float)
    measured = np.array([(row.measured, row.error) for row in rows], float)
    for label, pairs, shift in (("published", published, -0.15), ("measured", measured, 0.15)):
        ax.errorbar(pairs[:, 0], places + shift, None, np.nan_to_num(pairs[:, 1]), "o", label=label)
    ax.set_yticks(places, [f"{row.case}: {row.method}" for row in rows], fontsize=7)
    ax.set(ylim=(len(rows) - 0.5, -0.5))


def _curves(ax: Any, rows: Sequence[Any], axes: tuple[str, str]) -> None:
    for method in dict.fromkeys(row.method for row in rows if row.curve):
        points = [point for row in rows if row.method == method for point in row.curve]
        ax.plot(*np.transpose(points), ".-", label=method, alpha=0.8)
    ax.set(xlabel=axes[0], ylabel=axes[1], aspect="equal" if axes == ("x", "y") else "auto")


def draw_tables(
    tables: Mapping[str, Sequence[Any]], labels: Mapping[str, tuple[str, str] | None]
) -> Any:
    """An experiment whose axes have `labels` gets its curves, and any other its table."""
    from matplotlib.figure import Figure

    heights = [_CURVES_HEIGHT if labels[name] else len(rows) + 3 for name, rows in tables.items()]
    figure = Figure(figsize=(8, 0.6 + 0.22 * sum(heights)), layout="constrained")
    axes = figure.subplots(len(tables), squeeze=False, height_ratios=heights)[:, 0]
    for ax, (name, rows) in zip(axes, tables.items(), strict=True):
        if (named := labels[name]) is None:
            _compare(ax, rows)
        else:
            _curves(ax, rows, named)
        ax.set(title=name)
        ax.legend(fontsize=7)
    return figure
