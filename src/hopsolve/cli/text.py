"""What the command prints for people."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from heapq import nlargest
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.api.result import Result, Solution
from hopsolve.core.text import aligned, number, printable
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


def say(message: str, aside: bool = False) -> None:
    stream = sys.stderr if aside else sys.stdout
    encoding = stream.encoding or "utf-8"
    print(message.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def describe(path: Path, format: str, problem: Any) -> str:
    goal = "maximise" if problem.sense == "max" else "minimise"
    if hasattr(problem, "summary"):
        return f"{printable(path)}: {format}, {problem.kind}, {problem.summary}, {goal}"
    if problem.kind not in ("max-cut", "qubo", "ising", "program", "knapsack"):
        counts = f"nodes, {problem.edges.values.size:,} edges"
    elif problem.rows:
        counts = f"variables, {len(problem.rows):,} constraints"
    else:
        counts = "nodes, {:,} edges" if problem.kind == "max-cut" else "variables, {:,} entries"
        counts = counts.format(np.count_nonzero(problem.form.values))
    return f"{printable(path)}: {format}, {problem.kind}, {problem.size:,} {counts}, {goal}"


def _listed(items: Iterable[str], count: int, rest: str, joint: str = " ") -> str:
    return joint.join(islice(items, _SHOWN)) + (rest if count > _SHOWN else "")


def _answer(solution: Solution, is_saved: bool) -> str:
    problem: Any = solution.problem
    rest = " ..." if is_saved else " ... (--output or --json gives all)"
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


def _violated(violations: Mapping[str, float]) -> dict[str, str]:
    """The worst first."""
    worst = nlargest(_SHOWN, violations, key=violations.__getitem__)
    amounts = (f"{printable(name)} by {number(violations[name])}" for name in worst)
    rest = f", and {len(violations) - _SHOWN:,} more"
    return {"violated": _listed(amounts, len(violations), rest, ", ")} if violations else {}


def report(result: Result, is_saved: bool) -> str:
    found = f", found at {result.history[-1][0]:.3f} s" if result.history else ""
    rows = {"objective": f"{number(result.objective)} (rechecked{found})", "status": result.status}
    if result.violations:
        rows["objective"] = f"{number(result.objective)} (of the least violated point found)"
        rows |= _violated(result.violations)
    if result.note:
        rows["note"] = result.note
    if result.conflict:
        names = _listed(map(printable, result.conflict), len(result.conflict), ", ...", ", ")
        rows["conflict"] = f"these cannot all hold: {names}"
    if result.bound is not None:
        rows["bound"] = number(result.bound)
    reason = _REASONS.get(result.stop_reason or "", result.stop_reason)
    reason = "proved infeasible" if result.status == "infeasible" else reason
    rows["stopped"] = f"{reason}, after {result.elapsed:.3f} s and {result.sweeps:,} sweeps"
    rows["method"] = f"{result.method}, seed {result.seed}"
    rows["answer"] = _answer(result, is_saved)
    for rank, solution in enumerate(islice(result.solutions, 1, _SHOWN), 2):
        rows[f"solution {rank}"] = f"{number(solution.objective)}; {_answer(solution, True)}"
    return aligned(rows)


def verdict(objective: float, violations: Mapping[str, float], stated: float | None) -> str:
    remark = "" if stated is None else f" (not {number(stated)}, as the file states)"
    rows = {"objective": number(objective) + remark, "feasible": "no" if violations else "yes"}
    return aligned(rows | _violated(violations))
