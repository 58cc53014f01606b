import gc
import hashlib
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent


def _cache_folder():
    """Numba misses changes to a kernel's helpers in other files, so key the cache on them all."""
    digest = hashlib.sha256(os.environ.get("NUMBA_BOUNDSCHECK", "").encode())
    for path in sorted((ROOT / "src/hopsolve/kernels").rglob("*.py")):
        digest.update(path.read_bytes())
    return str(ROOT / ".pytest_cache" / "numba" / digest.hexdigest()[:16])


os.environ["NUMBA_CACHE_DIR"] = _cache_folder()

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("seeded"), max_examples=2000, derandomize=False
)
settings.load_profile("seeded")

# A shell makes its background jobs ignore Ctrl-C, and the tests of it need the usual handler.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def data():
    """The public instances, which are not part of the repository."""
    folder = Path(os.environ.get("HOPSOLVE_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "index.csv").exists():
        pytest.skip("no public instances; set HOPSOLVE_DATA")
    return folder


@pytest.fixture
def file(tmp_path):
    def write(text, name="problem.txt"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in a scratch folder that holds `g.txt`; gives status, stdout and stderr."""
    from hopsolve.cli.app import main
    from tests.test_formats import SAMPLES

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(gc, "freeze", lambda: None)
    Path("g.txt").write_text(SAMPLES["rudy"])

    def run(line):
        monkeypatch.setattr(sys, "argv", ["hopsolve", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        gc.enable()
        return stop.value.code, *capsys.readouterr()

    return run
