"""Tours and quadratic assignments: the public files of an `index.csv`, and the peers' models."""

from __future__ import annotations

import csv
import time
from dataclasses import dataclass
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

import hopsolve as hs
from benchmarks.instances import Instance, Loader
from benchmarks.program_solvers import Traced


@dataclass(frozen=True)
class Ordered(Instance):
    """A solver returns a permutation: of a "tour", whose distances are `matrix`, or of a "layout"
    of the flows in `matrix`. `stated` is the rest of what a user would hold."""

    stated: Any = None

    def problem(self) -> Any:
        if self.kind == "layout":
            return hs.QuadraticAssignment(self.matrix, self.stated)
        return hs.Tour(**self.stated)

    def value(self, bits: np.ndarray) -> float:
        order = np.asarray(bits, int)
        if sorted(order) != list(range(self.size)):
            raise ValueError(f"{self.name}: a solver returned something that is not a permutation")
        if self.kind == "layout":
            return float((self.matrix * self.stated[np.ix_(order, order)]).sum())
        places = order.argsort()
        if any(
            abs(places[a] - places[b]) not in (1, self.size - 1) for a, b in self.stated["fixed"]
        ):
            return inf
        return float(self.matrix[order, np.roll(order, -1)].sum())


def _from_file(name: str, path: Path, best: float) -> Ordered:
    problem = hs.read(path)
    if problem.kind != "tour":
        return Ordered(name, "layout", problem.flow, "min", best, problem.distance)
    matrix, metric = problem.matrix().astype(np.int32), problem.lengths.metric
    stated = {"points": problem.points, "metric": metric} if metric else {"distances": matrix}
    return Ordered(name, "tour", matrix, "min", best, {**stated, "fixed": problem.fixed.tolist()})


def listed(folder: Path, *formats: str) -> list[tuple[str, Path, float]]:
    """The name, the path and the best known value of the files in these formats."""
    with (folder / "index.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["format"].split()[0] in formats]
    rows.sort(key=lambda row: int(row["size"]))
    paths = [folder / row["path"] for row in rows]
    return [
        (path.name.partition(".")[0], path, float(row["best_known"]))
        for path, row in zip(paths, rows, strict=True)
    ]


def files(folder: Path, format: str) -> dict[str, Loader]:
    return {each[0]: partial(_from_file, *each) for each in listed(folder, format)}


def restarted_faq(instance: Ordered) -> Any:
    """SciPy's Frank-Wolfe method: from its default start, and then from random ones."""
    from scipy.optimize import quadratic_assignment

    def run(effort: float, _: int, seed: int) -> Traced:
        start, history, best = time.perf_counter(), [], None
        options: dict[str, Any] = {"rng": np.random.default_rng(seed)}
        while best is None or (
            time.perf_counter() - start < effort / 1000 and best.fun > instance.best
        ):
            found = quadratic_assignment(instance.matrix, instance.stated, options=options)
            options["P0"] = "randomized"
            if best is None or found.fun < best.fun:
                best = found
                history.append((time.perf_counter() - start, float(found.fun)))
        return Traced(best.col_ind, history)

    return run


def guided_local_search(instance: Ordered) -> Any:
    """OR-Tools' routing solver, on a matrix that it holds itself. It takes no seed."""
    from ortools.constraint_solver import pywrapcp, routing_enums_pb2

    rows = instance.matrix.tolist()

    def run(effort: float, _: int, seed: int) -> Traced:
        manager = pywrapcp.RoutingIndexManager(instance.size, 1, 0)
        routing, history = pywrapcp.RoutingModel(manager), []
        routing.SetArcCostEvaluatorOfAllVehicles(routing.RegisterTransitMatrix(rows))
        settings = pywrapcp.DefaultRoutingSearchParameters()
        settings.first_solution_strategy = routing_enums_pb2.FirstSolutionStrategy.PATH_CHEAPEST_ARC
        guided = routing_enums_pb2.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
        settings.local_search_metaheuristic = guided
        settings.time_limit.FromMilliseconds(int(effort))
        start = time.perf_counter()
        routing.AddAtSolutionCallback(
            lambda: history.append((time.perf_counter() - start, routing.CostVar().Max()))
        )
        solution, order = routing.SolveWithParameters(settings), [routing.Start(0)]
        if solution is None:
            return Traced(np.arange(instance.size), [])
        while not routing.IsEnd(following := solution.Value(routing.NextVar(order[-1]))):
            order.append(following)
        return Traced(np.array(list(map(manager.IndexToNode, order))), history)

    return run


def lkh(instance: Ordered) -> Any:
    """One run of elkai, which takes neither a time limit nor a seed."""
    import elkai

    cities = elkai.DistanceMatrix(instance.matrix.tolist())
    return lambda effort, *_: np.array(
        cities.solve_tsp(runs=1)[:-1] if effort > 2 else range(instance.size)
    )
