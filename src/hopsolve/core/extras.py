"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager

from hopsolve.core.errors import InputError


class MissingExtra(InputError, ImportError):
    """Both, since it comes from an import of an adapter as well as from an argument."""


@contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    """Around imports, so that a failure says how to install them."""
    try:
        yield
    except ImportError as error:
        raise MissingExtra(
            f"{what} needs hopsolve's extra {extra!r} ({error}); in a clone, install it with: "
            f'pip install ".[{extra}]"'
        ) from None
