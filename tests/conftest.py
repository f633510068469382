import logging
import signal

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def own_logger(monkeypatch):
    """The command line takes the logger over, which later tests must not inherit."""
    monkeypatch.setattr(logging.getLogger("lsf"), "propagate", True)
    monkeypatch.setattr(logging.getLogger("lsf"), "handlers", [])


@pytest.fixture(scope="module")
def no_reports():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lsf.report.page.write_report", lambda *arguments, **options: None)
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)
