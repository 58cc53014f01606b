"""A report in plain words."""

from __future__ import annotations

from itertools import islice
from textwrap import fill
from typing import Any

from hopsolve.analysis.outline import Outline
from hopsolve.core.text import printable

_SHOWN = 8  # names
_WIDE = 1e6  # a ratio of coefficients that is worth a warning
# By whether the polytope is integral, and whether the objective is linear.
_OUTLOOKS = {
    (True, True): "integral and linear: descent alone ends at an optimum",
    (True, False): "integral and not linear: annealing ends at a valid point, not always the best",
    (False, True): "fractional and linear: descent gives the LP bound, but its end may round to "
    "no valid point; tabu looks further",
    (False, False): "fractional, with no linear objective to follow: nothing is promised; "
    "tabu is the network to try",
}


def outlook(report: Any) -> str | None:
    if (outline := report.outline) is None or report.feasible is False or not outline.variables:
        return None
    if report.kind == "continuous":
        return "continuous: descent ends at a local optimum, which is the best if it is convex"
    is_linear = not (outline.products or outline.soft_rows)
    if report.integral:
        return _OUTLOOKS[True, is_linear]
    words = _OUTLOOKS[False, is_linear and outline.linear_range is not None]
    return words if report.integral is False else f"undecided, so count on no more than for {words}"


def _some(items: Any, count: int) -> str:
    rest = f", and {count - _SHOWN:,} more" if count > _SHOWN else ""
    return ", ".join(islice(items, _SHOWN)) + rest


def _size(outline: Outline) -> dict[str, str]:
    if not outline.variables:
        return {"size": "empty: it has no variables, so its objective is a constant"}
    kinds = f"{outline.equalities:,} equalities, {outline.soft_rows:,} soft"
    rows = f"rows: {outline.rows:,} ({kinds}), with {outline.row_entries:,} entries"
    products = f"products: {outline.products:,}, or {100 * outline.density:.3g}% of all pairs"
    ranges = {
        "products": outline.product_range,
        "linear terms": outline.linear_range,
        "rows": outline.row_range,
    }
    extents = [
        f"{name} {extent[0]:.3g} to {extent[1]:.3g}"
        + " (so wide that the small ones hardly steer a network)" * (extent[1] > _WIDE * extent[0])
        for name, extent in ranges.items()
        if extent
    ]
    return {
        "size": f"variables: {outline.variables:,}; {products}; "
        + (rows if outline.rows else "no rows"),
        "coefficients": "; ".join(extents),
    }


def _feasibility(report: Any) -> str:
    if report.feasible is False:
        names = _some(map(printable, report.conflict), len(report.conflict))
        return "infeasible" + f"; these cannot all hold: {names}" * bool(names)
    if report.solved:
        return "yes, and the optimum was proved during this analysis"
    return "yes: a feasible point is known" if report.feasible else "not known yet"


def _presolve(report: Any) -> str:
    if report.presolved is None:
        return ""
    (variables, rows), outline = report.presolved, report.outline
    if outline is None:
        return f"variables left: {variables:,}"
    words = f"variables removed: {outline.variables - variables:,} of {outline.variables:,}"
    return words + f"; rows removed: {max(outline.rows - rows, 0):,}" * bool(outline.rows)


def _polytope(report: Any) -> str:
    if report.feasible is False or report.outline is None or "integrality" in report.skipped:
        return ""
    if report.integral:
        cause = "are totally unimodular" if report.outline.rows else "are only the cube's"
        return f"integral, as its constraints {cause}"
    words = "undecided: no proof, and no fractional vertex was found"
    if report.witness:
        parts = [(name, value) for name, value in report.witness.items() if value < 1 - 1e-9]
        shown = _some((f"{printable(name)}={value:.6g}" for name, value in parts), len(parts))
        words = f"not integral: one vertex has {shown}"
    if report.sampled:
        low, high = report.integral_interval
        words += f"; {report.integral_share:.0%} of {report.sampled:,} sampled vertices are 0-1"
        words += f" (95% interval {low:.0%} to {high:.0%})"
    return words


def _dynamics(report: Any) -> dict[str, str]:
    if report.eigenvalues is None or report.feasible is False or not any(report.eigenvalues):
        return {}
    motion = "no bias, so the starting noise picks the way along the dominant mode"
    if report.bias:
        motion = f"first along the bias, of length {report.bias:.4g}, then the dominant mode"
    if report.alignment is not None and report.alignment < 1e-6:
        motion += "; they are orthogonal, so run pairs of starts, and try an alternative objective"
    elif report.alignment is not None:
        motion += f"; their cosine is {report.alignment:.2g}"
    critical = f"γ {report.critical_gamma:.4g}, temperature {report.critical_temperature:.4g}"
    return {
        "eigenvalues": "{:.4g} to {:.4g}; critical ".format(*report.eigenvalues) + critical,
        "early motion": motion,
    }


def in_words(report: Any) -> str:
    rows: dict[str, Any] = _size(report.outline) if report.outline else {"size": f"{report.size:,}"}
    rows |= {
        "structure": "; ".join(report.structure),
        "feasible": _feasibility(report),
        "presolve": _presolve(report),
        "auto runs": report.auto,
        "polytope": _polytope(report),
        "Gee's class": outlook(report),
        **_dynamics(report),
        "skipped": "; ".join(f"{part}: {cause}" for part, cause in report.skipped.items()),
    }
    return "\n".join(
        fill(words, 100, initial_indent=f"{name:14}", subsequent_indent=" " * 14)
        for name, words in rows.items()
        if words
    )
