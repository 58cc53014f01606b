"""Metropolis sweeps of a sparse network, laid out as in `kernels.packing`.

A group is 32 replicas, one in each bit of `states[group, neuron]`. A thread adds up the weight
that a neuron cuts in all of them at once: with sums of b bits, one multiplication and addition
serves 32/b replicas. Each sum starts so that its top bit ends up saying whether the neuron stays.
"""

import triton
import triton.language as tl

from hopsolve.kernels import packing
from hopsolve.kernels.cuda.teams import meet

THREADS = tl.constexpr(packing.THREADS)
UNROLL = tl.constexpr(packing.UNROLL)
NARROW = tl.constexpr(packing.NARROW)
SWEEPS_PER_SCORE = tl.constexpr(8)


@triton.jit
def _next_random(state: tl.tensor) -> tl.tensor:
    """A congruential generator with another increment in each thread. The high bits are good."""
    return state * 747796405 + (2 * tl.arange(0, THREADS) + 1).to(tl.uint32)


@triton.jit
def _exponential(draw: tl.tensor) -> tl.tensor:
    """-log(draw / 2**32) to within 0.004, read off the bits of a float."""
    bits = (draw | 1).to(tl.float32).to(tl.int32, bitcast=True)
    fraction = (bits & 0x7FFFFF).to(tl.float32) * 2.0**-23
    octaves = ((127 + 32 << 23) - bits).to(tl.float32) * 2.0**-23
    return (octaves - 0.346 * fraction * (1 - fraction)) * 0.693147


@triton.jit
def _update(
    states: tl.tensor,
    block: tl.tensor,
    seats: tl.tensor,
    entries: tl.tensor,
    temperature: tl.tensor,
    hubs: tl.tensor,
    random: tl.tensor,
    BITS: tl.constexpr,
) -> tl.tensor:
    """Update the neurons of one block, and return the state of the random numbers."""
    ONES: tl.constexpr = 0xFFFFFFFF // ((1 << BITS) - 1)  # the lowest bit of every sum
    TOP: tl.constexpr = min(1 << BITS - 1, 1 << 29)
    thread, shifts = tl.arange(0, THREADS), tl.arange(0, BITS)[:, None]
    entries += tl.load(block).to(tl.int64) * THREADS + thread
    depth, rounds = tl.load(block + 1), tl.load(block + 2)
    neuron, total = tl.load(seats + thread), tl.load(seats + THREADS + thread)
    spread = tl.load(seats + 2 * THREADS + thread)
    heat = tl.load(seats + 3 * THREADS + thread).to(tl.float32, bitcast=True)
    scale = tl.load(seats + 4 * THREADS + thread).to(tl.float32, bitcast=True)
    own = tl.load(states + neuron)
    cuts = tl.zeros((BITS, THREADS), tl.int32)
    for _ in range(depth // UNROLL):
        for _k in tl.static_range(UNROLL):
            entry = tl.load(entries)
            if BITS <= NARROW:
                other, weight = entry >> NARROW, entry << 32 - NARROW >> 32 - NARROW
                entries += THREADS
            else:
                other, weight = entry, tl.load(entries + THREADS)
                entries += 2 * THREADS
            differs = tl.load(states + other) ^ own
            cuts += (differs[None, :] >> shifts & ONES) * weight[None, :]
    for k in tl.static_range(5):
        if rounds > k:  # threads that share a neuron add up their sums, pair by pair
            pairs = tl.reshape(cuts, (BITS, THREADS >> k + 1, 2, 1 << k))
            both = tl.broadcast_to(tl.sum(pairs, 2, keep_dims=True), pairs.shape)
            cuts = tl.where(spread[None, :] > 1 << k, tl.reshape(both, (BITS, THREADS)), cuts)

    # A flip loses 2·cut - total, and is taken if that is at most the threshold. Each replica gets
    # one of two thresholds: that is enough to set copies apart, at the cost of one more coupling.
    temperature *= tl.exp2(scale + hubs * heat)
    first = _next_random(random)
    second = _next_random(first)
    random = _next_random(second)
    usual = total + tl.minimum(temperature * _exponential(first), TOP - 1).to(tl.int32) >> 1
    other = total + tl.minimum(temperature * _exponential(second), TOP - 1).to(tl.int32) >> 1
    choice = (random ^ random >> 16).to(tl.int32)
    cuts += (choice[None, :] >> shifts & ONES) * (usual - other)[None, :]
    cuts += (((1 << BITS - 1) - 1 - usual) * ONES)[None, :]
    stays = tl.sum((cuts >> BITS - 1 & ONES) << shifts, 0)
    tl.store(states + neuron, own ^ ~stays, mask=(spread > 0) & (thread & spread - 1 == 0))
    return random


@triton.jit
def _score(states: tl.tensor, edges: tl.tensor, count: tl.tensor, scores: tl.tensor) -> None:
    """Add the weight that each replica breaks, over this program's share of the edges."""
    thread, bits = tl.arange(0, THREADS), tl.arange(0, 32)
    broken = tl.zeros((32, THREADS), tl.float32)
    for k in range(tl.program_id(0), count, tl.num_programs(0)):
        at = edges + tl.cast(k, tl.int64) * (3 * THREADS) + thread
        weight = tl.load(at + 2 * THREADS).to(tl.float32, bitcast=True)
        differs = tl.load(states + tl.load(at)) ^ tl.load(states + tl.load(at + THREADS))
        breaks = tl.where(weight > 0, ~differs, differs)[None, :] >> bits[:, None] & 1
        broken = tl.where(breaks != 0, broken + tl.abs(weight)[None, :], broken)
    scores += (tl.program_id(1) * tl.num_programs(0) + tl.program_id(0)) * 32 + bits
    tl.store(scores, tl.load(scores) + tl.sum(broken, 1).to(tl.float64))


@triton.jit(do_not_specialize=["size", "colours", "edge_blocks", "points", "sweeps", "seed"])
def anneal(
    blocks: tl.tensor,
    seats: tl.tensor,
    entries: tl.tensor,
    classes: tl.tensor,
    edges: tl.tensor,
    states: tl.tensor,
    scores: tl.tensor,
    arrivals: tl.tensor,
    temperatures: tl.tensor,
    size: tl.tensor,
    colours: tl.tensor,
    edge_blocks: tl.tensor,
    points: tl.tensor,
    hubs: tl.tensor,
    start: tl.tensor,
    stop: tl.tensor,
    sweeps: tl.tensor,
    seed: tl.tensor,
) -> None:
    """Run the part of a schedule from `start` to `stop`, one colour class after another.

    `scores[group, member]` adds up what each replica breaks, every few sweeps and at the end.
    """
    member, team = tl.program_id(0), tl.num_programs(0)
    states += tl.program_id(1).to(tl.int64) * size
    random = tl.randint(seed, (tl.program_id(1) * team + member) * THREADS + tl.arange(0, THREADS))
    random, goal = random.to(tl.uint32), 0
    for sweep in range(sweeps):
        progress = start + (stop - start) * (sweep + 1) / sweeps
        place = progress * (points - 1)
        point = tl.minimum(tl.cast(place, tl.int32), points - 2)
        before, after = tl.load(temperatures + point), tl.load(temperatures + point + 1)
        temperature = tl.maximum(before + (after - before) * (place - point), 0.0)
        for colour in range(colours):
            for b in range(tl.load(classes + colour) + member, tl.load(classes + colour + 1), team):
                block, seated = blocks + 4 * b, seats + tl.cast(b, tl.int64) * (5 * THREADS)
                given = states, block, seated, entries, temperature, hubs * (1 - progress), random
                bits = tl.load(block + 3)
                if bits == 4:
                    random = _update(*given, 4)
                elif bits == 8:
                    random = _update(*given, 8)
                elif bits == 16:
                    random = _update(*given, 16)
                else:
                    random = _update(*given, 32)
            goal = meet(arrivals, goal)
        if (sweeps - 1 - sweep) % SWEEPS_PER_SCORE == 0:
            _score(states, edges, edge_blocks, scores)
            goal = meet(arrivals, goal)


@triton.jit(do_not_specialize=["size"])
def gather(states: tl.tensor, sources: tl.tensor, out: tl.tensor, size: tl.tensor) -> None:
    """Make replica r of `out` a copy of replica `sources[r]`. The grid covers `out`."""
    neurons, group = tl.program_id(0) * THREADS + tl.arange(0, THREADS), tl.program_id(1)
    word = tl.zeros((THREADS,), tl.int32)
    for bit in tl.static_range(32):
        source = tl.load(sources + 32 * group + bit)
        theirs = tl.load(states + (source >> 5).to(tl.int64) * size + neurons, neurons < size)
        word |= (theirs >> (source & 31) & 1) << bit
    tl.store(out + group.to(tl.int64) * size + neurons, word, neurons < size)
