"""Finding structure in rows: disjoint groups, conflicts and connected pieces."""

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed


@kernel
def pick_disjoint(rows: Compressed, order: Array, groups: Array, seen: Array, picks: Array) -> int:
    """Take each row, in order, that shares no variable with one taken before and has no two of
    one group. Variables of group -1 do not count. `picks` gets each variable's row, and it and
    `seen`, a number for each group, come filled with -1. Returns how many variables have one."""
    covered = 0
    for r in order:
        fits = True
        for k in range(rows.starts[r], rows.starts[r + 1]):
            j = rows.indices[k]
            if groups[j] >= 0:
                fits = picks[j] < 0 and seen[groups[j]] != r
                if not fits:
                    break
                seen[groups[j]] = r
        for k in range(rows.starts[r], rows.starts[r + 1] if fits else rows.starts[r]):
            if groups[rows.indices[k]] >= 0:
                picks[rows.indices[k]] = r
                covered += 1
    return covered


@kernel
def list_rivals(rows: Compressed, columns: Compressed, seen: Array, out: Compressed) -> None:
    """For each variable, the others that share a row with it. `seen` comes filled with -1."""
    end = 0
    for i in range(seen.size):
        seen[i] = i
        for entry in range(columns.starts[i], columns.starts[i + 1]):
            r = columns.indices[entry]
            for k in range(rows.starts[r], rows.starts[r + 1]):
                j = rows.indices[k]
                if seen[j] != i:
                    seen[j], out.indices[end] = i, j
                    end += 1
        out.starts[i + 1] = end


@helper
def root(parents: Array, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@helper
def join(parents: Array, i: int, j: int) -> None:
    i, j = root(parents, i), root(parents, j)
    parents[max(i, j)] = min(i, j)


@kernel
def connect(rows: Compressed, chosen: Array, groups: Array, parents: Array) -> None:
    """Join the groups that meet in a chosen row. `parents` comes as 0, 1, 2 and so on, and gets
    the lowest group of each one's piece."""
    for r in chosen:
        first = signed(-1)
        for k in range(rows.starts[r], rows.starts[r + 1]):
            group = groups[rows.indices[k]]
            if first < 0:
                first = group
            elif group >= 0:
                join(parents, first, group)
    for i in range(parents.size):
        parents[i] = root(parents, i)
