"""Gradient-boosted trees, by LightGBM."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import lightgbm
import numpy as np
from scipy import sparse

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Step
from activmetal.sklearn.losses import Array

MOST_ROUNDS = 2000
MOST_COLUMNS = 1500
"""Those of one tree. It bounds the time of a step, which cannot be cut short."""
FASTEST_RATE = 0.25
DOUBLING_ROUNDS = 160
"""By then the rate has doubled: a table that still gains so late has little noise to fit."""
ROWS_FOR_THREADS = 5000


@dataclass(frozen=True)
class Boosting(Learner):
    """A step adds a few rounds of trees.

    Attributes:
        rate: The first learning rate, which a hurry raises.
        leaves: The most leaves in a tree.
        leaf_rows: The fewest rows in a leaf.
        column_share: The share of the columns that a tree may use.
        row_share: The share of the rows that a tree is grown on.
        l2: The penalty on the leaves' values.
        extra: Whether thresholds are drawn at random.
        linear: Whether each leaf holds a linear model.
        objective: "poisson" or "huber" for a quantity, in place of the loss itself.
        smoothing: A leaf of so many rows is drawn halfway to its parent's value.
    """

    rate: float = 0.05
    leaves: int = 31
    leaf_rows: int = 20
    column_share: float = 0.6
    row_share: float = 1.0
    l2: float = 1.0
    extra: bool = False
    linear: bool = False
    objective: str | None = None
    smoothing: float = 0.0

    patience = 4
    most_hurry = 4

    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """See `Learner.steps`."""
        width = train.y.shape[1]
        labels = train.y[:, 0] if width == 1 else train.y.argmax(axis=1)
        options = self._options(train, effort)
        floor = None
        if options["objective"] == "poisson":
            floor = float(labels.min()) - 1e-6
            labels = labels - floor
        weights = None if np.ptp(train.weights) == 0 else train.weights
        codes = list(range(train.codes))
        data = lightgbm.Dataset(
            _readable(train.X), labels, weight=weights, categorical_feature=codes, params=options
        )
        booster = lightgbm.Booster(options, data)
        rate, seed = options["learning_rate"], options["seed"]
        stride = int(np.clip(0.8 / rate, 4, 20 if width == 1 else 6))
        raw, done = np.zeros((valid.shape[0], width)), 0
        for _ in range(int(MOST_ROUNDS / effort.hurry / stride)):
            # Setting any parameter restarts the random thresholds, so they get a new seed.
            grown = min(rate * (1 + done / DOUBLING_ROUNDS), max(rate, FASTEST_RATE))
            booster.reset_parameter({"learning_rate": grown, "extra_seed": seed + 997 * done})
            for _ in range(stride):
                booster.update()
            rounds = booster.current_iteration()
            if rounds == done > 0:
                return  # No split is left.
            raw = raw + _raw(booster, valid, start_iteration=done, threads=effort.threads)
            done = rounds
            yield _outputs(raw, floor), partial(Trees, booster, rounds, floor)

    def _options(self, train: Batch, effort: Effort) -> dict[str, Any]:
        rows, columns = train.X.shape
        width = train.y.shape[1]
        share = min(self.column_share, MOST_COLUMNS / effort.hurry / columns)
        if train.classify:
            objective = "binary" if width == 1 else "multiclass"
        else:
            objective = "l1" if train.absolute else self.objective or "l2"
        return {
            "objective": objective,
            "num_class": width,
            "alpha": 0.5,
            "learning_rate": min(self.rate * effort.hurry, max(self.rate, FASTEST_RATE)),
            "num_leaves": self.leaves,
            "min_data_in_leaf": max(1, min(self.leaf_rows, rows // 12)),
            "feature_fraction": max(share, min(1, 2 / columns)),
            "bagging_fraction": self.row_share if rows > 20 else 1,
            "bagging_freq": 1,
            "lambda_l2": self.l2,
            "path_smooth": self.smoothing,
            "max_delta_step": 3 if train.classify else 0,  # Rare classes would give wild leaves.
            "extra_trees": self.extra,
            "linear_tree": self.linear,
            "linear_lambda": 10 * self.l2,
            "min_data_per_group": int(np.clip(rows // 100, 5, 100)),
            "max_bin": 255 if columns <= 60 and rows > 1000 else 63,
            "min_data_in_bin": 3 if rows > 200 else 1,
            "bin_construct_sample_cnt": 30_000 if columns <= 60 else 10_000,
            "force_col_wise": True,  # Left to itself it times both ways, so results could vary.
            "deterministic": True,
            "metric": "none",
            "seed": effort.seed % 2**30,
            "num_threads": _threads(train.X, effort.threads),
            "verbosity": -1,
        }


class Trees:
    """The first rounds of a booster, without its training data."""

    def __init__(self, booster: lightgbm.Booster, rounds: int, floor: float | None) -> None:
        self.booster = lightgbm.Booster(model_str=booster.model_to_string(rounds))
        self.floor = floor

    def __call__(self, X: Matrix) -> Array:
        """The model's outputs for these rows."""
        return _outputs(_raw(self.booster, X), self.floor)


def _threads(X: Matrix, most: int) -> int:
    """On few rows, threads only wait for each other. 0 stands for OpenMP's default."""
    return most if X.shape[0] >= ROWS_FOR_THREADS else 1


def _raw(booster: lightgbm.Booster, X: Matrix, threads: int = 0, **options: Any) -> Array:
    options["num_threads"] = _threads(X, threads)
    return np.reshape(booster.predict(_readable(X), raw_score=True, **options), (X.shape[0], -1))


def _readable(X: Matrix) -> Matrix:
    """LightGBM takes sparse matrices, but not sparse arrays."""
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


def _outputs(raw: Array, floor: float | None) -> Array:
    return raw if floor is None else np.exp(raw) + floor
