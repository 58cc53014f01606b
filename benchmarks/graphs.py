"""Problems on graphs: the public files of an `index.csv`, and the peers' models of them."""

from __future__ import annotations

import csv
import time
from dataclasses import dataclass
from functools import cache, partial
from math import ceil, inf
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import hopsolve as hs
from benchmarks.instances import Instance, Loader
from benchmarks.program_solvers import Traced, cp_sat
from benchmarks.programs import Constrained

_KINDS = {"colouring": "coloring", "bisection": "partition"}
_MOST_FOR_RAMSEY = 300  # nodes, beyond which networkx's approximations take minutes


@dataclass(frozen=True)
class OnGraph(Instance):
    """`matrix` has each edge once. A solver returns each node's label, or whether it is chosen."""

    imbalance: float = 0.0

    def problem(self) -> Any:
        if self.kind == "partition":
            return hs.Partition(self.matrix, imbalance=self.imbalance)
        kinds = {"clique": hs.Clique, "independent-set": hs.IndependentSet, "coloring": hs.Coloring}
        return kinds[self.kind](self.matrix)

    @property
    def capacity(self) -> int:
        return int((1 + self.imbalance) * ceil(self.size / 2))

    def value(self, bits: np.ndarray) -> float:
        tails, heads = (bits[ends] for ends in self.matrix.nonzero())
        if self.kind == "coloring":
            return inf if (tails == heads).any() else float(np.unique(bits).size)
        count = self.checked(bits).sum()
        if self.kind == "partition":
            is_balanced = max(count, self.size - count) <= self.capacity
            return float((tails != heads).sum()) if is_balanced else inf
        inside = count * (count - 1) / 2 if self.kind == "clique" else 0
        return float(count) if (tails * heads).sum() == inside else -inf

    def apart(self) -> np.ndarray:
        """The pairs that may not both be chosen, or have one colour."""
        if self.kind == "clique":
            return np.array(np.triu(self.matrix.toarray() == 0, 1).nonzero())
        return np.array(self.matrix.nonzero())


def _from_file(name: str, path: Path, row: dict[str, str]) -> OnGraph:
    format, task, *rest = row["format"].split()
    edges = hs.read(path, "coloring", format=format).edges
    ends = np.minimum(edges.rows, edges.columns), np.maximum(edges.rows, edges.columns)
    matrix = sparse.csr_array((np.ones(ends[0].size), ends), shape=(edges.size, edges.size))
    kind, best = _KINDS.get(task, task), float(row["best_known"])
    return OnGraph(name, kind, matrix, row["sense"], best, 0.05 if rest == ["5%"] else 0.0)


def files(folder: Path) -> dict[str, Loader]:
    with (folder / "index.csv").open(newline="") as file:
        rows = [r for r in csv.DictReader(file) if r["family"] == "graphs" and r["best_known"]]
    names = (Path(row["path"]).name.removesuffix(".gz").rpartition(".")[0] for row in rows)
    return {
        n: partial(_from_file, n, folder / r["path"], r) for n, r in zip(names, rows, strict=True)
    }


def _networkx_graph(instance: OnGraph) -> Any:
    import networkx as nx

    return nx.from_scipy_sparse_array(instance.matrix)


def _greedy_colors(graph: Any, strategy: str = "DSATUR") -> np.ndarray:
    import networkx as nx

    colors = nx.greedy_color(graph, strategy)
    return np.array([colors[node] for node in range(len(graph))])


def _repeated(instance: OnGraph, attempt: Any) -> Any:
    """Attempts with new seeds, until the time is up or the best known value is met."""

    def run(effort: float, _: int, seed: int) -> Traced:
        start, history, best = time.perf_counter(), [], None
        for turn in range(10**9):
            value = instance.value(found := attempt(turn, 1000 * seed + turn))
            if best is None or instance.score(value) > instance.score(history[-1][1]):
                best = found
                history.append((time.perf_counter() - start, value))
            if time.perf_counter() - start > effort / 1000 or instance.reaches(
                value, instance.best
            ):
                break
        return Traced(best, history)

    return run


def networkx(instance: OnGraph) -> Any:
    """Its approximation first, and then its randomised heuristic again and again."""
    import networkx as nx

    graph = _networkx_graph(instance)
    apart = nx.complement(graph) if instance.kind == "clique" else graph

    def attempt(turn: int, seed: int) -> np.ndarray:
        if instance.kind == "coloring":
            return _greedy_colors(graph, "random_sequential" if turn else "DSATUR")
        if instance.kind == "partition":
            chosen = nx.community.kernighan_lin_bisection(graph, max_iter=100, seed=seed)[0]
        elif turn == 1 and instance.size <= _MOST_FOR_RAMSEY:
            chosen = nx.approximation.maximum_independent_set(apart)
        else:
            chosen = nx.maximal_independent_set(apart, seed=seed)
        return np.bincount(list(chosen), minlength=instance.size)

    return _repeated(instance, attempt)


def metis(instance: OnGraph) -> Any:
    import pymetis

    both = sparse.csr_array(instance.matrix + instance.matrix.T)
    graph = pymetis.CSRAdjacency(both.indptr, both.indices)

    def attempt(_: int, seed: int) -> np.ndarray:
        options = pymetis.Options(seed=seed, ufactor=max(round(1000 * instance.imbalance), 1))
        return np.array(pymetis.part_graph(2, graph, recursive=True, options=options)[1])

    return _repeated(instance, attempt)


def _as_program(instance: OnGraph) -> tuple[Constrained, Any]:
    """The textbook model, and how to read a point of it."""
    m, (tails, heads), size = hs.Model(), instance.apart(), instance.size
    if instance.kind == "coloring":
        count = _greedy_colors(_networkx_graph(instance)).max() + 1
        x, used = m.one_hot("x", (size, count)), m.binary("used", count)
        m.add(x[tails] + x[heads] <= used)
        m.add(used[1:] <= used[:-1])
        m.minimize(used.sum())
    elif instance.kind == "partition":
        x, cut = m.binary("x", size), m.binary("cut", tails.size)
        m.add(abs(x[tails] - x[heads]) <= cut)
        m.add(x.sum().between(size - instance.capacity, instance.capacity))
        m.minimize(cut.sum())
    else:
        x = m.binary("x", size)
        m.add(x[tails] + x[heads] <= 1)
        m.maximize(x.sum())
    program = m.program()
    rows = program.constraints
    data = {"linear": program.linear, "offset": 0.0, "lower": rows.lb, "upper": rows.ub}
    model = Constrained(instance.name, "model", None, program.sense, rows=rows.A, **data)
    return (
        model,
        lambda bits: bits[: x.size].reshape(size, -1).argmax(1) if x.ndim > 1 else bits[:size],
    )


def exact_solver(instance: OnGraph) -> Any:
    model, decode = _as_program(instance)
    solve = cp_sat(model)

    def run(effort: float, reads: int, seed: int) -> Traced:
        bits, history = solve(effort, reads, seed)
        return Traced(decode(bits), history)

    return run


def _penalty_form(instance: OnGraph, colors: int) -> Any:
    """A QUBO whose penalties are just strong enough."""
    ends, size = instance.apart(), instance.size
    apart = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size))
    if instance.kind == "coloring":
        one_hot = sparse.kron(sparse.eye(size), 2 * np.triu(np.ones((colors, colors)), 1))
        return -np.ones(size * colors), sparse.coo_array(
            one_hot + sparse.kron(apart, sparse.eye(colors))
        )
    if instance.kind == "partition":
        degrees, weight = apart.sum(axis=0) + apart.sum(axis=1), 0.05
        balance = 2 * weight * np.triu(np.ones((size, size)), 1)
        return degrees + weight * (1 - size), sparse.coo_array(balance - 2 * apart)
    return -np.ones(size), 1.1 * apart


def annealer(instance: OnGraph) -> Any:
    """Runs of doubling length. A colouring asks for one colour fewer after each success."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    @cache
    def model(colors: int) -> Any:
        linear, pairs = _penalty_form(instance, colors)
        return dimod.BQM.from_numpy_vectors(linear, (pairs.row, pairs.col, pairs.data), 0, "BINARY")

    is_coloring = instance.kind == "coloring"
    most = int(_greedy_colors(_networkx_graph(instance)).max()) + 1 if is_coloring else 0
    for colors in range(int(instance.best), most + 1) if is_coloring else (0,):
        model(colors)
    state = {}

    def attempt(turn: int, seed: int) -> np.ndarray:
        if turn == 0:
            state.update(colors=most, sweeps=4)
        samples = SimulatedAnnealingSampler().sample(
            model(state["colors"]), num_sweeps=state["sweeps"], beta_range=(2, 15), seed=seed
        )
        found = samples.record.sample[0][np.argsort(list(samples.variables))].astype(int)
        found = found.reshape(instance.size, -1).argmax(axis=1) if is_coloring else found
        if is_coloring and instance.value(found) < inf:
            state["colors"] = max(state["colors"] - 1, int(instance.best))
        else:
            state["sweeps"] *= 2
        return found

    return _repeated(instance, attempt)
