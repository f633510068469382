import csv
import logging
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_logger(monkeypatch):
    """The command line takes the logger over, which later tests must not inherit."""
    monkeypatch.setattr(logging.getLogger("lsf"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("lsf"), "handlers", [])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def traces():
    path = Path(__file__).parents[2] / "shared" / "reference" / "maze2d-traces.csv"
    if not path.exists():
        pytest.skip("the author's recorded traces are not here")
    with path.open() as file:
        return list(csv.DictReader(file))
