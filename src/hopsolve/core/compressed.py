"""Sparse rows in three plain arrays, which kernels take as they are and NumPy handles quickly."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats, Indices


def starts_of(lengths: Array) -> Indices:
    starts = np.zeros(lengths.size + 1, np.uint32)
    starts[1:] = lengths.cumsum()
    return starts


class Compressed(NamedTuple):
    """Row r has `values[starts[r] : starts[r + 1]]` in the columns that `indices` lists."""

    starts: Indices
    indices: Indices
    values: Floats

    @classmethod
    def blank(cls, height: int, room: int = 0) -> Compressed:
        """Empty rows, with room for a kernel to fill in entries."""
        return cls(np.zeros(height + 1, np.uint32), np.empty(room, np.uint32), np.empty(room))

    @classmethod
    def of(cls, height: int, rows: Array, columns: Array, values: Array) -> Compressed:
        """From entries in any order, which each row keeps."""
        starts = starts_of(np.bincount(rows, minlength=height))
        if (rows[1:] < rows[:-1]).any():
            order = rows.argsort(kind="stable")
            columns, values = columns[order], values[order]
        return cls(starts, columns.astype(np.uint32), values.astype(np.float64))

    @classmethod
    def from_dense(cls, matrix: Array) -> Compressed:
        is_used = matrix != 0
        columns = np.broadcast_to(np.arange(matrix.shape[1], dtype=np.uint32), matrix.shape)
        return cls(starts_of(is_used.sum(axis=1)), columns[is_used], matrix[is_used])

    @classmethod
    def from_scipy(cls, matrix: Any) -> Compressed:
        """A copy, as the matrix has its entries."""
        matrix = matrix.tocsr()
        used = slice(matrix.indptr[-1])
        indices, values = matrix.indices[used].astype(np.uint32), matrix.data[used].astype(float)
        return cls(matrix.indptr.astype(np.uint32), indices, values)

    @classmethod
    def stacked(cls, parts: list[Compressed]) -> Compressed:
        if len(parts) <= 1:
            return parts[0] if parts else cls.blank(0)
        lengths, indices, values = zip(*((p.lengths, *p[1:]) for p in parts), strict=True)
        starts = starts_of(np.concatenate(lengths))
        return cls(starts, np.concatenate(indices), np.concatenate(values))

    @property
    def height(self) -> int:
        return self.starts.size - 1

    @property
    def lengths(self) -> Indices:
        return self.starts[1:] - self.starts[:-1]

    def owners(self) -> Array:
        """The row of each entry."""
        return np.arange(self.height).repeat(self.lengths)

    def owner(self, entry: int) -> int:
        return int(self.starts.searchsorted(entry, "right")) - 1

    def span(self, row: int) -> slice:
        return slice(self.starts[row], self.starts[row + 1])

    def with_values(self, values: Array) -> Compressed:
        return Compressed(self.starts, self.indices, values)

    def renumbered(self, places: Array) -> Compressed:
        """With column j moved to `places[j]`."""
        return Compressed(self.starts, places.take(self.indices).astype(np.uint32), self.values)

    def trimmed(self, height: int) -> Compressed:
        """The first rows, without the room that follows them."""
        end = self.starts[height]
        return Compressed(self.starts[: height + 1], self.indices[:end], self.values[:end])

    def padded(self, height: int) -> Compressed:
        """With empty rows at the end."""
        return self._replace(
            starts=np.append(self.starts, self.starts[-1:].repeat(height - self.height))
        )

    def take(self, rows: Array) -> Compressed:
        firsts = self.starts[rows]
        lengths = self.starts[1:][rows] - firsts
        starts = starts_of(lengths)
        places = (firsts.astype(np.intp) - starts[:-1]).repeat(lengths)
        places += np.arange(places.size)
        return Compressed(starts, self.indices.take(places), self.values.take(places))

    def keep(self, is_kept: Array) -> Compressed:
        """Only the entries that are marked."""
        starts = starts_of(is_kept).take(self.starts)
        return Compressed(starts, self.indices[is_kept], self.values[is_kept])

    def reduce(self, terms: Array, function: np.ufunc = np.add) -> Array:
        """One term for each entry, combined along each row. An empty row gives zero."""
        totals = np.zeros(self.height, terms.dtype)
        is_used = self.starts[1:] > self.starts[:-1]
        totals[is_used] = function.reduceat(terms, self.starts[:-1][is_used])
        return totals

    def times(self, vector: Array) -> Floats:
        return self.reduce(self.values * vector.take(self.indices))

    def weighted(self, weights: Array, width: int) -> Floats:
        """The sum of the rows, each times its weight."""
        terms = self.values * weights.repeat(self.lengths)
        return np.bincount(self.indices, terms, width).astype(np.float64, copy=False)

    def tidied(self) -> Compressed:
        """With each row's columns ascending, its repeats added up, and no zeros."""
        rows = self
        is_out_of_order = np.append(self.indices[1:] <= self.indices[:-1], [False, False])
        is_out_of_order[self.starts.astype(np.intp) - 1] = False
        if is_out_of_order.any():
            matrix = self.to_scipy(int(self.indices.max()) + 1).copy()
            matrix.sum_duplicates()
            rows = Compressed.from_scipy(matrix)
        return rows if rows.values.all() else rows.keep(rows.values != 0)

    def to_scipy(self, width: int) -> Any:
        """A CSR array that shares these arrays."""
        from scipy.sparse import csr_array

        parts = self.values, self.indices.view(np.int32), self.starts.view(np.int32)
        return csr_array(parts, shape=(self.height, width))
