"""Store three letters in a Hopfield network, and recall each from a copy with a fifth flipped."""

import numpy as np

import hopsolve as hs

LETTERS = """
##....##  ########  ..####..
##....##  ########  .######.
##....##  ...##...  ###..###
########  ...##...  ##......
########  ...##...  ##......
##....##  ...##...  ###..###
##....##  ...##...  .######.
##....##  ...##...  ..####..
"""

lines = [line.split() for line in LETTERS.strip().splitlines()]
patterns = np.array(
    [[[mark == "#" for mark in row] for row in rows] for rows in zip(*lines, strict=True)]
)
memory, rng = hs.AssociativeMemory(patterns), np.random.default_rng(0)

for pattern in patterns:
    noisy = pattern ^ (rng.random(pattern.shape) < 0.2)
    recalled = memory.recall(noisy)
    for rows in zip(noisy, recalled, strict=True):
        print("  ->  ".join("".join(".#"[int(bit)] for bit in row) for row in rows))
    print("recalled exactly\n" if (recalled == pattern).all() else "confused\n")
