"""Folds that suit the size of the data and the time."""

import math
import warnings
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn import model_selection

from activmetal.errors import InputError
from activmetal.sklearn.features.table import PARTS
from activmetal.sklearn.losses import Rows, Target

Fold = tuple[Rows, Rows]

FOLDS, MOST_SPLITS = 5, 20
ENOUGH_VALIDATED = 6000
RARE_WORTH = 10
"""Rows tell models apart as if there were at most so many for each one of a rarer class."""
BALANCE = 28
"""The cost of chance over that of fewer runs. With time for 25 fits, 800 rows get five folds."""
FEWEST_RUNS = 4


def make_folds(cv: Any, target: Target, groups: Rows | None, fits: float, seed: int) -> list[Fold]:
    """The folds of `cv`. For None, those that are worth it if there is time for so many `fits`.

    Raises:
        InputError: If there are too few rows or groups.
    """
    y, count = target.values, None
    if cv is None:
        most = len(y) // 2 if groups is None else len(np.unique(groups))
        if most < 2:
            unit, found = ("samples", len(y)) if groups is None else ("groups", most)
            raise InputError(f"too few {unit} to validate a model: n_{unit}={found}")
        rare = len(y) - np.bincount(y).max() if target.classes else len(y)
        worth = min(len(y), RARE_WORTH * max(1, rare))
        cv = int(min(np.clip(worth // ENOUGH_VALIDATED, FOLDS, MOST_SPLITS), most))
        # Chance costs in proportion to 1 / (folds × rows), and fewer runs to folds / fits.
        best = min(BALANCE * math.sqrt(fits / worth), fits / FEWEST_RUNS)
        count = max(1, round(min(best, cv * ENOUGH_VALIDATED / worth, cv)))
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


def _splitter(stratify: bool, grouped: bool) -> Any:
    if grouped:
        return model_selection.StratifiedGroupKFold if stratify else model_selection.GroupKFold
    return model_selection.StratifiedKFold if stratify else model_selection.KFold
