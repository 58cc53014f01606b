"""The table of experiments."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from hopsolve.experiments import mandoi
from hopsolve.experiments.table import Comparison


class Experiment(NamedTuple):
    summary: str
    runs: Callable[[Path | None, int], list[Callable[[], Comparison]]]  # from a folder and a seed


EXPERIMENTS = {
    "mandoi-maxcut": Experiment(
        "Mandoi's best cuts of six BiqBin graphs; needs --data", mandoi.maxcut
    ),
}
