"""The model that a fit ends with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from activmetal.errors import InputError
from activmetal.sklearn.features.blocks import BLOCKS
from activmetal.sklearn.features.table import Table, TrainingTable
from activmetal.sklearn.folds import make_parts
from activmetal.sklearn.losses import Array, Target
from activmetal.sklearn.scoring import decide
from activmetal.sklearn.selection import blend
from activmetal.sklearn.stretch import Stretch
from activmetal.sklearn.training import Bag, refit

ROWS_AT_ONCE = 50_000


class _Ensemble(BaseEstimator):  # type: ignore[misc]
    """A weighted mean of configurations, on the typed columns that `ColumnReader` gives.

    Args:
        members: Each configuration's weight, and how it was trained.
        maybe_codes: The columns of whole numbers that could stand for categories.
        absolute: Whether the errors of quantities count by their size.
        labels: The classes.
        costs: What each class's probability is divided by before the likeliest is chosen.
        stretch: The calibration of the members' blend. Without one, it is their plain mean.
    """

    stretch: Stretch | None = None  # Format 2 has none.

    def __init__(
        self,
        members: Sequence[tuple[float, Bag]],
        maybe_codes: Sequence[str] = (),
        absolute: bool = False,
        labels: Array | None = None,
        costs: Array | None = None,
        stretch: Stretch | None = None,
    ) -> None:
        self.members = members
        self.maybe_codes = maybe_codes
        self.absolute = absolute
        self.labels = labels
        self.costs = costs
        self.stretch = stretch

    def fit(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> Self:
        """Train the same configurations, for as many steps, on other rows."""
        weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, float)
        labels = () if self.labels is None else self.labels
        values = pd.Index(labels).get_indexer(y) if len(labels) else np.asarray(y, float)
        if len(labels) and values.min() < 0:
            raise InputError("y has a class that the search did not see")
        target = Target(values, weights / weights.mean(), len(labels), self.absolute)
        codes = [name for name in self.maybe_codes if X.dtypes.get(name) == "float64"]
        parts = make_parts(len(X), None, 0)
        table = TrainingTable(X, {}, BLOCKS, target, [np.arange(len(X))], parts, codes)
        return self.adopt([refit(bag, table) or bag for _, bag in self.members], table)

    def adopt(self, bags: Sequence[Bag], table: TrainingTable) -> Self:
        """Become fitted, with the members as they were trained on this table."""
        for bag in bags:
            for fold in bag.models:
                for name in bag.recipe.blocks:
                    table.block(name, fold)  # A resumed fit may not have needed it yet.
        self.bags_, probe = list(bags), Table(table.frame[:1], table.encoders)
        for bag in bags:
            for fold in bag.models:
                probe.matrix(bag.recipe.blocks, fold)
        self.encoders_ = {key: table.encoders[key] for key in probe.blocks}
        return self

    def _mean(self, X: pd.DataFrame) -> Array:
        weights, chunks = [weight for weight, _ in self.members], []
        for start in range(0, len(X), ROWS_AT_ONCE):
            table = Table(X[start : start + ROWS_AT_ONCE], self.encoders_)
            predictions = [bag.predict(table) for bag in self.bags_]
            if self.stretch is None:
                chunks.append(np.average(predictions, 0, weights))
            else:
                chunks.append(self.stretch(blend(weights, predictions)))
        return np.vstack(chunks)


class EnsembleClassifier(ClassifierMixin, _Ensemble):  # type: ignore[misc]
    """A weighted mean of classifiers."""

    @property
    def classes_(self) -> Array:
        """The labels, in the order of the probabilities."""
        return np.asarray(self.labels)

    def predict(self, X: pd.DataFrame) -> Array:
        """The class of each row."""
        return np.asarray(self.classes_[decide(self._mean(X), self.costs)])

    def predict_proba(self, X: pd.DataFrame) -> Array:
        """The probability of each class."""
        return self._mean(X)


class EnsembleRegressor(RegressorMixin, _Ensemble):  # type: ignore[misc]
    """A weighted mean of regressors."""

    def predict(self, X: pd.DataFrame) -> Array:
        """The quantity of each row."""
        return self._mean(X)[:, 0]


def assemble(
    members: Sequence[tuple[float, Bag]],
    table: TrainingTable,
    labels: Array | None,
    costs: Array | None,
    stretch: Stretch | None,
) -> EnsembleClassifier | EnsembleRegressor:
    """The fitted ensemble of bags that were trained on this table."""
    kind = EnsembleRegressor if labels is None else EnsembleClassifier
    recipes = [(weight, replace(bag, models={})) for weight, bag in members]
    model = kind(recipes, table.maybe_codes, table.target.absolute, labels, costs, stretch)
    return model.adopt([bag for _, bag in members], table)
