"""Fit tools to one table, and print a line of JSON for each fit. `versus.py` runs it.

It imports a tool only to run it, so it works in the peers' environment as in ours.
"""

import json
import pickle
import sys
import time
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, r2_score, roc_auc_score

METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "r2"}
DATES = ["datetime", "datetimetz"]


class Tool:
    """Importing is done when it is made, which is not timed."""

    def __init__(self, problem, seconds, folder):
        self.problem, self.seconds, self.folder = problem, seconds, folder
        self.model = self.make()

    def fit(self, X, y):
        self.model.fit(X, y)

    def predict(self, X):
        method = self.model.predict if self.problem == "regression" else self.model.predict_proba
        return np.asarray(method(X))

    def size(self):
        return len(pickle.dumps(self.model))


class Activmetal(Tool):
    def make(self):
        from activmetal.sklearn import ActiveClassifier, ActiveRegressor

        kind = ActiveRegressor if self.problem == "regression" else ActiveClassifier
        return kind(max_seconds=self.seconds)


class LightGBM(Tool):
    def make(self):
        from lightgbm import LGBMClassifier, LGBMRegressor

        kind = LGBMRegressor if self.problem == "regression" else LGBMClassifier
        return kind(n_jobs=1, random_state=0, verbose=-1)

    def fit(self, X, y):
        self.levels = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in words(X)}
        self.model.fit(self.typed(X), y)

    def predict(self, X):
        return super().predict(self.typed(X))

    def typed(self, X):
        dates = dict.fromkeys(X.select_dtypes(DATES), "int64")
        return X.astype(self.levels | dates).set_axis(range(X.shape[1]), axis=1)


class FLAML(Tool):
    def make(self):
        from flaml import AutoML

        task = "regression" if self.problem == "regression" else "classification"
        metric = METRICS[self.problem]
        return AutoML(
            task=task, time_budget=self.seconds, metric=metric, n_jobs=1, seed=0, verbose=0
        )

    def size(self):
        return len(pickle.dumps(self.model.model))


class AutoGluon(Tool):
    def make(self):
        import catboost  # noqa: F401
        import lightgbm  # noqa: F401
        import xgboost  # noqa: F401
        from autogluon.tabular import TabularPredictor

        metric = METRICS[self.problem]
        return TabularPredictor("target", self.problem, metric, path=self.folder, verbosity=0)

    def fit(self, X, y):
        # The boosted trees of its default preset.
        from autogluon.tabular.configs.hyperparameter_configs import get_hyperparameter_config

        default = get_hyperparameter_config("default")
        models = {key: default[key] for key in ("GBM", "CAT", "XGB")}
        options = {"time_limit": self.seconds, "hyperparameters": models, "num_cpus": 1}
        self.model.fit(X.assign(target=y), **options)

    def size(self):
        self.model.delete_models(models_to_keep="best", dry_run=False)
        self.model.save_space()
        return sum(file.stat().st_size for file in Path(self.folder).rglob("*") if file.is_file())


TOOLS = {"activmetal": Activmetal, "LightGBM": LightGBM, "FLAML": FLAML, "AutoGluon": AutoGluon}


def words(X):
    return X.select_dtypes(exclude=["number", "bool", *DATES]).columns


def error(problem, y, predictions):
    if problem == "regression":
        return 1 - r2_score(y, predictions)
    if problem == "binary":
        return 1 - roc_auc_score(y, predictions[:, 1])
    return log_loss(y, predictions, labels=range(predictions.shape[1]))


def contest(tool, seconds, problem, train, test):
    with TemporaryDirectory() as folder:
        model = TOOLS[tool](problem, seconds, folder)
        start = time.perf_counter()
        model.fit(train.drop(columns="target"), train["target"])
        fitted = time.perf_counter()
        predictions = model.predict(test.drop(columns="target"))
        return {
            "seconds": fitted - start,
            "predict_seconds": time.perf_counter() - fitted,
            "error": error(problem, test["target"], predictions),
            "megabytes": model.size() / 1e6,
        }


def main():
    folder, problem, *fits = sys.argv[1:]
    train, test = (pd.read_parquet(Path(folder, f"{part}.parquet")) for part in ("train", "test"))
    about = {"table": Path(folder).name, "rows": len(train) + len(test), "problem": problem}
    for tool, seconds in (fit.split(":") for fit in fits):
        with redirect_stdout(sys.stderr), warnings.catch_warnings(action="ignore"):
            result = contest(tool, float(seconds), problem, train, test)
        print(json.dumps(about | {"tool": tool, "limit": float(seconds)} | result), flush=True)


if __name__ == "__main__":
    main()
