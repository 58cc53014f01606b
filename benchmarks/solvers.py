"""Each solver behind one call: `prepare(instance)` gives `run(effort, reads, seed) -> bits`.

`prepare` holds a peer's model conversion and is never timed. `effort` is in the solver's own
unit (sweeps, steps or milliseconds), for each of its `reads` independent runs.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks import classics, graphs, program_solvers
from benchmarks.classics import Ordered
from benchmarks.graphs import OnGraph
from benchmarks.instances import Instance
from benchmarks.program_solvers import Traced
from benchmarks.programs import Constrained

Run = Callable[..., Any]


@dataclass(frozen=True)
class Solver:
    package: str
    prepare: Callable[[Instance], Run]
    reads: tuple[int, ...] = (1,)
    suits: Callable[[Instance], bool] = lambda _: True
    is_timed: bool = False  # its effort is in milliseconds, and it may stop sooner


def _ising(instance: Instance) -> tuple[np.ndarray, sparse.coo_array]:
    """h and upper-triangular J of an Ising energy, with spin +1 for bit 1, to be minimised."""
    matrix = sparse.csr_array(instance.matrix)
    if instance.kind == "max-cut":
        return np.zeros(instance.size), matrix.tocoo()
    both = (matrix + matrix.T) * (1 if instance.sense == "min" else -1)
    return both.sum(axis=1) / 4, sparse.coo_array(sparse.triu(both, 1) / 4)


def _bqm(instance: Instance) -> Any:
    import dimod

    h, j = _ising(instance)
    return dimod.BinaryQuadraticModel.from_numpy_vectors(h, (j.row, j.col, j.data), 0, "SPIN")


def _best_bits(samples: Any) -> np.ndarray:
    row = samples.record.sample[samples.record.energy.argmin()]
    return (row > 0)[np.argsort(list(samples.variables))]


def _dwave_annealing(instance: Instance) -> Run:
    from dwave.samplers import SimulatedAnnealingSampler

    bqm, sampler = _bqm(instance), SimulatedAnnealingSampler()
    return lambda effort, reads, seed: sampler.sample(
        bqm, num_sweeps=int(effort), num_reads=reads, seed=seed
    )


def _dwave_tabu(instance: Instance) -> Run:
    from dwave.samplers import TabuSampler

    bqm, sampler = _bqm(instance), TabuSampler()
    return lambda effort, reads, seed: sampler.sample(
        bqm, timeout=int(effort), num_reads=reads, seed=seed
    )


def _openjij(instance: Instance) -> Run:
    import openjij

    source, sampler = _bqm(instance), openjij.SASampler()
    is_sparse = not instance.is_dense
    bqm = openjij.BinaryQuadraticModel(
        dict(source.linear), dict(source.quadratic), 0.0, "SPIN", sparse=is_sparse
    )
    return lambda effort, reads, seed: sampler.sample(
        bqm, num_sweeps=max(2, int(effort)), num_reads=reads, seed=seed, sparse=is_sparse
    )


def _bifurcation(instance: Instance, mode: str) -> Run:
    import simulated_bifurcation as sb
    import torch

    torch.set_num_threads(1)
    h, j = _ising(instance)
    model = sb.core.Ising(-(j + j.T).toarray(), h, dtype=torch.float32)

    def run(effort: float, reads: int, seed: int) -> np.ndarray:
        torch.manual_seed(seed)
        spins = model.minimize(
            agents=reads, max_steps=int(effort), mode=mode, verbose=False, early_stopping=False
        ).numpy()
        return spins[:, np.argmin(h @ spins + (spins * (j @ spins)).sum(axis=0))] > 0

    return run


def _hopsolve(instance: Instance) -> Run:
    from scipy.optimize import LinearConstraint

    import hopsolve as hs

    def problem() -> Any:
        if isinstance(instance, OnGraph | Ordered):
            return instance.problem()
        if isinstance(instance, Constrained):
            rows = LinearConstraint(instance.rows, instance.lower, instance.upper)
            terms = instance.matrix, instance.linear, instance.offset
            return hs.Program(*terms, constraints=rows, sense=instance.sense)
        if instance.kind == "max-cut":
            return hs.MaxCut(instance.matrix)
        return hs.Program(instance.matrix, sense=instance.sense)

    def run(
        effort: float, _: int, seed: int, target: float | None = None, method: str = "auto"
    ) -> Traced:
        start, stated = time.perf_counter(), problem()
        stating = time.perf_counter() - start
        result = hs.solve(
            stated,
            method,
            time_limit=effort / 1000,
            target=target,
            seed=seed,
            workers=1,
            progress=False,
        )
        return Traced(
            result.state, [(stating + seconds, value) for seconds, value in result.history]
        )

    return run


def traced(returned: Any) -> Traced:
    if isinstance(returned, Traced):
        return returned
    return Traced(returned if isinstance(returned, np.ndarray) else _best_bits(returned), [])


def _is_linear(instance: Instance) -> bool:
    return instance.matrix is None


def _has_few_products(instance: Instance) -> bool:
    return _is_linear(instance) or instance.matrix.size < 2 * program_solvers.MOST_PRODUCTS


def _is_dense(instance: Instance) -> bool:
    return instance.is_dense


OURS = "hopsolve"
_UNCONSTRAINED = {
    "dwave annealing": Solver("dwave-samplers", _dwave_annealing, (1, 10)),
    # Its tabu search and simulated-bifurcation both store n² numbers.
    "dwave tabu": Solver("dwave-samplers", _dwave_tabu, suits=lambda i: i.size <= 5000),
    "OpenJij": Solver("openjij", _openjij, (1, 10)),
    "SB discrete": Solver(
        "simulated-bifurcation", lambda i: _bifurcation(i, "discrete"), (1, 16), _is_dense
    ),
    "SB ballistic": Solver(
        "simulated-bifurcation", lambda i: _bifurcation(i, "ballistic"), (1, 16), _is_dense
    ),
}
_CONSTRAINED = {
    "CP-SAT": Solver("ortools", program_solvers.cp_sat, suits=_has_few_products, is_timed=True),
    "HiGHS": Solver("highspy", program_solvers.highs, suits=_is_linear, is_timed=True),
    "localmip": Solver("localmip", program_solvers.local_mip, suits=_is_linear, is_timed=True),
    "dimod penalties": Solver("dwave-samplers", program_solvers.penalties, (10,)),
    **{
        f"qqa at weight {weight}": Solver(
            "qqa", partial(program_solvers.quasi_quantum, weight=weight), (32,)
        )
        for weight in (0.3, 1, 3, 10)
    },
}
_ON_GRAPHS = {
    "networkx": Solver("networkx", graphs.networkx, is_timed=True),
    "CP-SAT model": Solver("ortools", graphs.exact_solver, is_timed=True),
    "dwave penalty form": Solver(  # a balance penalty couples every two nodes
        "dwave-samplers", graphs.annealer, suits=lambda i: i.size <= 5000, is_timed=True
    ),
    "pymetis": Solver(
        "pymetis", graphs.metis, suits=lambda i: i.kind == "partition", is_timed=True
    ),
}
_ORDERED = {
    "layout": {"SciPy FAQ": Solver("scipy", classics.restarted_faq, is_timed=True)},
    "tour": {  # neither is told of fixed edges
        "OR-Tools": Solver(
            "ortools",
            classics.guided_local_search,
            suits=lambda i: i.size >= 200 and not i.stated["fixed"],
        ),
        "elkai": Solver(
            "elkai", classics.lkh, suits=lambda i: i.size <= 2400 and not i.stated["fixed"]
        ),
    },
}
SOLVERS = {OURS: Solver("hopsolve", _hopsolve), **_UNCONSTRAINED, **_CONSTRAINED, **_ON_GRAPHS}
SOLVERS |= _ORDERED["layout"] | _ORDERED["tour"]


def peers_of(instance: Instance) -> dict[str, Solver]:
    if isinstance(instance, Ordered):
        return _ORDERED[instance.kind]
    if isinstance(instance, OnGraph):
        return _ON_GRAPHS
    return _CONSTRAINED if isinstance(instance, Constrained) else _UNCONSTRAINED
