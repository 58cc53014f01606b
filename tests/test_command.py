import json
import shutil
from pathlib import Path

import pytest

import hopsolve as hs
from tests.test_model_files import lp

STORED = Path(__file__).parent / "samples"


def test_solve_says_what_it_read_and_found(command):
    status, out, err = command("solve g.txt")
    assert (status, err) == (0, "")
    assert "g.txt: rudy, max-cut, 4 nodes, 5 edges, maximise" in out
    assert "objective  9.5" in out
    assert "optimal" in out


def test_json_has_the_fields_of_a_result(command):
    status, out, err = command("solve g.txt --json --seed 3 --solutions 2 --output r.json")
    printed = json.loads(out)
    assert (status, "rudy" in err) == (0, True)
    assert printed == json.loads(Path("r.json").read_text())
    assert (printed.pop("format_version"), printed["seed"], printed["objective"]) == (1, 3, 9.5)
    assert printed["answer"] in ([1, 4], [2, 3])
    assert [each["objective"] for each in printed["solutions"]] == [9.5, 6]
    result = hs.solve(hs.read("g.txt"))
    assert all(hasattr(result, field) for field in printed)
    assert len(printed) == 16


def test_check_recomputes_and_start_resumes(command):
    command("solve g.txt --output r.json.gz")
    assert "objective  9.5\nfeasible   yes" in command("check g.txt r.json.gz")[1]
    resumed = json.loads(command("solve g.txt --start r.json.gz --target 9 --json")[1])
    assert (resumed["stop_reason"], resumed["objective"]) == ("target", 9.5)
    Path("lie.json").write_text('{"objective": 99, "x": [1, 0, 0, 0]}')
    assert "3.5 (not 99, as the file states)" in command("check g.txt lie.json")[1]


@pytest.mark.parametrize(
    "text",
    [
        "1 0 0 1",
        "1\r\n0\r\n0\r\n1\r\n",
        "1001",
        "[1, 0, 0, 1]",
        '{"answer": [4, 1]}',
        '{"1": 1, "2": 0, "3": 0, "4": 1}',
        "Node;Side\n4;1\n1;1\n2;0\n3;0\n",
    ],
)
def test_check_takes_answers_as_people_write_them(command, text):
    Path("answer.txt").write_text(text)
    status, out, _ = command("check g.txt answer.txt --json")
    assert (status, json.loads(out)["objective"]) == (0, 9.5)


def test_a_result_is_checked_by_name_against_a_reordered_file(command):
    Path("a.edges").write_text("a b 1\nb c 2\nc d 4\nd a -8\n")
    Path("b.edges").write_text("d a -8\nc d 4\nb c 2\na b 1\n")
    command("solve a.edges --as max-cut --output r.json")
    assert json.loads(command("check b.edges r.json --as max-cut --json")[1])["objective"] == 6


def test_stored_files_of_format_version_1_open(command):
    shutil.copytree(STORED, "stored")
    for name in ("version-1.qubo", "version-1.edges"):
        problem = hs.read(f"stored/{name}")
        assert (problem.names, problem.sense, problem.offset) == (("a", ("b", 1), "=c"), "max", 2.5)
        status, out, _ = command(f"check stored/{name} stored/version-1.json --json")
        assert (status, json.loads(out)["objective"]) == (0, 5.5)


def test_stored_graphs_and_programs_open():
    cover, colors, parts, program = (
        hs.read(STORED / f"version-1.{suffix}") for suffix in ("dimacs", "col", "graph", "lp")
    )
    assert (hs.solve(cover).answer, hs.solve(cover).objective) == ({"a", "c"}, 2.5)
    assert (colors.colors, colors.names) == (3, tuple("abcd"))
    assert parts.limits.tolist() == pytest.approx([3, 9])
    assert parts.objective({"a": 0, "b": 0, "c": 1, "d": 1}) == 4
    assert program.violations({"a b": 1, ("c", 1): 1}) == {"at most": 1}


@pytest.mark.parametrize("out", ["o.qubo", "o.sparse.gz", "o.mtx", "o.edges", "o.dat --to rudy"])
def test_convert_keeps_the_optimum(command, out):
    assert command(f"convert g.txt {out}")[0] == 0
    assert json.loads(command(f"solve {out.split()[0]} --json")[1])["objective"] == 9.5


def test_maximize(command):
    Path("q.qubo").write_text("p qubo 0 2 2 1\n0 0 3\n1 1 2\n0 1 -4\n")
    assert json.loads(command("solve q.qubo --maximize --json")[1])["objective"] == 3


@pytest.mark.parametrize(("name", "start"), [("p.png", b"\x89PNG"), ("p.svg", b"<?xml")])
def test_plot(command, name, start):
    assert command(f"solve g.txt --plot {name}")[0] == 0
    assert Path(name).read_bytes().startswith(start)


def test_the_plot_shows_the_history():
    result = hs.solve(hs.Program(None, [1, -2]), start=[1, 0])
    assert list(result.plot().axes[0].lines[1].get_ydata()) == [1, -2]


def test_methods_and_version(command):
    assert list(json.loads(command("methods --json")[1])["methods"]) == list(hs.methods)
    assert command("methods")[1].startswith("auto ")
    assert command("--version")[:2] == (0, f"hopsolve {hs.__version__}\n")


def test_labels_cannot_drive_the_terminal(command):
    Path("e.edges").write_text("a\x1b[2J b\x1b[2J 1\n")
    status, out, _ = command("solve e.edges --as max-cut")
    assert (status, "\x1b" in out, "\\x1b[2J" in out) == (0, False, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve missing.txt", "missing.txt: cannot be read"),
        ("solve .", "cannot be read"),
        ("solve g.txt --method best", "choose from auto"),
        ("solve g.txt --time-limit -1", "time_limit"),
        ("solve g.txt --time-limit soon", "time-limit"),
        ("solve g.txt --output no/r.json", "no folder"),
        ("solve g.txt --output g.txt", "overwrite the problem"),
        ("solve g.txt --plot p.doc", "must end in"),
        ("solve g.txt --start g.txt", "must have 4 values"),
        ("check g.txt bad.json", "line 1: damaged JSON"),
        ("check g.txt new.json", "needs a newer hopsolve"),
        ("convert g.txt o.xyz", "does not choose a format"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(command, line, message):
    Path("bad.json").write_text('{"x": [1, 0')
    Path("new.json").write_text('{"format_version": 2, "x": [1, 0, 0, 1]}')
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, err = command(line)
    assert status == 2
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_model_file_is_solved_saved_and_checked(command):
    Path("m.lp").write_text(
        lp("Maximize\n 3 x + y + 2 k", "cap: 2 x + y + k <= 4", "Bounds\n k <= 3\nGeneral\n k")
    )
    status, out, _ = command("solve m.lp --output m.sol")
    assert (status, "lp, program, 3 variables, 1 constraints, maximise" in out) == (0, True)
    assert "k=" in out
    assert Path("m.sol").read_text().startswith("objvar 7.0\n")
    assert "objective  7\nfeasible   yes" in command("check m.lp m.sol")[1]
    Path("m.sol").write_text("=obj= 9\nx 0.9999999999\nk 3\n")
    status, out, _ = command("check m.lp m.sol")
    assert (status, "violated   cap by 1" in out) == (1, True)
    assert command("convert m.lp m.qplib")[0] == 0
    assert json.loads(command("solve m.qplib --start m.sol --json")[1])["objective"] == 7


def test_an_infeasible_file_names_its_conflict(command):
    Path("m.lp").write_text(lp("Minimize\n x", "both: x + y >= 2\nfine: x - y <= 1\nnot_y: y <= 0"))
    status, out, _ = command("solve m.lp")
    assert status == 1
    assert "these cannot all hold: both, not_y" in out
    assert " by 1" in out
