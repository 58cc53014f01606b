"""Random small constrained programs with their brute force, and generated practical ones."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.linalg.system import System
from tests.support import WEIGHTS, all_states, dense, values_of

ROW_KINDS = (
    "one-hot",
    "at-most",
    "pair",
    "implies",
    "count",
    "cover",
    "knapsack",
    "equal",
    "mixed",
)


def _row(kind, size, rng, hidden):
    """A row's terms and bounds, which the hidden point meets more often than not."""
    terms, count = np.zeros(size), min(size, rng.integers(2, 6))
    chosen = rng.permutation(size)[: min(size, 2) if kind in ("pair", "implies") else count]
    terms[chosen] = 1
    if kind == "implies":
        terms[chosen[0]] = -1
        return terms, -np.inf, 0
    if kind in ("knapsack", "equal", "mixed"):
        unit = rng.choice([1, 1, 0.1, 1e9 + 7, np.pi])
        terms[chosen] = rng.integers(1 if kind == "knapsack" else -6, 9, chosen.size) * unit
    total = terms @ hidden
    return terms, *{
        "one-hot": (1, 1),
        "at-most": (-np.inf, 1),
        "pair": (0, 1),
        "count": (total, total),
        "cover": (1, np.inf),
        "knapsack": (-np.inf, total + rng.integers(0, 3)),
        "equal": (total, total),
        "mixed": (total - rng.integers(0, 4), total + rng.integers(0, 2)),
    }[kind]


def disguised(matrix, lower, upper, rng):
    """The same rows shuffled, scaled, negated, repeated, and with equalities as two rows."""
    matrix, lower, upper = dense(matrix), np.array(lower, float), np.array(upper, float)
    split = np.flatnonzero((lower == upper) & (rng.random(lower.size) < 0.5))
    again = rng.integers(0, lower.size, lower.size // 4)
    matrix = np.vstack([matrix, matrix[split], matrix[again]])
    lower, upper = (
        np.concatenate([lower, np.full(split.size, -np.inf), lower[again]]),
        np.concatenate([upper, upper[split], upper[again]]),
    )
    upper[split] = np.inf
    factors = rng.choice([1, -1, 2, -3, 0.1, -1e-7, 1e9, np.e], lower.size)
    bounds, order = np.sort([lower * factors, upper * factors], axis=0), rng.permutation(lower.size)
    return LinearConstraint(sparse.csr_array((matrix * factors[:, None])[order]), *bounds[:, order])


def random_program(size, kinds, weights, degree, sense, is_disguised, seed):
    rng = np.random.default_rng(seed)
    hidden = rng.integers(0, 2, size)
    matrix, lower, upper = map(
        np.array, zip(*(_row(k, size, rng, hidden) for k in kinds), strict=True)
    )
    rows = (
        disguised(matrix, lower, upper, rng)
        if is_disguised
        else LinearConstraint(matrix, lower, upper)
    )
    quadratic = WEIGHTS[weights](rng, (size, size)) * (rng.random((size, size)) * size < degree)
    quadratic = sparse.csr_array(quadratic) if seed % 2 else quadratic
    return hs.Program(quadratic, WEIGHTS[weights](rng, size), 1.5, constraints=rows, sense=sense)


def programs(most=10, least=1):
    return st.builds(
        random_program,
        size=st.integers(least, most),
        kinds=st.lists(st.sampled_from(ROW_KINDS), min_size=1, max_size=7),
        weights=st.sampled_from(sorted(WEIGHTS)),
        degree=st.sampled_from([0, 0, 2, 20]),
        sense=st.sampled_from(["min", "max"]),
        is_disguised=st.booleans(),
        seed=st.integers(0, 10**6),
    )


def feasible_states(program, rows=slice(None)):
    """Straight from the stated tolerance."""
    stated, states = program.constraints, all_states(program.size)
    is_feasible = np.ones(len(states), bool)
    for terms, lower, upper in zip(
        dense(stated.A)[rows], stated.lb[rows], stated.ub[rows], strict=True
    ):
        numbers = [v for v in (*terms, lower, upper) if np.isfinite(v)]
        if all(v % 1 == 0 and abs(v) <= 2**53 for v in numbers):
            sums = (states @ terms.astype(np.int64)).tolist()
            is_feasible &= [float(lower) <= total <= float(upper) for total in sums]
        else:
            nearest = (states @ terms).clip(lower, upper)
            room = 1e-12 * np.maximum(states @ np.abs(terms), np.abs(nearest))
            is_feasible &= np.abs(states @ terms - nearest) <= room
    return states[is_feasible]


def ranked_values(program):
    """The objectives of all the feasible points, the best first."""
    values = np.sort(values_of(program, feasible_states(program)))
    return values if program.sense == "min" else values[::-1]


def system_of(program):
    return System.of(program.form, program.linear, program.sign, program.rows)


def grid_rows(height, width, each_row=(1, 1), each_column=(1, 1)):
    matrix = sparse.vstack(
        [
            sparse.kron(sparse.eye(height), np.ones((1, width))),
            sparse.kron(np.ones((1, height)), sparse.eye(width)),
        ]
    )
    return matrix.tocsr(), *np.repeat([each_row, each_column], [height, width], axis=0).T


def shuffled(quadratic, linear, rows, seed):
    """A program whose columns are shuffled and whose rows are disguised."""
    rng, (matrix, lower, upper) = np.random.default_rng(seed), rows
    order = rng.permutation(matrix.shape[1])
    quadratic = (
        None if quadratic is None else sparse.csr_array(quadratic, dtype=float)[order][:, order]
    )
    rows = disguised(sparse.csr_array(matrix)[:, order], lower, upper, rng)
    return hs.Program(quadratic, np.asarray(linear, float)[order], constraints=rows)
