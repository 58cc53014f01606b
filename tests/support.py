"""Brute force, generators and a way to run a piece of the search by itself."""

import numpy as np
from hypothesis import strategies as st
from scipy import sparse

import hopsolve as hs
from hopsolve.core.steps import Island


def all_states(size):
    return np.arange(2**size)[:, None] >> np.arange(size) & 1


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def values_of(problem, states):
    """The objective of each row, straight from the definitions."""
    x = np.asarray(states, float)
    if isinstance(problem, hs.MaxCut):
        w = dense(problem.weights)
        return ((x @ (w + w.T)) * (1 - x)).sum(axis=1)
    if isinstance(problem, hs.Ising):
        s = 2 * x - 1
        return ((s @ dense(problem.J)) * s).sum(axis=1) + s @ problem.h + problem.offset
    return ((x @ dense(problem.quadratic)) * x).sum(axis=1) + x @ problem.linear + problem.offset


def optimum(problem):
    values = values_of(problem, all_states(problem.size))
    return values.min() if problem.sense == "min" else values.max()


WEIGHTS = {
    "unit": lambda rng, shape: np.ones(shape),
    "signs": lambda rng, shape: rng.choice([-1.0, 1.0], shape),
    "small": lambda rng, shape: rng.integers(-4, 5, shape).astype(float),
    "medium": lambda rng, shape: rng.integers(-900, 901, shape).astype(float),
    "large": lambda rng, shape: rng.integers(-(10**7), 10**7, shape).astype(float),
    "real": lambda rng, shape: rng.normal(size=shape),
    "tiny": lambda rng, shape: 1e-9 * rng.normal(size=shape),
    "wide": lambda rng, shape: rng.choice([-1, 1], shape) * 10.0 ** rng.integers(0, 4, shape) ** 2,
}


def random_problem(kind, size, degree, weights, seed, is_sparse=True):
    rng = np.random.default_rng(seed)
    matrix = WEIGHTS[weights](rng, (size, size)) * (rng.random((size, size)) * size < degree / 2)
    linear = WEIGHTS[weights](rng, size) * (rng.random(size) < 0.6)
    if kind == "max-cut":
        matrix = np.triu(matrix + matrix.T * (matrix == 0))
    matrix = sparse.csr_array(matrix) if is_sparse else matrix
    if kind == "max-cut":
        return hs.MaxCut(matrix)
    if kind == "ising":
        return hs.Ising(linear, matrix, 3)
    return hs.Program(matrix, linear, -2, sense=kind)


KINDS = ["min", "max", "ising", "max-cut"]
seeds = st.integers(0, 2**32)


def problems(least=0, most=12, degrees=(0, 1, 2, 3, 4, 6, 1000), is_sparse=(True, False)):
    return st.builds(
        random_problem,
        st.sampled_from(KINDS),
        st.integers(least, most),
        st.sampled_from(degrees),
        st.sampled_from(list(WEIGHTS)),
        seeds,
        st.sampled_from(is_sparse),
    )


def torus(rows, columns, weights, seed=0):
    nodes = np.arange(rows * columns).reshape(rows, columns)
    heads = np.concatenate([np.roll(nodes, 1, axis).ravel() for axis in (0, 1)])
    ends = np.sort([np.tile(nodes.ravel(), 2), heads], axis=0)
    values = WEIGHTS[weights](np.random.default_rng(seed), heads.size)
    return sparse.csr_array((values, tuple(ends)), shape=(nodes.size,) * 2)


def planted(size, degree, weights, seed):
    """A frustrated spin glass with a known ground state, and its energy.

    It is a sum of triangles that each must break their weakest bond, and the planted state
    breaks only that one.
    """
    rng = np.random.default_rng(seed)
    spins = rng.choice([-1, 1], size)
    corners = rng.integers(0, size, (size * degree // 6, 3))
    corners = corners[(corners != np.roll(corners, 1, axis=1)).all(axis=1)]
    strengths = np.sort(np.abs(WEIGHTS[weights](rng, corners.shape)), axis=1) * [1, -1, -1]
    tails, heads = corners.ravel(), np.roll(corners, 1, axis=1).ravel()
    couplings = (strengths.ravel() * spins[tails] * spins[heads], (tails, heads))
    return hs.Ising(None, sparse.coo_array(couplings, shape=(size, size))), strengths.sum()


def run(plan, seed=0, work=1e5):
    """Run `plan(island)` to its end, in slices of `work`, and give what it returns."""
    returned = []

    def outer(island):
        returned.append((yield from plan(island)))

    island = Island(outer, seed)
    while not island.advance(work, np.inf).finished:
        pass
    return returned[0]


def matrix_of(network):
    network = network.sparse()
    return sparse.csr_array(network.arrays[::-1], shape=(network.size,) * 2).toarray()


def replicas_of(words, count=64):
    return (words >> np.arange(count, dtype=np.uint64)[:, None] & np.uint64(1)).astype(float)


def energies_of(network, states):
    x = np.asarray(states, float)
    return -((x @ matrix_of(network)) * (1 - x)).sum(axis=1)


def tolerance(network):
    return 1e-13 * (np.abs(network.weights).sum() + abs(network.offset))


def close(problem, found, expected):
    return abs(found - expected) <= tolerance(problem.network())


def bare(program):
    """The same matrices, with no trace of the problem that they came from."""
    terms = program.quadratic, program.linear, program.offset
    return hs.Program(*terms, constraints=program.constraints, sense=program.sense)
