"""The table of experiments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hopsolve.experiments import (
    gee_dynamics,
    gee_polytopes,
    gee_samples,
    gee_spectra,
    mandoi,
    stand_ins,
    tolerances,
)
from hopsolve.experiments.table import Runs


class Experiment(NamedTuple):
    summary: str
    runs: Callable[[Path | None, int], Runs]  # from a folder and a seed
    needs_data: bool = False
    axes: tuple[str, str] | None = None  # of its figure, if its rows have curves


EXPERIMENTS = {
    "gee-2.3": Experiment("Four networks on two neurons", gee_dynamics.two_neurons),
    "gee-4.1": Experiment("Descent ends at a fractional vertex", gee_dynamics.fractional_vertex),
    "gee-fig-5.2": Experiment(
        "Early motion on a Hamilton path", gee_spectra.early_motion, axes=("time", "component")
    ),
    "gee-6.1": Experiment("1,000 Euclidean tours of 10 cities", partial(gee_samples.tours, True)),
    "gee-6.2": Experiment("The same with random distances", partial(gee_samples.tours, False)),
    "gee-fig-6.3": Experiment(
        "How far tours lie along the dominant modes", gee_spectra.tours, axes=("Z", "share")
    ),
    "gee-fig-6.12": Experiment(
        "An alternative objective on 1,000 graph matchings",
        gee_spectra.alternatives,
        axes=("gain, % of the energy", "share"),
    ),
    "gee-7.1": Experiment(
        "Integral vertices of timetables",
        gee_polytopes.timetables,
        axes=("sparseness", "integral vertices, %"),
    ),
    "gee-7.2": Experiment("LP rounding of 1,000 knapsacks", gee_samples.relaxed_knapsacks),
    "gee-7.3": Experiment("The tabu network visits every vertex", gee_dynamics.tabu_walk),
    "gee-7.4": Experiment("The tabu network on 1,000 knapsacks", gee_samples.tabu_knapsacks),
    "gee-7.5": Experiment(
        "Integral vertices of knapsacks",
        gee_polytopes.knapsacks,
        axes=("items", "integral vertices, %"),
    ),
    "gee-table-7.2": Experiment("Knapsacks of 50 to 250 items", gee_samples.large_knapsacks),
    "stand-in-spiral": Experiment(
        "A generated stand-in for Gee's spiral path", stand_ins.spiral, axes=("x", "y")
    ),
    "stand-in-digits": Experiment(
        "A generated stand-in for his matching of digits", stand_ins.digits, axes=("x", "y")
    ),
    "circuit-tolerance": Experiment(
        "Our study of circuits with imprecise components",
        tolerances.study,
        axes=("tolerance, %", "valid answers, %"),
    ),
    "mandoi-maxcut": Experiment(
        "Mandoi's best cuts of six BiqBin graphs; needs --data", mandoi.maxcut, True
    ),
}
