"""Which rows to use, and folds that suit the size of the data and the time."""

import warnings
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from activmetal.errors import InputError
from activmetal.sklearn.features.table import PARTS
from activmetal.sklearn.losses import Array, Rows, Target

Fold = tuple[Rows, Rows]

FOLDS, MOST_SPLITS = 5, 20
ENOUGH_VALIDATED = 6000
ENOUGH_RARE = 600
"""A fold needs no more rows than the first, if the second many are not of the commonest class."""


def make_folds(
    cv: Any, target: Target, groups: Rows | None, wanted: float, seed: int
) -> list[Fold]:
    """The folds of `cv`. For None, all five if about that many are `wanted`, or else one or two.

    Raises:
        InputError: If there are too few rows or groups.
    """
    y, count = target.values, None
    if cv is None:
        most = len(y) // 2 if groups is None else len(np.unique(groups))
        if most < 2:
            unit, found = ("samples", len(y)) if groups is None else ("groups", most)
            raise InputError(f"too few {unit} to validate a model: n_{unit}={found}")
        cv = min(FOLDS, most)
        if wanted < FOLDS - 1:
            rare = len(y) - np.bincount(y).max() if target.classes else len(y)
            splits = int(min(len(y) / ENOUGH_VALIDATED, rare / ENOUGH_RARE, MOST_SPLITS))
            cv, count = min(max(FOLDS, splits), most), 1 if wanted < 2 or splits >= FOLDS else 2
    if isinstance(cv, Integral):
        stratify = target.classes > 0 and np.bincount(y).max() >= cv
        cv = _splitter(stratify, groups is not None)(cv, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits_made = islice(model_selection.check_cv(cv).split(y, y, groups), count)
        rows = np.arange(len(y))
        folds = [(rows[train], rows[test]) for train, test in splits_made]
    if not folds:
        raise InputError("cv gives no folds; if it is a generator, it has been used up")
    return folds


def folds_in(cv: Any) -> int | None:
    """How many folds a user's `cv` has, if that can be told without the data."""
    if isinstance(cv, Integral):
        return int(cv)
    return len(cv) if isinstance(cv, list | tuple) else getattr(cv, "n_splits", None)


def group_codes(groups: Any) -> Rows:
    """A number for each row's group. A row without one is a group of its own."""
    codes, names = pd.factorize(pd.Series(groups))
    return np.where(codes < 0, len(names) + np.arange(len(codes)), codes)


def make_parts(rows: int, groups: Rows | None, seed: int) -> Rows:
    """A random number below `PARTS` for each row, the same within a group."""
    codes = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    return np.asarray(np.random.default_rng(seed).permutation(codes.max() + 1)[codes] % PARTS)


def sample_rows(target: Target, most: float, seed: int) -> tuple[Rows, Array]:
    """About `most` rows at random, in their order, and how many rows each stands for.

    Only the commonest classes lose rows, and rows without weight are never taken.
    """
    rows = np.flatnonzero(target.weights)
    if len(rows) <= most:
        return rows, np.ones(len(rows))
    rows = np.random.default_rng(seed).permutation(rows)
    labels = target.values[rows] if target.classes else np.zeros(len(rows), int)
    counts = np.bincount(labels)
    ordered = np.sort(counts)
    # If the k smallest classes stay whole, the others share what is left.
    shares = (most - (np.cumsum(ordered) - ordered)) / np.arange(len(counts), 0, -1)
    cap = max(FOLDS, int(shares.max()))
    kept = pd.Series(labels).groupby(labels).cumcount().to_numpy() < cap
    order = np.argsort(rows[kept])
    return rows[kept][order], np.maximum(counts / cap, 1)[labels[kept]][order]


def _splitter(stratify: bool, grouped: bool) -> Any:
    if grouped:
        return model_selection.StratifiedGroupKFold if stratify else model_selection.GroupKFold
    return model_selection.StratifiedKFold if stratify else model_selection.KFold
