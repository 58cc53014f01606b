"""Building, describing, ordering and splitting networks."""

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel
from hopsolve.kernels.lanes import add_up, lanes_like, largest, load_first, where

_TILE = 64


@kernel
def assemble(
    tails: Array,
    heads: Array,
    values: Array,
    indptr: Array,
    indices: Array,
    weights: Array,
    slot: Array,
) -> int:
    """Fill a symmetric CSR matrix from edges: repeats add, loops and zeros go.

    `indptr` and `slot` arrive zeroed. Returns the number of entries.
    """
    size = slot.size
    for e in range(values.size):
        if tails[e] != heads[e]:
            indptr[tails[e]] += 1
            indptr[heads[e]] += 1
    for i in range(size):
        indptr[i + 1] += indptr[i]
    for e in range(values.size - 1, -1, -1):
        i, j = tails[e], heads[e]
        if i != j:
            indptr[i] -= 1
            indptr[j] -= 1
            indices[indptr[i]], weights[indptr[i]] = j, values[e]
            indices[indptr[j]], weights[indptr[j]] = i, values[e]
    end = 0
    for i in range(size):
        first, start = indptr[i], end
        indptr[i] = start
        for k in range(first, indptr[i + 1]):
            j = indices[k]
            if slot[j]:
                weights[slot[j] - 1] += weights[k]
            else:
                indices[end], weights[end] = j, weights[k]
                end += 1
                slot[j] = end
        merged, end = end, start
        for k in range(start, merged):
            slot[indices[k]] = 0
            indices[end], weights[end] = indices[k], weights[k]
            end += weights[end] != 0
    indptr[size] = end
    return end


@kernel
def add_bias_edges(tails: Array, heads: Array, values: Array, size: int, balance: bool) -> None:
    """Make the last `size` edges join each neuron to the bias neuron.

    With `balance`, each of them loses the weight of its neuron's other edges.
    """
    count = values.size - size
    for i in range(size):
        tails[count + i], heads[count + i] = i, size
    for e in range(count if balance else 0):
        if tails[e] != heads[e]:
            values[count + tails[e]] -= values[e]
            values[count + heads[e]] -= values[e]


@kernel
def symmetrise(
    matrix: Array, first: int, scale: float, balance: bool, biases: Array, out: Array
) -> None:
    """Fill `out` with the rows from `first` on of `scale·(M + M')`, without its diagonal, and with
    the biases as a last column. With `balance`, each bias first loses the sum of its row."""
    size, count, base = len(matrix), len(out), np.uint64(first)
    for top in range(0, count, _TILE):
        for left in range(0, size, _TILE):
            for r in range(np.uint64(top), np.uint64(min(top + _TILE, count))):
                for j in range(np.uint64(left), np.uint64(min(left + _TILE, size))):
                    out[r, j] = (np.float64(matrix[base + r, j]) + matrix[j, base + r]) * scale
    for k in range(count):
        out[k, first + k] = 0
        total = lanes_like(out, 0, 8)
        for at in range(0, size if balance else 0, 8):
            total = total + load_first(out, k * (size + 1) + at, size - at, 8)
        biases[first + k] -= add_up(total)
        out[k, size] = biases[first + k]


@kernel
def describe_rows(indptr: Array, weights: Array, sums: Array) -> None:
    """Each row's Σw, Σ|w|, Σw² and largest |w|, in the rows of `sums`."""
    for i in range(indptr.size - 1):
        total = reach = power = peak = lanes_like(weights, 0, 8)
        for k in range(indptr[i], indptr[i + 1], 8):
            weight = load_first(weights, k, indptr[i + 1] - k, 8)
            size = where(weight < 0, 0 - weight, weight)
            total, reach, power = total + weight, reach + size, power + size * size
            peak = where(size > peak, size, peak)
        sums[0, i], sums[1, i], sums[2, i] = add_up(total), add_up(reach), add_up(power)
        sums[3, i] = largest(peak)


@kernel
def colour(indptr: Array, indices: Array, order: Array, colours: Array, seen: Array) -> None:
    """A greedy colouring of the neurons in `order`, from 1. `colours` and `seen` arrive zeroed."""
    for i in order:
        for k in range(indptr[i], indptr[i + 1]):
            seen[colours[indices[k]]] = i + 1
        first_free = 1
        while seen[first_free] == i + 1:
            first_free += 1
        colours[i] = first_free


@kernel
def permute(
    indptr: Array,
    indices: Array,
    weights: Array,
    order: Array,
    position: Array,
    new_indptr: Array,
    new_indices: Array,
    new_weights: Array,
) -> None:
    """Copy the rows in `order`, renumbering by its inverse, `position`."""
    end = 0
    for row in range(order.size):
        new_indptr[row] = end
        for k in range(indptr[order[row]], indptr[order[row] + 1]):
            new_indices[end], new_weights[end] = position[indices[k]], weights[k]
            end += 1
    new_indptr[order.size] = end


@kernel
def components(indptr: Array, indices: Array, members: Array, starts: Array, seen: Array) -> int:
    """List the neurons component by component, leaving out the last one, and count components.

    Component c is `members[starts[c] : starts[c + 1]]`. `seen` arrives zeroed.
    """
    seen[seen.size - 1] = 1
    count = end = 0
    for root in range(seen.size - 1):
        if seen[root]:
            continue
        starts[count] = head = end
        count += 1
        members[end], seen[root] = root, 1
        end += 1
        while head < end:
            i = members[head]
            head += 1
            for k in range(indptr[i], indptr[i + 1]):
                if not seen[indices[k]]:
                    members[end], seen[indices[k]] = indices[k], 1
                    end += 1
    starts[count] = end
    return count
