"""The rows that there is time for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from activmetal.sklearn.folds import FOLDS
from activmetal.sklearn.losses import Array, Rows, Target

FEWEST_ROWS = 500


@dataclass(frozen=True)
class Sample:
    """Rows of a table, with their target and the number of each one's group."""

    frame: pd.DataFrame
    target: Target
    groups: Rows | None

    def thinned(self, most: float, cv: Any, seed: int) -> Self:
        """About `most` of the rows, weighted to stand for the others."""
        if isinstance(cv, Iterable | PredefinedSplit):
            return self  # Folds that list rows need them all.
        rows, stands_for = sample_rows(self.target, max(FEWEST_ROWS, most), seed)
        if len(rows) == len(self.target):
            return self
        target = replace(self.target[rows], weights=self.target.weights[rows] * stands_for)
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, frame=self.frame.iloc[rows], target=target, groups=groups)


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
