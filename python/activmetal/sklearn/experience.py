"""The shipped history, as it bears on one table: its likeness to the past ones, and its times."""

from __future__ import annotations

from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd

from activmetal.history import History
from activmetal.sklearn.catalogue import CATALOGUES
from activmetal.sklearn.features.levels import FEW_LEVELS
from activmetal.sklearn.features.texts import TOPICS
from activmetal.sklearn.losses import Array, Target
from activmetal.sklearn.target import Task

OVERHEAD_ROWS = 300
"""A fit on fewer rows takes hardly less time."""

EXPONENTS = np.array([1.0, 0.6, 0.5])
"""How time grows with rows, width and outputs, as far as the history does not say otherwise."""


def describe(frame: pd.DataFrame, target: Target) -> dict[str, float]:
    """The features of a table, as `datasets.csv` has them."""
    kinds = list(frame.dtypes)
    levels = [len(kind.categories) for kind in kinds if isinstance(kind, pd.CategoricalDtype)]
    numbers = sum(kind == "float64" for kind in kinds)
    texts = len(kinds) - len(levels) - numbers
    return {
        "training_rows": len(frame),
        "numbers": numbers,
        "categories": len(levels),
        "many_levels": sum(count > FEW_LEVELS for count in levels),
        "texts": texts,
        "width": numbers + sum(min(count, FEW_LEVELS) for count in levels) + TOPICS * (texts > 0),
        "classes": target.classes,
        "commonest_share": round(target.constant.max(), 3) if target.classes else 0,
    }


def expected_seconds(task: Task, about: dict[str, float]) -> pd.DataFrame:
    """What one unhurried fold would take on this table, by the times of each past one."""
    past, seconds = _read(task, "datasets"), _read(task, "seconds")
    sizes = _log_sizes(past)
    change = _log_sizes(pd.DataFrame([about])) - sizes
    most = [CATALOGUES[task][str(name)].learner.most_hurry for name in seconds]
    logs = np.log(seconds.to_numpy() * np.minimum.outer(past["hurry"].to_numpy(), most))
    for column in logs.T:
        known = np.isfinite(column)
        terms, rest = sizes[known] - sizes[known].mean(axis=0), (column - sizes @ EXPONENTS)[known]
        powers = EXPONENTS + np.linalg.solve(terms.T @ terms + 5 * np.eye(3), terms.T @ rest)
        column += change @ powers
    return pd.DataFrame(np.exp(logs), seconds.index, seconds.columns)


def history_for(task: Task, seconds: pd.DataFrame) -> History:
    """The configurations' past skill, with these times."""
    features = features_of(_read(task, "datasets"))
    return History(_read(task, "skill"), "maximize", seconds, features=features)


def features_of(tables: pd.DataFrame) -> pd.DataFrame:
    """What a search compares tables by, from what `describe` says of each."""
    features = pd.DataFrame(_log_sizes(tables), tables.index, ["rows", "width", "outputs"])
    features["share_of_numbers"] = tables["numbers"] / tables["width"]
    features["commonest_share"] = tables["commonest_share"]
    return features.join(tables[["many_levels", "texts"]].clip(upper=1))


def _log_sizes(tables: pd.DataFrame) -> Array:
    outputs = tables["classes"].where(tables["classes"] > 2, 1)
    sizes = [tables["training_rows"] + OVERHEAD_ROWS, tables["width"] + 10, outputs]
    return np.asarray(np.log(np.column_stack(sizes).astype(float)))


@cache
def _read(task: Task, table: str) -> pd.DataFrame:
    with files("activmetal").joinpath(f"readers/builtin/shipped/{task}/{table}.csv").open() as file:
        return pd.read_csv(file, index_col="dataset")
