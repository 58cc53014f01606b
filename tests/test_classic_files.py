"""TSPLIB, QAPLIB, Pisinger's knapsacks, timetables, tables of points, and their answers."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs
from tests.support import seeds
from tests.test_placements import random_layout
from tests.test_routes import routes

SQUARE = """NAME : square
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 30 40.5
3 0 40
4 30 0
EOF
"""
LAYOUT = "3\n\n0 5 2\n5 0 3\n2 3 0\n\n0 8 15\n8 0 13\n15 13 0\n"
KNAPSACK = "4 10\n6 5\n5 4\n8 6\n1 3\n"
WEEK = "1 0\n0 2\n1 1\n1 0\n"
EVENT = """<Event Id="{}"><Duration>{}</Duration>{}<Resources><Resource Reference="{}"/>
<Resource Reference="{}"/></Resources>
<EventGroups><EventGroup Reference="all"/></EventGroups></Event>"""
RESOURCE = """<Resource Id="{}"><ResourceType Reference="{}"/>
<ResourceGroups><ResourceGroup Reference="busy"/></ResourceGroups></Resource>"""
SCHOOL = f"""<HighSchoolTimetableArchive><Instances><Instance Id="school">
<Times><Time Id="Mo1"/><Time Id="Mo2"/><Time Id="Tu1"/></Times>
<Resources>{RESOURCE.format("Ada", "Teacher")}{RESOURCE.format("Bo", "Teacher")}
{RESOURCE.format("1a", "Class")}{RESOURCE.format("1b", "Class")}</Resources>
<Events>{EVENT.format("maths &amp; art", 2, '<Time Reference="Mo2"/>', "1a", "Ada")}
{EVENT.format("sport", 1, "", "1b", "Ada")}{EVENT.format("music", 2, "", "1b", "Bo")}</Events>
<Constraints><AssignTimeConstraint Id="a"><Required>true</Required><AppliesTo><EventGroups>
<EventGroup Reference="all"/></EventGroups></AppliesTo></AssignTimeConstraint>
<AvoidClashesConstraint Id="c"><Required>true</Required><AppliesTo><ResourceGroups>
<ResourceGroup Reference="busy"/></ResourceGroups></AppliesTo></AvoidClashesConstraint>
</Constraints></Instance></Instances></HighSchoolTimetableArchive>
"""


def tsplib(size, keys, section, numbers):
    return f"TYPE: TSP\nDIMENSION: {size}\n{keys}\n{section}_SECTION\n{numbers}\nEOF\n"


@pytest.mark.parametrize(
    ("kind", "second", "distance"),
    [
        ("EUC_2D", "3 4.5", 5),
        ("EUC_3D", "2 3 6", 7),
        ("CEIL_2D", "3 4.1", 6),
        ("MAN_2D", "3 -4.5", 8),
        ("MAN_3D", "1 2 3.4", 6),
        ("MAX_2D", "3 -4.5", 5),
        ("MAX_3D", "1 2 3.4", 3),
        ("ATT", "30 10", 10),
        ("ATT", "30 11", 11),
        ("GEO", "0 1.30", 167),
        ("GEO", "-1.30 0", 167),
        ("XRAY1", "359 0.5 0.25", 100),
        ("XRAY2", "1 3 1", 200),
    ],
)
def test_each_kind_of_distance(file, kind, second, distance):
    cities = f"1 {'0 ' * len(second.split())}\n2 {second}"
    problem = hs.read(file(tsplib(2, f"EDGE_WEIGHT_TYPE: {kind}", "NODE_COORD", cities)))
    assert problem.matrix().tolist() == [[0, distance], [distance, 0]]


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "9 1 2 3 1 9\n4 5 2 4 9 6 3 5 6 9"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_ROW", "1\n2 4\n3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4 0 3 5 6 0"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
        ("LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_each_layout_of_a_matrix(file, layout, numbers):
    keys = f"EDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}"
    problem = hs.read(file(tsplib(4, keys, "EDGE_WEIGHT", numbers)))
    assert problem.matrix().tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


@pytest.mark.parametrize(
    ("layout", "edges"),
    [("EDGE_LIST", "1 3\n3 2\n2 4\n4 1\n-1"), ("ADJ_LIST", "1 3 4 -1\n2 3 4 -1\n-1")],
)
def test_a_hamilton_cycle(file, layout, edges):
    text = tsplib(4, f"EDGE_DATA_FORMAT: {layout}", "EDGE_DATA", edges).replace("TSP", "HCP")
    assert hs.solve(hs.read(file(text, "graph.hcp"))).answer == [1, 3, 2, 4]


@given(problem=routes(0, 9), is_named=st.booleans())
def test_routes_are_written_and_read_back(tmp_path_factory, problem, is_named):
    if is_named:
        problem = hs.Tour(problem.matrix(), names=[f"={k}; x" for k in range(problem.size)])
    path = tmp_path_factory.mktemp("routes") / "route.tsp.gz"
    hs.write(problem, path)
    again = hs.read(path)
    assert (again.kind, again.ends, list(again.names)) == (
        problem.kind,
        problem.ends,
        list(problem.names),
    )
    assert np.array_equal(again.matrix(), problem.matrix())
    assert np.array_equal(again.fixed, problem.fixed)
    result = hs.solve(problem)
    hs.write(result, path.with_name("best.tour"))
    assert hs.read_answer(path.with_name("best.tour"), again) == result.answer


@given(size=st.integers(1, 6), kind=st.sampled_from(["small", "real"]), seed=seeds)
def test_layouts_and_knapsacks_are_written_and_read_back(tmp_path_factory, size, kind, seed):
    folder, layout = tmp_path_factory.mktemp("layouts"), random_layout(size, 0, kind, 0, seed)
    knapsack = hs.Knapsack(layout.flow[0], layout.distance[0], 2.5, names=list("abcdef")[:size])
    for problem, name, saved in ((layout, "a.dat", "a.sln"), (knapsack, "a.kp", "a.sol")):
        hs.write(problem, folder / name)
        again, result = hs.read(folder / name), hs.solve(problem)
        hs.write(result, folder / saved)
        assert again.objective(hs.read_answer(folder / saved, again)) == result.objective


def test_a_qaplib_solution_may_hold_the_inverse(file):
    problem = hs.read(file(LAYOUT, "three.dat"))
    value = problem.objective([1, 2, 0])
    for order in ("2 3 1", "3 1 2", "1,2,0"):
        assert hs.read_answer(file(f"3 {value:g}\n{order}", "a.sln"), problem).tolist() == [1, 2, 0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,0\n3,4\n0,4\n3,0\n", range(4)),
        ("1 0 0\n2 3 4\n3 0 4\n4 3 0\n5 3 0", range(1, 6)),
        ("Depots\n\nname;X;Y\nA;0;0\nB;3,0;4\nC;0;4\nD;3;0\n", "ABCD"),
        ("y,demand,x,town\n0,7,0,A\n4,7,3,B\n4,7,0,C\n0,7,3,D\n", "ABCD"),
        ('"A, a",0,0\nB,3,4\nC,0,4\nD,3,0\n', ["A, a", *"BCD"]),
        (",A,B,C,D\nA,0,5,4,3\nB,5,0,3,4\nC,4,3,0,5\nD,3,4,5,0\n", "ABCD"),
        ("0,5,4,3\n5,0,3,4\n4,3,0,5\n3,4,5,0\n", range(4)),
        ("3 3\n1 2 3\n2 3 4\n1 3 7\n", range(1, 4)),
        ("0,3,4\n3,0,7\n4,7,0\n", range(3)),
        ("from,to,distance\nA,C,4\nC,B,3\nB,D,4\nA,D,3\nA,B,5\n", "ACBD"),
    ],
)
def test_tables_of_points_and_of_distances(file, text, names):
    problem = hs.read(file(text, "cities.csv"), "tour")
    assert (hs.solve(problem).objective, list(problem.names)) == (14, list(names))


def test_latitudes_and_longitudes_give_kilometres(file):
    path = file(
        "city,Longitude,Latitude\nParis,2.3522,48.8566\nNew York,-74.006,40.7128\n", "a.csv"
    )
    result = hs.solve(hs.read(path, "path", start="New York"))
    assert (result.answer, round(result.objective)) == (["New York", "Paris"], 5837)


def test_a_school(file):
    problem = hs.read(file(SCHOOL, "school.xml"))
    art = [("maths & art", "Mo2"), ("maths & art", "Tu1")]
    lessons = [("sport", "Mo1"), ("music", "Mo2"), ("music", "Tu1")]
    assert sorted(hs.solve(problem).answer) == sorted(art + lessons)
    clash = [*art, ("sport", "Tu1"), *lessons[1:]]
    assert problem.violations(clash) == {"Class[1b,Tu1]": 1, "Teacher[Ada,Tu1]": 1}


def test_or_librarys_blocks_are_rooms_of_classes_by_teachers(file):
    answer = hs.solve(hs.read(file(WEEK, "hdtt2req.txt"), periods=5)).answer
    lessons = [(0, 0, 0), (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 1, 0)]
    assert sorted(lesson[:3] for lesson in answer) == lessons


@pytest.mark.parametrize(
    ("name", "text", "saved", "value"),
    [
        ("square.tsp", SQUARE, "best.tour", 141),
        ("three.dat", LAYOUT, "best.sln", 218),
        ("knapPI_4", KNAPSACK, "best.sol", 13),
        ("hdtt2req.txt", WEEK, "best.csv", 0),
        ("school.xml", SCHOOL, "best.xml", 0),
    ],
)
def test_the_command_solves_saves_checks_resumes_and_converts(command, name, text, saved, value):
    Path(name).write_text(text)
    for output in (saved, "best.json"):
        status, out, _ = command(f"solve {name} --output {output} --plot best.png")
        assert (status, "optimal" in out, f"objective  {value} " in out) == (0, True, True)
        status, out, _ = command(f"check {name} {output} --json")
        assert (status, json.loads(out)["objective"]) == (0, value)
        assert command(f"solve {name} --start {output}")[0] == 0
    assert command(f"convert {name} program.qplib")[0] == 0
    assert hs.solve(hs.read("program.qplib"), seed=0).objective == value


def test_a_broken_tour_is_checked_as_infeasible(command):
    Path("square.tsp").write_text(SQUARE)
    Path("twice.tour").write_text("TOUR_SECTION\n1 2 2 4 -1")
    status, out, _ = command("check square.tsp twice.tour")
    assert (status, "city[2] by 1, city[3] by 1" in out) == (1, True)
    assert "as .tour, .csv or .json" in command("solve square.tsp --output a.sol")[2]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsp", SQUARE.replace(": 4", ": 5"), "line 3: DIMENSION is 5, but 4 cities"),
        ("a.tsp", SQUARE.replace("EUC_2D", "SPECIAL"), "line 4: EDGE_WEIGHT_TYPE 'SPECIAL' is not"),
        ("a.tsp", SQUARE.replace(": TSP", ": CVRP"), "line 2: TYPE 'CVRP' is not read"),
        ("a.tsp", SQUARE.replace("3 0 40", "2 0 40"), "line 8: the city 2 is listed twice"),
        ("a.tsp", SQUARE.replace("3 0 40", "3 0 4o"), "line 8: '4o' is not a number"),
        ("a.tsp", SQUARE.replace("3 0 40", "3 0"), "line 8: expected a city's number and 2"),
        ("a.tsp", SQUARE.replace("EOF", "FIXED_EDGES_SECTION\n1 7\n-1"), "7, which is not a city"),
        ("a.tsp", SQUARE.replace(": 4", ": 99999999999"), "past the limit"),
        (
            "a.tsp",
            tsplib(3, "EDGE_WEIGHT_TYPE: EXPLICIT", "EDGE_WEIGHT", "1 2"),
            "9 numbers, but 2",
        ),
        ("a.dat", LAYOUT[:-5], "line 9: the numbers end before all of the second matrix"),
        ("a.kp", KNAPSACK + "7 7\n", "line 6: 2 more numbers follow"),
        ("hdtt2.txt", WEEK + "1 1\n", "line 5: 5 rows do not make whole blocks"),
        (
            "a.xml",
            SCHOOL.replace("AvoidClashes", "LimitIdleTimes"),
            "it has LimitIdleTimesConstraint",
        ),
        ("a.xml", SCHOOL.replace("true", "false", 1), "AssignTimeConstraint that is not Required"),
        ("a.xml", SCHOOL.replace("</Times>", ""), r"line \d+: damaged XML"),
        ("a.xml", SCHOOL.replace('Reference="Mo2"', 'Reference="Tu1"'), "cannot last 2 from"),
        ("a.xml", SCHOOL.replace('Reference="Bo"', 'Reference="Cy"'), "unknown resource 'Cy'"),
    ],
)
def test_bad_files_are_refused(file, name, text, message):
    with pytest.raises(hs.InputError, match=f"{name}.*{message}"):
        hs.read(file(text, name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2,3\n4,5,6\n7,8,9\n", "csv-points or csv-matrix"),
        (",A,B,C\nA,0,5,4\nB,5,0,3\nC,4,3,0\nD,3,4,5\n", "4 rows, but has 3 columns"),
        ("name,x,y\nA,1,2\nB,3,4\nTotal,4,6\n", "line 4: this is a row of totals"),
        ("name,a,b,demand\n" + "P,1,2,3\n" * 6, "head them x and y"),
        ("name,x,y\n", "no points follow"),
    ],
)
def test_tables_that_are_not_clearly_points_are_refused(file, text, message):
    with pytest.raises(hs.InputError, match=message):
        hs.read(file(text, "a.csv"), "tour")


def test_stored_files_open():
    folder = Path(__file__).parent / "samples"
    path = hs.read(folder / "version-1.tsp")
    answer = hs.read_answer(folder / "version-1.csv", path)
    assert (path.kind, path.ends, path.fixed.tolist()) == ("path", (3, None), [[0, 2]])
    assert (answer, path.objective(answer)) == (["d", "=c", "a", ("b", 1)], 112)
    assert hs.solve(hs.read(folder / "version-1.kp")).answer == {"tent"}
