"""Scoring probabilities on a fold that lacks a rare class."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from activmetal.sklearn.folds import Fold


def tolerant_scorer(scoring: Any, y: Any, folds: list[Fold]) -> Any:
    """Log loss and ROC AUC refuse probabilities unless their classes are those of the test rows."""
    classes = len(np.unique(y))
    complete = all(len(np.unique(y[rows])) == classes for fold in folds for rows in fold)
    if complete or classes == 2 or not isinstance(scoring, str):
        return scoring
    return partial(_score_among_present, get_scorer(scoring))


def _score_among_present(scorer: Any, model: Any, X: Any, y: Any) -> float:
    return float(scorer(_Among(model, np.unique(y)), X, y))


class _Among(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A fitted classifier's probabilities, given that the class is one of `classes`."""

    def __init__(self, model: Any, classes: Any) -> None:
        self.model, self.classes = model, classes

    @property
    def classes_(self) -> Any:
        return self.classes

    def predict(self, X: Any) -> Any:
        return self.model.predict(X)

    def predict_proba(self, X: Any) -> Any:
        known = pd.DataFrame(self.model.predict_proba(X), columns=self.model.classes_, dtype=float)
        chances = known.reindex(columns=self.classes, fill_value=0).to_numpy() + 1e-15
        return chances / chances.sum(axis=1, keepdims=True)
