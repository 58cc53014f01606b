"""Mandoi's table of cuts: the best over many epochs of three networks, on six graphs."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from hopsolve.api.solving import solve
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Method
from hopsolve.experiments.table import Comparison, Runs
from hopsolve.formats.files import read
from hopsolve.networks.mandoi import Discrete, StochasticAnnealing, WeightAnnealing

# He states no numbers of steps or epochs. These give each method a like amount of work.
_METHODS: dict[str, Method] = {
    "baseline": Discrete(epochs=20_000),
    "stochastic annealing": StochasticAnnealing(epochs=200, sweeps=1000),
    "exponential annealing": WeightAnnealing(epochs=20_000, sweeps=10, schedule="exponential"),
}
# By nodes and edges: his cut and his seconds for each of those.
_PUBLISHED = {
    "21_199": ((109, 3.13), (109, 12.89), (109, 4.25)),
    "50_156": ((1762, 3.80), (1762, 13.56), (1762, 9.98)),
    "63_1729": ((956, 4.62), (956, 13.51), (956, 10.97)),
    "100_242": ((197, 5.00), (197, 15.72), (197, 13.12)),
    "101_5006": ((4322, 4.87), (4322, 14.87), (4322, 12.69)),
    "800_4667": ((2786, 170.13), (2786, 346.11), (2881, 357.67)),
}


def _find(folder: Path, graph: str) -> Path:
    names = f"mc_{graph}", f"maxcut_{graph}"
    paths = (*sorted(folder.glob("*")), *sorted(folder.glob("*/*")))
    if path := next((p for p in paths if p.name.lower().partition(".")[0] in names), None):
        return path
    raise InputError(f"{folder}: there is no file mc_{graph} or MaxCut_{graph}.txt in it")


def _measure(
    path: Path, graph: str, name: str, published: tuple[float, float], seed: int
) -> Comparison:
    result = solve(read(path, "max-cut"), _METHODS[name], seed=seed, workers=1, progress=False)
    return Comparison(
        f"mc_{graph}", name, published[0], result.objective, published[1], result.elapsed
    )


def maxcut(folder: Path | None, seed: int) -> Runs:
    if folder is None:
        raise InputError(
            "mandoi-maxcut needs --data FOLDER with the six graphs mc_21_199 to mc_800_4667, "
            "from biqbin.eu/MaxCut"
        )
    return [
        partial(_measure, _find(folder, graph), graph, name, published, seed)
        for graph, row in _PUBLISHED.items()
        for name, published in zip(_METHODS, row, strict=True)
    ]
