import time

import numpy as np
import pandas as pd
import psutil
import pytest

from activmetal import History


@pytest.fixture
def history():
    """Its medians fall from a to h, so the median strategy picks in that order."""
    noise = np.random.default_rng(0).normal(size=(9, 8))
    return History(pd.DataFrame(noise - 10 * np.arange(8), columns=list("abcdefgh")), "maximize")


@pytest.fixture
def until():
    """Wait for something that another process is about to do."""

    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait


@pytest.fixture
def alive():
    def check(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return check
