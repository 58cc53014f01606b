"""The sampler and the conversions, against dimod's contract, its exact solvers and its peers."""

import pickle
import subprocess
import sys
import unittest
import warnings

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs

dimod = pytest.importorskip("dimod")

from hopsolve.interop.dimod import HopfieldSampler, to_bqm, to_cqm  # noqa: E402

SAMPLER = HopfieldSampler()
seeds = st.integers(0, 2**32 - 1)


class ManyReads(HopfieldSampler):
    def sample(self, bqm, **options):
        return super().sample(bqm, num_reads=70, num_sweeps=20, **options)


@dimod.testing.load_sampler_bqm_tests(HopfieldSampler)
class TestContract(unittest.TestCase):
    def test_interface(self):
        dimod.testing.assert_sampler_api(SAMPLER)


@dimod.testing.load_sampler_bqm_tests(ManyReads)
class TestContractOfReads(unittest.TestCase):
    pass


def random_bqm(size, seed, vartype="SPIN", density=0.5, is_real=False):
    rng = np.random.default_rng(seed)
    draw = rng.normal if is_real else lambda size: rng.integers(-3, 4, size)
    rows, columns = np.triu(rng.random((size, size)) < density, 1).nonzero()
    labels = [f"v{k}" if k % 2 else (k, "t") for k in rng.permutation(size).tolist()]
    quadratic = rows, columns, draw(size=rows.size)
    return dimod.BQM.from_numpy_vectors(
        draw(size=size), quadratic, 1.5, vartype, variable_order=labels
    )


@given(st.integers(1, 11), seeds, st.sampled_from(["SPIN", "BINARY"]), st.booleans())
def test_every_route_finds_the_ground_state(size, seed, vartype, is_real):
    bqm = random_bqm(size, seed, vartype, is_real=is_real)
    least = pytest.approx(dimod.ExactSolver().sample(bqm).first.energy)
    result = hs.solve(bqm)
    assert (result.objective, bqm.energy(result.answer)) == (least, least)
    for options in ({}, {"num_reads": 70, "num_sweeps": 100}, {"num_reads": 5, "max_sweeps": 99}):
        found = SAMPLER.sample(bqm, seed=seed, **options)
        dimod.testing.assert_sampleset_energies(found, bqm)
        assert (found.first.energy, len(found)) == (least, options.get("num_reads", 1))
        assert (found.vartype, list(found.variables)) == (bqm.vartype, list(bqm.variables))


@pytest.mark.parametrize("is_real", [False, True])
@pytest.mark.parametrize(
    "rule", [{}, {"proposal_acceptance_criteria": "Gibbs"}, {"randomize_order": True}]
)
def test_a_fixed_temperature_gives_the_boltzmann_distribution(is_real, rule):
    bqm, beta, count = random_bqm(5, 3, density=0.8, is_real=is_real), 0.3, 20_000
    exact = dimod.ExactSolver().sample(bqm)
    found = SAMPLER.sample(bqm, (beta, beta), count, 60, seed=0, **rule)
    codes = [
        (np.array(each.samples(sorted_by=None)[:, list(bqm.variables)]) > 0) @ 2 ** np.arange(5)
        for each in (exact, found)
    ]
    weights = np.exp(-beta * exact.record.energy)
    expected, seen = count * weights / weights.sum(), np.bincount(codes[1], minlength=32)[codes[0]]
    assert ((seen - expected) ** 2 / expected).sum() < 70  # chi-squared, with 31 degrees of freedom


def test_reads_are_uncorrelated_and_settled_by_the_seed():
    bqm = dimod.generators.ran_r(1, nx.random_regular_graph(3, 2000, seed=0), seed=0)
    one, two = (SAMPLER.sample(bqm, num_reads=130, seed=5, workers=k) for k in (1, 2))
    assert one == two != SAMPLER.sample(bqm, num_reads=130, seed=6)
    free = dimod.BQM(dict.fromkeys(range(4000), 0.1), {}, 0, "SPIN")
    gibbs = {"proposal_acceptance_criteria": "Gibbs", "initial_states_generator": "tile"}
    alike = np.ones((1, 4000)), range(4000)
    spins = SAMPLER.sample(free, (0.1, 0.1), 130, 1, initial_states=alike, **gibbs, seed=0)
    assert np.abs(np.corrcoef(spins.record.sample) - np.eye(130)).max() < 0.15


@pytest.mark.parametrize(("size", "density"), [(300, 0.02), (300, 1.0)])
@pytest.mark.parametrize("is_real", [False, True])
def test_reads_are_on_average_as_good_as_the_annealer_s(size, density, is_real):
    samplers = pytest.importorskip("dwave.samplers")
    bqm = random_bqm(size, 1, density=density, is_real=is_real)
    ours, theirs = (
        sampler.sample(bqm, num_reads=40, num_sweeps=200, seed=0).record.energy
        for sampler in (SAMPLER, samplers.SimulatedAnnealingSampler())
    )
    assert ours.mean() <= theirs.mean()


def test_initial_states():
    bqm = random_bqm(60, 0, "BINARY", 0.2)
    best = SAMPLER.sample(bqm, seed=0)
    states = dimod.RandomSampler().sample(bqm.spin, num_reads=3)
    kept = SAMPLER.sample(bqm, num_sweeps=0, initial_states=states)
    assert kept.record.energy == pytest.approx(states.record.energy)
    tiled = {"initial_states_generator": "tile", "num_reads": 100}
    cold = SAMPLER.sample(bqm, beta_range=(50, 50), initial_states=states, **tiled)
    assert (cold.record.energy <= np.resize(states.record.energy, 100)).all()
    for options in ({"num_sweeps": 1, **tiled}, {"num_sweeps": 1}, {"time_limit": 0.0}):
        found = SAMPLER.sample(bqm, initial_states=best.first.sample, **options)
        assert (found.record.energy <= best.first.energy).all()
    filled = SAMPLER.sample(bqm, num_sweeps=0, initial_states=states, num_reads=70, seed=0)
    assert len(filled.aggregate()) == 70


def test_schedules_and_interruption():
    bqm = random_bqm(40, 0)
    custom = {"beta_schedule_type": "custom", "beta_schedule": [0, 0.1, 0.3, 1, np.inf]}
    cold = SAMPLER.sample(bqm, num_reads=64, num_sweeps_per_beta=10, seed=0, **custom)
    hot = SAMPLER.sample(bqm, (0, 0.01), 64, beta_schedule_type="linear", seed=0)
    assert cold.record.energy.max() < hot.record.energy.min()
    assert len(SAMPLER.sample(bqm, num_reads=999, interrupt_function=lambda: True)) == 64
    assert len(SAMPLER.sample(bqm, (1, 2), 10**5, time_limit=0.0)) == 64


def test_a_limit_gives_the_best_distinct_answers():
    bqm = random_bqm(8, 0, is_real=True)
    found = SAMPLER.sample(bqm, num_reads=10, time_limit=1)
    exact = np.sort(dimod.ExactSolver().sample(bqm).record.energy)
    assert (found.record.energy, found.info["status"]) == (pytest.approx(exact[:10]), "optimal")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_reads": 0}, "num_reads=0"),
        ({"num_reads": 10**12}, "would not fit"),
        ({"num_sweeps": -1}, "num_sweeps=-1"),
        ({"seed": "a"}, "seed='a'"),
        ({"beta_range": (0, 1)}, "geometric"),
        ({"beta_range": (1, 2, 3)}, "two finite"),
        ({"beta_range": (-1, 2)}, "0 or more"),
        ({"beta_range": (1, 2), "target": 0}, "cannot go with target"),
        ({"beta_range": (1, 2), "num_sweeps_per_beta": 7}, "is not 142 betas"),
        ({"beta_schedule": [1]}, "need each other"),
        ({"beta_schedule_type": "cubic"}, "choose from linear"),
        ({"proposal_acceptance_criteria": "x"}, "Gibbs"),
        ({"interrupt_function": 3}, "not callable"),
        ({"initial_states": {"a": 1}}, "differ in the variable 'b'"),
        ({"initial_states": {"a": 1, "b": 7}}, "bits or spins"),
        ({"initial_states_generator": "none"}, "too few"),
        ({"method": "nothing"}, "is unknown"),
    ],
)
def test_bad_keywords(options, message):
    with pytest.raises(hs.InputError, match=message):
        SAMPLER.sample_ising({"a": 1}, {("a", "b"): 1}, **options)


def test_unknown_keywords_warn_and_bad_models_are_named():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        assert SAMPLER.sample_ising([1], {}, chain_strength=2).first.energy == -1
    with pytest.raises(hs.InputError, match=r"\['b', 'a'\] is nan"):
        SAMPLER.sample_qubo({("a", "b"): np.nan})
    with pytest.raises(hs.InputError, match=r"must be a dimod\.BinaryQuadraticModel"):
        SAMPLER.sample(dimod.CQM())


def test_composites():
    bqm = random_bqm(10, 2)
    least = dimod.ExactSolver().sample(bqm).first.energy
    graph = nx.Graph(list(bqm.quadratic))
    structured = dimod.StructureComposite(SAMPLER, list(bqm.variables), list(graph.edges))
    for sampler in (dimod.TruncateComposite(SAMPLER, 3), dimod.TrackingComposite(structured)):
        assert sampler.sample(bqm, num_reads=9, seed=0).first.energy == least
    cubic = dimod.HigherOrderComposite(SAMPLER).sample_hising({}, {(0, 1, 2): 1}, num_reads=4)
    assert cubic.first.energy == -1
    assert pickle.loads(pickle.dumps(SAMPLER)).sample(bqm).first.energy == least


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_dwave_networkx():
    dnx, graph = pytest.importorskip("dwave_networkx"), nx.petersen_graph()
    assert nx.cut_size(graph, dnx.maximum_cut(graph, SAMPLER, seed=0)) == 12
    assert len(dnx.maximum_independent_set(graph, SAMPLER, num_reads=10, seed=0)) == 4
    assert len(dnx.min_vertex_cover(graph, SAMPLER, seed=0)) == 6
    assert dnx.is_vertex_coloring(graph, dnx.vertex_color(graph, 3, SAMPLER, seed=0))
    ring = nx.Graph((a, b, {"weight": min(a - b, 7 + b - a)}) for a in range(7) for b in range(a))
    route = dnx.traveling_salesperson(ring, SAMPLER, lagrange=8, seed=0)
    assert nx.path_weight(ring, [*route, route[0]], "weight") == 7


def test_pyqubo():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pyqubo = pytest.importorskip("pyqubo")
    spins = pyqubo.Array.create("s", 6, "SPIN")
    model = (sum(w * s for w, s in zip([4, 2, 7, 1, 9, 5], spins, strict=True)) ** 2).compile()
    found = model.decode_sampleset(SAMPLER.sample(model.to_bqm(), num_reads=4, seed=0))
    assert min(each.energy for each in found) == 0


def random_cqm(seed):
    rng, cqm = np.random.default_rng(seed), dimod.CQM()
    bits = [dimod.Binary(("b", k)) for k in range(3)] + [dimod.Spin("s"), dimod.Spin(0)]
    every = [*bits, dimod.Integer("i", lower_bound=-2, upper_bound=rng.integers(-2, 4))]

    def linear(variables):
        return dimod.quicksum(int(rng.integers(-3, 4)) * v for v in variables) + rng.integers(3)

    cqm.set_objective(linear(every) + linear(every) * linear(every[2:]))
    if rng.random() < 0.4:
        cqm.add_discrete([("b", 0), ("b", 1), "spare"], label="pick")
    for k in range(rng.integers(4)):
        penalty = rng.choice(["linear", "quadratic", "hard"])
        soft = {} if penalty == "hard" else {"weight": rng.integers(1, 9) / 2, "penalty": penalty}
        lhs = linear(bits if penalty == "quadratic" else every)
        sense = str(rng.choice(["<=", ">=", "=="]))
        cqm.add_constraint(lhs, sense, int(rng.integers(-2, 5)), label=("row", k), **soft)
    return cqm


def best_of(cqm):
    exact = dimod.ExactCQMSolver().sample_cqm(cqm).record
    return np.sort(exact.energy[exact.is_feasible])


@given(seeds)
def test_cqm_against_the_exact_solver(seed):
    cqm = random_cqm(seed)
    energies, found = best_of(cqm), SAMPLER.sample_cqm(cqm, seed=seed)
    result = hs.solve(cqm, seed=seed)
    if not energies.size:
        assert (found.first.is_feasible, found.info["status"]) == (False, "infeasible")
        assert set(result.violations) <= set(map(str, cqm.constraints))
        return
    assert (found.first.energy, found.first.is_feasible) == (energies[0], True)
    assert (result.objective, result.problem.objective(result.answer)) == (energies[0],) * 2
    several = SAMPLER.sample_cqm(cqm, num_reads=3, seed=seed, initial_states=found).record
    assert several.is_feasible.all()
    assert several.energy.tolist() == np.resize(energies[:3], 3).tolist()


@given(seeds)
def test_a_cqm_goes_there_and_back(seed):
    cqm = random_cqm(seed)
    back = hs.solve(to_cqm(cqm), seed=0)
    assert best_of(cqm)[:1].tolist() == [each.objective for each in back.solutions]


def test_cqm_edge_cases():
    cqm = dimod.CQM()
    assert SAMPLER.sample_cqm(cqm).first.energy == 0
    i, j = dimod.Integers("ij")
    cqm.set_objective(-i * j)
    with pytest.raises(hs.InputError, match="integer variable 'i' runs from 0 to 9"):
        SAMPLER.sample_cqm(cqm)
    cqm.add_constraint(j - i <= 1)
    cqm.add_constraint(2 * i + j <= 40, label="implies the bounds")
    assert SAMPLER.sample_cqm(cqm).first.sample == {"i": 13, "j": 14}
    with pytest.raises(hs.InputError, match="cannot go with constraints"):
        SAMPLER.sample_cqm(cqm, beta_range=(1, 2))
    cqm.add_constraint(i * j <= 9, label="area")
    with pytest.raises(hs.InputError, match="'area' is quadratic"):
        SAMPLER.sample_cqm(cqm)
    cqm.add_variable("REAL", "level")
    with pytest.raises(hs.InputError, match="'level' is REAL"):
        hs.solve(cqm)


@given(seeds, st.integers(0, 4))
def test_dqm_against_the_exact_solver(seed, size):
    rng, dqm = np.random.default_rng(seed), dimod.DQM()
    dqm.offset = 2
    for name in "abcd"[:size]:
        dqm.set_linear(dqm.add_variable(n := rng.integers(1, 5), name), rng.integers(-5, 6, n))
    for u, v in nx.complete_graph("abcd"[:size]).edges:
        dqm.set_quadratic(u, v, rng.integers(-5, 6, (dqm.num_cases(u), dqm.num_cases(v))))
    exact = np.sort(dimod.ExactDQMSolver().sample_dqm(dqm).record.energy) if size else [2]
    found = SAMPLER.sample_dqm(dqm, num_reads=3, seed=seed)
    assert found.record.energy.tolist() == np.resize(exact[:3], 3).tolist()
    assert SAMPLER.sample_dqm(dqm, initial_states=found, time_limit=0).first.energy == exact[0]


@given(seeds, st.integers(0, 6))
def test_conversions_keep_the_objective(seed, size):
    rng = np.random.default_rng(seed)
    matrix, vector, names = (
        rng.normal(size=(size, size)),
        rng.normal(size=size),
        list("uvwxyz")[:size],
    )
    bits = rng.integers(0, 2, size)
    for problem in (
        hs.Program(matrix, vector, 2, sense="max", names=names),
        hs.Ising(vector, matrix, 2),
        hs.MaxCut(matrix + matrix.T),
    ):
        bqm = to_bqm(problem)
        sample = dict(
            zip(problem.names, 2 * bits - 1 if bqm.vartype is dimod.SPIN else bits, strict=True)
        )
        energy = pytest.approx(problem.sign * problem.objective(bits))
        assert (bqm.energy(sample), to_cqm(problem).objective.energy(sample)) == (energy, energy)


def test_constrained_problems_become_cqms():
    m = hs.Model()
    x, n = m.binary("x", 3), m.integer("n", lower=-1, upper=4)
    m.add((x.sum() + n).between(2, 3), name="range")
    m.add(n <= 1, cost=2)
    m.maximize(x @ [1, 2, 3] + n * n - x[0] * n)
    cqm = to_cqm(m)
    assert list(cqm.constraints)[:2] == ["range (lower)", "range (upper)"]
    assert -best_of(cqm)[0] == hs.solve(m).objective
    assert best_of(to_cqm(hs.Assignment([[1, 5], [2, 9]])))[0] == 7
    with pytest.raises(hs.InputError, match="use to_cqm"):
        to_bqm(m)


@pytest.mark.parametrize("extra", ["dimod", "ommx"])
def test_a_missing_extra_names_the_install_command(extra):
    script = f"import sys; sys.modules['{extra}'] = None; import hopsolve.interop.{extra}"
    failure = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in failure.stderr.splitlines()[-1]
