"""Write `spin-glass.txt`: a 40 by 40 torus with weights of ±1, as a rudy file."""

import sys

import numpy as np
from scipy import sparse

import hopsolve as hs

nodes = np.arange(1600).reshape(40, 40)
neighbours = np.concatenate([np.roll(nodes, 1, axis).ravel() for axis in (0, 1)])
ends = np.sort([np.tile(nodes.ravel(), 2), neighbours], axis=0)
weights = np.random.default_rng(0).choice([-1, 1], neighbours.size)
graph = sparse.coo_array((weights, tuple(ends)), shape=(nodes.size, nodes.size))

path = sys.argv[1] if len(sys.argv) > 1 else "spin-glass.txt"
hs.write(hs.MaxCut(graph), path)
print(f"wrote {path}")
