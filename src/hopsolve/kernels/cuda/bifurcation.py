"""Simulated bifurcation of a dense network on the tensor cores.

The dynamics are those of `kernels.bifurcation`. A group is `GROUP` replicas, and a program moves
`TILE` neurons of it at a time. Fields are products of the matrix and the outputs: in int8 with
exact sums, or in float16 with sums in float32. A step reads one of two copies of the outputs and
writes the other, so a batch sees what the batches before it did and nothing of its own.
"""

import triton
import triton.language as tl

from hopsolve.kernels.cuda.teams import meet

GROUP = tl.constexpr(64)
TILE = tl.constexpr(32)
DEPTH = tl.constexpr(256)  # the matrix is padded to a multiple of this


@triton.jit
def _fields(
    matrix: tl.tensor,
    outputs: tl.tensor,
    padded: tl.tensor,
    neurons: tl.tensor,
    moved: tl.tensor,
    new: tl.tensor,
    old: tl.tensor,
) -> tl.tensor:
    """The fields of a tile. Outputs are read at the offset `new` before neuron `moved`, and at
    `old` from there on."""
    IS_WHOLE: tl.constexpr = matrix.dtype.element_ty == tl.int8
    SPAN: tl.constexpr = DEPTH if IS_WHOLE else DEPTH // 2
    fields = tl.zeros((GROUP, TILE), tl.int32 if IS_WHOLE else tl.float32)
    rows = matrix + neurons.to(tl.int64)[None, :] * padded
    replicas = outputs + tl.arange(0, GROUP)[:, None] * padded
    for first in range(0, padded, SPAN):
        columns = first + tl.arange(0, SPAN)
        given = tl.load(replicas + (tl.where(columns < moved, new, old) + columns)[None, :])
        fields = tl.dot(given, tl.load(rows + columns[:, None]), fields, out_dtype=fields.dtype)
    return fields.to(tl.float32)


@triton.jit(do_not_specialize=["tiles", "batch", "parity", "steps"])
def bifurcate(
    matrix: tl.tensor,
    biases: tl.tensor,
    scales: tl.tensor,
    motion: tl.tensor,
    outputs: tl.tensor,
    awake: tl.tensor,
    arrivals: tl.tensor,
    padded: tl.tensor,
    tiles: tl.tensor,
    batch: tl.tensor,
    first_spring: tl.tensor,
    last_spring: tl.tensor,
    first_gain: tl.tensor,
    last_gain: tl.tensor,
    parity: tl.tensor,
    steps: tl.tensor,
) -> None:
    """Take `steps` steps, `batch` tiles at a time, from the outputs in copy `parity`.

    `motion` is [groups, position or velocity, replica, neuron], and `outputs` is the same with its
    two copies. `awake[step]` counts each replica's outputs that are not 0; the first row is given
    and the others arrive zeroed.
    """
    half, group = GROUP * padded, tl.program_id(1)
    motion += group.to(tl.int64) * 2 * half
    outputs += group.to(tl.int64) * 2 * half
    replicas, goal = tl.arange(0, GROUP), 0
    awake += group * GROUP + replicas
    for step in range(steps):
        spring = first_spring + (last_spring - first_spring) * (step + 1) / steps
        gain = first_gain + (last_gain - first_gain) * (step + 1) / steps
        old = (parity + step) % 2 * half
        amplitudes = tl.maximum(tl.load(awake) / (tiles * TILE), 0.1)
        awake += tl.num_programs(1) * GROUP
        for first in range(0, tiles, batch):
            end = tl.minimum(first + batch, tiles)
            for tile in range(first + tl.program_id(0), end, tl.num_programs(0)):
                neurons = tile * TILE + tl.arange(0, TILE)
                at = replicas[:, None] * padded + neurons[None, :]
                position, velocity = tl.load(motion + at), tl.load(motion + half + at)
                push = _fields(matrix, outputs, padded, neurons, first * TILE, half - old, old)
                push += tl.load(biases + neurons)[None, :] * amplitudes[:, None]
                velocity -= position * spring + push * tl.load(scales + neurons)[None, :]
                position += velocity
                tl.store(motion + at, tl.clamp(position, -1.0, 1.0))
                tl.store(motion + half + at, tl.where(tl.abs(position) > 1, 0.0, velocity))
                output = tl.clamp(position * (2 * gain), -1.0, 1.0).to(tl.int32)
                tl.store(outputs + half - old + at, output.to(outputs.dtype.element_ty))
                tl.atomic_add(awake, tl.sum(output * output, 1), sem="relaxed")
            goal = meet(arrivals, goal)


@triton.jit
def measure(
    matrix: tl.tensor, biases: tl.tensor, spins: tl.tensor, energies: tl.tensor, padded: tl.tensor
) -> None:
    """Each tile's part of each replica's energy, for `spins` of ±1. The grid is (tiles, groups)."""
    tile, group, replicas = tl.program_id(0), tl.program_id(1), tl.arange(0, GROUP)
    neurons = tile * TILE + tl.arange(0, TILE)
    spins += group.to(tl.int64) * GROUP * padded
    fields = _fields(matrix, spins, padded, neurons, 0, 0, 0)
    fields += 2 * tl.load(biases + neurons)[None, :]
    own = tl.load(spins + replicas[:, None] * padded + neurons[None, :]).to(tl.float32)
    at = (tile * tl.num_programs(1) + group) * GROUP + replicas
    tl.store(energies + at, tl.sum((own * fields).to(tl.float64), 1) / 4)
