"""What `analyze` gives."""

from __future__ import annotations

import json
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from typing import Any

from hopsolve.analysis import wording
from hopsolve.analysis.outline import Outline
from hopsolve.core.arrays import Floats
from hopsolve.core.files import as_path
from hopsolve.formats.results import FORMAT_VERSION


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Printing it gives plain words. A field is None where it is unknown or does not apply."""

    kind: str
    sense: str
    size: int  # in its own variables, such as cities
    outline: Outline | None = None
    structure: list[str] = field(default_factory=list)
    presolved: tuple[int, int] | None = None  # the variables and rows that are left
    auto: str | None = None  # what it runs, and why
    feasible: bool | None = None
    conflict: list[str] = field(default_factory=list)
    solved: bool = False  # whether `auto` proved an optimum while it was watched
    integral: bool | None = None  # whether every vertex of the polytope is a 0-1 point
    witness: dict[Hashable, float] | None = None  # the nonzeros of one that is not
    sampled: int = 0
    integral_share: float | None = None
    integral_interval: tuple[float, float] | None = None
    eigenvalues: tuple[float, float] | None = None  # the least and the largest
    spectrum: Floats | None = None
    critical_gamma: float | None = None
    critical_temperature: float | None = None
    bias: float | None = None  # the length of iopr
    alignment: float | None = None  # its cosine with the dominant modes
    skipped: dict[str, str] = field(default_factory=dict)  # each part, and why
    elapsed: float = 0.0

    @property
    def outlook(self) -> str | None:
        """Its class in Gee's table, and what that promises of his networks."""
        return wording.outlook(self)

    def __repr__(self) -> str:
        return wording.in_words(self)

    def to_json(self) -> str:
        """One object with these fields. `witness` is a list of `[name, value]`."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["outline"] = self.outline and asdict(self.outline)
        values["witness"] = self.witness and list(self.witness.items())
        values["spectrum"] = None if self.spectrum is None else self.spectrum.tolist()
        whole = {"format_version": FORMAT_VERSION, **values, "outlook": self.outlook}
        return json.dumps(whole, default=str)

    def plot(self, path: str | PathLike[str] | None = None) -> Any:
        """Draw the coefficients' ranges, the spectrum and a fractional vertex, save to `path` if
        it is given, and return the Matplotlib figure."""
        from hopsolve.plots import figures, reports

        figure = reports.draw_report(self)
        if path is not None:
            figures.save(figure, as_path(path))
        return figure
