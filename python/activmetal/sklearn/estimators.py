"""A classifier and a regressor that choose their own configuration, from the shipped histories."""

from __future__ import annotations

import time
from collections.abc import Iterable
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from activmetal.errors import InputError
from activmetal.sklearn.blends import Task
from activmetal.sklearn.catalogue import catalogue
from activmetal.sklearn.columns import Columns
from activmetal.sklearn.experience import history_for
from activmetal.sklearn.folds import group_codes, make_folds, pad_rare_classes, sample_rows
from activmetal.sklearn.preprocessing import Layout
from activmetal.sklearn.scoring import check_scorer, tolerant_scorer
from activmetal.sklearn.search import ActiveSearchCV, check_limits, seed_from
from activmetal.strategies import Strategy

DEFAULT_EVALS = 20
VALIDATED_ROWS = 5000

# Under `max_seconds`, these leave time to compare several strong configurations.
VALIDATED_ROWS_PER_SECOND = 100
CELLS_PER_SECOND = 150_000
LONGEST_RUN = 1 / 3


class _CatalogueSearch(ActiveSearchCV):
    _quiet = True  # Nobody can act on the warnings of a configuration that they did not write.


class _ActiveEstimator(BaseEstimator):  # type: ignore[misc]
    _task: Task
    __metadata_request__fit: ClassVar = {"seconds_spent": UNUSED}

    def __init__(
        self,
        *,
        max_evals: int | None = None,
        max_seconds: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        strategy: str | Strategy = "auto",
        n_jobs: int | None = None,
        journal_dir: str | PathLike[str] | None = None,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.max_evals = max_evals
        self.max_seconds = max_seconds
        self.scoring = scoring
        self.cv = cv
        self.strategy = strategy
        self.n_jobs = n_jobs
        self.journal_dir = journal_dir
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None, *, seconds_spent: float = 0) -> Self:
        """Search the catalogue, and fit the best configuration.

        Rows of one of the `groups` share their fold. `seconds_spent` is the part of `max_seconds`
        that has already gone, as on reading the data.
        """
        start = time.monotonic() - seconds_spent
        check_limits(self.max_evals, self.max_seconds)
        table = self._table(X)
        validate_data(self, table, y, skip_check_array=True)
        y = self._target(y)
        check_consistent_length(table, y, groups)
        classes = len(np.unique(y)) if is_classifier(self) else 0
        check_scorer(self.scoring, y, classify=classes > 0)
        seed = seed_from(self.random_state)

        columns = Columns().fit(table)
        most = self._most_rows(len(columns.categorical_), classes) or len(y)
        rows = sample_rows(y, most, classify=classes > 0, seed=seed)
        matrix, y = columns.transform(table.iloc[rows]), y[rows]
        groups = None if groups is None else group_codes(groups)[rows]
        enough = self._rows_to_validate()
        folds = make_folds(self.cv, y, groups, classify=classes > 0, enough_rows=enough, seed=seed)

        models = catalogue(Layout.of(matrix, columns.categorical_, classes), seed)
        history = history_for(self._task, self.scoring, len(folds[0][0]), len(folds), classes)
        search = _CatalogueSearch(models, history, **self.get_params(deep=False))
        if classes:
            search.scoring = tolerant_scorer(self.scoring, y, folds)
            # The repeats come last, where no fold points, so they serve the refit alone.
            padded = pad_rare_classes(np.arange(len(y)), y)
            matrix, y = matrix[padded], y[padded]
        search.set_params(cv=folds, random_state=seed, **self._limits(start)).fit(matrix, y)

        self.best_estimator_ = Pipeline([("columns", columns), ("model", search.best_estimator_)])
        self.best_name_, self.best_score_ = search.best_name_, search.best_score_
        self.cv_results_, self.leaderboard_ = search.cv_results_, search.leaderboard_
        self.column_kinds_ = columns.kinds_
        self.n_samples_fit_, self.n_splits_ = len(rows), len(folds)
        if classes:
            self.classes_ = search.classes_
        return self

    def predict(self, X: Any) -> Any:
        table = self._known_columns(X)
        return self.best_estimator_.predict(table)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _limits(self, start: float) -> dict[str, Any]:
        if self.max_seconds is None:
            return {"max_evals": self.max_evals or DEFAULT_EVALS}
        left = self.max_seconds - (time.monotonic() - start)
        if left <= 0:
            raise InputError("time ran out while preparing the data; allow more seconds")
        return {"max_seconds": left, "timeout": LONGEST_RUN * self.max_seconds}

    def _most_rows(self, width: int, classes: int) -> int | None:
        """As many as a typical configuration can learn from in time."""
        if self.max_seconds is None or isinstance(self.cv, Iterable | PredefinedSplit):
            return None  # Folds that are spelled out need every row.
        cells_per_row = max(width, 10) * max(1, classes / 2)
        return max(2000, int(CELLS_PER_SECOND * self.max_seconds / cells_per_row))

    def _rows_to_validate(self) -> float:
        if self.max_seconds is None:
            return VALIDATED_ROWS
        return max(1000, VALIDATED_ROWS_PER_SECOND * self.max_seconds)

    def _target(self, y: Any) -> Any:
        y = column_or_1d(np.asarray(y), warn=True)
        if missing := pd.isna(y).sum():
            raise InputError(f"y is missing (NaN) in {missing} rows; leave them out")
        if not is_classifier(self):
            return check_array(y, dtype=float, ensure_2d=False, input_name="y")
        if y.dtype == object:
            y = np.array(y.tolist())  # Learners sort the labels often, and objects sort slowly.
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise InputError("y has only one class, so there is nothing to learn")
        return y

    def _table(self, X: Any) -> pd.DataFrame:
        if not isinstance(X, pd.DataFrame):
            return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False, estimator=self))
        if X.empty:
            raise InputError(f"X has {len(X)} rows and {X.shape[1]} columns; it needs some of each")
        if X.columns.has_duplicates:
            raise InputError(f"two columns are named {X.columns[X.columns.duplicated()][0]!r}")
        return X

    def _known_columns(self, X: Any) -> pd.DataFrame:
        """A DataFrame's columns go by name, so it may have others, or another order."""
        check_is_fitted(self)
        table = self._table(X)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            return table
        validate_data(self, X, reset=False, skip_check_array=True)
        return table.set_axis(list(self.column_kinds_), axis=1)


class ActiveClassifier(ClassifierMixin, _ActiveEstimator):  # type: ignore[misc]
    """Find and fit the best of a catalogue of classifiers, trying the most promising first.

    `X` may hold numbers, categories, dates, text and missing values. Identifiers are left out.

    Args:
        max_evals: How many configurations to try. With neither limit, it is 20.
        max_seconds: A limit on the whole of `fit`. Data too large for it is sampled.
        scoring: One scikit-learn scorer, or its name; by default accuracy.
        cv: A number of folds, or a splitter. By default five folds, or fewer of them on large data.
        strategy, n_jobs, journal_dir, verbose: As for `ActiveSearchCV`.
        random_state: Seeds the folds and every configuration.

    Attributes:
        best_name_, best_score_, best_estimator_: The winner, its validation score and its pipeline.
        leaderboard_, cv_results_: Every configuration that was tried.
        column_kinds_: What each column was taken for.
        n_samples_fit_: How many rows were used.
    """

    _task: Task = "classification"

    def predict_proba(self, X: Any) -> Any:
        table = self._known_columns(X)
        return self.best_estimator_.predict_proba(table)


class ActiveRegressor(RegressorMixin, _ActiveEstimator):  # type: ignore[misc]
    """Find and fit the best of a catalogue of regressors, trying the most promising first.

    Its arguments and attributes are those of `ActiveClassifier`. The default score is R².
    """

    _task: Task = "regression"
