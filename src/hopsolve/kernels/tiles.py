"""Cutting a large sparse network into tiles. The last neuron is in none."""

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel, signed


@kernel
def grow_tile(
    indptr: Array, indices: Array, is_taken: Array, cursor: int, members: Array, room: int
) -> tuple[int, int, int]:
    """Take neurons breadth first from `cursor` on, until `members` or `room` entries are full.

    Returns the counts of neurons and entries, and where to go on from.
    """
    size = is_taken.size - 1
    head = end = entries = looked = 0
    while end < members.size and entries < room and looked <= size:
        if head < end:
            i = members[head]
            head += 1
            for k in range(indptr[i], indptr[i + 1]):
                j = indices[k]
                if j < size and not is_taken[j] and end < members.size:
                    members[end], is_taken[j] = j, True
                    end, entries = end + 1, entries + signed(indptr[j + 1] - indptr[j])
        elif is_taken[cursor]:
            cursor, looked = cursor + 1 if cursor + 1 < size else 0, looked + 1
        else:
            members[end], is_taken[cursor] = cursor, True
            end, entries = end + 1, entries + signed(indptr[cursor + 1] - indptr[cursor])
    return end, entries, cursor


@kernel
def cut_out(
    indptr: Array,
    indices: Array,
    weights: Array,
    words: Array,
    members: Array,
    places: Array,
    tails: Array,
    heads: Array,
    values: Array,
) -> tuple[int, int]:
    """List a tile's edges, with all other neurons held as they are in the single state `words`.

    A held neuron acts as the bias neuron or as its opposite. `places` arrives and leaves zeroed.
    Returns the counts of edges and of those among them that cross the rim.
    """
    size, last = members.size, words.size - 1
    for a in range(size):
        places[members[a]] = a + 1
    count = crossing = 0
    for a in range(size):
        for k in range(indptr[members[a]], indptr[members[a] + 1]):
            j = indices[k]
            b = signed(places[j]) - 1
            is_opposite = b < 0 and words[j] != words[last]
            tails[count], heads[count] = a, size if b < 0 else b
            values[count] = -weights[k] if is_opposite else weights[k]
            count += b < 0 or b > a
            crossing += b < 0 and j != last
    for a in range(size):
        places[members[a]] = 0
    return count, crossing
