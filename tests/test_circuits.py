"""Circuits, and their netlists in ngspice."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs
from hopsolve.experiments import tolerances
from tests.test_gee import programs

NETWORKS = "hopfield", "steepest-descent"
RNG = np.random.default_rng(2)
PROBLEMS = {
    "max-cut": hs.MaxCut(np.triu(RNG.random((10, 10)), 1)),
    "assignment": hs.Assignment(RNG.random((4, 4))),
    "tour": hs.Tour(points=RNG.random((5, 2))),
}
needs_ngspice = pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")


def ngspice(path):
    """Each variable's waveform, and its measured end."""
    run = subprocess.run(["ngspice", "-b", path], capture_output=True, text=True, check=True)
    ends = np.array(re.findall(r"^x\d+\s+=\s+(\S+)", run.stdout, re.MULTILINE), float)
    rows = np.array(re.findall(r"^\d+\t(\S+)\t(\S+)", run.stdout, re.MULTILINE), float)
    return rows.reshape(ends.size, -1, 2), ends


@given(programs, st.sampled_from(NETWORKS))
def test_the_components_make_the_networks_equation(program, network):
    circuit = hs.Circuit(program, network, gamma=0.0, penalty=9)
    mapping, signed = circuit.mapping, circuit.conductances.toarray()
    drains, ours = 1 / circuit.leaks + abs(signed).sum(axis=1), signed
    if network == "hopfield":
        assert np.allclose(drains / drains[0], 1)
    else:
        ours = circuit.gain * signed - np.diag(drains)
    ours, theirs = np.append(ours, circuit.currents), np.append(mapping.Tn.toarray(), mapping.bn)
    assert np.allclose(ours * abs(theirs).max() / abs(ours).max(), theirs, atol=1e-6)
    assert (circuit.leaks > 0).all()
    assert abs(signed).max() <= 1.0000001e-3


@pytest.mark.parametrize("network", NETWORKS)
def test_a_circuit_moves_as_the_network_does(network):
    problem = PROBLEMS["max-cut"]
    circuit = hs.Circuit(problem, network, gamma=1.0)
    (times, path), linear = circuit.simulate(2000), hs.Linearisation(problem)
    rate = abs(circuit.conductances[0, 1] / linear.mapping.T.toarray()[0, 1]) / circuit.capacitance
    own = {"temperature": 1 / circuit.gain} if network == "hopfield" else {}
    rate *= 1 if own else circuit.gain
    early = np.maximum.accumulate(abs(path - 0.5).max(axis=1)) < 0.08
    predicted = linear.predict(times[early] * rate, path[0], gamma=1.0, **own)
    assert (early.sum() > 20, abs(predicted - path[early]).max() < 0.01) == (True, True)


@needs_ngspice
@pytest.mark.parametrize("network", NETWORKS)
@pytest.mark.parametrize("name", PROBLEMS)
def test_ngspice_follows_our_integration(name, network, file):
    problem = PROBLEMS[name]
    circuit = hs.Circuit(problem, network)
    waves, ends = ngspice(file(hs.netlist(problem, network), "a.cir"))
    times, path = circuit.simulate(2000)
    for wave, ours in zip(waves, path.T, strict=True):
        assert len(wave) >= 200
        assert abs(np.interp(wave[:, 0], times, ours) - wave[:, 1]).max() < 0.02
    assert np.array_equal(ends > 0.5, circuit.settle())
    value, violations = problem.program().judge(circuit.settle())
    assert (violations, value) == ({}, pytest.approx(hs.solve(problem).objective, rel=0.2))


@needs_ngspice
def test_names_are_never_syntax(command):
    names = ["a\n.end", "#echo b\\\\", "{c} $d;'", "ü\r\nR1 u1 0 1"]
    for path, given_names in (("odd.cir", names), ("plain.cir", None)):
        hs.write(hs.Program(None, [1, -1, 1, -1], names=given_names), path)
    odd, plain = (re.sub(r"\* x.*\n", "", Path(p).read_text()) for p in ("odd.cir", "plain.cir"))
    assert (odd, ngspice("odd.cir")[1].round().tolist()) == (plain, [0, 1, 0, 1])
    assert command("convert g.txt g.cir")[0] == 0
    assert ngspice("g.cir")[1].size == 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hs.netlist(hs.Queens(40)), "past the limit of 1,000,000"),
        (lambda: hs.netlist(hs.Queens(10**6)), "past the limit"),
        (lambda: hs.netlist(hs.Program(None, [])), "at least one"),
        (lambda: hs.netlist(hs.ContinuousProgram(None, [1])), "0-1"),
        (lambda: hs.netlist(hs.Knapsack([1], [1], 1), "tabu"), "network"),
        (lambda: hs.Circuit(PROBLEMS["tour"], capacitance=0), "capacitance"),
        (lambda: hs.Circuit(PROBLEMS["tour"], duration=1e3).simulate(), "steps"),
        (lambda: hs.Circuit(PROBLEMS["tour"]).perturbed(5), "tolerance"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(hs.InputError, match=message):
        make()


def test_tolerance_degrades_the_answers():
    circuit = hs.Circuit(PROBLEMS["tour"])
    ratios = circuit.conductances.data / circuit.perturbed(0.05).conductances.data
    assert 0.04 < abs(ratios - 1).max() <= 0.05
    exact, rough = (tolerances.study(None, 5, 8)[k]() for k in (5, 9))
    errors = [float(re.search(r"[\d.]+", row.remark)[0]) for row in (exact, rough)]
    assert (exact.measured, errors[0] < 1 < errors[1]) == (100, True)
