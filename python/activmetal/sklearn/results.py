"""A search's runs, laid out as `GridSearchCV.cv_results_`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from activmetal.runners.run import Run


def cv_results(runs: Sequence[Run]) -> dict[str, Any]:
    """A row per run, in the order run. A failed run has NaN scores, the last rank and a cause."""
    results: dict[str, Any] = {
        "param_estimator": np.fromiter((run.algorithm for run in runs), object),
        "params": [{"estimator": run.algorithm} for run in runs],
    }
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


def leaderboard(results: dict[str, Any], metric: str) -> pd.DataFrame:
    """The best first, and the earliest of equals. `run` counts from 1, in the order tried."""
    names = pd.Index(results["param_estimator"], name="estimator", tupleize_cols=False)
    columns = {
        "score": results[f"mean_test_{metric}"],
        "std": results[f"std_test_{metric}"] if f"split1_test_{metric}" in results else np.nan,
        "seconds": results["seconds"],
        "run": np.arange(len(names)) + 1,
        "failure": results["failure"],
    }
    return pd.DataFrame(columns, names).sort_values("score", ascending=False, kind="stable")
