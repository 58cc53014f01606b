import ast
import subprocess
import sys

import hopsolve as hs
from tests.conftest import ROOT

LAYERS = [
    {"cli", "experiments", "interop"},
    {"api"},
    {"formats", "plots", "analysis"},
    {"driver"},
    {"engine"},
    {"networks", "exact"},
    {"presolve"},
    {"problems", "modeling"},
    {"inputs"},
    {"schedules", "linalg"},
    {"kernels"},
    {"core"},
]
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer}


def imports():
    source = ROOT / "src" / "hopsolve"
    for path in source.glob("*/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names = [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                names = [f"{node.module}.{alias.name}" for alias in node.names]
            else:
                continue
            yield from ((path.relative_to(source), name.split(".")) for name in names)


def test_imports_run_down_the_layers():
    ours = [(path, name) for path, name in imports() if name[0] == "hopsolve"]
    assert len(ours) > 100
    upward = [
        (str(path), ".".join(name))
        for path, name in ours
        if name[1] != "__version__" and DEPTH[name[1]] < DEPTH[path.parts[0]]
    ]
    assert upward == []


def test_only_kernels_use_numba():
    assert {path.parts[0] for path, name in imports() if name[0] == "numba"} == {"kernels"}


def test_the_command_starts_without_heavy_libraries():
    script = "import sys, hopsolve.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "numba", "scipy", "matplotlib"} & set(loaded)


def test_every_public_name_loads():
    assert all(getattr(hs, name) is not None for name in hs.__all__)
    assert not hasattr(hs, "nothing")
