"""The commands and their options. The library loads inside them, so `--help` is quick."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from hopsolve import __version__
from hopsolve.core.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    help="Solve 0-1 programs, QUBOs and problems on graphs, and recheck every answer.\n\n"
    "Exit status: 0 with a feasible answer, 1 without, 2 for bad input.",
)

File = Annotated[Path, typer.Argument(metavar="FILE", help="The problem; it may be gzipped.")]
Kind = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="PROBLEM",
        help="max-cut, qubo, ising, clique, independent-set, vertex-cover, coloring, partition, "
        "tour, path, quadratic-assignment, knapsack or timetable.",
    ),
]
Format = Annotated[
    str | None,
    typer.Option(
        metavar="F",
        help="lp, mps, qplib, orlib-mknap, orlib-gap, orlib-scp, orlib-spp, qkp, rudy, "
        "biqmac-sparse, qbsolv, csv-matrix, matrix-market, edge-list, dimacs, metis, tsplib, "
        "csv-points, qaplib, pisinger, orlib-hdtt or xhstt.",
    ),
]
Maximize = Annotated[bool, typer.Option("--maximize", help="Maximise a QUBO or a program.")]
Instance = Annotated[int | None, typer.Option(metavar="K", help="Which of several in the file.")]
Parts = Annotated[int | None, typer.Option(metavar="K", help="Of a partition; by default 2.")]
Imbalance = Annotated[float | None, typer.Option(metavar="E", help="Of a partition: 0.03 is 3%.")]
Colors = Annotated[int | None, typer.Option(metavar="K", help="Colour with at most this many.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"hopsolve {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def solve(
    file: File,
    kind: Kind = None,
    format: Format = None,
    maximize: Maximize = False,
    instance: Instance = None,
    parts: Parts = None,
    imbalance: Imbalance = None,
    colors: Colors = None,
    method: Annotated[str, typer.Option(metavar="M", help="See 'hopsolve methods'.")] = "auto",
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds; by default, stop on a stall.")
    ] = None,
    max_sweeps: Annotated[
        int | None, typer.Option(metavar="N", help="A repeatable limit on work.")
    ] = None,
    target: Annotated[
        float | None, typer.Option(metavar="V", help="Stop at an objective this good.")
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Repeat an earlier run.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Threads; by default, all usable cores.")
    ] = None,
    device: Annotated[
        str, typer.Option(metavar="D", help="cpu, or cuda for an NVIDIA GPU (no constraints).")
    ] = "cpu",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Search on a Dask cluster that you trust.")
    ] = None,
    solutions: Annotated[int, typer.Option(metavar="K", help="Distinct answers to keep.")] = 1,
    min_distance: Annotated[
        int, typer.Option(metavar="D", help="In how many variables they must differ.")
    ] = 1,
    start: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An answer to search from.")
    ] = None,
    json: Json = False,
    output: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Save the result as JSON, or the answer as .sol, .tour, .sln, .xml or .csv, as it "
            "improves.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the answer or the search.")
    ] = None,
) -> None:
    """Search for the best answer to the problem in FILE."""
    from hopsolve.cli import commands

    settings = {
        "method": method,
        "time_limit": time_limit,
        "max_sweeps": max_sweeps,
        "target": target,
        "seed": seed,
        "workers": workers,
        "device": device,
        "solutions": solutions,
        "min_distance": min_distance,
    }
    source = commands.Source(file, kind, format, maximize, instance, parts, imbalance, colors)
    raise typer.Exit(commands.solve(source, settings, scheduler, start, json, output, plot))


@app.command()
def check(
    file: File,
    solution: Annotated[
        Path, typer.Argument(metavar="SOLUTION", help="A saved result, or values as text.")
    ],
    kind: Kind = None,
    format: Format = None,
    maximize: Maximize = False,
    instance: Instance = None,
    parts: Parts = None,
    imbalance: Imbalance = None,
    colors: Colors = None,
    json: Json = False,
) -> None:
    """Recompute the objective of SOLUTION from the problem in FILE."""
    from hopsolve.cli import commands

    source = commands.Source(file, kind, format, maximize, instance, parts, imbalance, colors)
    raise typer.Exit(commands.check(source, solution, json))


@app.command()
def convert(
    file: Annotated[Path, typer.Argument(metavar="IN")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="Its extension chooses the format.")],
    kind: Kind = None,
    format: Format = None,
    maximize: Maximize = False,
    instance: Instance = None,
    parts: Parts = None,
    imbalance: Imbalance = None,
    colors: Colors = None,
    to: Annotated[str | None, typer.Option(metavar="F", help="The format of OUT.")] = None,
    json: Json = False,
) -> None:
    """Write the problem in IN to OUT, in another format."""
    from hopsolve.cli import commands

    commands.convert(
        commands.Source(file, kind, format, maximize, instance, parts, imbalance, colors),
        out,
        to,
        json,
    )


@app.command()
def analyze(
    file: File,
    kind: Kind = None,
    format: Format = None,
    maximize: Maximize = False,
    instance: Instance = None,
    parts: Parts = None,
    imbalance: Imbalance = None,
    colors: Colors = None,
    time_limit: Annotated[
        float, typer.Option(metavar="S", help="Seconds; what does not fit is skipped.")
    ] = 3.0,
    samples: Annotated[int, typer.Option(metavar="K", help="Vertices to draw.")] = 200,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    json: Json = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the report.")] = None,
) -> None:
    """Explain the problem in FILE before solving it."""
    from hopsolve.cli import commands

    source = commands.Source(file, kind, format, maximize, instance, parts, imbalance, colors)
    settings = {"time_limit": time_limit, "samples": samples, "seed": seed}
    commands.analyze(source, settings, json, plot)


@app.command()
def methods(json: Json = False) -> None:
    """List the methods."""
    from hopsolve.cli import commands

    commands.list_methods(json)


@app.command()
def reproduce(
    slug: Annotated[
        str | None, typer.Argument(metavar="[SLUG]", help="An experiment, or all.")
    ] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where its instances are.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N")] = 0,
    json: Json = False,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the comparison.")] = None,
) -> None:
    """List the papers' experiments, or run one beside its published values."""
    from hopsolve.cli import reproducing

    reproducing.reproduce(slug, data, seed, json, plot)


def main() -> None:
    gc.disable()  # collecting among the libraries' objects would add a fifth to the start-up
    try:
        app(prog_name="hopsolve")
    except (InputError, MemoryError) as error:
        cause = error if isinstance(error, InputError) else "the problem does not fit in memory"
        print(f"hopsolve: error: {cause}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # and as much again to the exit
