"""A search's runs, laid out as `GridSearchCV.cv_results_`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from activmetal.runners.run import Run


def cv_results(runs: Sequence[Run]) -> dict[str, Any]:
    """A row per run, in the order run. A failed run has NaN scores, the last rank and a cause."""
    params = [
        dict(run.algorithm) if isinstance(run.algorithm, Mapping) else {"estimator": run.algorithm}
        for run in runs
    ]
    names = dict.fromkeys(name for each in params for name in each)
    results: dict[str, Any] = {f"param_{name}": _masked(name, params) for name in names}
    results["params"] = params
    records = [None if run.score is None else run.details for run in runs]
    example = next(record for record in records if record)
    for key, values in example.items():
        blank = np.full(len(values), np.nan)
        table = np.array([record[key] if record else blank for record in records], float)
        if key not in ("fit_time", "score_time"):
            results |= {f"split{fold}_{key}": column for fold, column in enumerate(table.T)}
        results[f"mean_{key}"] = means = table.mean(axis=1)
        results[f"std_{key}"] = table.std(axis=1)
        if key.startswith("test_"):
            worst_last = np.where(np.isnan(means), np.inf, -means)
            results[f"rank_{key}"] = rankdata(worst_last, method="min").astype(np.int32)
    results["seconds"] = np.array([run.seconds for run in runs], float)
    results["failure"] = [run.cause for run in runs]
    return results


def leaderboard(
    results: dict[str, Any], metric: str, labels: Sequence[Any] | None = None
) -> pd.DataFrame:
    """The best first, and the earliest of equals. `run` counts from 1, in the order tried.

    The rows have these `labels`, or else the estimators' names.
    """
    labels = [each["estimator"] for each in results["params"]] if labels is None else labels
    names = pd.Index(np.fromiter(labels, object), name="estimator", tupleize_cols=False)
    columns = {
        "score": results[f"mean_test_{metric}"],
        "std": results[f"std_test_{metric}"] if f"split1_test_{metric}" in results else np.nan,
        "seconds": results["seconds"],
        "run": np.arange(len(names)) + 1,
        "failure": results["failure"],
    }
    return pd.DataFrame(columns, names).sort_values("score", ascending=False, kind="stable")


def _masked(name: str, params: list[dict[str, Any]]) -> np.ma.MaskedArray[Any, Any]:
    """A parameter's values, masked where it is not active. Numbers keep a numeric type."""
    active = np.array([name in each for each in params])
    values = np.fromiter((each[name] for each in params if name in each), object)
    if {type(value) for value in values} in ({bool}, {int}, {float}, {int, float}):
        values = np.array(values.tolist())
    column: np.ma.MaskedArray[Any, Any] = np.ma.MaskedArray(
        np.zeros(len(params), values.dtype), True
    )
    column[active] = values
    return column
