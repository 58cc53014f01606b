"""The table of experiments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hopsolve.experiments import gee_dynamics, gee_samples, mandoi
from hopsolve.experiments.table import Runs


class Experiment(NamedTuple):
    summary: str
    runs: Callable[[Path | None, int], Runs]  # from a folder and a seed
    needs_data: bool = False


EXPERIMENTS = {
    "gee-2.3": Experiment("Four networks on two neurons", gee_dynamics.two_neurons),
    "gee-4.1": Experiment("Descent ends at a fractional vertex", gee_dynamics.fractional_vertex),
    "gee-6.1": Experiment("1,000 Euclidean tours of 10 cities", partial(gee_samples.tours, True)),
    "gee-6.2": Experiment("The same with random distances", partial(gee_samples.tours, False)),
    "gee-7.2": Experiment("LP rounding of 1,000 knapsacks", gee_samples.relaxed_knapsacks),
    "gee-7.3": Experiment("The tabu network visits every vertex", gee_dynamics.tabu_walk),
    "gee-7.4": Experiment("The tabu network on 1,000 knapsacks", gee_samples.tabu_knapsacks),
    "gee-table-7.2": Experiment("Knapsacks of 50 to 250 items", gee_samples.large_knapsacks),
    "mandoi-maxcut": Experiment(
        "Mandoi's best cuts of six BiqBin graphs; needs --data", mandoi.maxcut, True
    ),
}
