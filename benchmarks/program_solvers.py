"""The peers on constrained programs, behind the call that `solvers.py` describes."""

from __future__ import annotations

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from benchmarks.programs import Constrained

MOST_PRODUCTS = 1_000_000  # beyond which CP-SAT spends its whole limit on loading them


class Traced(NamedTuple):
    bits: np.ndarray
    history: list[tuple[float, float]]  # seconds and objective, at each improvement


def products(instance: Constrained) -> tuple[np.ndarray, sparse.coo_array]:
    """The linear terms, and each product once, of the objective as one to minimise."""
    sign, shape = -instance.score(1), (instance.size, instance.size)
    matrix = sparse.csr_array(shape if instance.matrix is None else instance.matrix) * sign
    pairs = sparse.coo_array(sparse.triu(matrix + matrix.T, 1))
    return sign * instance.linear + matrix.diagonal(), pairs


def _rows(instance: Constrained) -> Any:
    rows = instance.rows
    for k, bounds in enumerate(zip(instance.lower.tolist(), instance.upper.tolist(), strict=True)):
        part = slice(rows.indptr[k], rows.indptr[k + 1])
        yield rows.indices[part].tolist(), rows.data[part], *bounds


def _whole(values: np.ndarray, lower: float, upper: float, unit: float) -> Any:
    """A row in integers, with reals counted in `unit`s of the largest."""
    factor = 1 / (unit * np.abs(values).max()) if (values % 1).any() else 1.0
    values = np.round(values * factor)
    lower = max(np.ceil(lower * factor), values[values < 0].sum())
    upper = min(np.floor(upper * factor), values[values > 0].sum())
    return values.astype(np.int64).tolist(), int(lower), int(upper)


def cp_sat(instance: Constrained) -> Any:
    from ortools.sat.python import cp_model

    model, (linear, pairs) = cp_model.CpModel(), products(instance)
    x = [model.new_bool_var("") for _ in range(instance.size)]
    for columns, *row in _rows(instance):
        values, lower, upper = _whole(*row, 1e-9)
        total = cp_model.LinearExpr.weighted_sum([x[j] for j in columns], values)
        model.add_linear_constraint(total, lower, upper)
    both = [model.new_bool_var("") for _ in range(pairs.nnz)]
    for product, i, j in zip(both, pairs.row.tolist(), pairs.col.tolist(), strict=True):
        model.add_bool_and(x[i], x[j]).only_enforce_if(product)
        model.add_bool_or(~x[i], ~x[j], product)
    costs = np.concatenate([linear, pairs.data])
    costs = costs if (costs % 1).any() else costs.astype(np.int64)
    model.minimize(cp_model.LinearExpr.weighted_sum(x + both, costs.tolist()))

    def run(effort: float, _: int, seed: int) -> Traced:
        solver, history, start = cp_model.CpSolver(), [], time.perf_counter()

        class Watcher(cp_model.CpSolverSolutionCallback):
            def on_solution_callback(self) -> None:
                value = instance.offset - instance.score(self.objective_value)
                history.append((time.perf_counter() - start, value))

        solver.parameters.num_workers, solver.parameters.random_seed = 1, seed
        solver.parameters.max_time_in_seconds = effort / 1000
        solver.solve(model, Watcher())
        found = solver.response_proto.solution if history else [0] * instance.size
        return Traced(np.array(list(found)[: instance.size]), history)

    return run


def highs(instance: Constrained) -> Any:
    import highspy

    lp, rows = highspy.HighsLp(), sparse.csc_array(instance.rows)
    lp.num_row_, lp.num_col_ = rows.shape
    lp.col_cost_ = products(instance)[0]
    lp.col_lower_, lp.col_upper_ = np.zeros(instance.size), np.ones(instance.size)
    lp.row_lower_, lp.row_upper_ = instance.lower, instance.upper
    lp.a_matrix_.start_, lp.a_matrix_.index_ = rows.indptr, rows.indices
    lp.a_matrix_.value_ = rows.data
    lp.integrality_ = [highspy.HighsVarType.kInteger] * instance.size

    def run(effort: float, _: int, seed: int) -> Traced:
        solver, history, start = highspy.Highs(), [], time.perf_counter()

        def note(event: Any) -> None:
            value = instance.offset - instance.score(event.data_out.objective_function_value)
            history.append((time.perf_counter() - start, value))

        options = {"output_flag": False, "threads": 1, "random_seed": seed, "mip_rel_gap": 0.0}
        for option, value in {**options, "time_limit": effort / 1000}.items():
            solver.setOptionValue(option, value)
        solver.cbMipImprovingSolution.subscribe(note)
        solver.passModel(lp)
        solver.run()
        found = solver.getSolution().col_value if history else np.zeros(instance.size)
        return Traced(np.round(found), history)

    return run


def local_mip(instance: Constrained) -> Any:
    import localmip_py as lm

    builder = lm.ModelBuilder()
    for j, cost in enumerate(products(instance)[0].tolist()):
        builder.add_var(f"x{j}", 0, 1, cost, lm.VarType.binary)
    for columns, values, lower, upper in _rows(instance):
        builder.add_con(lower, upper, columns, values.tolist())
    model = builder.prepare()

    def run(effort: float, _: int, seed: int) -> np.ndarray:
        solver = lm.LocalMIP(model)
        solver.set_random_seed(seed)
        solver.set_time_limit(effort / 1000)
        solver.set_log_obj(False)
        solver.run()
        return np.round(solver.get_solution() if solver.is_feasible() else np.zeros(instance.size))

    return run


def penalties(instance: Constrained) -> Any:
    """dimod's default penalties, annealed by dwave-samplers."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    linear, pairs = products(instance)
    model = dimod.ConstrainedQuadraticModel()
    terms = (pairs.row, pairs.col, pairs.data)
    model.set_objective(dimod.BQM.from_numpy_vectors(linear, terms, 0, "BINARY"))
    for columns, *row in _rows(instance):
        values, lower, upper = _whole(*row, 1e-3)
        sides = {"==": upper} if lower == upper else {">=": lower, "<=": upper}
        for sense, bound in sides.items():
            model.add_constraint_from_iterable(zip(columns, values, strict=True), sense, bound)
    with warnings.catch_warnings(action="ignore"):  # of sides that always hold
        bqm, _ = dimod.cqm_to_bqm(model)

    def run(effort: float, reads: int, seed: int) -> np.ndarray:
        samples = SimulatedAnnealingSampler().sample(
            bqm, num_sweeps=int(effort), num_reads=reads, seed=seed
        )
        columns = [samples.variables.index(j) for j in range(instance.size)]
        return _best(instance, samples.record.sample[:, columns])

    return run


def _best(instance: Constrained, states: np.ndarray) -> np.ndarray:
    return max(states, key=lambda bits: instance.score(instance.value(bits)))


def quasi_quantum(instance: Constrained, weight: float) -> Any:
    """qqa, with all rows folded into one penalty, and without its own rescaling of the loss."""
    import qqa
    import torch

    torch.set_num_threads(1)

    def tensor(matrix: Any) -> Any:
        matrix = sparse.csr_array(matrix, dtype=np.float32).tocoo()
        entries = np.array(matrix.coords), matrix.data, matrix.shape
        held = torch.sparse_coo_tensor(*entries, check_invariants=True)
        return held.to_dense() if matrix.nnz > np.prod(matrix.shape) / 30 else held.coalesce()

    linear, pairs = products(instance)
    unit = np.abs(linear).mean() + 2 * np.abs(pairs.data).sum() / instance.size**1.5
    peaks = abs(instance.rows).max(axis=1).toarray()
    c, lower, upper = (
        torch.tensor(vector, dtype=torch.float32)
        for vector in (linear / unit, instance.lower / peaks, instance.upper / peaks)
    )
    q, rows = tensor(pairs / unit), tensor(instance.rows / peaks[:, None])

    def objective(values: Any) -> Any:
        x = values["x"]
        return x @ c + ((q @ x.T).T * x).sum(-1)

    def excess(values: Any) -> Any:
        sums = (rows @ values["x"].T).T
        return ((sums - sums.clamp(lower, upper).detach()).square().sum(-1) + 1e-12).sqrt()

    folded = qqa.Constraint(excess, "<=", 0.0, weight=weight)
    problem = qqa.MixedProblem([qqa.Binary("x", instance.size)], objective, constraints=[folded])
    off = ("normalize_loss", "robust_scaling", "factor_preconditioning", "curvature_aware_beta")
    off += ("calibrate_penalty", "adaptive_augmented_lagrangian", "verbose", "record_history")

    def run(effort: float, reads: int, seed: int) -> np.ndarray:
        torch.manual_seed(seed)
        result = problem.solve(
            **dict.fromkeys(off, False),
            sol_size=max(reads, 2),
            num_epochs=int(effort),
            learning_rate=0.3,
            restart_patience=None,
            archive_size=0,
            return_population=True,
        )
        return _best(instance, result.final_population.numpy().round())

    return run
