"""The sizes past which input is refused. `docs/reference.md` states them."""

from hopsolve.core.errors import InputError

MAX_VARIABLES = 50_000_000
MAX_ENTRIES = 1_000_000_000  # indices are 32 bits wide, and each coupling is stored twice
MAX_EXPANDED = 150_000_000  # entries of a Kronecker product that are written out
MAX_MAGNITUDE = 1e100  # so that sums of squares stay finite
MAX_INTEGER = 1e12  # the bounds of an integer variable
MAX_SOLUTIONS = 100_000
MAX_RESISTORS = 1_000_000
MAX_PARTS = 100_000
MAX_WORKERS = 1024


def size_fault(variables: int, entries: int) -> str | None:
    if variables > MAX_VARIABLES:
        return f"{variables:,} variables is past the limit of {MAX_VARIABLES:,}"
    if entries > MAX_ENTRIES:
        return f"{entries:,} entries is past the limit of {MAX_ENTRIES:,}"
    return None


def check_size(where: str, variables: int, entries: int = 0) -> None:
    if fault := size_fault(variables, entries):
        raise InputError(f"{where}: {fault}")
