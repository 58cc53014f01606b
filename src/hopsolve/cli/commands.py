"""What each command does."""

from __future__ import annotations

import gc
import json
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.api import solving
from hopsolve.api.methods import methods
from hopsolve.api.result import Result
from hopsolve.cli import text
from hopsolve.cli.saving import saving
from hopsolve.core.errors import InputError
from hopsolve.core.files import check_writable, write_lines
from hopsolve.core.text import aligned, printable
from hopsolve.formats import files, writing
from hopsolve.formats.answers import answer_writer, read_claim
from hopsolve.formats.results import FORMAT_VERSION, agrees
from hopsolve.plots.figures import check_picture_path
from hopsolve.problems.stated import Stated


class Source(NamedTuple):
    path: Path
    kind: str | None
    format: str | None
    maximize: bool
    instance: int | None
    parts: int | None
    imbalance: float | None
    colors: int | None

    def load(self, as_json: bool) -> Stated:
        """Read the problem and say what it was taken for, out of the way of any JSON."""
        sense = "max" if self.maximize else None
        given = {"parts": self.parts, "imbalance": self.imbalance, "colors": self.colors}
        options = {name: value for name, value in given.items() if value is not None}
        problem, format = files.load(
            self.path, self.kind, format=self.format, sense=sense, instance=self.instance, **options
        )
        text.say(text.describe(self.path, format, problem), aside=as_json)
        return problem


def print_json(fields: dict[str, Any]) -> None:
    print(json.dumps({"format_version": FORMAT_VERSION, **fields}))


def _check_distinct(target: Path, source: Path) -> None:
    if target.exists() and source.exists() and target.samefile(source):
        raise InputError(f"{target}: writing here would overwrite the problem")


def _saver(output: Path, problem: Stated) -> Callable[[Result], None]:
    lines_of = answer_writer(output, problem)
    return lambda result: write_lines(output, lines_of(result))


def solve(
    source: Source,
    settings: dict[str, Any],
    scheduler: str | None,
    start: Path | None,
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> int:
    if output is not None:
        check_writable(output)
        _check_distinct(output, source.path)
    if plot is not None:
        check_picture_path(plot)
        if output is not None and plot.resolve() == output.resolve():
            raise InputError(f"{plot}: --plot and --output name the same file")
    problem = source.load(as_json)
    answer = None if start is None else problem.answer(read_claim(start, problem).state)
    save = None if output is None else _saver(output, problem)
    gc.freeze()
    gc.enable()
    with ExitStack() as stack:
        if scheduler is not None:
            from hopsolve.driver.cluster import connected

            settings["executor"] = stack.enter_context(connected(scheduler))
        if save and output and (output.is_file() or not output.exists()):  # a pipe gets one result
            settings["callback"] = stack.enter_context(saving(save))
        result = solving.solve(problem, start=answer, **settings)
    try:  # whichever of the two fails, the other still hands over the result
        if save is not None:
            save(result)
    finally:
        text.say(result.to_json() if as_json else text.report(result, is_saved=output is not None))
    if plot is not None:
        result.plot(plot)
    return 1 if result.violations else 0


def check(source: Source, solution: Path, as_json: bool) -> int:
    problem = source.load(as_json)
    state, stated = read_claim(solution, problem)
    objective, violations = problem.judge(state)
    if as_json:
        fields = {"objective": objective, "stated_objective": stated, "violations": violations}
        print_json({**fields, "feasible": not violations})
    else:
        is_wrong = stated is not None and not agrees(objective, stated)
        text.say(text.verdict(objective, violations, stated if is_wrong else None))
    return 1 if violations else 0


def convert(source: Source, out: Path, to: str | None, as_json: bool) -> None:
    format = writing.format_to_write(out, to)
    _check_distinct(out, source.path)
    writing.write(source.load(as_json), out, format=format)
    if as_json:
        print_json({"path": str(out), "format": format})
    else:
        text.say(f"wrote {printable(out)} as {format}")


def analyze(source: Source, settings: dict[str, Any], as_json: bool, plot: Path | None) -> None:
    from hopsolve.api import analyzing

    if plot is not None:
        check_picture_path(plot)
    report = analyzing.analyze(source.load(as_json), **settings)
    text.say(report.to_json() if as_json else str(report))
    if plot is not None:
        report.plot(plot)


def list_methods(as_json: bool) -> None:
    summaries = {
        name: (method.__doc__ or "").partition("\n")[0] for name, method in methods.items()
    }
    if as_json:
        print_json({"methods": summaries})
    else:
        text.say(aligned(summaries))
