"""Making and saving figures without touching pyplot's global state."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hopsolve.core.errors import InputError
from hopsolve.core.files import check_writable, replacing

_KINDS = ("png", "svg", "pdf", "jpg", "jpeg", "eps")
MOST_NAMED = 60  # things in a picture


def plain_text(label: object) -> str:
    """A label for a picture. Draw it with `parse_math=False`."""
    return "".join(filter(str.isprintable, str(label)))[:20]


def check_picture_path(path: Path) -> str:
    """The kind of picture that a path asks for."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in _KINDS:
        raise InputError(f"{path}: a picture's name must end in one of .{', .'.join(_KINDS)}")
    check_writable(path)
    return kind


def new_axes() -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(7, 4.2), layout="constrained").subplots()


def save(figure: Any, path: Path) -> None:
    kind = check_picture_path(path)
    with replacing(path) as file:
        figure.savefig(file, format=kind, dpi=120)
