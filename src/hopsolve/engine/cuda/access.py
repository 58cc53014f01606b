"""Checking that a GPU can be used, and saying why if it cannot."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from hopsolve.core.errors import InputError, show
from hopsolve.core.extras import needing
from hopsolve.kernels.compiling import off_the_clock, tell

if TYPE_CHECKING:
    from hopsolve.engine.cuda.device import Device

_LEAST_CAPABILITY = 8, 0  # the oldest that Triton supports


def as_device(given: Any) -> str:
    if not (isinstance(given, str) and re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", given)):
        raise InputError(f"device={show(given)} is unknown; choose 'cpu', 'cuda' or 'cuda:1'")
    return given


@cache
def open_device(name: str) -> Device:
    """Load the libraries and start the card, once in a process and outside any time limit."""
    with off_the_clock():
        with needing("gpu", f"device={name!r}"):
            import torch
            import triton  # noqa: F401
        if torch.version.cuda is None:
            raise InputError(f"device={name!r}: PyTorch {torch.__version__} was built without CUDA")
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
        index = int(name.partition(":")[2] or 0)
        if index >= count:
            found = f"the last is 'cuda:{count - 1}'" if count else "does nvidia-smi list one?"
            raise InputError(f"device={name!r}: there is no such NVIDIA GPU; {found}")
        card = torch.cuda.get_device_properties(index)
        if (card.major, card.minor) < _LEAST_CAPABILITY:
            raise InputError(
                f"device={name!r}: the {card.name} has compute capability {card.major}."
                f"{card.minor}, and the kernels need {_LEAST_CAPABILITY[0]}.0 or more"
            )
        tell(f"starting the {card.name}; the first time, its kernels take some seconds to compile")
        from hopsolve.engine.cuda.device import Device

        return Device(f"cuda:{index}", card.name, card.multi_processor_count, card.total_memory)
