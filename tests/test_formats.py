import csv
import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

import hopsolve as hs
from hopsolve.formats.files import FORMATS, load
from hopsolve.formats.names import numbered
from tests.support import all_states, close, dense, problems, values_of

# One graph in each format. Its best cut is {1, 4}, of 9.5.
SAMPLES = {
    "rudy": "4 5\n1 2 1.5\n1 3 2\n2 3 -1\n2 4 3\n3 4 3\n",
    "edge-list": "1 2 1.5\n1 3 2\n2 3 -1\n2 4 3\n3 4 3\n",
    "csv-matrix": "0 1.5 2 0\n1.5 0 -1 3\n2 -1 0 3\n0 3 3 0\n",
    "qbsolv": "p qubo 0 4 0 5\n0 1 1.5\n0 2 2\n1 2 -1\n1 3 3\n2 3 3\n",
    "matrix-market": "%%MatrixMarket matrix coordinate real symmetric\n"
    "4 4 5\n2 1 1.5\n3 1 2\n3 2 -1\n4 2 3\n4 3 3\n",
}
WEIGHTS = np.array([[0, 1.5, 2, 0], [1.5, 0, -1, 3], [2, -1, 0, 3], [0, 3, 3, 0]])

HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "stray spaces": lambda text: text.replace(" ", "   ").replace("\n", " \n "),
    "tabs": lambda text: text.replace(" ", "\t"),
    "commas": lambda text: text.replace(" ", ","),
    "commas and spaces": lambda text: text.replace(" ", ", "),
    "padded rows": lambda text: text.replace(" ", ",").replace("\n", ",,\n,,,\n"),
    "semicolons, decimal commas": lambda text: text.replace(" ", ";").replace(".", ","),
    "decimal commas": lambda text: text.replace(".", ","),
    "upper case": str.upper,
    "title": lambda text: "Results of the third survey, final\n\n" + text,
    "comments": lambda text: text.replace("\n", "\n# a remark\n"),
    "unicode minus": lambda text: text.replace("-", "\N{MINUS SIGN}"),
}


def weights_of(problem):
    return dense(problem.weights) + dense(problem.weights).T


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", SAMPLES)
def test_files_as_people_save_them(file, name, habit):
    path = file(HABITS[habit](SAMPLES[name]))
    problem, found = load(path, "max-cut", format=None, sense=None, instance=None)
    assert found == name
    assert (weights_of(problem) == WEIGHTS).all()


@pytest.mark.parametrize(
    "cell", ["1,5", "0,125", "-0,125", "1234,567", "1,2345", "1,500e3", ",125"]
)
def test_a_comma_that_cannot_mark_thousands_is_decimal(file, cell):
    problem = hs.read(file(f"3;2\n1;2;{cell}\n2;3;1,250\n"))
    assert problem.objective({2}) == float(cell.replace(",", ".")) + 1.25


def test_each_format_has_its_own_meaning(file):
    text = "2 3\n1 1 5\n1 2 -4\n2 2 1\n"
    assert hs.read(file(text)).objective({1}) == -4
    assert hs.read(file(text, "q.SPARSE")).objective([1, 1]) == 5 - 8 + 1
    assert hs.read(file(text), "ising").objective([1, -1]) == 5 + 4 - 1
    qbsolv = hs.read(file("c note\np qubo 0 3 1 1\n0 0 5\nc more\n0 1 -4\n"), sense="max", offset=2)
    assert (qbsolv.objective([1, 1, 0]), qbsolv.sense, list(qbsolv.names)) == (3, "max", [0, 1, 2])
    assert hs.read(file("1,2\n3,4\n", "q.csv"), "qubo", format="csv-matrix").objective([1, 1]) == 10
    assert hs.read(file(gzip.compress(text.encode()), "q.sparse.gz")).objective([1, 1]) == -2


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("a b 2\nb c 3\n", ("a", "b", "c")),
        (
            'Source,Target,Weight\nNew York,Zürich,2\nZürich,"Lyon, FR",3\n',
            ("New York", "Zürich", "Lyon, FR"),
        ),
        ("weight;note;from;to\n2;x;a;b\n3;;b;c\n", ("a", "b", "c")),
        ("city\tneighbour\tkm\nNew York\tb\t2\nb\tc\t3\n", ("New York", "b", "c")),
        ("a Zo\u00eb 2\nZoe\u0308 A 3\n", ("a", "Zo\u00eb", "A")),
        (",a,,b,2\n,b,,c,3\n", ("a", "b", "c")),
        ("start end 2\nend b 3\n", ("start", "end", "b")),
        ("007 7 2\n7 8 3\n", ("007", "7", "8")),
        ("10 20 2\n20 10 2\n20 300 3\n20 20 9\n", (10, 20, 300)),
        ("a b {'weight': 2}\nb c {'colour': 'red', 'weight': 3.0}\n", ("a", "b", "c")),
    ],
)
def test_edge_lists_take_any_labels(file, text, names):
    problem = hs.read(file(text), "max-cut")
    assert problem.names == names
    assert problem.objective({names[1]}) == 5


@given(st.lists(st.text("abé", max_size=3), max_size=60))
def test_numbering_agrees_with_a_dict(texts):
    distinct, places = numbered(texts)
    assert distinct == list(dict.fromkeys(texts))
    assert [distinct[k] for k in places] == texts


def test_unweighted_edge_lists_merge_repeats_and_pass_over_headers(file):
    for head in ("", "# FromNodeId\tToNodeId\n", "nd nw\n", "source target\n"):
        problem = hs.read(file(head + "0 5\n5 0\n5 9\n5 9\n9 9\n"), "max-cut")
        assert (problem.names, problem.objective({5})) == ((0, 5, 9), 2)


@pytest.mark.parametrize("labels", [list("abcd"), [0, 1, 2, 3], [1, 2, 3, 4]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"index": False},
        {"header": False},
        {"index_label": "id"},
        {"sep": ";", "decimal": ","},
        {"quoting": csv.QUOTE_ALL},
    ],
)
def test_matrices_as_pandas_writes_them(tmp_path, labels, options):
    pd.DataFrame(WEIGHTS, labels, labels).to_csv(tmp_path / "m.csv", **options)
    problem = hs.read(tmp_path / "m.csv", "max-cut")
    assert list(problem.names) == labels
    assert (weights_of(problem) == WEIGHTS).all()


def test_columns_are_lined_up_with_the_rows(tmp_path):
    pd.DataFrame(WEIGHTS, list("abcd"), list("abcd"))[list("dbac")].to_csv(tmp_path / "m.csv")
    assert (hs.read(tmp_path / "m.csv", "qubo").quadratic == WEIGHTS).all()


@pytest.mark.parametrize("store", [np.array, sparse.coo_array])
@pytest.mark.parametrize("matrix", [WEIGHTS + np.eye(4), np.arange(16).reshape(4, 4)])
def test_matrix_market_agrees_with_scipy(tmp_path, store, matrix):
    scipy.io.mmwrite(tmp_path / "in.mtx", store(matrix))
    problem, states = hs.read(tmp_path / "in.mtx", "qubo"), all_states(4)
    hs.write(problem, tmp_path / "out.mtx")
    written = hs.Program(scipy.io.mmread(tmp_path / "out.mtx", spmatrix=False))
    expected = values_of(hs.Program(matrix), states)
    assert (values_of(problem, states) == expected).all()
    assert (values_of(written, states) == expected).all()


def test_edge_lists_as_networkx_writes_them(tmp_path):
    for write in (nx.write_edgelist, nx.write_weighted_edgelist):
        write(nx.from_numpy_array(WEIGHTS), tmp_path / "g.txt")
        assert (weights_of(hs.read(tmp_path / "g.txt", "max-cut")) == WEIGHTS).all()


label = st.one_of(
    st.text(max_size=4), st.integers(-3, 12), st.tuples(st.text(max_size=2), st.integers())
)
plain_label = st.sampled_from(
    ["a", "b2", "é", "source", "target", "nan", "x-1", "1.5", "7", "c", "p"]
)


def relabelled(problem, labels):
    if isinstance(problem, hs.Program):
        return hs.Program(
            problem.quadratic, problem.linear, problem.offset, sense=problem.sense, names=labels
        )
    if isinstance(problem, hs.Ising):
        return hs.Ising(problem.h, problem.J, problem.offset, names=labels)
    return hs.MaxCut(
        pd.DataFrame(dense(problem.weights), *[pd.Index(labels, object, tupleize_cols=False)] * 2)
    )


@pytest.mark.parametrize("name", FORMATS)
@given(problem=problems(1, 6), draw=st.data(), zipped=st.booleans())
def test_writing_and_reading_loses_nothing(tmp_path_factory, name, problem, draw, zipped):
    assume(name != "rudy" or problem.kind != "qubo")
    assume(name not in ("dimacs", "metis") or problem.kind == "max-cut")
    source = draw.draw(st.sampled_from([label, plain_label, st.integers(0, 20), None]))
    if source is not None:
        size = problem.size
        problem = relabelled(
            problem, draw.draw(st.lists(source, min_size=size, max_size=size, unique=True))
        )
    path = tmp_path_factory.getbasetemp() / f"out{FORMATS[name].extensions[0]}{'.gz' * zipped}"
    hs.write(problem, path)
    back = hs.read(path, problem.kind if name == "csv-matrix" else None)
    states = all_states(problem.size)
    pairs = zip(values_of(back, states), values_of(problem, states), strict=True)
    assert all(close(problem, *pair) for pair in pairs)
    assert back.sense == problem.sense
    counting = [list(range(base, base + problem.size)) for base in (0, 1)]
    assert list(back.names) == list(problem.names) or (
        list(problem.names) in counting and list(back.names) in counting
    )


@pytest.mark.parametrize("name", FORMATS)
def test_written_labels_never_become_formulas(tmp_path, name):
    hs.write(hs.MaxCut([("=1+1", "a,=2"), ("@x", "b;-3\n\x1b[0m")]), tmp_path / "out", format=name)
    text = (tmp_path / "out").read_text()
    assert not set("=@+\x1b") & set(text)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "out.txt"
    path.write_text("precious")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(hs.InputError, match="No space left"):
        hs.write(hs.MaxCut([(1, 2)]), path)
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [
        ("out.txt", "precious")
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.txt", "holds graphs"), ("a.xyz", "does not choose a format"), ("no/a.qubo", "no folder")],
)
def test_bad_targets_are_named(tmp_path, name, message):
    with pytest.raises(hs.InputError, match=message):
        hs.write(hs.Program(None, [1]), tmp_path / name)


MTX = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        ("", "a.txt", "empty"),
        ("\n# nothing\n", "a.txt", "empty"),
        ("3 2\n1 2 1\n", "a.txt", "line 1: the header promises 2 entries.*truncated"),
        ("3 2\n", "a.txt", "truncated"),
        ("3 1\n1 2 1\n\n2 3 1\n", "a.txt", "line 4: the header promises 1"),
        ("3 3\n1 2 1\n1 3 1\n2 3", "a.txt", "line 4: expected 'i j value'"),
        ("3 2\n1 2 1\n2 4 1\n", "a.txt", "line 3: index 4 is not one of 1 to 3"),
        ("3 2\n0 2 1\n2 3 1\n", "a.txt", "line 2: index 0"),
        ("3 2\n1 2.5 1\n2 3 1\n", "a.txt", "line 2: index 2.5"),
        ("3 2\n1 2 1\n\n2 3 nan\n", "a.txt", "line 4: 'nan' is not a finite"),
        ("3 2\n1 2 1e999\n2 3 1\n", "a.sparse", "line 2: '1e999'"),
        ("3 2\n1 2 x\n2 3 1\n", "a.txt", "line 2: 'x' is not a number"),
        ("2 1\n1 2 9007199254740993\n", "a.txt", "line 2.*more digits"),
        ("3;2\n1;2;1,500\n2;3;1\n", "a.txt", "line 2: '1,500' is ambiguous"),
        ("3 2\n1 2 1\n2 1 5\n", "a.txt", r"line 3: the pair 2, 1 is already listed.*line 2"),
        ("1000000000000 1\n1 2 1\n", "a.txt", "line 1: 1,000,000,000,000 variables is past"),
        ("5 1000000000000\n1 2 1\n", "a.txt", "line 1.*past the limit"),
        ("-3 1\n1 2 1\n", "a.txt", "line 1.*whole number"),
        ("3 2\n1 2\n2 3\n", "a.txt", "could be rudy or edge-list"),
        ("0 1 5\n1 2 6\n0 2 7\n", "a.txt", "could be csv-matrix or edge-list"),
        ("p qubo 0 1000000000000 0 0\n", "a.qubo", "past the limit"),
        ("p qubo 0 2 1 1\n0 0 1\n", "a.qubo", "truncated"),
        ("p qubo 0 2 1\n0 0 1\n", "a.qubo", "line 1: expected 'p qubo"),
        ("p qubo 0 2 0 1\n0 2 1\n", "a.qubo", "line 2: index 2 is not one of 0 to 1"),
        (MTX + "2 3 0\n", "a.mtx", "line 2: the matrix must be square"),
        (MTX + "2 2 2\n1 2 1\n2 1 5\n", "a.mtx", "differs from"),
        (MTX.replace("real", "complex") + "1 1 0\n", "a.mtx", "'complex'"),
        (MTX.replace("coordinate", "array") + "900000 900000\n1\n", "a.mtx", "past the limit"),
        ("2 2 0\n", "a.mtx", "expected a banner"),
        ("0,5,2,3\n5,0,1,2\n2,1,0,1\n", "a.csv", "line 3.*3 rows, but has 4 columns"),
        ("0,1,2,3\n1,0,1\n2,1,0,1\n3,2,1,0\n", "a.csv", "line 2: expected 4 numbers"),
        ("0,1,2,3\n1,0,,2\n2,1,0,1\n3,2,1,0\n", "a.csv", "line 2.*empty cell"),
        ("O,1,2,3\n7,0,1,2\n2,1,0,1\n3,2,1,0\n", "a.csv", "line 1: 'O' is not a number"),
        ("a b 1\nb c\nc d 2\nd e 2\n", "a.txt", "line 2: expected 3 cells"),
        ("a b\nb c 1\nc d 2\nd e 2\n", "a.txt", "line 1: 'a b' names a node"),
        ("a b one\nb c 1\nc d 2\nd e 2\n", "a.txt", "line 1"),
        ("a b 1\nb c inf\nc d 2\n", "a.txt", "line 2: 'inf'"),
        ("a,b,1\n#tag,b,2\nb,c,1\n", "a.txt", "could be an edge or a comment"),
        ("person,friend\nann,bob\nbob,cy\n", "a.txt", "line 1.*header or an edge"),
        ("target,weight\nbob,1\ncy,2\n", "a.csv", "header or an edge"),
        ("start end\nend b\nb c\n", "a.txt", "line 1.*reads as a header"),
        ("source,target\n", "a.csv", "no edge follows"),
        ("source,target\nAnn,Bob\nANN,Cy\n", "a.csv", "'Ann' and 'ANN' differ only in letter case"),
        ("1,2,1\n#N/A,3,1\n2,3,1\n", "a.csv", "line 2: '#N/A,3,1' holds an error"),
        ('a,b,1\n"two\nlines",c,1\nb,c,1\n', "a.csv", "quote is not closed"),
        (",5,2,3\n5,0,1,2\n2,1,0,1\n3,2,1,0\n", "a.csv", "line 1.*empty cell"),
        ("2 1\n1 2 1\n# hopsolve: {broken\n", "a.txt", "damaged"),
        ("2 1\n1 2 1\n".encode("utf-16"), "a.txt", "not UTF-8"),
        (gzip.compress(SAMPLES["rudy"].encode())[:-12], "a.gz", "truncated or damaged"),
        (b"plain", "a.gz", "damaged gzip"),
    ],
)
def test_bad_files_are_named_with_the_line_and_the_cause(file, text, name, message):
    path = file(text, name)
    with pytest.raises(hs.InputError, match=message) as caught:
        hs.read(path, "max-cut")
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("csv-matrix", {}, "choose one of max-cut, qubo, ising"),
        ("edge-list", {}, "does not say what to solve"),
        ("rudy", {"problem": "voyage"}, "problem='voyage' is unknown"),
        ("rudy", {"format": "xml"}, "format='xml' is unknown"),
        ("rudy", {"sense": "min"}, "always max"),
        ("rudy", {"instance": 2}, "holds only one"),
        ("qbsolv", {"parts": 2}, "no option 'parts'"),
    ],
)
def test_bad_options_are_named(file, name, options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.read(file(SAMPLES[name]), **options)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,name\n1200.5,2,0,a\n0,3000,4,b\n5,0,6,c",
        "name,a,b,c,note\na,1200.5,2,0,checked\nb,0,3000,4\nc,5,0,6,",
        "Costs\nc;kind;name;a;b\n0;x;a;1200,5;2\n4;x;b;0;3000\n6;y;c;5;0",
        ',a,b,c\na,"1,200.5",2,0\nb,0,"3,000",4\nc,5,0,6',
        ";a;b;c\na;1.200,5;2;0\nb;0;3.000;4\nc;5;0;6",
        ";a;b;c\na;1\xa0200,5;2;0\nb;0;3\xa0000;4\nc;5;0;6",
    ],
)
def test_matrices_with_moved_labels_notes_and_thousands(file, text):
    problem = hs.read(file(text, "q.csv"), "qubo")
    assert problem.names == ("a", "b", "c")
    assert problem.quadratic.tolist() == [[1200.5, 2, 0], [0, 3000, 4], [5, 0, 6]]


@pytest.mark.parametrize("cells", ["1,200.5;2,5", "1.200,5;2.5", "1,200;2", "1,200.5;1.200,5"])
def test_marks_of_thousands_that_leave_doubt_are_refused(file, cells):
    with pytest.raises(hs.InputError, match=r"line 2.*ambiguous"):
        hs.read(file(f";a;b;c\na;{cells};0\nb;0;3;4\nc;5;0;6", "q.csv"), "qubo")
