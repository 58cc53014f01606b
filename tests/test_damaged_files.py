"""Valid files of every format, damaged at random: each is read or refused, in little memory."""

import re
import tracemalloc
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs
from tests.test_classic_files import KNAPSACK, LAYOUT, SCHOOL, SQUARE, WEEK, tsplib
from tests.test_formats import SAMPLES
from tests.test_graph_files import DIMACS, METIS
from tests.test_model_files import ORLIB, QPLIB, lp, mps

EXPLICIT = "EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: UPPER_ROW"
NOTE = '# hopsolve: {"problem": "qubo", "offset": 2, "names": ["a", ["b", 1], 3, "d"]}\n'
# By name: the text, and what to read it as.
FILES = {
    **{f"{name}.txt": (text, "max-cut") for name, text in SAMPLES.items()},
    **{f"a.{name.removeprefix('orlib-')}": (entry[0], None) for name, entry in ORLIB.items()},
    "a.sparse": (SAMPLES["rudy"], None),
    "noted.edges": (SAMPLES["edge-list"] + NOTE, None),
    "labelled.csv": (",a,b\na,1,-2.5\nb,0,3\n", "ising"),
    "headed.csv": ("from;to;weight\nÅs;Bø;1,5\nBø;Cé;2\n", "partition"),
    "points.csv": ("name,x,y\na,0,0\nb,3,4\nc,6,0.5\nd,1,1\n", "tour"),
    "a.clq": (DIMACS, None),
    "a.graph": (METIS, None),
    "a.lp": (lp("Maximize\n x + [ 4 x * y ] / 2", "x + y + s <= 1"), None),
    "a.mps": (mps(), None),
    "a.qplib": (QPLIB, None),
    "a.tsp": (SQUARE, None),
    "b.tsp": (tsplib(4, EXPLICIT, "EDGE_WEIGHT", "1 2 3\n4 5\n6"), None),
    "a.qap": (LAYOUT, None),
    "a.kp": (KNAPSACK, None),
    "hdtt2req.txt": (WEEK, None),
    "a.xml": (SCHOOL, None),
}
ANSWERS = [
    *(("rudy.txt", ".json"), ("a.lp", ".sol"), ("a.lp", ".json"), ("a.clq", ".json")),
    *(("a.graph", ".json"), ("a.tsp", ".tour"), ("a.tsp", ".csv"), ("a.tsp", ".json")),
    *(("a.qap", ".sln"), ("a.xml", ".xml"), ("hdtt2req.txt", ".csv"), ("hdtt2req.txt", ".json")),
]
PIECES = [
    *' \t\n,;"#%-.019aep{}[]<>|\0²',
    *("", "-1", "2.5", "1e400", "nan", "inf", "null", "source,target\n"),
    *("99999", "4000000000", "9" * 30, "1e18"),
]
MEMORY = 30e6  # bytes; a file may state a size, and have it believed, up to 99,999 here


@st.composite
def damaged(draw, text):
    for _ in range(draw(st.integers(1, 3))):
        unit = draw(st.sampled_from([r"[\s\S]", r"[\w.]+|\W", r".*\n|.+"]))
        parts = re.findall(unit, text) or [""]
        here, there = (draw(st.integers(0, len(parts) - 1)) for _ in range(2))
        harm = draw(st.sampled_from(["replace", "replace", "repeat", "swap", "cut"]))
        if harm == "replace":
            parts[here] = draw(st.sampled_from(PIECES))
        elif harm == "repeat":
            parts.insert(there, parts[here])
        elif harm == "swap":
            parts[here], parts[there] = parts[there], parts[here]
        text = "".join(parts[:here] if harm == "cut" else parts)
    return text


@contextmanager
def read_or_refused(path):
    tracemalloc.start()
    try:
        yield
    except hs.InputError as error:
        assert path.name in str(error)  # noqa: PT017
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < MEMORY


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    for name, (text, kind) in FILES.items():
        (folder / name).write_text(text, encoding="utf-8")
        hs.read(folder / name, kind)
    return folder


@pytest.mark.parametrize("name", FILES)
@given(draw=st.data())
def test_problems(folder, name, draw):
    (text, kind), path, problem = FILES[name], folder / "scratch" / name, None
    path.parent.mkdir(exist_ok=True)
    path.write_text(draw.draw(damaged(text)), encoding="utf-8")
    with read_or_refused(path):
        problem = hs.read(path, kind)
    if problem is not None and problem.size < 100:
        assert abs(problem.judge(problem.blank())[0]) < np.inf


@pytest.mark.parametrize(("name", "suffix"), ANSWERS)
def test_answers(folder, name, suffix):
    problem, path = hs.read(folder / name, FILES[name][1]), folder / f"answer{suffix}"
    result = hs.solve(problem, seed=0)
    hs.write(result, path)
    text = re.sub(r"\d\.\d{8,}(e-\d+)?", "0.5", path.read_text(encoding="utf-8"))  # the times

    @given(damaged(text))
    def check(text):
        path.write_text(text, encoding="utf-8")
        with read_or_refused(path):
            hs.read_answer(path, problem)

    assert problem.objective(hs.read_answer(path, problem)) == result.objective
    check()
