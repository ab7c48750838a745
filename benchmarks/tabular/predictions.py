"""Every configuration's predictions on one dataset, computed once and kept in a cache folder."""

import os
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import clone
from sklearn.model_selection import KFold, StratifiedKFold
from threadpoolctl import threadpool_limits

from activmetal.sklearn.blends import BLENDS
from activmetal.sklearn.catalogue import catalogue
from activmetal.sklearn.columns import Columns
from activmetal.sklearn.folds import pad_rare_classes
from activmetal.sklearn.preprocessing import Layout

CACHE = Path(os.environ.get("ACTIVMETAL_BENCHMARKS", Path.home() / ".cache/activmetal-benchmarks"))


def _accuracy(y, chances):
    return np.mean(chances.argmax(axis=1) == y)


def _balanced_accuracy(y, chances):
    return np.mean([_accuracy(y[y == label], chances[y == label]) for label in np.unique(y)])


def _roc_auc(y, chances):
    return np.mean([metrics.roc_auc_score(y == label, chances[:, label]) for label in np.unique(y)])


def _neg_log_loss(y, chances):
    return np.log(chances[np.arange(len(y)), y].astype(float).clip(np.finfo(float).eps)).mean()


METRICS = {
    "classification": {
        "scores": _accuracy,
        "balanced_accuracy": _balanced_accuracy,
        "roc_auc": _roc_auc,
        "neg_log_loss": _neg_log_loss,
    },
    "regression": {
        "scores": metrics.r2_score,
        "d2_absolute_error": metrics.d2_absolute_error_score,
    },
}


@dataclass
class Problem:
    """A dataset as `ActiveClassifier` and `ActiveRegressor` hand it to their catalogue."""

    task: str
    matrix: np.ndarray
    y: np.ndarray
    catalogue: dict

    @classmethod
    def of(cls, task, X, y):
        columns = Columns().fit(X)
        matrix, classes = columns.transform(X), 0
        if task == "classification":
            labels, y = np.unique(y, return_inverse=True)
            classes = len(labels)
        layout = Layout.of(matrix, columns.categorical_, classes)
        return cls(task, matrix, np.asarray(y, int if classes else float), catalogue(layout))

    def folds(self):
        splitter = StratifiedKFold if self.task == "classification" else KFold
        with warnings.catch_warnings(action="ignore"):
            return list(splitter(3, shuffle=True, random_state=0).split(self.matrix, self.y))

    def predict(self, name, train, test):
        """Values, or a probability for each class."""
        model = clone(self.catalogue[name])
        with warnings.catch_warnings(action="ignore"):
            if self.task == "regression":
                return model.fit(self.matrix[train], self.y[train]).predict(self.matrix[test])
            train = pad_rare_classes(train, self.y)
            model.fit(self.matrix[train], self.y[train])
            chances = np.zeros((len(test), self.y.max() + 1), np.float32)
            chances[:, model.classes_] = model.predict_proba(self.matrix[test])
            return chances


def cross_validate(key, problem, folds):
    """Each configuration's predictions for each fold, and its CPU seconds. Failures are absent."""
    file = CACHE / f"{key}.joblib"
    results = joblib.load(file) if file.exists() else {}
    blends = BLENDS[problem.task]
    if missing := [name for name in problem.catalogue if name not in results | blends]:
        with threadpool_limits(1):
            results |= {name: _timed(problem, name, folds) for name in missing}
        CACHE.mkdir(parents=True, exist_ok=True)
        joblib.dump(results, file.with_suffix(".part"))
        file.with_suffix(".part").replace(file)
    # A blend predicts the mean of its members and costs their sum, so it needs no fit of its own.
    for name, members in blends.items():
        if all(parts := [results[member] for member in members]):
            predictions, seconds = zip(*parts, strict=True)
            means = [np.mean(fold, axis=0) for fold in zip(*predictions, strict=True)]
            results[name] = means, sum(seconds)
    return {name: results[name] for name in problem.catalogue if results.get(name)}


def tabulate(problem, folds, results, metric):
    """The mean of `metric(truth, prediction)` over the folds, and the seconds, by configuration."""
    truths = [problem.y[test] for _, test in folds]
    rows = {
        name: (np.mean(list(map(metric, truths, predictions))), seconds)
        for name, (predictions, seconds) in results.items()
    }
    return pd.DataFrame(rows, index=["score", "seconds"]).T.reindex(list(problem.catalogue))


def _timed(problem, name, folds):
    start = time.process_time()
    try:
        predictions = [problem.predict(name, train, test) for train, test in folds]
    except (ValueError, np.linalg.LinAlgError) as error:
        print(f"{name} failed: {error}")
        return None
    return predictions, time.process_time() - start


def markdown(table, corner):
    rows = [[corner, *table.columns], ["---"] * (table.shape[1] + 1), *table.itertuples()]
    cells = [
        [f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)
