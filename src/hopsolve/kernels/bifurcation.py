"""Simulated bifurcation of a sparse network, 16 replicas at a time.

Each neuron is a particle between two walls, pulled to the middle by a spring that weakens and
pushed by its neighbours' outputs. Neurons move one after another, which is stable at a longer
time step than moving them all at once. `motion[i]` holds 16 positions, then 16 velocities.
"""

from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper, kernel
from hopsolve.kernels.lanes import clip, lanes_like, load, pack, store, where
from hopsolve.kernels.noise import next_random, window

PARTICLES = 16


@helper
def move(position: Any, velocity: Any, push: Any, spring: float) -> tuple[Any, Any]:
    """One symplectic Euler step of some lanes. A wall stops a particle dead."""
    velocity = velocity - position * spring - push
    position = position + velocity
    return clip(position, 1), where(position * position > 1, 0, velocity)


@kernel
def bifurcate(
    indptr: Array,
    offsets: Array,
    weights: Array,
    outputs: Array,
    motion: Array,
    words: Array,
    springs: tuple[float, float],
    gains: tuple[float, float],
    steps: int,
) -> None:
    """Move the spring and the outputs' gain from their first to their second values, and put
    the signs reached in `words`. `offsets` is the column indices times `PARTICLES`."""
    one = np.uint64(1)
    for step in range(steps):
        spring = springs[0] + (springs[1] - springs[0]) * (step + 1) / steps
        gain = gains[0] + (gains[1] - gains[0]) * (step + 1) / steps
        for i in range(words.size):
            even = odd = lanes_like(weights, 0, PARTICLES)  # two sums hide the adder's latency
            k, end = np.uint64(indptr[i]), np.uint64(indptr[i + 1])
            while k + one < end:
                even = even + load(outputs, offsets[k], PARTICLES) * weights[k]
                odd = odd + load(outputs, offsets[k + one], PARTICLES) * weights[k + one]
                k += np.uint64(2)
            if k < end:
                even = even + load(outputs, offsets[k], PARTICLES) * weights[k]
            at = 2 * PARTICLES * i
            position, velocity = move(
                load(motion, at, PARTICLES),
                load(motion, at + PARTICLES, PARTICLES),
                even + odd,
                spring,
            )
            store(motion, at, position)
            store(motion, at + PARTICLES, velocity)
            store(outputs, PARTICLES * i, clip(position * gain, 1))
    for i in range(words.size):
        words[i] = pack(load(outputs, PARTICLES * i, PARTICLES) < 0)


@kernel
def scatter(velocities: Array, stride: int, noise: Array, speed: float, seed: int) -> None:
    """Give small random velocities to the 16 lanes at every `stride`, counted from the end."""
    random = np.uint64(seed)
    for at in range(velocities.size - PARTICLES, -1, -stride):
        random = next_random(random)
        draw = load(noise, window(random), PARTICLES)
        random = next_random(random)
        store(velocities, at, (draw - load(noise, window(random), PARTICLES)) * speed)


@kernel
def copy_particles(outputs: Array, motion: Array, parents: Array, children: Array) -> None:
    """Copy replicas at half their speed, so that each child soon leaves its parent's path."""
    for i in range(outputs.size // PARTICLES):
        at = np.uint64(PARTICLES * i)
        for c in range(parents.size):
            parent, child = at + np.uint64(parents[c]), at + np.uint64(children[c])
            outputs[child] = outputs[parent]
            motion[at + child] = motion[at + parent]
            speed = at + np.uint64(PARTICLES)
            motion[speed + child] = motion[speed + parent] * np.float32(0.5)
