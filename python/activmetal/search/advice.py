"""What a search can say of the algorithms left."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.history import History, labels
from activmetal.surrogates.forecast import Forecaster
from activmetal.surrogates.task import Progress


def ranking(
    forecaster: Forecaster,
    progress: Progress,
    priority: Floats,
    names: Sequence[Any],
    history: History,
    coverage: float,
) -> pd.DataFrame:
    """The open columns by priority, with forecasts in the history's units."""
    if not 0 < coverage < 1:
        raise InputError(f"coverage must be between 0 and 1, not {coverage!r}")
    task = forecaster.task
    left = task.by_median[progress.open[task.by_median]]
    left = left[np.argsort(-priority[left], kind="stable")]
    levels = 0.5 + history.sign * np.array([0, -coverage / 2, coverage / 2])
    score, low, high = history.sign * forecaster.quantiles(progress, levels)
    table = {"score": score, "low": low, "high": high, "seconds": forecaster.seconds(progress)}
    return pd.DataFrame(table, labels(names).rename("algorithm")).iloc[left]
