"""Finding a scorer's faults before a search, and scoring a fold that lacks a rare class."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import get_scorer, get_scorer_names

from activmetal.errors import InputError
from activmetal.sklearn.folds import Fold
from activmetal.text import nearest


def check_scorer_name(scoring: Any) -> None:
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        raise InputError(f"unknown scoring {scoring!r}; {nearest(scoring, get_scorer_names())}")


def check_scorer(scoring: Any, y: Any, *, classify: bool) -> None:
    """Refuse a scorer that does not suit the target, before every configuration fails on it."""
    if scoring is None or callable(scoring):
        return
    if not isinstance(scoring, str):
        raise InputError(f"scoring must be one scorer or its name, not {scoring!r}")
    check_scorer_name(scoring)
    dummy = (DummyClassifier if classify else DummyRegressor)().fit(y, y)
    try:
        with warnings.catch_warnings(action="ignore"):
            get_scorer(scoring)(dummy, y, y)
    except (ValueError, AttributeError) as error:
        variants = [name for name in get_scorer_names() if name.startswith(f"{scoring}_")]
        usable = [name for name in variants if classify and name.endswith(("_macro", "_ovr"))]
        hint = f"try {usable[0]!r}" if usable else "choose another"
        raise InputError(
            f"scoring {scoring!r} does not suit the target ({error}); {hint}"
        ) from None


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
