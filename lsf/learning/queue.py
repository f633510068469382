"""The planners' priority queue of units."""

from typing import NamedTuple

import numpy as np

from lsf.arrays import Floats, Ints, Store
from lsf.compiling import compiled, kernel

_LENGTH, _CLOCK = range(2)
_ABSENT = -1


@compiled
class Queue(NamedTuple):
    """A heap with at most one entry per unit: highest priority first, oldest first among ties."""

    heap: Ints
    place: Ints
    priority: Floats
    arrival: Ints
    counters: Ints

    @classmethod
    def stored(cls, store: Store, units: int) -> Queue:
        return cls(
            store.setdefault("queue_heap", np.zeros(units, np.int64)),
            store.setdefault("queue_place", np.full(units, _ABSENT, np.int64)),
            store.setdefault("queue_priority", np.zeros(units)),
            store.setdefault("queue_arrival", np.zeros(units, np.int64)),
            store.setdefault("queue_counters", np.zeros(2, np.int64)),
        )

    @kernel
    def waiting(self) -> int:
        return self.counters[_LENGTH]

    @kernel
    def put(self, unit: int, priority: float) -> None:
        """Inserts `unit`, or replaces its priority, even by a lower one."""
        place = self.place[unit]
        if place == _ABSENT:
            place = self.counters[_LENGTH]
            self.counters[_LENGTH] += 1
        self.priority[unit] = priority
        self.arrival[unit] = self.counters[_CLOCK]
        self.counters[_CLOCK] += 1
        self._settle(unit, place)

    @kernel
    def take(self) -> int:
        top = self.heap[0]
        self.counters[_LENGTH] -= 1
        if self.counters[_LENGTH] > 0:
            self._settle(self.heap[self.counters[_LENGTH]], 0)
        self.place[top] = _ABSENT
        return top

    @kernel
    def _precedes(self, unit: int, other: int) -> bool:
        if self.priority[unit] == self.priority[other]:
            return self.arrival[unit] < self.arrival[other]
        return self.priority[unit] > self.priority[other]

    @kernel
    def _settle(self, unit: int, place: int) -> None:
        heap, length = self.heap, self.counters[_LENGTH]
        while True:
            other = (place - 1) // 2
            if place == 0 or not self._precedes(unit, heap[other]):
                other = 2 * place + 1
                if other + 1 < length and self._precedes(heap[other + 1], heap[other]):
                    other += 1
                if other >= length or not self._precedes(heap[other], unit):
                    break
            heap[place] = heap[other]
            self.place[heap[place]] = place
            place = other
        heap[place] = unit
        self.place[unit] = place
