"""The kernels on other instruction sets, with bounds checked, and with nowhere to cache."""

import os
import platform
import subprocess
import sys

import pytest

from benchmarks.costs import TARGETS
from tests.conftest import ROOT

SETTINGS = {name: TARGETS[name] for name in ("AVX2", "generic")} | {
    "bounds": {"NUMBA_BOUNDSCHECK": "1"}
}


def has_avx2():
    import llvmlite.binding

    return (
        platform.machine() in ("x86_64", "AMD64")
        and llvmlite.binding.get_host_cpu_features()["avx2"]
    )


@pytest.mark.timeout(600)
@pytest.mark.parametrize("name", SETTINGS)
def test_kernels_and_reductions_hold(name):
    if name == "AVX2" and not has_avx2():
        pytest.skip("this processor has no AVX2")
    tests = ["tests/test_kernels.py", "tests/test_presolve.py", "tests/test_solving.py"]
    if name == "bounds":
        parts = "constraints", "graph_problems", "networks", "routes", "placements", "gee"
        tests += [f"tests/test_{part}.py" for part in parts]
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-x", "-k", "not dwave and not planted", *tests],
        env=os.environ | SETTINGS[name],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stdout


def test_it_runs_where_no_cache_can_be_written():
    script = """
from numba.core import caching

def refuse(self):
    raise PermissionError

caching._CacheLocator.ensure_cache_path = refuse
import hopsolve as hs
print(hs.solve(hs.Program(None, [1, -2])).objective)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "-2.0\n"
