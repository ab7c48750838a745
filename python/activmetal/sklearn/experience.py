"""The shipped history, as it bears on one problem: in its metric, and with times for its size."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from activmetal.history import History
from activmetal.sklearn.blends import BLENDS, Task

TABLES: dict[Task, dict[str, tuple[str, ...]]] = {
    "classification": {
        "balanced_accuracy": ("balanced_accuracy", "f1", "recall", "jaccard"),
        "roc_auc": ("roc_auc", "average_precision"),
        "neg_log_loss": ("neg_log_loss", "neg_brier", "d2_log_loss", "d2_brier"),
    },
    "regression": {"d2_absolute_error": ("d2_absolute", "neg_mean_absolute", "neg_median")},
}
"""The tables beside `scores`, and how the names of the scorers that each stands for begin."""

OVERHEAD_ROWS = 1000
"""A fit on fewer rows takes hardly less time."""

EXPONENTS = {
    "svm": 2.0,
    "neighbours": 1.5,
    "boosting-balanced": 1.2,  # Binning weighted rows is slow.
    "boosting-stopped": 0.9,
    "boosting": 0.5,
    **dict.fromkeys(["mlp", "logistic", "lda", "qda", "naive-bayes"], 0.7),
}
"""Roughly how time grows with the rows, by how a name begins. For the others it is linear."""


def history_for(task: Task, scoring: Any, rows: int, folds: int, classes: int) -> History:
    """The history for a problem with that many training rows in each of its folds."""
    tables = (name for name, starts in TABLES[task].items() if str(scoring).startswith(starts))
    scores, seconds = _read(task, next(tables, "scores")), _read(task, "seconds")
    past = _read(task, "datasets")
    growth = max(rows, OVERHEAD_ROWS) / past["training_rows"].clip(lower=OVERHEAD_ROWS)
    for name in seconds.columns.difference(list(BLENDS[task])):
        seconds[name] *= folds / past["folds"] * growth ** _exponent(name)
        if name.startswith("boosting"):
            seconds[name] *= _trees_per_round(classes) / _trees_per_round(past["classes"])
    for name, members in BLENDS[task].items():
        seconds[name] = seconds[list(members)].sum(axis=1, skipna=False)
    return History(scores, "maximize", seconds)


def _exponent(name: str) -> float:
    return next((power for start, power in EXPONENTS.items() if name.startswith(start)), 1.0)


def _trees_per_round(classes: Any) -> Any:
    return np.where(classes > 2, classes, 1)


def _read(task: Task, table: str) -> pd.DataFrame:
    with files("activmetal").joinpath(f"histories/shipped/{task}/{table}.csv").open("rb") as file:
        return pd.read_csv(file, index_col="dataset")
