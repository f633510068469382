"""Sparse vectors, and sparse columns, one for each pair of unit and action."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel


@compiled
class Sparse(NamedTuple):
    """A vector held as its first `size[0]` pairs of index and value."""

    at: Ints
    value: Floats
    size: Ints

    @classmethod
    def empty(cls, capacity: int) -> Sparse:
        """Its memory is left untouched, so a large capacity costs only what is used of it."""
        return cls(np.empty(capacity, np.int64), np.empty(capacity), np.zeros(1, np.int64))

    def dense(self, length: int) -> Floats:
        return np.bincount(self.at[: self.size[0]], self.value[: self.size[0]], length).astype(float)

    @kernel
    def append(self, index: int, value: float) -> None:
        self.at[self.size[0]] = index
        self.value[self.size[0]] = value
        self.size[0] += 1

    @kernel
    def scale(self, factor: float) -> None:
        for i in range(self.size[0]):
            self.value[i] *= factor


@compiled
class Accumulator(NamedTuple):
    """A sparse vector that can be added to in any order."""

    terms: Sparse
    place: NDArray[np.uint32]
    """Where each index would be in `terms`. It counts only if `terms` agrees, so it never needs clearing."""

    @classmethod
    def empty(cls, length: int) -> Accumulator:
        return cls(Sparse.empty(length), np.empty(length, np.uint32))

    @kernel
    def clear(self) -> None:
        self.terms.size[0] = 0

    @kernel
    def add(self, index: int, value: float) -> None:
        place = self.place[index]
        if place < self.terms.size[0] and self.terms.at[place] == index:
            self.terms.value[place] += value
        else:
            self.place[index] = self.terms.size[0]
            self.terms.append(index, value)

    @kernel
    def add_vector(self, vector: Sparse, factor: float) -> None:
        for i in range(vector.size[0]):
            self.add(vector.at[i], factor * vector.value[i])

    @kernel
    def remove(self, place: int) -> None:
        terms = self.terms
        terms.size[0] -= 1
        terms.at[place] = terms.at[terms.size[0]]
        terms.value[place] = terms.value[terms.size[0]]
        self.place[terms.at[place]] = place

    @kernel
    def keep_largest(self, most: int, negligible: float) -> None:
        terms = self.terms
        for i in range(terms.size[0] - 1, -1, -1):
            if abs(terms.value[i]) <= negligible:
                self.remove(i)
        while terms.size[0] > most:
            smallest = 0
            for i in range(1, terms.size[0]):
                if abs(terms.value[i]) < abs(terms.value[smallest]):
                    smallest = i
            self.remove(smallest)


NEGLIGIBLE_ENTRY = 1e-4


@compiled
class Columns(NamedTuple):
    """One K × K matrix for each action. Column `unit` of action `a` keeps only its largest entries."""

    row: NDArray[np.int32]
    entry: Floats
    filled: NDArray[np.int32]

    @classmethod
    def stored(cls, store: Store, name: str, units: int, actions: int, capacity: int) -> Columns:
        shape = (units, actions, min(units, capacity))
        return cls(
            store.setdefault(f"{name}_row", np.zeros(shape, np.int32)),
            store.setdefault(f"{name}_entry", np.zeros(shape)),
            store.setdefault(f"{name}_filled", np.zeros(shape[:2], np.int32)),
        )

    @kernel
    def add_to(self, total: Accumulator, unit: int, action: int, factor: float) -> None:
        for i in range(self.filled[unit, action]):
            total.add(self.row[unit, action, i], factor * self.entry[unit, action, i])

    @kernel
    def write(self, unit: int, action: int, column: Accumulator) -> None:
        column.keep_largest(self.row.shape[2], NEGLIGIBLE_ENTRY)
        self.filled[unit, action] = column.terms.size[0]
        for i in range(column.terms.size[0]):
            self.row[unit, action, i] = column.terms.at[i]
            self.entry[unit, action, i] = column.terms.value[i]
