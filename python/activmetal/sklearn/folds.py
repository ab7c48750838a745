"""Folds that suit the size of the data, and that work however rare a class is."""

import math
import warnings
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn import model_selection

from activmetal.errors import InputError

Rows = npt.NDArray[np.intp]
Fold = tuple[Rows, Rows]

FOLDS = 5
LEAST_PER_CLASS = 4


def make_folds(
    cv: Any, y: Any, groups: Any, *, classify: bool, enough_rows: float, seed: int
) -> list[Fold]:
    """The folds of `cv`. For None, as many of five as it takes to validate on `enough_rows`."""
    count = None
    if cv is None:
        # A score such as R² needs two rows.
        most = len(y) // 2 if groups is None else len(np.unique(groups))
        if most < 2:
            unit = "samples" if groups is None else "groups"
            found = len(y) if groups is None else most
            raise InputError(f"too few {unit} to validate a model: n_{unit}={found}")
        cv, count = min(FOLDS, most), math.ceil(FOLDS * enough_rows / len(y))
    if isinstance(cv, Integral):
        stratify = classify and np.unique(y, return_counts=True)[1].max() >= cv
        cv = _splitter(stratify, groups is not None)(cv, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = list(islice(model_selection.check_cv(cv).split(y, y, groups), count))
    if not classify:
        return folds
    # One class alone can neither be learned from nor, by most metrics, be scored.
    learnable = [fold for fold in folds if len(np.unique(y[fold[0]])) > 1]
    scorable = [fold for fold in learnable if len(np.unique(y[fold[1]])) > 1]
    return [(pad_rare_classes(train, y), test) for train, test in scorable or learnable or folds]


def group_codes(groups: Any) -> Rows:
    """A number for each row's group. A row without one is a group of its own."""
    codes, names = pd.factorize(pd.Series(groups))
    return np.where(codes < 0, len(names) + np.arange(len(codes)), codes)


def pad_rare_classes(rows: Rows, y: Any) -> Rows:
    """Repeat the rows of rare classes, so that learners can split them again for their own use."""
    labels = y[rows]
    repeats = [
        np.resize(rows[labels == label], LEAST_PER_CLASS - count)
        for label, count in zip(*np.unique(labels, return_counts=True), strict=True)
        if count < LEAST_PER_CLASS
    ]
    return np.concatenate([rows, *repeats])


def sample_rows(y: Any, most: int, *, classify: bool, seed: int) -> Rows:
    """About `most` rows at random, in their order, with a few of every class."""
    rows = np.random.default_rng(seed).permutation(len(y))
    kept = [rows[:most]]
    if classify and most < len(y):
        labels = y[rows]
        kept += [rows[labels == label][:FOLDS] for label in np.unique(labels)]
    return np.unique(np.concatenate(kept))


def _splitter(stratify: bool, grouped: bool) -> Any:
    if grouped:
        return model_selection.StratifiedGroupKFold if stratify else model_selection.GroupKFold
    return model_selection.StratifiedKFold if stratify else model_selection.KFold
