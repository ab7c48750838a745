"""A classifier and a regressor that choose their own configurations, from the shipped histories."""

from __future__ import annotations

import time
import warnings
from collections.abc import Hashable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from activmetal.errors import InputError
from activmetal.sklearn.columns import ColumnReader, Names
from activmetal.sklearn.ensemble import assemble
from activmetal.sklearn.folds import group_codes
from activmetal.sklearn.learning import Options, learn
from activmetal.sklearn.losses import Array, Target
from activmetal.sklearn.plan import CELLS_PER_SECOND, Plan, seconds_to_plan_for
from activmetal.sklearn.sample import Sample
from activmetal.sklearn.scoring import Judge, counts_absolute_errors
from activmetal.sklearn.search import check_limits, seed_from
from activmetal.sklearn.tables import as_table
from activmetal.strategies import Strategy
from activmetal.text import nearest


class _ActiveEstimator(BaseEstimator):  # type: ignore[misc]
    __metadata_request__fit: ClassVar = {"seconds_spent": UNUSED}

    def __init__(
        self,
        *,
        max_evals: int | None = None,
        max_seconds: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        ensemble: bool = True,
        pos_label: Any = None,
        categorical: Names = None,
        numeric: Names = None,
        date: Names | Mapping[Hashable, str | None] = None,
        text: Names = None,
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
        self.ensemble = ensemble
        self.pos_label = pos_label
        self.categorical = categorical
        self.numeric = numeric
        self.date = date
        self.text = text
        self.strategy = strategy
        self.n_jobs = n_jobs
        self.journal_dir = journal_dir
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: Any,
        y: Any,
        groups: Any = None,
        *,
        sample_weight: Any = None,
        seconds_spent: float = 0,
    ) -> Self:
        """Search the catalogue, and keep the best ensemble of what was tried.

        Args:
            X: An array, or a pandas, Polars or Arrow table.
            y: The target.
            groups: A label for each row. Rows with the same one share their fold.
            sample_weight: How much each row counts, in training and in every score.
            seconds_spent: The part of `max_seconds` that has already gone, as on reading the data.

        Raises:
            InputError: If the data or an argument is unusable, or every run fails.
        """
        start = time.monotonic() - seconds_spent
        check_limits(self.max_evals, self.max_seconds)
        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        y = column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(table, y, groups)
        if len(y) < 2:
            raise InputError("there is only one sample, so there is nothing to learn")
        if missing := pd.isna(y).sum():
            raise InputError(f"y is missing (NaN) in {missing} rows; leave them out")
        target, labels, positive = self._target(y, _weights(sample_weight, len(y)))
        seed = seed_from(self.random_state)
        limit = seconds_to_plan_for(self.max_seconds, seconds_spent)
        sample = Sample(table, target, None if groups is None else group_codes(groups))
        readable = CELLS_PER_SECOND * (limit or np.inf) / table.shape[1]
        sample = sample.thinned(readable, self.cv, seed)
        reader = ColumnReader(
            categorical=self.categorical, numeric=self.numeric, date=self.date, text=self.text
        )
        with config_context(transform_output="default"):
            reader.fit(sample.frame, sample.target.values, target.classes > 0)
            sample = replace(sample, frame=reader.transform(sample.frame))

        plan = Plan.of(sample, reader.maybe_codes_, cv=self.cv, seconds=limit, seed=seed)
        used = plan.table
        judge = Judge(self.scoring, used.frame, used.target, plan.validation, labels, positive)
        if left_out := max(0, int(np.count_nonzero(target.weights)) - len(used)):
            warnings.warn(
                f"there is time for {len(used)} of {len(y)} rows; more seconds allow more",
                stacklevel=2,
            )
        shared = Options.__annotations__.keys() & self.get_params(deep=False).keys()
        options = Options(start=start, seed=seed, **{name: getattr(self, name) for name in shared})
        outcome = learn(plan, judge, options)

        bags = [(weight, trial.bag) for weight, trial in outcome.members.values()]
        model = assemble(bags, used, labels, outcome.costs, outcome.stretch)
        self.best_estimator_ = Pipeline([("columns", reader), ("model", model)])
        self.ensemble_ = {name: weight for name, (weight, _) in outcome.members.items()}
        self.best_score_, self.baseline_score_ = outcome.score, judge.baseline
        self.cv_results_, self.leaderboard_ = outcome.results, outcome.board
        self.best_name_ = outcome.board.index[0]
        self.column_kinds_, self.columns_ = reader.kinds_, reader.summary_
        self.n_samples_fit_, self.n_splits_ = len(y) - left_out, len(plan.validation)
        if labels is not None:
            self.classes_, self.pos_label_, self.threshold_ = labels, None, None
            if positive is not None:
                self.pos_label_ = labels.tolist()[positive]
                self.threshold_ = None if outcome.costs is None else float(outcome.costs[positive])
        return self

    def predict(self, X: Any) -> Any:
        """The class or the quantity of each row."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A model that an earlier version saved lacks the newer arguments.
        super().__setstate__(type(self)().get_params() | state)

    def _target(self, y: Array, weights: Array) -> tuple[Target, Array | None, int | None]:
        """The target, its classes, and the number of the positive one if there are two."""
        raise NotImplementedError


class ActiveClassifier(ClassifierMixin, _ActiveEstimator):  # type: ignore[misc]
    """Try a catalogue of classifiers, the most promising first, and average the best of them.

    `X` may hold numbers, categories, dates, text and missing values.

    Args:
        max_evals: How many configurations to try. With neither limit, 20, or 6 on a large table.
        max_seconds: A limit on the whole of `fit`. Data too large for it is sampled.
        scoring: One scikit-learn scorer, or its name; by default accuracy.
        cv: A number of folds, or a splitter. By default up to five, as the rows and time allow.
        ensemble: False keeps the single best configuration.
        pos_label: The positive one of two classes. By default 1 or True, or else the rarer.
        categorical: Columns to take for categories, whatever they look like.
        numeric: The same for numbers.
        date: The same for dates, or a mapping from columns to their formats.
        text: The same for free text.
        strategy: The search's strategy, by name or as an object.
        n_jobs: How many threads to use; -1 for every core.
        journal_dir: A folder that keeps every result, so that an interrupted fit resumes.
        random_state: Seeds the folds and every configuration.
        verbose: Whether to show progress.

    Attributes:
        best_estimator_: The final model, as a pipeline.
        best_score_: Its validation score, by weights and thresholds chosen on other rows.
        baseline_score_: The score of the best constant prediction.
        ensemble_: The weight of each configuration in it.
        best_name_: The best single configuration.
        leaderboard_: Every configuration that was tried, the best first.
        cv_results_: The same as `GridSearchCV` gives it.
        column_kinds_: What each column was taken for.
        columns_: The same as a table, with each format.
        n_samples_fit_: How many rows there was time for.
        n_splits_: How many folds were run.
        classes_: The labels.
        pos_label_: The positive one, if there are two.
        threshold_: The probability from which `pos_label_` is predicted, if `scoring` needed one.
    """

    def predict_proba(self, X: Any) -> Any:
        """The probability of each of `classes_`."""
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_.predict_proba(X)

    def _target(self, y: Array, weights: Array) -> tuple[Target, Array | None, int | None]:
        codes, found = pd.factorize(y)  # Sorting every row's label would be slow.
        found = np.array(found.tolist()) if y.dtype == object else np.asarray(found, y.dtype)
        with warnings.catch_warnings(action="ignore"):  # It warns of labels that seldom repeat.
            check_classification_targets(found)
        labels, order = np.unique(found, return_inverse=True)
        target, names = Target(order[codes], weights, len(labels)), labels.tolist()
        if len(np.unique(target.values[weights > 0])) < 2:
            raise InputError("y has only one class, so there is nothing to learn")
        if self.pos_label is None:
            rarer = int(target.constant[1] <= target.constant[0])
            return target, labels, None if len(names) > 2 else 1 if 1 in names[1:] else rarer
        if len(names) > 2:
            raise InputError(f"pos_label needs two classes, but y has {len(names)}")
        if self.pos_label not in names:
            hint = nearest(self.pos_label, names)
            raise InputError(f"pos_label {self.pos_label!r} is not a class; {hint}")
        return target, labels, names.index(self.pos_label)


class ActiveRegressor(RegressorMixin, _ActiveEstimator):  # type: ignore[misc]
    """Try a catalogue of regressors, the most promising first, and average the best of them.

    Its arguments and attributes are those of `ActiveClassifier`, without what concerns classes.
    The default score is R².
    """

    def _target(self, y: Array, weights: Array) -> tuple[Target, Array | None, int | None]:
        if self.pos_label is not None:
            raise InputError("pos_label needs two classes, but y holds quantities")
        values = check_array(y, dtype=float, ensure_2d=False, input_name="y")
        return Target(values, weights, absolute=counts_absolute_errors(self.scoring)), None, None


def _weights(sample_weight: Any, rows: int) -> Array:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, float)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but there are {rows} rows")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must hold finite numbers, 0 or more")
    if not weights.any():
        raise InputError("every sample weight is zero, so there is nothing to learn")
    return weights
