"""Covering a graph's edges with cliques."""

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import kernel, signed


@kernel
def cover_with_cliques(
    graph: Compressed, is_covered: Array, counts: Array, starts: Array, members: Array
) -> int:
    """Grow a clique greedily from each edge that none covers yet.

    Clique c is `members[starts[c] : starts[c + 1]]`. `is_covered`, for each entry, and `counts`,
    for each node, arrive zeroed. Returns their number, or -1 if they would overflow `members`.
    """
    cliques = end = 0
    for i in range(counts.size):
        for seed in range(graph.starts[i], graph.starts[i + 1]):
            if is_covered[seed]:
                continue
            first, at, j = end, signed(graph.starts[i]), i
            while j >= 0:  # `counts` says how many of the members a node touches, while that is all
                if end == members.size:
                    return -1
                for k in range(graph.starts[j], graph.starts[j + 1]):
                    counts[graph.indices[k]] += counts[graph.indices[k]] == end - first
                members[end], counts[j] = j, -1
                end += 1
                j = signed(graph.indices[seed]) if end == first + 1 else -1
                while j < 0 and at < graph.starts[i + 1]:
                    j = (
                        signed(graph.indices[at])
                        if counts[graph.indices[at]] == end - first
                        else -1
                    )
                    at += 1
            for member in members[first:end]:
                for k in range(graph.starts[member], graph.starts[member + 1]):
                    is_covered[k] |= counts[graph.indices[k]] < 0
            counts[i] = 0
            for k in range(graph.starts[i], graph.starts[i + 1]):
                counts[graph.indices[k]] = 0
            cliques += 1
            starts[cliques] = end
    return cliques


@kernel
def lower_cliques(matrix: Compressed, cliques: Compressed, levels: Array, marks: Array) -> None:
    """Take each clique's level off the entries within it. An infinite level clears them."""
    for c in range(levels.size):
        members = cliques.indices[cliques.starts[c] : cliques.starts[c + 1]]
        for member in members:
            marks[member] = c + 1
        for member in members:
            for k in range(matrix.starts[member], matrix.starts[member + 1]):
                if marks[matrix.indices[k]] == c + 1:
                    matrix.values[k] = 0 if levels[c] > 1e300 else matrix.values[k] - levels[c]
