"""LP and MPS files, through HiGHS. Wherever it would misread a file, it is corrected or stopped."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Sparse
from hopsolve.formats.highs_log import SMALLEST, check_log, line_at
from hopsolve.formats.notes import note_in, note_line, plain_labels
from hopsolve.formats.sheet import Sheet, hard_rows
from hopsolve.inputs.labels import Numbering, as_labels
from hopsolve.linalg.system import transposed

_FLAGS = re.IGNORECASE | re.MULTILINE
LP_START = re.compile(
    r"\A(?:[ \t]*(?:\\.*)?\n)*[ \t]*(?:min|max)(?:imi[sz]e|imum)?\s"
    r"(?:\s*\w+[ \t]*:|(?:.*\n)*?[ \t]*(?:subject to|such that|s\.?t\.?|end)[ \t]*$)",
    _FLAGS,
)
MPS_START = re.compile(r"^[ \t]*ROWS[ \t]*\n\s*[NLGE][ \t]", _FLAGS)

_NO_BOUND = 1e30  # and beyond, as model files write infinity
_OPTIONS = {
    "log_to_console": False,
    "small_matrix_value": SMALLEST,
    "large_matrix_value": np.inf,
    "infinite_cost": np.inf,
    "infinite_bound": _NO_BOUND,
}
_SENSE = re.compile(r"^[ \t]*OBJSENS?E?\s+(\S+)[ \t]*$", _FLAGS)
_PULP_SENSE = re.compile(r"^\*[ \t]*SENSE:[ \t]*(\S+)", _FLAGS)
_MPS_WORDS = re.compile(
    r"^[ \t]+[nlge](?=[ \t]+\S+[ \t]*$)"
    r"|^[ \t]+(?:up|lo|fx|fr|mi|pl|bv|li|ui)(?=[ \t]+\S+[ \t]+[^\s\d-])"
    r"|'(?:marker|intorg|intend)'",
    re.MULTILINE,
)
_SAFE_NAME = re.compile(r"(?![eE]\b|[eE][\deE])[A-Za-z_][A-Za-z0-9_.#@(),]{0,200}")
_KEYWORDS = re.compile(
    r"(min|max)(imi[sz]e|imum)?|st\.?|s\.t\.|subject|such|bounds?|free|inf.*|nan.*|end(data)?|sos\d?"
    r"|bin(ary|aries)?|gen(erals?)?|integers?|semis?|obj(sense)?|name|rows|columns|rhs|ranges",
    re.IGNORECASE,
)


def _highs() -> tuple[Any, list[str]]:
    from highspy import Highs

    highs, log = Highs(), []
    for option, value in _OPTIONS.items():
        highs.setOptionValue(option, value)
    highs.cbLogging.subscribe(lambda event: log.append(event.message.strip()))
    return highs, log


def _load(path: Path, text: str, suffix: str) -> Any:
    highs, log = _highs()
    with TemporaryDirectory() as folder:  # HiGHS reads only files, and goes by their names
        copy = Path(folder, f"model{suffix}")
        copy.write_text(text + "\n", encoding="utf-8")
        try:
            has_failed = highs.readModel(str(copy)).name == "kError"
        except UnicodeDecodeError:  # its log quotes stray bytes where sections are out of order
            raise InputError(f"{path}: HiGHS cannot make sense of its sections") from None
    check_log(path, text, [message.replace(str(copy), "the file") for message in log], has_failed)
    if not (
        highs.getNumCol() or LP_START.search(text) or MPS_START.search(text) or note_in(text, path)
    ):
        raise InputError(f"{path}: the file holds no model")
    return highs.getModel()


def _by_columns(matrix: Any, count: int) -> Compressed:
    starts = np.array(matrix.start_ if count else [0], np.uint32)
    return Compressed(starts, np.array(matrix.index_, np.uint32), np.array(matrix.value_, float))


def _sheet(path: Path, text: str, suffix: str) -> Sheet:
    model = _load(path, text, suffix)
    lp, size = model.lp_, model.lp_.num_col_
    names, kinds = lp.col_names_, np.array([int(kind) for kind in lp.integrality_] or [0] * size)
    if (kinds > 1).any():
        name = show(names[int(kinds.argmax())])
        raise InputError(f"{path}: the variable {name} is semi-continuous, which is not supported")
    # It holds the lower triangle of H, in ½x'Hx.
    hessian = _by_columns(model.hessian_, model.hessian_.dim_).tidied()
    ends = hessian.owners(), hessian.indices.astype(np.intp)
    products = Sparse(size, *ends, np.where(ends[0] == ends[1], 0.5, 1) * hessian.values)
    labels = [
        name.replace("HiGHS_R", "row ") if name.startswith("HiGHS_R") else name
        for name in lp.row_names_
    ]
    if len(labels) < lp.num_row_:
        raise InputError(f"{path}: two rows have the same name")
    rows = transposed(_by_columns(lp.a_matrix_, size), lp.num_row_)
    sheet = Sheet(
        *(products, np.array(lp.col_cost_, float), lp.offset_),
        sense="max" if lp.sense_.name == "kMaximize" else "min",
        rows=hard_rows(rows, lp.row_lower_, lp.row_upper_, labels),
        names=names,
        lower=np.array(lp.col_lower_, float),
        upper=np.array(lp.col_upper_, float),
        is_integer=kinds == 1,
    )
    return _restored(sheet, note_in(text, path))


def _restored(sheet: Sheet, note: dict[str, Any]) -> Sheet:
    """With the order and the names that a written file had no place for. A note that no longer
    fits, as after an edit, is passed over."""
    order, rows = note.get("order", ()), sheet.rows
    if len(order) != len(sheet.names) or set(order) != set(sheet.names):
        return sheet
    places, products = Numbering(order).positions(sheet.names, "the file"), sheet.quadratic
    picks, names = places.argsort(), as_labels(note.get("names", order), "the 'hopsolve:' comment")
    renamed = dict(
        pair for pair in note.get("rows", ()) if isinstance(pair, tuple) and len(pair) == 2
    )
    terms = rows.rows.renumbered(places)
    return Sheet(
        products.renumbered(places, products.size),
        *(sheet.linear[picks], sheet.offset, sheet.sense),
        hard_rows(terms, rows.lower, rows.upper, [str(renamed.get(n, n)) for n in rows.names]),
        names if len(names) == len(order) else order,
        *(sheet.lower[picks], sheet.upper[picks], sheet.is_integer[picks]),
    )


def read_lp(path: Path, text: str) -> Sheet:
    return _sheet(path, text, ".lp")


def read_mps(path: Path, text: str) -> Sheet:
    """HiGHS passes over some spellings of the sense, so it never sees any."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    if (start := MPS_START.search(text)) and not start[0].isupper():
        text = _MPS_WORDS.sub(lambda word: word[0].upper(), text)
    stated = _SENSE.search(text) or _PULP_SENSE.search(text)
    word = stated[1].lower() if stated else "min"
    if stated and not re.fullmatch(r"(min|max)(imi[sz]e|imum)?", word):
        line = line_at(text, stated.end())
        raise InputError(
            f"{path}, line {line}: the sense must be MIN or MAX, not {show(stated[1])}"
        )
    text = _SENSE.sub(lambda section: "\n" * section[0].count("\n"), text)
    return _sheet(path, text, ".mps")._replace(sense="max" if word[:3] == "max" else "min")


def _safe_names(labels: Sequence[Hashable], prefix: str) -> list[str]:
    """The labels where every reader of these formats takes them as they are, or else numbers."""
    names = [str(label).replace("[", "(").replace("]", ")") for label in labels]
    is_safe = all(_SAFE_NAME.fullmatch(name) and not _KEYWORDS.fullmatch(name) for name in names)
    is_safe = is_safe and all(name.count("(") == name.count(")") for name in names)
    if is_safe and len(set(names)) == len(names):
        return names
    return [f"{prefix}{k}" for k in range(len(names))]


def _one_sided(sheet: Sheet) -> tuple[Compressed, Any, Any, list[str]]:
    """The rows, with a range as two, unless a slack ties its sides together."""
    stated = sheet.rows
    is_range = np.isfinite(stated.upper - stated.lower) & (stated.lower < stated.upper)
    sources = np.arange(len(stated)).repeat(
        np.isfinite([stated.lower, stated.upper]).any(axis=0) * (1 + is_range)
    )
    is_second = np.diff(sources, prepend=-1) == 0
    lower = np.where(is_second, -np.inf, stated.lower[sources])
    upper = np.where(is_range[sources] & ~is_second, np.inf, stated.upper[sources])
    rows = stated.rows.take(sources)
    is_foreign = ~sheet.is_integer[rows.indices] & is_range[sources].repeat(rows.lengths)
    is_foreign &= (rows.values > 0) == is_second.repeat(rows.lengths)
    return rows.keep(~is_foreign), lower, upper, [stated.names[row] for row in sources.tolist()]


def _write(sheet: Sheet, suffix: str, comment: str) -> Iterator[str]:
    import highspy

    rows, lower, upper, labels = _one_sided(sheet)
    products, size = sheet.quadratic, len(sheet.names)
    sizes, bounds = np.abs(np.append(rows.values, products.values)), np.abs([lower, upper])
    if (sizes <= SMALLEST).any() or (bounds[np.isfinite(bounds)] >= _NO_BOUND).any():
        raise InputError(
            f"LP and MPS files hold coefficients above {SMALLEST:g} and bounds below "
            f"{_NO_BOUND:g}; rescale the problem, or write a .qplib file"
        )
    model: Any = highspy.HighsModel()
    lp, matrix, hessian = model.lp_, model.lp_.a_matrix_, model.hessian_
    lp.num_col_, lp.num_row_, lp.offset_ = size, rows.height, sheet.offset
    lp.sense_ = highspy.ObjSense.kMinimize if sheet.sense == "min" else highspy.ObjSense.kMaximize
    lp.col_cost_, lp.col_lower_, lp.col_upper_ = sheet.linear, sheet.lower, sheet.upper
    lp.row_lower_, lp.row_upper_ = lower, upper
    lp.integrality_ = [highspy.HighsVarType(kind) for kind in sheet.is_integer.astype(int).tolist()]
    lp.col_names_, lp.row_names_ = names, row_names = (
        _safe_names(sheet.names, "x"),
        _safe_names(labels, "r"),
    )
    matrix.start_, matrix.index_, matrix.value_ = transposed(rows, size)
    if products.values.size:
        values = np.where(products.rows == products.columns, 2, 1) * products.values
        hessian.dim_, hessian.format_ = size, highspy.HessianFormat.kTriangular
        hessian.start_, hessian.index_, hessian.value_ = Compressed.of(
            size, products.columns, products.rows, values
        )
    highs, log = _highs()
    with TemporaryDirectory() as folder:
        copy = Path(folder, f"model{suffix}")
        if "kError" in (highs.passModel(model).name, highs.writeModel(str(copy)).name):
            raise InputError(f"HiGHS cannot write this problem: {' '.join(log[-1:])}")
        lines = copy.read_text(encoding="utf-8").splitlines()
    facts: dict[str, Any] = {"order": names}
    if names != list(sheet.names):
        facts["names"] = plain_labels(sheet.names)
    if renamed := [pair for pair in zip(row_names, labels, strict=True) if pair[0] != pair[1]]:
        facts["rows"] = renamed
    return iter([*lines, *note_line(comment, facts)])


def write_lp(sheet: Sheet) -> Iterator[str]:
    return _write(sheet, ".lp", "\\")


def write_mps(sheet: Sheet) -> Iterator[str]:
    return _write(sheet, ".mps", "*")
