"""CMA-ES, with its state kept as arrays so that a search can stop and go on exactly."""

import numpy as np

from lsf.arrays import Floats, Store

_STATE = ("_mean", "_C", "_sigma", "_p_sigma", "_pc", "_g")


def covariance_in(store: Store) -> Floats:
    """Of the candidates that a stored search would draw next."""
    return store["sigma"] ** 2 * store["C"]


class Evolution:
    """Maximises. `store["mean"]` is always the best guess."""

    def __init__(self, store: Store, start: Floats, covariance: Floats, population: int) -> None:
        """Given only variances in place of a `covariance`, it learns no correlations, and can be large."""
        from cmaes import CMA, SepCMA  # A second to import, which a maze run is spared.

        is_full = covariance.ndim == 2
        width = float(np.sqrt((covariance.diagonal() if is_full else covariance).mean()))
        self.store = store
        self.search = (CMA if is_full else SepCMA)(start.copy(), width, population_size=population)
        self.search._C = covariance / width**2
        if "mean" in store:
            for name in _STATE:
                setattr(self.search, name, store[name[1:]].copy()[()])
        self._keep()

    def ask(self, rng: np.random.Generator) -> list[Floats]:
        self.search.reseed_rng(int(rng.integers(2**32)))
        return [self.search.ask() for _ in range(self.search.population_size)]

    def tell(self, candidates: list[Floats], fitness: Floats) -> None:
        """A generation that was cut short teaches nothing."""
        if len(candidates) == self.search.population_size:
            self.search.tell(list(zip(candidates, (-fitness).tolist(), strict=True)))
            self._keep()

    def _keep(self) -> None:
        self.store.update({name[1:]: np.array(getattr(self.search, name)) for name in _STATE})
