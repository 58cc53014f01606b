"""Constrained instances: generated jobs, and the public files of an `index.csv`."""

from __future__ import annotations

import csv
import runpy
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import hopsolve as hs
from benchmarks.instances import Instance, Loader

_SAMPLED = (1, 11, 21)  # of a Chu-Beasley file's 30 instances: one of each tightness


@dataclass(frozen=True, kw_only=True)
class Constrained(Instance):
    """`x'Qx + c'x + offset` with `lower <= Ax <= upper`. Q is `matrix`, or None."""

    linear: np.ndarray
    offset: float
    rows: Any
    lower: np.ndarray
    upper: np.ndarray

    @property
    def size(self) -> int:
        return self.linear.size

    def value(self, bits: np.ndarray) -> float:
        """The objective, or the worst of all values where a row is broken."""
        x = self.checked(bits)
        sums, room = self.rows @ x, 1e-9 * (abs(self.rows) @ x)
        if (sums < self.lower - room).any() or (sums > self.upper + room).any():
            return self.score(-inf)
        quadratic = 0.0 if self.matrix is None else x @ (self.matrix @ x)
        return float(quadratic + self.linear @ x + self.offset)

    def shuffled(self, seed: int) -> Constrained:
        rng = np.random.default_rng(seed)
        columns, rows = rng.permutation(self.size), rng.permutation(self.lower.size)
        return replace(
            self,
            matrix=None if self.matrix is None else self.matrix[columns][:, columns],
            linear=self.linear[columns],
            rows=self.rows[rows][:, columns],
            lower=self.lower[rows],
            upper=self.upper[rows],
        )


def _job(make: Any, name: str, seed: int, scale: int) -> Constrained:
    job = make(seed, scale)
    data = {"linear": job.c, "offset": job.offset, "lower": job.lower, "upper": job.upper}
    instance = Constrained(name, "job", job.Q, job.sense, rows=job.A, **data)
    return instance if scale == 1 else instance.shuffled(seed)


def jobs(script: Path, seeds: range = range(1), scale: int = 1) -> dict[str, Loader]:
    """The generators in the `JOBS` of a script. Above scale 1, rows and columns are shuffled."""
    loaders: dict[str, Loader] = {}
    for job, make in runpy.run_path(str(script))["JOBS"].items():
        for seed in seeds:
            name = job + (f"-{seed}" if seed else "") + (f"-x{scale}" if scale > 1 else "")
            loaders[name] = partial(_job, make, name, seed, scale)
    return loaders


def _from_file(name: str, path: Path, family: str, best: str, **options: Any) -> Constrained:
    program = hs.read(path, **options)
    quadratic, rows = program.quadratic, program.constraints
    return Constrained(
        *(name, family, quadratic if quadratic.size else None, program.sense, float(best)),
        linear=np.array(program.linear),
        offset=program.offset,
        rows=sparse.csr_array(rows.A),
        lower=rows.lb,
        upper=rows.ub,
    )


def _family(name: str, format: str) -> str | None:
    if format == "orlib-mknap":
        return "Chu-Beasley knapsacks" if name.startswith("mknapcb") else None
    if format.startswith("lp") and name.startswith("QPLIB"):
        return None if format.endswith("Q") else "QPLIB"
    families = {
        "qkp": "quadratic knapsacks",
        "orlib-gap": "generalised assignment",
        "orlib-scp": "set covering",
        "orlib-spp": "MIPLIB and set partitioning",
        "mps": "MIPLIB and set partitioning",
    }
    return families.get(format)


def files(folder: Path) -> dict[str, Loader]:
    """The constrained programs of `folder/index.csv`. An instance's `kind` is its family."""
    loaders: dict[str, Loader] = {}
    with (folder / "index.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            stem = Path(row["path"]).name.partition(".")[0]
            if (family := _family(stem, row["format"])) is None:
                continue
            values = row["best_known"].split(";")
            for k in _SAMPLED if len(values) > 1 else (1,):
                name = f"{stem}-{k}" if len(values) > 1 else stem
                loaders[name] = partial(
                    *(_from_file, name, folder / row["path"], family, values[k - 1]),
                    format=row["format"].split()[0],
                    instance=k,
                )
    return loaders
