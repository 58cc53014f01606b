"""LP, MPS, QPLIB and OR-Library files."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, linprog

import hopsolve as hs
from tests.programs import programs
from tests.support import all_states
from tests.test_formats import label

MODEL_FORMATS = ["lp", "mps", "qplib"]


def lp(objective, rows="", rest="", binaries="x y"):
    return f"{objective}\nSubject To\n{rows}\n{rest}\nBinary\n {binaries}\nEnd\n"


def mps(sense="", columns="", bounds=""):
    return (
        f"NAME demo\n{sense}ROWS\n N value\n L one\nCOLUMNS\n M 'MARKER' 'INTORG'\n"
        f" x value 3 one 1\n y value 2 one 1\n{columns} M 'MARKER' 'INTEND'\n"
        f"RHS\n rhs value -7 one 1\nBOUNDS\n UP b x 1\n UP b y 1\n{bounds}ENDATA\n"
    )


@pytest.mark.parametrize("format", MODEL_FORMATS)
@given(program=programs(6))
def test_programs_come_back_the_same(tmp_path_factory, format, program):
    path = tmp_path_factory.mktemp("files") / f"program.{format}.gz"
    try:
        hs.write(program, path)
    except hs.InputError as error:
        assert "rescale" in str(error)  # noqa: PT017 (only tiny terms may be refused)
        return
    again = hs.read(path)
    assert (list(again.names), again.sense) == (list(program.names), program.sense)
    for x in all_states(program.size):
        assert again.objective(x) == pytest.approx(
            program.objective(x), abs=1e-13 * program.scale.total + 1e-15
        )
        ours, theirs = program.violations(x), again.violations(x)
        assert theirs == pytest.approx({name: ours[name] for name in theirs})
        assert all(amount < 5 for name, amount in ours.items() if name not in theirs)


@pytest.mark.parametrize("format", MODEL_FORMATS)
def test_a_model_with_integers_soft_rows_and_odd_names_comes_back(tmp_path, format):
    m = hs.Model()
    k, z = m.integer("k", ["a b", "End"], -2, 4), m.binary("z")
    m.add(k.between(0, 1), name="near\n0", cost=[0.5, 3])
    m.add((k.sum() + z).between(-1, 4), name="sum")
    m.maximize(k[0] * k[1] + 2 * k[0] - z * k[1] + 1 / 3)
    hs.write(m, path := tmp_path / f"model.{format}")
    ours, again = m.problem(), hs.read(path)
    assert list(again.names) == ["k[a b]", "k[End]", "z"]
    for x in itertools.product(range(-2, 5), range(-2, 5), (0, 1)):
        assert again.objective(x) == pytest.approx(ours.objective(x))
        assert again.violations(x) == ours.violations(x)


@pytest.mark.parametrize("format", MODEL_FORMATS)
@pytest.mark.parametrize(
    "problem",
    [
        hs.Program(offset=2.5),
        hs.Program(linear=[0, 0]),
        hs.MaxCut([(1, 2), (2, 3)]),
        hs.Ising([1, -2], {(0, 1): 3}),
    ],
)
def test_unconstrained_problems_can_be_model_files(tmp_path, format, problem):
    hs.write(problem, path := tmp_path / f"problem.{format}")
    assert hs.solve(hs.read(path)).objective == hs.solve(problem).objective


def test_constraints_are_never_dropped_by_a_format(tmp_path):
    program = hs.Program(linear=[1, 1], constraints=LinearConstraint([1, 1], 1))
    with pytest.raises(hs.InputError, match="no place for constraints"):
        hs.write(program, tmp_path / "program.qubo")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "sense",
    [
        *(f"OBJSENSE{gap}{word}\n" for gap in (" ", "\n    ") for word in ("MAX", "MAXIMIZE")),
        "*SENSE:Maximize\n",
    ],
)
@pytest.mark.parametrize(
    "spelling", [str, str.lower, lambda text: "A title\n" + text.replace("\n", "\r\n")]
)
def test_every_spelling_of_an_mps_sense(file, sense, spelling):
    result = hs.solve(hs.read(file(spelling(mps(sense)), "DEMO.MPS")))
    assert (result.objective, result.answer) == (10, {"x": 1, "y": 0})


@pytest.mark.parametrize(
    ("text", "objective", "answer"),
    [
        (lp("Maximize\n x + 2 x + [ 4 x * y - 6 y ^ 2 ] / 2 + 1"), 4, {"x": 1, "y": 0}),
        (lp("Minimize\n 1e-11 x - 1e25 y", "1e-11 x + 1e18 y >= 2e-11"), -1e25, {"x": 0, "y": 1}),
        (lp("Maximize\n x + y", "0.3333333334 x + 0.6666666667 y <= 1"), 2, {"x": 1, "y": 1}),
        (
            lp("Maximize\n x - y + 7 one", "x + one <= 1", "Bounds\n one = 1"),
            7,
            {"x": 0, "y": 0, "one": 1},
        ),
        (
            lp(
                "Minimize\n x - y - 7 k + [ 2 k ^ 2 ] / 2",
                "k - y <= 2",
                "Bounds\n -5 <= k <= 90\nGeneral\n k",
            ),
            -13,
            {"x": 0, "y": 1, "k": 3},
        ),
        (lp("Minimize\n cost", "cost - 2 x + 3 y = 1", "Bounds\n cost free"), -2, {"x": 0, "y": 1}),
    ],
)
def test_lp_files(file, text, objective, answer):
    result = hs.solve(hs.read(file(text)))
    assert (result.objective, result.answer) == (objective, answer)


_ENDS = st.sampled_from([(0, None), (0, 2), (-1, 1.5), (None, 1), (None, None)])


@given(
    st.lists(
        st.tuples(st.sampled_from([1, -1, 2.5]), st.sampled_from([0, 1, -2]), _ENDS),
        min_size=1,
        max_size=3,
    ),
    st.sampled_from(["<=", ">=", "="]),
    st.sampled_from([1, -1]),
)
def test_slack_columns_against_a_linear_program(tmp_path_factory, slacks, relation, sign):
    terms, costs, bounds = map(list, zip(*slacks, strict=True))
    objective, row = (" ".join(f"{v:+} s{k}" for k, v in enumerate(own)) for own in (costs, terms))
    ends = "\n".join(
        f" {'-inf' if a is None else a} <= s{k} <= {b or 'inf'}" for k, (a, b) in enumerate(bounds)
    )
    path = tmp_path_factory.mktemp("files") / "slack.lp"
    goal = "Minimize" if sign > 0 else "Maximize"
    path.write_text(
        lp(f"{goal}\n x - 3 y {objective}", f"4 x - 3 y {row} {relation} 1", f"Bounds\n{ends}")
    )
    try:
        program = hs.read(path)
    except hs.InputError as error:
        assert "unbounded" in str(error) or len(slacks) > 1  # noqa: PT017
        return
    for x, y in all_states(2):
        side = -1 if relation == ">=" else 1
        row = {"A": [side * np.array(terms)], "b": [side * (1 - 4 * x + 3 * y)]}
        kind = "eq" if relation == "=" else "ub"
        exact = linprog(
            sign * np.array(costs), bounds=bounds, **{f"{k}_{kind}": v for k, v in row.items()}
        )
        assert bool(program.violations([x, y])) == (exact.status == 2)
        if exact.status != 2:
            assert program.objective([x, y]) == pytest.approx(x - 3 * y + sign * exact.fun)


QPLIB = """demo
QGL # a code
maximize
3 # variables
1 # constraints
2
1 1 4.0
3 1 -6.0
1.0 # default cost
1
2 -1.5
0.5
3
1 1 1
1 2 -1
1 3 2
1.0E+30
-1.0E+30
0
4
0
0
0
1
1
3 5
2 # default type
1
3 1
0.0\n0\n0.0\n0\n0.0\n0
1
2 y
0
"""


def test_qplib(file):
    program = hs.read(file(QPLIB))
    assert (list(program.names), program.sense) == (["b2", "y", "i4"], "max")
    assert (program.objective([1, 1, 3]), program.violations([1, 1, 3])) == (-4, {"e2": 2})


ORLIB = {
    "orlib-mknap": ("3 2 0\n5 4 3\n1 1\n1 3 1 1\n2 3", 7, {1: 0, 2: 1, 3: 1}),
    "orlib-gap": (
        "2 2\n1 2 5 9\n3 3 1 1\n4 4",
        7,
        {"x[1,1]": 0, "x[1,2]": 1, "x[2,1]": 1, "x[2,2]": 0},
    ),
    "orlib-scp": ("2 4\n3 1 1 9\n2\n1 2\n3 1 3 4", 2, {1: 0, 2: 1, 3: 1, 4: 0}),
    "orlib-spp": ("2 4\n9 2 1 2\n4 1 1\n4 1 2\n5 1 2", 8, {1: 0, 2: 1, 3: 1, 4: 0}),
    "qkp": (
        "a_name\n3\n5 1 1\n0 0\n9\n\n0\n4\n3 2 2\n\nComments\nDensity : 33 %",
        11,
        {1: 0, 2: 1, 3: 1},
    ),
}


@pytest.mark.parametrize("format", ORLIB)
@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_or_library(file, format, separator):
    text, objective, answer = ORLIB[format]
    for options in ({"format": format}, {}) if separator == " " else ({"format": format},):
        result = hs.solve(hs.read(file(text.replace(" ", separator)), **options))
        assert (result.objective, result.answer) == (objective, answer)


def test_one_of_several_instances(file):
    path = file("2\n2 1 0\n1 2\n1 1\n1\n2 1 0\n7 2\n1 1\n2\n", "mknap9.txt")
    assert hs.solve(hs.read(path, instance=2)).objective == 9
    for instance, message in ((None, "holds 2 instances"), (3, "holds 2, counted from 1")):
        with pytest.raises(hs.InputError, match=message):
            hs.read(path, instance=instance)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.lp", lp("Minimize\n x + y", "x + y - 1 >= 1"), "line 4: .*constant on the left"),
        (
            "a.lp",
            lp("Minimize\n x", "pair: x +\n [ x * y ] <= 1"),
            "line 5: in constraint 'pair': quadratic",
        ),
        ("a.lp", lp("Minimize\n x", "on: x = 1 -> y <= 0"), "line 4: .*indicator"),
        (
            "a.lp",
            lp("Minimize\n x + z", "x + z >= 1\n y - z >= 0"),
            "'z' is continuous and appears in 2 rows",
        ),
        (
            "a.lp",
            lp("Minimize\n [ x * z ]", "x + z >= 1"),
            "'z' is continuous and is part of a product",
        ),
        ("a.lp", lp("Minimize\n x - z", "x + z >= 1"), "'z' .* unbounded"),
        ("a.lp", lp("Minimize\n x + y", "x + y >= 1", binaries=""), "list of binaries missing"),
        ("a.lp", lp("Minimize\n x", "2 (x + y) >= 1"), "multiply the brackets out"),
        ("a.lp", lp("Minimize\n k", "k >= 1", "General\n k"), "'k' runs from 0 to inf"),
        (
            "a.lp",
            lp("Minimize\n k", "", "Bounds\n 3 <= k <= 2\nGeneral\n k"),
            "'k' has no whole value",
        ),
        ("a.lp", lp("Minimize\n x", "1e-13 x >= 0"), "would be dropped"),
        ("a.lp", lp("Minimize\n x + z", "", "Bounds\n z <= 3\nSemi\n z"), "'z' is semi-continuous"),
        ("a.lp", lp("Minimize\n x")[:-5], "must finish with"),
        ("a.lp", "", "holds no model"),
        ("a.lp", "just some words", "line 1"),
        ("a.mps", mps("OBJSENSE\n UP\n"), "line 3: the sense must be"),
        ("a.mps", mps(columns=" y one 5\n"), "line 9: .*duplicate"),
        ("a.mps", mps(columns=" z one abc\n"), "line 9: Illegal coefficient"),
        ("a.mps", mps(columns=" z none 1\n"), "line 9: .*not declared"),
        ("a.mps", mps(columns=" x one 1\n"), "same name"),
        ("a.mps", mps(bounds="QCMATRIX one\n x y 1\n"), "line 15: constraint 'one' is quadratic"),
        ("a.mps", mps()[:-7], "truncated"),
        ("a.qplib", QPLIB[:90], "truncated|expected"),
        ("a.qplib", QPLIB.replace("3 1 -6", "4 1 -6"), "line 8: index 4"),
        ("a.qplib", QPLIB.replace("-6.0", "nan"), "line 8: 'nan'"),
        (
            "a.qplib",
            QPLIB.replace("QGL", "QGQ").replace("0.5\n", "0.5\n1\n1 2 1 3\n"),
            "'e2' is quadratic",
        ),
        ("a.qplib", QPLIB.replace("-1.0E+30\n0", "5\n0"), "'e2' has the lower bound 5"),
        ("scp1.txt", "2 4\n3 1 1 9\n2 1 5\n1 1", "line 3: 5 is not one of the columns"),
        ("a.scp", "2 4\n3 1 1 9\n2 1 2\n3 1", "line 4: .*truncated"),
        ("a.spp", "1 1\n3 1 1\n7", "line 3: 1 more numbers"),
        ("a.gap", "2 2\n1 2 x 9\n3 3 1 1\n4 4", "line 2: 'x' is not a number"),
        ("a.gap", "2 900000000\n1", "past the limit"),
    ],
)
def test_bad_files(file, name, text, message):
    with pytest.raises(hs.InputError, match=f"{name}.*({message})"):
        hs.read(file(text, name))


SYNTAX = [
    *[
        "End",
        "st",
        "free",
        "inf",
        "e5",
        "2x",
        "x0",
        "r0",
        "RHS",
        "MARKER",
        "'MARKER'",
        "bin",
        "obj",
        "$a",
        "*a",
        "a+b",
        "a:b",
        "x[1]",
        "\\",
    ],
    "a b",
]


@pytest.mark.parametrize("format", ["lp", "mps", "qplib"])
@given(labels=st.lists(label | st.sampled_from(SYNTAX), min_size=3, max_size=3, unique=True))
def test_any_labels_come_back_and_never_become_syntax(tmp_path_factory, format, labels):
    rows = {str(labels[0]) or "row": LinearConstraint([1, 1, 1], 2, 2)}
    program = hs.Program(np.eye(3, k=1), [1, 2, 4], constraints=rows, names=labels)
    hs.write(program, path := tmp_path_factory.getbasetemp() / f"labels.{format}")
    again = hs.read(path)
    assert list(again.names) == labels
    for x in ([1, 1, 0], [1, 0, 0], [1, 1, 1]):
        assert (again.objective(x), again.violations(x)) == program.judge(program.state(x))
