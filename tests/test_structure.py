"""Presolve, structure detection and each network under constraints, by themselves."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from hopsolve.engine.constrained import blocks
from hopsolve.engine.constrained.exchanges import Exchanges
from hopsolve.engine.constrained.harvest import merge
from hopsolve.engine.constrained.lanes import Circuit, Lanes
from hopsolve.engine.constrained.tuning import Tuner, typical_field
from hopsolve.exact.relaxation import Pricing
from hopsolve.kernels import exchanges
from hopsolve.kernels.multipliers import INFEASIBLE, WIDTH
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.kronecker import find_assignment
from hopsolve.presolve.structure import Structure
from tests.programs import feasible_states, grid_rows, programs, ranked_values, shuffled, system_of
from tests.support import all_states, run


def part_of(program, keeps_all=True):
    return run(lambda _: presolve(system_of(program), keeps_all=keeps_all))


def structure_of(program):
    return Structure.of(part_of(program).system)


def feasible_points(system):
    points = (system.point(bits)[0] for bits in all_states(system.size).astype(np.int8))
    return [point for point in points if point.is_feasible]


@given(programs(9))
def test_presolve_keeps_every_feasible_point_at_its_value(program):
    part, expected = part_of(program), sorted(feasible_states(program).tolist())
    points = feasible_points(part.system) if part else []
    assert sorted(part.lift(point.bits).tolist() for point in points) == expected
    for point in points:
        value = program.objective(part.lift(point.bits)) - program.offset
        assert program.sign * point.objective == pytest.approx(
            value, abs=1e-12 * program.scale.total + 1e-15
        )


@given(programs(9))
def test_presolve_keeps_a_best_point(program):
    part, values = part_of(program, keeps_all=False), ranked_values(program)
    points = feasible_points(part.system) if part else []
    assert bool(points) == bool(values.size)
    if points:
        best = min(points, key=lambda point: point.rank)
        assert program.objective(part.lift(best.bits)) == pytest.approx(values[0])


@given(programs(8), st.integers(0, 99))
def test_any_prices_give_a_true_bound(program, seed):
    if (part := part_of(program)) and (system := part.system).rows.height:
        prices = np.random.default_rng(seed).normal(size=system.rows.height)
        pricing = Pricing.of(system, system.linear, 0.0, prices)
        for _, bits in feasible_points(system):
            extra = np.abs(pricing.costs)[bits != (pricing.costs < 0)].sum()
            assert (
                pricing.bound + extra <= system.linear @ bits + 1e-9 * np.abs(pricing.costs).sum()
            )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("shape", ["symmetric", "asymmetric", "nearly symmetric", "shift"])
@pytest.mark.parametrize(("items", "places"), [(7, 7), (5, 8)])
def test_a_disguised_quadratic_assignment_is_factored(items, places, shape, seed):
    rng = np.random.default_rng(seed)
    flow, distance = rng.integers(0, 9, (items, items)), rng.random((places, places))
    if shape == "shift":
        flow = np.roll(np.eye(items), 1, axis=1)
    elif shape != "asymmetric":
        distance = distance + distance.T
        distance[2, 3] -= 0.1 * (shape != "symmetric")
    quadratic, linear = np.kron(flow, distance), rng.random(items * places)
    rows = grid_rows(items, places, each_column=(int(items == places), 1))
    structure = structure_of(shuffled(quadratic, linear, rows, seed))
    variables, factors = run(lambda _: find_assignment(structure))
    order, bits = rng.permutation(places)[:items], np.zeros(items * places, np.int8)
    bits[variables[np.arange(items), order]] = 1
    value = (factors.flow * factors.distance[:, order][:, :, order]).sum() / 2
    value += factors.linear[np.arange(items), order].sum()
    assert structure.system.point(bits)[0].rank == (0, pytest.approx(value))

    quadratic[1, -1] += 0.01
    spoiled = structure_of(shuffled(quadratic, linear, rows, seed))
    assert run(lambda _: find_assignment(spoiled)) is None


def roster(seed, nurses=6, days=5):
    """At most one of three shifts a day, two nurses on each, and at most four days each."""
    each_day = sparse.kron(sparse.eye(nurses * days), np.ones((1, 3)))
    cover = sparse.kron(np.ones((1, nurses)), sparse.eye(days * 3))
    total = sparse.kron(sparse.eye(nurses), np.ones((1, days * 3)))
    bounds = np.repeat([(0, 1), (1, 2), (0, 4)], [nurses * days, days * 3, nurses], axis=0).T
    rng = np.random.default_rng(seed)
    quadratic = np.kron(np.eye(nurses), rng.integers(-3, 4, (days * 3, days * 3)))
    rows = sparse.vstack([each_day, cover, total]), *bounds
    return shuffled(quadratic, rng.integers(0, 9, nurses * days * 3), rows, seed)


def placement(seed, services=18, hosts=4):
    rng = np.random.default_rng(seed)
    traffic = np.triu(
        rng.integers(1, 30, (services, services)) * (rng.random((services, services)) < 0.3), 1
    )
    matrix, lower, upper = grid_rows(services, hosts, each_column=(0, 0))
    sizes = rng.integers(1, 9, services)
    matrix = sparse.vstack([matrix[:services], matrix[services:].multiply(sizes.repeat(hosts))])
    upper[services:] = sizes.sum() // 3
    return shuffled(
        np.kron(-traffic, np.eye(hosts)), np.zeros(services * hosts), (matrix, lower, upper), seed
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_disguised_roster_is_a_grid_of_days_and_nurses(seed):
    structure = structure_of(roster(seed))
    assert (structure.system.rows.height, structure.group_rows.size, structure.singles.size) == (
        51,
        30,
        0,
    )
    assert np.bincount(structure.grid.tables).tolist() == [6] * 5
    assert np.bincount(structure.grid.lines).tolist() == [5] * 6


@pytest.mark.parametrize("seed", range(3))
def test_disguised_conflicts_are_found(seed):
    ring = np.eye(30) + np.roll(np.eye(30), 1, axis=1)
    structure = structure_of(shuffled(None, -np.ones(30), (ring, np.zeros(30), np.ones(30)), seed))
    assert structure.rivals.lengths.tolist() == [2] * 30


def networks_of(program):
    structure = structure_of(program)
    couplings = run(lambda _: couple(structure))
    tuner = Tuner(typical_field(structure, couplings), 0)
    lanes = Lanes(run(lambda _: Circuit.of(structure, couplings)), tuner)
    return structure, couplings, lanes, Exchanges(structure, couplings, tuner)


def is_searchable(program):
    return (part := part_of(program)) is not None and part.system.size > 0


_SEARCHABLE = st.one_of(
    programs(12, 4).filter(is_searchable),
    *(st.builds(f, st.integers(0, 50)) for f in (roster, placement)),
)


@given(_SEARCHABLE)
def test_each_lane_scores_its_best_state_truly(program):
    structure, couplings, lanes, _ = networks_of(program)
    system = structure.system
    run(lambda island: lanes.anneal(island, 1e6))
    replicas = lanes._replicas
    for lane, score in enumerate(replicas.energies[WIDTH:]):
        point, _ = system.point((replicas.best[: system.size] >> lane & 1).astype(np.int8))
        if score < INFEASIBLE * 1e-20:
            assert point.rank == (
                0,
                pytest.approx(
                    score * couplings.unit + system.offset, abs=1e-5 * program.scale.total
                ),
            )


@given(_SEARCHABLE)
def test_exchanges_keep_their_sums_true(monkeypatch, program):
    structure, couplings, _, walker = networks_of(program)
    system, calls = structure.system, []
    with monkeypatch.context() as patch:
        walk = exchanges.walk
        patch.setattr(exchanges, "walk", lambda *given: calls.append(given) or walk(*given))
        run(lambda island: walker.generation(island, 1e6))
    _, state, ledger, *_ = calls[-1]
    bits = np.zeros(system.size + 1, np.int8)
    bits[state.chosen] = 1
    point, _ = system.point(bits[:-1].copy())
    assert point.is_feasible == (ledger.totals[exchanges.BROKEN] == 0)
    if point.is_feasible:
        value = ledger.totals[exchanges.OBJECTIVE] * couplings.unit + system.offset
        assert point.objective == pytest.approx(value, abs=1e-12 * program.scale.total)


@given(programs(9, 4).filter(is_searchable), st.randoms(use_true_random=False))
def test_merging_feasible_states_gives_one_as_good_as_both(program, random):
    structure, couplings, *_ = networks_of(program)
    if points := feasible_points(structure.system):
        ours, theirs = random.choice(points), random.choice(points)
        merged = run(lambda _: merge(structure.system, couplings, ours, [theirs.bits]))
        assert merged.is_feasible
        assert (
            merged.objective <= min(ours.objective, theirs.objective) + 1e-12 * program.scale.total
        )


@pytest.mark.parametrize("seed", range(3))
def test_blocks_keep_the_states_that_they_came_from(seed):
    structure, couplings, lanes, _ = networks_of(placement(seed))
    points = run(lambda island: lanes.anneal(island, 5e6)).points[:2]
    places = blocks.ties(structure, couplings, [point.bits for point in points])
    tied = blocks.tied(structure.system, places)
    assert tied.size < structure.system.size
    for point in points:
        bits = np.zeros(tied.size, np.int8)
        bits[places] = point.bits
        assert tied.point(bits)[0].rank == point.rank
