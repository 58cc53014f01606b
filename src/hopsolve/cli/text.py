"""What the command prints for people."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.api.result import Result
from hopsolve.api.summary import summary_of, violated
from hopsolve.core.text import aligned, number, printable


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


def report(result: Result, is_saved: bool) -> str:
    return aligned(
        summary_of(result, " ..." if is_saved else " ... (--output or --json gives all)")
    )


def verdict(objective: float, violations: Mapping[str, float], stated: float | None) -> str:
    remark = "" if stated is None else f" (not {number(stated)}, as the file states)"
    rows = {"objective": number(objective) + remark, "feasible": "no" if violations else "yes"}
    return aligned(rows | violated(violations))
