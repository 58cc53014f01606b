"""Run hopsolve and its peers side by side, and print or publish the tables."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks import (
    classic_suites,
    classics,
    constrained,
    graph_suites,
    graphs,
    instances,
    programs,
    report,
    rivals,
)
from benchmarks.analysis import analysis
from benchmarks.costs import costs
from benchmarks.instances import Instance, Loader
from benchmarks.networks import networks
from benchmarks.quality import quality
from benchmarks.races import race
from benchmarks.records import records
from benchmarks.routes import routes
from benchmarks.scale import scale
from benchmarks.sweep import sweep

_TABULATED = {
    "jobs": (constrained.job, constrained.jobs_table),
    "job-races": (race, report.races),
    "large-jobs": (constrained.large_job, constrained.large_jobs_table),
    "files": (constrained.file, constrained.files_table),
    "graphs": (graph_suites.graph, graph_suites.graphs_table),
    "graph-races": (graph_suites.race, report.races),
    "layouts": (classic_suites.layout, classic_suites.layouts_table),
    "tours": (classic_suites.tour, classic_suites.tours_table),
}
SUITES = (
    "hard",
    "easy",
    "quality",
    "costs",
    *_TABULATED,
    "mandoi",
    "million",
    "proofs",
    "networks",
    "analysis",
    "dimod",
    "scale",
    "sweep",
    "routes",
    "records",
    "rivals",
)
QUICK = {
    *("G27", "G55", "mesh-100x100", "power-law-3000"),
    *("G1", "G43", "g05_100.4", "be100.1.sparse", "bqp250-1.sparse", "bqp1000_1.qubo"),
    *(
        "roster",
        "features",
        "matching-x3",
        "QPLIB_3587",
        "mknapcb1-1",
        "c10200",
        "scpa1",
        "p0201",
        "keller4",
        "le450_15a",
        "3elt",
        "mc_800_4667",
    ),
    *("nug30", "tai50b", "lin318", "ftv170"),
}


def _is_hard(instance: Instance) -> bool:
    is_large_gset = re.fullmatch(r"G\d+", instance.name) and instance.size >= 2000
    return bool(is_large_gset) or instance.name in instances.GENERATED


def _measure(
    measure: Callable[[Instance], dict[str, Any]],
    loaders: Iterable[Loader],
    belongs: Callable[[Instance], bool],
) -> report.Rows:
    rows = []
    for instance in filter(belongs, (load() for load in loaders)):
        rows.append(measure(instance))
        print(rows[-1], file=sys.stderr, flush=True)
    return rows


def _lazily(module: str, *arguments: Any) -> str:
    """These need PyTorch or dimod. The module's function has its name."""
    return getattr(import_module(f"benchmarks.{module}"), module)(*arguments)


def _run(suite: str, named: dict[str, Loader], options: argparse.Namespace) -> str:
    loaders = named.values()
    whole: dict[str, Callable[[], str]] = {
        "gpu": partial(_lazily, "gpu", named),
        "dimod": partial(_lazily, "sampler", named),
        "sweep": partial(sweep, options.seed, options.only),
        "routes": partial(routes, options.seed, not options.publish),
        "records": partial(records, named),
        "rivals": partial(rivals.rivals, named),
        "scale": scale,
        "networks": networks,
        "analysis": partial(analysis, options.data),
        "proofs": partial(classic_suites.proofs, options.data),
        "costs": lambda: report.table(("What", "Measured"), costs()),
        "million": graph_suites.million,
        "mandoi": lambda: graph_suites.mandoi([load() for load in loaders]),
    }
    if suite in whole:
        return whole[suite]()
    if suite in _TABULATED:
        measure, tabulate = _TABULATED[suite]
        rows = _measure(measure, loaders, lambda _: True)
        return tabulate(rows) if rows else "No instances."
    if suite == "quality":
        return report.quality(_measure(quality, loaders, lambda i: i.best is not None))
    rows = _measure(race, loaders, lambda i: _is_hard(i) == (suite == "hard"))
    if options.publish and suite == "hard":
        report.plot_races(rows, report.DOCS / "hard.png")
    return report.races(rows)


def _loaders(suite: str, data: Path | None, jobs: Path | None) -> dict[str, Loader]:
    if suite == "rivals":
        files = {
            n: f for s in ("hard", "files", "layouts") for n, f in _loaders(s, data, jobs).items()
        }
        return _loaders("job-races", data, jobs) | {n: files[n] for n in rivals.FILES if n in files}
    if suite.startswith("graph"):
        loaders = graphs.files(data) if data else {}
        return {n: loaders[n] for n in loaders if suite == "graphs" or n in graph_suites.RACED}
    if suite == "mandoi":
        return {
            n: load
            for n, load in (instances.listed(data) if data else {}).items()
            if n[:3] == "mc_"
        }
    if suite in ("layouts", "tours"):
        return classics.files(data, "qaplib" if suite == "layouts" else "tsplib") if data else {}
    if suite == "files":
        return programs.files(data) if data else {}
    if suite in _TABULATED:
        seeds, factor = range(3 if suite == "jobs" else 1), 3 if suite == "large-jobs" else 1
        return programs.jobs(jobs, seeds, factor) if jobs else {}
    return (instances.listed(data) if data else {}) | instances.GENERATED


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}, or gpu"
    )
    parser.add_argument("--data", type=Path, help="a folder of public instances with an index.csv")
    parser.add_argument("--jobs", type=Path, help="a script whose JOBS generate practical programs")
    parser.add_argument("--quick", action="store_true", help="a fixed subset, within 15 minutes")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these instances alone")
    parser.add_argument("--seed", type=int, default=0, help="of what sweep and routes generate")
    parser.add_argument("--publish", action="store_true", help="rewrite the tables in docs/")
    options = parser.parse_args()
    if unknown := set(options.suites) - {*SUITES, "gpu"}:
        parser.error(f"unknown suite {unknown.pop()!r}")
    if options.publish and (options.quick or options.only or not (options.data and options.jobs)):
        parser.error("--publish needs --data, --jobs and every instance")
    for suite in options.suites or SUITES:
        loaders = _loaders(suite, options.data, options.jobs)
        wanted = options.only or (QUICK if options.quick else loaders)
        chosen = {name: load for name, load in loaders.items() if name in wanted}
        text = _run(suite, chosen, options)
        print(f"## {suite}\n\n{text}\n", flush=True)
        if options.publish:
            report.publish(suite, text)


if __name__ == "__main__":
    main()
