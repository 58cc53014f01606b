"""The picture of an analysis."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.plots.figures import plain_text

_MOST_BARS = 20


def _ranges(ax: Any, outline: Any) -> None:
    names = {"rows": "row_range", "linear terms": "linear_range", "products": "product_range"}
    for name, attribute in names.items():
        if extent := getattr(outline, attribute, None):
            ax.semilogx(extent, [name, name], "o-", linewidth=4)
    ax.margins(0.15)
    ax.set(title="sizes of the coefficients")


def _spectrum(ax: Any, report: Any) -> None:
    if report.spectrum is not None:
        ax.plot(np.arange(report.spectrum.size) + 1, report.spectrum, ".", markersize=3)
    elif report.eigenvalues is not None:
        ax.plot(["largest", "least"], report.eigenvalues[::-1], "o")
        ax.margins(0.3)
    ax.set(title="eigenvalues within the subspace", xlabel="mode")


def _vertex(ax: Any, report: Any) -> None:
    if report.witness:
        ranked = sorted(report.witness.items(), key=lambda item: abs(item[1] - 0.5))
        names, values = zip(*ranked[:_MOST_BARS], strict=True)
        ax.barh(range(len(values)), values)
        ax.set_yticks(range(len(names)), map(plain_text, names), parse_math=False, fontsize=7)
        ax.set(xlim=(0, 1), title="a fractional vertex")
    else:
        ax.set(title="the polytope is " + ("integral" if report.integral else "undecided"))
    if report.sampled:
        ax.set(xlabel=f"{report.integral_share:.0%} of {report.sampled:,} sampled are 0-1")


def draw_report(report: Any) -> Any:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3.6), layout="constrained")
    axes = figure.subplots(1, 3)
    _ranges(axes[0], report.outline)
    _spectrum(axes[1], report)
    _vertex(axes[2], report)
    for ax in axes:
        if not ax.has_data():
            ax.set(xticks=[], yticks=[])
    figure.suptitle(report.kind + ", infeasible" * (report.feasible is False))
    return figure
