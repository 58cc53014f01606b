"""The time and the memory of the command `analyze` on large files."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

from benchmarks.report import duration, table

_FILES = "G81*", "tai150b.dat*", "air03*"


def _measured(path: Path) -> tuple[object, ...]:
    line = [sys.executable, "-m", "hopsolve", "analyze", str(path), "--json"]
    subprocess.run(line, capture_output=True, check=True)
    start = perf_counter()
    child = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    report, peak = json.load(child.stdout), os.wait4(child.pid, 0)[2].ru_maxrss
    return (
        path.name.partition(".")[0],
        f"{report['outline']['variables']:,}",
        duration(perf_counter() - start),
        f"{peak // 1024:,} MB",
        {True: "integral", False: "not integral", None: "undecided"}[report["integral"]],
        "; ".join(report["skipped"]),
    )


def analysis(data: Path | None) -> str:
    paths = [min(data.rglob(pattern)) for pattern in _FILES] if data else []
    header = "File", "Variables", "Time", "Memory, at most", "Polytope", "Skipped"
    return table(header, map(_measured, paths))
