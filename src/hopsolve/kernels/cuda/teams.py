"""How the programs of a team wait for each other."""

import triton
import triton.language as tl

STRIDE = tl.constexpr(32)  # counters, so that each team's has a cache line to itself


@triton.jit
def meet(arrivals: tl.tensor, goal: tl.tensor) -> tl.tensor:
    """Wait until the whole team has come here, and what it stored can be read.

    `arrivals` and `goal` are 0 at the launch. Returns the `goal` to pass next time.
    """
    tl.debug_barrier()
    team = tl.num_programs(0)
    if team > 1:
        counter = arrivals + tl.program_id(1) * STRIDE
        tl.atomic_add(counter, 1, sem="release")
        while tl.atomic_add(counter, 0, sem="acquire") < goal + team:
            pass
    return goal + team
