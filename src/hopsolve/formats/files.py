"""`read`, and the tables of the formats that hold matrices and of what they can be read as."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.core.errors import InputError, show
from hopsolve.core.files import as_path, extension, read_text
from hopsolve.formats import (
    classics,
    csv_matrix,
    csv_points,
    detection,
    dimacs,
    edge_list,
    matrix_market,
    metis,
    qbsolv,
    rudy,
)
from hopsolve.formats.classics import BY_KIND, CLASSICS, ROUTE_OPTIONS, read_classic
from hopsolve.formats.listing import Draft, Listing
from hopsolve.formats.notes import read_note
from hopsolve.formats.programs import (
    PROGRAM_FORMATS,
    announced,
    as_program,
    counted_out,
    read_sheets,
)
from hopsolve.formats.sheet import Sheet
from hopsolve.formats.table import COMMENT, Table
from hopsolve.inputs.labels import Numbering, as_labels
from hopsolve.problems.knapsack import Knapsack
from hopsolve.problems.partition import Partition
from hopsolve.problems.program import Program, as_sense
from hopsolve.problems.sets import Clique, IndependentSet, VertexCover
from hopsolve.problems.stated import Stated
from hopsolve.problems.tours import HamiltonPath, Tour


class Format(NamedTuple):
    read: Callable[[Table], Listing]
    write: Callable[[Draft], Iterator[str]]
    extensions: tuple[str, ...]  # that choose it for writing
    kind: str | None = None  # what its files are, where the format settles that
    comment: str = COMMENT


FORMATS = {
    "rudy": Format(
        rudy.read_rudy, rudy.write_rudy, (".rudy", ".txt", ".mc", ".gset", ""), "max-cut"
    ),
    "biqmac-sparse": Format(rudy.read_biqmac, rudy.write_biqmac, (".sparse",), "qubo"),
    "qbsolv": Format(qbsolv.read, qbsolv.write, (".qubo",), "qubo", qbsolv.COMMENT),
    "csv-matrix": Format(csv_matrix.read, csv_matrix.write, (".csv",)),
    "matrix-market": Format(matrix_market.read, matrix_market.write, (".mtx",)),
    "edge-list": Format(edge_list.read, edge_list.write, (*detection.EDGE_LIST_EXTENSIONS, ".tsv")),
    "dimacs": Format(
        dimacs.read, dimacs.write, (".clq", ".col", ".mis", ".dimacs"), None, dimacs.COMMENT
    ),
    "metis": Format(metis.read, metis.write, (".graph", ".metis"), "partition"),
}
_KIND_BY_EXTENSION = {".clq": "clique", ".col": "coloring", ".mis": "independent-set"}
_NAMES = (*FORMATS, *PROGRAM_FORMATS, *CLASSICS)
_ALIASES = {
    "snap": "edge-list",
    "maxcut": "max-cut",
    "colouring": "coloring",
    "tsp": "tour",
    "qap": "quadratic-assignment",
}


class _Kind(NamedTuple):
    build: Callable[..., Stated]
    options: tuple[str, ...]
    sense: str | None  # where it is not the user's to choose


KINDS = {
    "max-cut": _Kind(Listing.as_max_cut, (), "max"),
    "qubo": _Kind(Listing.as_qubo, ("sense", "offset", "names"), None),
    "ising": _Kind(Listing.as_ising, ("offset", "names"), "min"),
    "clique": _Kind(partial(Listing.as_weighted, kind=Clique), ("weights",), "max"),
    "independent-set": _Kind(
        partial(Listing.as_weighted, kind=IndependentSet), ("weights",), "max"
    ),
    "vertex-cover": _Kind(partial(Listing.as_weighted, kind=VertexCover), ("weights",), "min"),
    "coloring": _Kind(Listing.as_coloring, ("colors",), "min"),
    "partition": _Kind(
        partial(Listing.as_weighted, kind=Partition),
        ("parts", "imbalance", "sizes", "weights"),
        "min",
    ),
    "tour": _Kind(partial(Listing.as_route, kind=Tour), ROUTE_OPTIONS["tour"], "min"),
    "path": _Kind(partial(Listing.as_route, kind=HamiltonPath), ROUTE_OPTIONS["path"], "min"),
}


def chosen(given: Any, argument: str, choices: Any) -> str | None:
    if given is None:
        return None
    name = _ALIASES.get(given.lower(), given.lower()) if isinstance(given, str) else None
    if name not in choices:
        raise InputError(f"{argument}={show(given)} is unknown; choose from {', '.join(choices)}")
    return name


def read(
    path: str | PathLike[str],
    problem: str | None = None,
    *,
    format: str | None = None,
    sense: str | None = None,
    instance: int | None = None,
    **options: Any,
) -> Stated:
    """Read a problem from a file, gzipped or not.

    Args:
        path: The file. Its name and content choose the format.
        problem: What to ask of a graph or a matrix: "max-cut", "qubo", "ising", "clique",
            "independent-set", "vertex-cover", "coloring", "partition", "tour" or "path". For bare
            numbers, also "quadratic-assignment", "knapsack" or "timetable".
        format: The format's name, where the file could be more than one.
        sense: "min" or "max", for a QUBO, or in place of what a model file states.
        instance: Which of several in the file, counted from 1.
        options: Passed to the problem's class, such as `offset`, `colors` or `parts`.
    """
    return load(path, problem, format=format, sense=sense, instance=instance, **options)[0]


def load(
    given: Any,
    problem: str | None,
    *,
    format: str | None,
    sense: str | None,
    instance: int | None,
    **options: Any,
) -> tuple[Stated, str]:
    """Like `read`, but also says which format the file was taken for."""
    path = as_path(given)
    kind = chosen(problem, "problem", (*KINDS, *BY_KIND, "program"))
    name, text = chosen(format, "format", _NAMES), read_text(path)
    name = name or classics.announced(path, text) or announced(path, text)
    if not name and kind in ROUTE_OPTIONS and _holds_points(path, text):
        name = "csv-points"
    if not name and kind in BY_KIND:
        is_several = kind == "knapsack" and path.name.lower().startswith("mknap")
        name = "orlib-mknap" if is_several else BY_KIND[kind]
    if name in PROGRAM_FORMATS:
        return _load_program(
            path, name, read_sheets(path, text, name), kind, sense, instance, options
        ), name
    if name not in CLASSICS:
        try:
            own = "qubo" if kind == "program" else kind
            return _load_matrix(path, text, own, name, sense, instance, options)
        except InputError:
            if name or kind in KINDS:
                raise
            if found := counted_out(path, text):
                return _load_program(path, *found, kind, sense, instance, options), found[0]
            if (name := classics.guessed(path, text)) is None:
                raise
    assert name is not None
    if instance is not None and (instance != 1 or name == "xhstt"):
        options = {**options, "instance": instance}
    stated = read_classic(path, text, name, kind, options)
    if sense is not None and as_sense(sense) != stated.sense:
        raise InputError(
            f"sense={sense!r}: {path} holds a {stated.kind}, which is always {stated.sense}"
        )
    return stated, name


def _holds_points(path: Path, text: str) -> bool:
    if detection.by_signature(path, text) or extension(path) in (
        *detection.EDGE_LIST_EXTENSIONS,
        ".graph",
    ):
        return False
    table = Table(path, text)
    return not edge_list.announces_itself(table) and csv_points.holds_points(table)


def _load_program(
    path: Path,
    name: str,
    sheets: list[Sheet],
    kind: str | None,
    sense: str | None,
    instance: int | None,
    options: dict[str, Any],
) -> Stated:
    if options:
        raise InputError(f"{name} files take no option {min(options)!r}")
    program = as_program(path, sheets, sense, instance)
    if kind == "knapsack" and name == "orlib-mknap" and program.sense == "max":
        assert isinstance(program, Program)
        rows = program.constraints
        return Knapsack(program.linear, rows.A, rows.ub, names=program.names)
    if kind not in (None, "program", program.kind):
        raise InputError(
            f"{path}: this {name} file holds a {program.kind}, and cannot be read as {kind}"
        )
    return program


def _load_matrix(
    path: Path,
    text: str,
    kind: str | None,
    name: str | None,
    sense: str | None,
    instance: int | None,
    options: dict[str, Any],
) -> tuple[Stated, str]:
    name = name or detection.by_signature(path, text)
    table = Table(path, text, FORMATS[name].comment if name else COMMENT)
    note = read_note(table)
    noted_kind = chosen(note.get("problem"), f"{path}: problem", KINDS)
    name = name or detection.by_shape(table, kind or noted_kind)
    listing = FORMATS[name].read(table)
    own_kind = noted_kind or FORMATS[name].kind or _KIND_BY_EXTENSION.get(extension(path))
    if (kind := kind or own_kind) is None:
        raise InputError(
            f"{path}: this {name} file does not say what to solve; choose one of "
            f"{', '.join([*KINDS, 'knapsack'])} with --as (problem= in Python)"
        )
    if kind not in KINDS:
        raise InputError(f"{path}: a {name} file cannot be read as {kind}")
    if instance not in (None, 1):
        raise InputError(f"instance={show(instance)}, but {path} holds only one")
    build, allowed, fixed_sense = KINDS[kind]
    if sense is not None and as_sense(sense) != fixed_sense:
        if fixed_sense:
            raise InputError(
                f"sense={sense!r}: {path} is read as {kind}, which is always {fixed_sense}"
            )
        options = {**options, "sense": sense}
    if unknown := sorted(options.keys() - set(allowed)):
        raise InputError(f"{kind} takes no option {unknown[0]!r}")
    noted = {key: note[key] for key in allowed if key in note and key != "names"}
    if kind != own_kind:
        noted = {key: noted[key] for key in noted.keys() & {"weights"}}
    if "parts" in options:
        noted.pop("sizes", None)
    if "sizes" in options:
        noted.pop("parts", None)
    try:
        return build(_relabelled(listing, note), **noted | options), name
    except InputError as error:
        joint = ", " if str(error).startswith("line ") else ": "
        raise InputError(f"{path}{joint}{error}") from None


def _relabelled(listing: Listing, note: dict[str, Any]) -> Listing:
    if "order" in note:
        numbering, form = Numbering(), listing.form.sparse()
        numbering.positions(note["order"], "the 'hopsolve:' comment")
        places = numbering.positions(listing.labels, "the file")
        form = form.renumbered(places, len(numbering.labels))
        listing = listing._replace(form=form, labels=numbering.labels)
    if "names" not in note:
        return listing
    names = as_labels(note["names"], "the 'hopsolve:' comment")
    if len(names) != listing.form.size:
        raise InputError(
            f"the 'hopsolve:' comment names {len(names)} variables of {listing.form.size}"
        )
    return listing._replace(labels=names)
