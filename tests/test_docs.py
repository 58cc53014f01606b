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

PAGES = ["README.md", "docs/guide.md", "docs/graphs.md", "docs/classics.md", "docs/analysis.md"]


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [*PAGES, "docs/models.md", "docs/methods.md", "docs/networks.md"])
def test_python_examples(page):
    failed, attempted = doctest.testfile(str(ROOT / page), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES)
def test_command_examples(page):
    lines = re.findall(r"(?:^\$|&&) (hopsolve .*)", (ROOT / page).read_text("utf-8"), re.MULTILINE)
    assert lines
    for line in lines:
        assert subprocess.check_output([sys.executable, "-m", *shlex.split(line)])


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
