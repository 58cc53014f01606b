"""Reading a file whole, and writing one so that it is never left half done."""

from __future__ import annotations

import gzip
import os
import shutil
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from hopsolve.core.errors import InputError, show


def as_path(given: Any) -> Path:
    if not isinstance(given, str | os.PathLike) or "\0" in str(given):
        raise InputError(f"path must name a file, not {show(given)}")
    return Path(given)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def extension(path: Path) -> str:
    """The suffix in lower case, under any `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


def read_text(path: Path) -> str:
    try:
        with (gzip.open if is_gzipped(path) else open)(path, "rt", encoding="utf-8-sig") as file:
            return unicodedata.normalize("NFC", file.read())  # one spelling for each accent
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: truncated or damaged gzip data ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def check_writable(path: Path) -> None:
    """Fail before a long search rather than after it."""
    if path.is_dir():
        raise InputError(f"{path}: cannot be written: it is a folder")
    if not path.parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{path}: cannot be written: permission denied")


@contextmanager
def _atomically(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()
    draft = target.with_name(f".hopsolve-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """A binary file that takes the place of `path` only once it is whole."""
    check_writable(path)
    try:
        with _atomically(path) as file:
            if is_gzipped(path):
                with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                    yield packed
            else:
                yield file
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    lines = iter(lines)
    with replacing(path) as file:
        while batch := list(islice(lines, 1000)):
            file.write(("\n".join(batch) + "\n").encode())
