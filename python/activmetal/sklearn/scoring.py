"""The user's scorer, applied to stored predictions, and the decisions that suit it best."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from activmetal.errors import InputError
from activmetal.sklearn.losses import Array, Rows, Target
from activmetal.text import nearest

UNTUNED = ("accuracy", "precision", "recall")
"""The likeliest class is best for the first, and the others are best at a useless extreme."""

ABSOLUTE = ("neg_mean_absolute", "neg_median_absolute", "d2_absolute")
SQUARED = ("r2", "neg_mean_squared_error", "neg_root_mean_squared_error", "explained_variance")
THRESHOLDS, POWERS = 17, 6


def check_scorer_name(scoring: Any) -> None:
    """Refuse a name that scikit-learn does not know."""
    if isinstance(scoring, str) and scoring not in get_scorer_names():
        raise InputError(f"unknown scoring {scoring!r}; {nearest(scoring, get_scorer_names())}")


def counts_absolute_errors(scoring: Any) -> bool:
    """Whether the scorer wants medians rather than means."""
    return isinstance(scoring, str) and scoring.startswith(ABSOLUTE)


def decide(chances: Array, costs: Array | None) -> Array:
    """The number of the likeliest class, after dividing each class's chance by its cost."""
    return np.asarray((chances if costs is None else chances / costs).argmax(axis=1))


class Judge:
    """Scores predictions for the validation rows, which come fold after fold.

    Args:
        scoring: A scorer or its name; None for accuracy or R².
        frame: The features of all rows, which a scorer that is a function may look at.
        target: The target of all rows.
        validation: Each fold's rows.
        classes: The labels, if there are classes.
        positive: The number of the positive class, if there are two.

    Attributes:
        baseline: The score of the best constant prediction.
        tunable: Whether the score depends on decisions, for which other costs might be better.
        foreign: Whether it scores quantities by something else than the learner's loss.

    Raises:
        InputError: If the scorer does not suit the target.
    """

    def __init__(
        self,
        scoring: Any,
        frame: pd.DataFrame,
        target: Target,
        validation: Sequence[Rows],
        classes: Array | None = None,
        positive: int | None = None,
    ) -> None:
        if not (scoring is None or callable(scoring) or isinstance(scoring, str)):
            raise InputError(f"scoring must be one scorer or its name, not {scoring!r}")
        check_scorer_name(scoring)
        scoring = scoring or ("accuracy" if target.classes else "r2")
        rows = np.concatenate(validation)
        self._scorer, self._target = get_scorer(scoring), target[rows]
        self._frame = (frame if callable(scoring) else frame[[]]).iloc[rows].reset_index(drop=True)
        self._named = not callable(scoring)
        self._labels = classes
        if classes is not None and self._named:  # Those scorers take 1 for the positive class.
            self._labels = np.array([1, 0]) if positive == 0 else np.arange(len(classes))
        folds = np.split(np.arange(len(rows)), np.cumsum([len(each) for each in validation])[:-1])
        # Most metrics need two values in a fold. If one has fewer, all rows are scored together.
        varied = all(len(np.unique(self._target.values[fold])) > 1 for fold in folds)
        self._folds = folds if varied else [np.arange(len(rows))]
        self._weighted, self._decided = bool(np.ptp(self._target.weights)), False
        self.baseline = self._try_out(scoring, constant := np.tile(target.constant, (len(rows), 1)))
        if self._decided and target.classes == 2:  # For F1, the rarer class may be the better one.
            rarer = np.full(len(rows), 1 - target.constant.argmax())
            self.baseline = max(self.baseline, float(np.mean(self.scores(constant, rarer))))
        self.tunable = self._decided and scoring not in UNTUNED
        self.foreign = not (target.classes or target.absolute or scoring in SQUARED)

    def scores(self, predictions: Array, decisions: Array | None = None) -> list[float]:
        """The score of each fold. The decisions are by default the likeliest classes."""
        return [self._score(predictions, decisions, fold) for fold in self._folds]

    def tune(self, chances: Array, halves: Array) -> tuple[Array, Array]:
        """The classes' best costs, and decisions by the costs that are best on the other half."""
        shares = self._target.constant
        if len(shares) == 2:
            # As many rows above the threshold as there are positives is the middle of the grid.
            odds = shares[0] / shares[1] * np.geomspace(1 / 8, 8, THRESHOLDS)
            cuts = np.sort([*np.quantile(chances[:, 1], odds / (1 + odds)), shares[1], 0.5])
            options = np.column_stack([1 - cuts, cuts]).clip(1e-9)
        else:
            options = shares ** np.linspace(0, 1, POWERS)[:, None]
        sides = [np.flatnonzero(halves), np.flatnonzero(~halves)]
        sides = sides if all(map(len, sides)) else [np.arange(len(halves))] * 2
        decided = [decide(chances, costs) for costs in options]
        table = np.array([[self._score(chances, each, side) for each in decided] for side in sides])
        # Neighbours are averaged a little, as one lucky row can make a peak.
        padded = np.pad(np.nan_to_num(table, nan=-1e30), [(0, 0), (1, 1)], "edge")
        table = 4 * padded[:, 1:-1] + padded[:, :-2] + padded[:, 2:]
        for_first, for_second = decided[table[1].argmax()], decided[table[0].argmax()]
        return options[table.sum(axis=0).argmax()], np.where(halves, for_first, for_second)

    def _try_out(self, scoring: Any, constant: Array) -> float:
        """Find a scorer's faults before every configuration fails on them."""
        try:
            try:
                return float(np.mean(self.scores(constant)))
            except TypeError:
                self._weighted = False  # As in `GridSearchCV`, for a metric without weights.
                return float(np.mean(self.scores(constant)))
        except (ValueError, AttributeError, ArithmeticError) as error:
            if callable(scoring):
                return np.nan  # It may only be unable to score a constant.
            variants = [name for name in get_scorer_names() if name.startswith(f"{scoring}_")]
            usable = [name for name in variants if name.endswith(("_macro", "_ovr"))]
            hint = f"try {usable[0]!r}" if usable and self._target.classes else "choose another"
            raise InputError(
                f"scoring {scoring!r} does not suit the target ({error}); {hint}"
            ) from None

    def _score(self, predictions: Array, decisions: Array | None, rows: Rows) -> float:
        y = self._target.values[rows]
        model: Any = _Quantities(predictions)
        if self._labels is not None:
            # Log loss and ROC AUC refuse probabilities unless their classes are those of the rows.
            among = (
                np.unique(y)
                if len(self._labels) > 2 and self._named
                else np.arange(len(self._labels))
            )
            among = among[np.argsort(self._labels[among])]
            model, y = _Classes(predictions, decisions, self._labels, among), self._labels[y]
        weights = {"sample_weight": self._target.weights[rows]} if self._weighted else {}
        with (
            warnings.catch_warnings(action="ignore"),
            config_context(enable_metadata_routing=False),
        ):
            score = self._scorer(model, self._frame.iloc[rows], y, **weights)
        self._decided |= getattr(model, "decided", False)
        return float(score)


class _Quantities(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a regressor. It finds its predictions by the index of `X`."""

    def __init__(self, predictions: Array) -> None:
        self.predictions = predictions

    def predict(self, X: pd.DataFrame) -> Array:
        return np.asarray(self.predictions[X.index, 0])


class _Classes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Stands in for a classifier, whose probabilities are given that the class is `among` some."""

    def __init__(self, chances: Array, decisions: Array | None, labels: Array, among: Rows) -> None:
        self.chances, self.decisions, self.labels, self.among = chances, decisions, labels, among
        self.classes_ = labels[among]

    def predict(self, X: pd.DataFrame) -> Array:
        self.decided = True
        decisions = decide(self.chances, None) if self.decisions is None else self.decisions
        return np.asarray(self.labels[decisions[X.index]])

    def predict_proba(self, X: pd.DataFrame) -> Array:
        chances = self.chances[X.index][:, self.among] + 1e-15
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))
