"""A result in a few lines, for the command and for notebooks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from heapq import nlargest
from html import escape
from itertools import islice
from typing import Any

import numpy as np

from hopsolve.api.result import Result, Solution
from hopsolve.core.text import number, printable
from hopsolve.problems.labelled import Labelling
from hopsolve.problems.placement import Placement
from hopsolve.problems.timetable import Schedule

_SHOWN = 30  # names of an answer, and rows of several solutions
_REASONS = {
    "proved": "proved optimal",
    "target": "reached the target",
    "time": "time limit",
    "sweeps": "limit on sweeps",
    "stalled": "stalled",
    "interrupted": "interrupted",
}


def _listed(items: Iterable[str], count: int, rest: str, joint: str = " ") -> str:
    return joint.join(islice(items, _SHOWN)) + (rest if count > _SHOWN else "")


def _answer(solution: Solution, rest: str) -> str:
    problem: Any = solution.problem
    if isinstance(problem, Placement | Schedule):
        answer = solution.answer
        entries = answer.items() if isinstance(answer, dict) else answer
        is_label = isinstance(problem, Placement) and problem.is_listed
        shown = (printable(e) if is_label else "/".join(map(printable, e)) for e in entries)
        return _listed(shown, len(answer), rest)
    if isinstance(problem, Labelling):
        sizes, pairs = (
            np.bincount(solution.state).tolist(),
            zip(problem.names, solution.state, strict=True),
        )
        labels = _listed(
            (f"{printable(node)}={label}" for node, label in pairs), problem.size, rest
        )
        return f"groups of {_listed(map(str, sizes), len(sizes), ' ...', ', ')} nodes: {labels}"
    chosen, x = np.flatnonzero(solution.x), solution.x
    is_binary = bool((x[chosen] == 1).all())
    shown = (
        printable(problem.names[k]) + f"={number(x[k])}" * (not is_binary)
        for k in chosen[:_SHOWN].tolist()
    )
    names = _listed(shown, chosen.size, rest)
    states = {"max-cut": "on one side", "ising": "at +1"}
    states |= dict.fromkeys(("clique", "independent-set", "vertex-cover", "knapsack"), "chosen")
    state = states.get(problem.kind, "at 1" if is_binary else "not 0")
    return f"{chosen.size:,} of {x.size:,} {state}" + (f": {names}" if names else "")


def violated(violations: Mapping[str, float]) -> dict[str, str]:
    """The worst first."""
    worst = nlargest(_SHOWN, violations, key=violations.__getitem__)
    amounts = (f"{printable(name)} by {number(violations[name])}" for name in worst)
    rest = f", and {len(violations) - _SHOWN:,} more"
    return {"violated": _listed(amounts, len(violations), rest, ", ")} if violations else {}


def summary_of(result: Result, rest: str = " ...") -> dict[str, str]:
    """`rest` stands for what a long answer leaves out."""
    found = f", found at {result.history[-1][0]:.3f} s" if result.history else ""
    rows = {"objective": f"{number(result.objective)} (rechecked{found})", "status": result.status}
    if result.violations:
        rows["objective"] = f"{number(result.objective)} (of the least violated point found)"
        rows |= violated(result.violations)
    if result.note:
        rows["note"] = result.note
    if result.conflict:
        names = _listed(map(printable, result.conflict), len(result.conflict), ", ...", ", ")
        rows["conflict"] = f"these cannot all hold: {names}"
    if result.bound is not None:
        rows["bound"] = number(result.bound)
    reason = _REASONS.get(result.stop_reason or "", result.stop_reason or "not yet")
    reason = "proved infeasible" if result.status == "infeasible" else reason
    rows["stopped"] = f"{reason}, after {result.elapsed:.3f} s and {result.sweeps:,} sweeps"
    rows["method"] = f"{result.method}, seed {result.seed}"
    rows["answer"] = _answer(result, rest)
    for rank, solution in enumerate(islice(result.solutions, 1, _SHOWN), 2):
        rows[f"solution {rank}"] = f"{number(solution.objective)}; {_answer(solution, ' ...')}"
    return rows


def summary_html(result: Result) -> str:
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{name}</th><td {left}>{escape(text)}</td></tr>"
        for name, text in summary_of(result).items()
    )
    return f'<table class="tex2jax_ignore mathjax_ignore">{rows}</table>'  # labels may hold a $
