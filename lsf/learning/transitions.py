"""The matrices P_a that planners read, searchable by row as well as by column."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Store
from lsf.compiling import compiled, kernel
from lsf.learning.sparse import Accumulator, Columns

END = -1


@compiled
class Transitions(NamedTuple):
    """P_a[j, k] is the chance of going from unit k to unit j.

    The entries of each row j form a linked list, so a column is rewritten in time proportional to its size.
    A link is an entry's flat index in `columns`.
    """

    columns: Columns
    first: NDArray[np.int32]
    following: NDArray[np.int32]
    preceding: NDArray[np.int32]

    @classmethod
    def stored(cls, store: Store, units: int, actions: int, capacity: int) -> Transitions:
        columns = Columns.stored(store, "transition", units, actions, capacity)
        return cls(
            columns,
            store.setdefault("transition_first", np.full(units, END, np.int32)),
            store.setdefault("transition_following", np.zeros(columns.row.size, np.int32)),
            store.setdefault("transition_preceding", np.zeros(columns.row.size, np.int32)),
        )

    @kernel
    def follow(self, link: int) -> tuple[int, int, float]:
        """The unit k, the action a and P_a[j, k] of a link in row j's list."""
        _, actions, capacity = self.columns.row.shape
        column, slot = divmod(np.uint32(link), np.uint32(capacity))
        unit, action = divmod(np.uint32(column), np.uint32(actions))
        return np.int64(unit), np.int64(action), self.columns.entry[unit, action, slot]  # type: ignore[return-value]

    @kernel
    def write(self, unit: int, action: int, column: Accumulator) -> None:
        columns = self.columns
        base = (unit * columns.row.shape[1] + action) * columns.row.shape[2]
        for slot in range(columns.filled[unit, action]):
            before, after = self.preceding[base + slot], self.following[base + slot]
            if before == END:
                self.first[columns.row[unit, action, slot]] = after
            else:
                self.following[before] = after
            if after != END:
                self.preceding[after] = before
        columns.write(unit, action, column)
        for slot in range(columns.filled[unit, action]):
            row = columns.row[unit, action, slot]
            after = self.first[row]
            self.preceding[base + slot], self.following[base + slot] = END, after
            if after != END:
                self.preceding[after] = base + slot
            self.first[row] = base + slot
