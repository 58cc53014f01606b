"""The examples in the docs, the docstrings and `examples/` all run."""

import doctest
import importlib
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import hopsolve as hs
from tests.conftest import ROOT

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
COMMAND = re.compile(r"(?:^\$|&&) (hopsolve .*)", re.MULTILINE)


def pages_with(pattern):
    return [name for name, path in PAGES.items() if re.search(pattern, path.read_text("utf-8"))]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with(">>> "))
def test_python_examples(page):
    failed, attempted = doctest.testfile(str(PAGES[page]), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", sorted({*pages_with(COMMAND)} - {"gpu.md"}))
def test_command_examples(page):
    for line in COMMAND.findall(PAGES[page].read_text("utf-8")):
        assert subprocess.check_output([sys.executable, "-m", *shlex.split(line)])


def test_the_api_page_lists_every_public_name():
    listed = re.findall(r"::: hopsolve\.(\w+)\n", PAGES["api.md"].read_text("utf-8"))
    assert {*listed, "methods"} == set(hs.__all__)


@pytest.mark.parametrize(
    "name",
    [
        "AssociativeMemory",
        "Assignment",
        "Clique",
        "ContinuousProgram",
        "Knapsack",
        "Mapping",
        "Linearisation",
        "Circuit",
        "alternative",
        "analyze",
        "QuadraticAssignment",
        "Queens",
        "Timetable",
        "Tour",
        "Coloring",
        "Partition",
        "Model",
        "Program",
        "Ising",
        "MaxCut",
        "solve",
    ],
)
def test_docstrings(name):
    failed, attempted = doctest.testmod(importlib.import_module(getattr(hs, name).__module__))
    assert (failed, attempted > 0) == (0, True)


def test_the_shipped_instance_is_what_its_script_makes(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["make_spin_glass.py"])
    runpy.run_path("examples/make_spin_glass.py")
    assert Path("spin-glass.txt").read_text() == Path("examples/spin-glass.txt").read_text()


@pytest.mark.parametrize("name", ["portfolio", "roster", "layout"])
def test_models_with_pictures(name):
    result = runpy.run_path(f"examples/{name}.py")["result"]
    assert (result.violations, Path(f"{name}.png").stat().st_size > 5000) == ({}, True)


def test_gallery():
    results = runpy.run_path("examples/gallery.py")["results"]
    assert all(result.status in ("optimal", "feasible") for result in results.values())
    assert Path("classics.png").stat().st_size > 20_000


def test_deblurring():
    names = runpy.run_path("examples/deblur.py")
    errors = [abs(names[name] - names["sharp"]).mean() for name in ("restored", "blurred")]
    assert errors[0] < errors[1] / 2


def test_memory(capsys):
    runpy.run_path("examples/memory.py")
    assert capsys.readouterr().out.count("recalled exactly") == 3


def test_seating(capsys):
    runpy.run_path("examples/seating.py")
    assert capsys.readouterr().out.count("friendships split") == 3
