"""A reward as a weighted sum of terms, measured from compiled code."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.arrays import Floats, Ints
from lsf.compiling import compiled, kernel
from lsf.pointers import Callback, call, compiled_address, keep_alive
from lsf.tasks.terms import GOAL, TERMS, Measured, Term, TermFunction
from lsf.worlds.state import STATE, Record, trimmed

type RewardFunction = Callable[[Mapping[str, float]], float]


class OwnCode(NamedTuple):
    """What a user has added to a recipe's reward, in Python."""

    terms: Mapping[str, TermFunction] = {}
    function: RewardFunction | None = None


def terms_in_use(weights: Mapping[str, float], own: OwnCode) -> dict[str, Term]:
    """The weighted terms, or all of them if a reward function may read any."""
    known = TERMS | {name: Term(function, needs_touch=True) for name, function in own.terms.items()}
    return {name: term for name, term in known.items() if weights.get(name) or own.function}


@compiled
class Rewards(NamedTuple):
    """The arrays have an element for each term in use."""

    addresses: Ints
    measured: Ints
    weights: Floats
    values: Floats
    """Since the action began."""
    paid: Floats
    """What `values` has had of the present stride."""
    earned: Floats
    """Weighted, since whoever reads it last cleared it."""
    function: int
    """The address of a user's reward function, or 0."""
    bundled: int
    """How many of the terms are lsf's. A user's own come after them."""
    owner: NDArray[np.uint8]

    @classmethod
    def of(cls, weights: Mapping[str, float], own: OwnCode, state: np.ndarray, goal: np.ndarray) -> Rewards:
        terms = terms_in_use(weights, own)
        values, sizes = np.zeros(len(terms)), (int(state["joints"][0]), int(state["feet"][0]))
        records = trimmed(state, *sizes), trimmed(goal, *sizes)
        callbacks = {name: Callback(lambda f=each: f(*records)) for name, each in own.terms.items()}  # type: ignore[misc]
        addresses = [
            callbacks[name].address if name in callbacks else compiled_address(term.function, STATE, GOAL)
            for name, term in terms.items()
        ]
        function = own.function
        added = (
            Callback(lambda: function(dict(zip(terms, values.tolist(), strict=True)))) if function else None
        )
        return cls(
            np.array(addresses, np.int64),
            np.array([term.measured for term in terms.values()], np.int64),
            np.array([weights.get(name, 0.0) for name in terms], float),
            values,
            np.zeros(len(terms)),
            np.zeros(len(terms)),
            added.address if added else 0,
            len(terms.keys() - callbacks),
            keep_alive(callbacks, added),
        )

    @kernel
    def measure(self, state: Record, goal: Record, ends_stride: bool, pays_early: bool) -> None:
        """Takes in one tick. With `pays_early`, a stride's terms are paid as they grow, not at its end."""
        for i in range(len(self.addresses)):
            measured = self.measured[i]
            if measured == Measured.EACH_STRIDE.value and not (ends_stride or pays_early):
                continue
            value = call(self.addresses[i], state, goal)
            if measured == Measured.EACH_TICK.value:
                self.values[i] += value
            elif measured == Measured.EACH_STRIDE.value:
                self.values[i] += value - self.paid[i]
                self.paid[i] = 0.0 if ends_stride else value
            else:
                self.values[i] = max(self.values[i], value)

    @kernel
    def collect(self, state: Record, goal: Record) -> tuple[float, float, float]:
        """Ends an action. Returns its reward from lsf's terms, from a user's, and from those that end it."""
        ours, theirs, ending = 0.0, call(self.function, state, goal) if self.function else 0.0, 0.0
        for i in range(len(self.values)):
            reward = self.weights[i] * self.values[i]
            self.earned[i] += reward
            if self.measured[i] == Measured.AS_END.value:
                ending += reward
            elif i < self.bundled:
                ours += reward
            else:
                theirs += reward
            self.values[i] = 0.0
        return ours, theirs, ending
