"""What the command prints for people."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path

import numpy as np

from hopsolve.api.result import Result, Solution
from hopsolve.problems.binary import BinaryProblem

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


def printable(item: object) -> str:
    """A user's text, with nothing in it that a terminal would act on."""
    text = str(item)
    return text if text.isprintable() else repr(text)


def number(value: float) -> str:
    return str(int(value)) if value % 1 == 0 and abs(value) < 1e30 else f"{value:.15g}"


def aligned(rows: Mapping[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(f"{name:{width}}{value}" for name, value in rows.items())


def describe(path: Path, format: str, problem: BinaryProblem) -> str:
    goal = "maximise" if problem.sense == "max" else "minimise"
    entries = np.count_nonzero(problem.form.values)
    variables, terms = ("nodes", "edges") if problem.kind == "max-cut" else ("variables", "entries")
    counts = f"{problem.size:,} {variables}, {entries:,} {terms}"
    return f"{printable(path)}: {format}, {problem.kind}, {counts}, {goal}"


def _answer(solution: Solution, is_saved: bool) -> str:
    chosen = np.flatnonzero(solution.x)
    names = " ".join(printable(solution.problem.names[k]) for k in chosen[:_SHOWN].tolist())  # type: ignore[attr-defined]
    if chosen.size > _SHOWN:
        names += " ..." if is_saved else " ... (--output or --json gives all)"
    state = {"max-cut": "on one side", "ising": "at +1"}.get(solution.problem.kind, "at 1")  # type: ignore[attr-defined]
    return f"{chosen.size:,} of {solution.x.size:,} {state}" + (f": {names}" if names else "")


def report(result: Result, is_saved: bool) -> str:
    found = f", found at {result.history[-1][0]:.3f} s" if result.history else ""
    rows = {"objective": f"{number(result.objective)} (rechecked{found})", "status": result.status}
    if result.bound is not None:
        rows["bound"] = number(result.bound)
    reason = _REASONS.get(result.stop_reason or "", result.stop_reason)
    rows["stopped"] = f"{reason}, after {result.elapsed:.3f} s and {result.sweeps:,} sweeps"
    rows["method"] = f"{result.method}, seed {result.seed}"
    rows["answer"] = _answer(result, is_saved)
    for rank, solution in enumerate(islice(result.solutions, 1, _SHOWN), 2):
        rows[f"solution {rank}"] = f"{number(solution.objective)}; {_answer(solution, True)}"
    return aligned(rows)


def verdict(objective: float, violations: Mapping[str, float], stated: float | None) -> str:
    remark = "" if stated is None else f" (not {number(stated)}, as the file states)"
    return aligned(
        {"objective": number(objective) + remark, "feasible": "no" if violations else "yes"}
    )
