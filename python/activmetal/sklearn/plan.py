"""How much of a table, and how many folds, there is time for.

The plan depends on the limit and the table, never on a clock, so a resumed fit makes the same one.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit

from activmetal.sklearn.catalogue import CATALOGUES, FIRST, openers, task_of
from activmetal.sklearn.experience import describe, expected_seconds
from activmetal.sklearn.features.blocks import BLOCKS
from activmetal.sklearn.features.table import TrainingTable, columns_of
from activmetal.sklearn.folds import FOLDS, folds_in, make_folds, make_parts, sample_rows
from activmetal.sklearn.losses import Rows, Target

NOMINAL_SECONDS = 10
"""Without a time limit, folds and runs are sized as for this one."""

RUNS = 10
"""More folds are worth their time only if this many runs like the first still fit."""

FIRST_SHARE = 0.4
"""Rows are left out only if the first run, in its greatest hurry, would take more of the time."""

FEWEST_ROWS, LARGE = 2000, 20_000
CELLS_PER_SECOND = 1_000_000
"""Encoding and binning cannot be hurried, so they bound the size of a wide table."""
CHARACTERS_PER_SECOND = 600_000


@dataclass(frozen=True)
class Plan:
    """The rows and folds of one fit.

    Attributes:
        table: The rows that are used, with each fold's training rows.
        validation: Each fold's validation rows.
        about: The table's features.
        left_out: How many rows there was no time for.
    """

    table: TrainingTable
    validation: list[Rows]
    about: dict[str, float]
    left_out: int

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        maybe_codes: Sequence[str],
        target: Target,
        groups: Rows | None,
        *,
        cv: Any,
        seconds: float | None,
        seed: int,
    ) -> Self:
        """Plan for this time limit, if any, and for the user's `cv`, if any."""
        task, weighed = task_of(target), int(np.count_nonzero(target.weights))
        about = describe(frame, target)
        first = expected_seconds(task, about)[FIRST].median()
        if not isinstance(cv, Iterable | PredefinedSplit):  # Folds that list rows need them all.
            least = first / CATALOGUES[task][FIRST].learner.most_hurry * (folds_in(cv) or 1)
            per_second = min(FIRST_SHARE * len(target) / least, CELLS_PER_SECOND / frame.shape[1])
            most = math.inf if seconds is None else max(FEWEST_ROWS, per_second * seconds)
            rows, stands_for = sample_rows(target, most, seed)
            if len(rows) < len(target):
                first *= len(rows) / len(target)
                frame, groups = frame.iloc[rows], None if groups is None else groups[rows]
                target = replace(target[rows], weights=target.weights[rows] * stands_for)
        target = replace(target, weights=target.weights / target.weights.mean())
        wanted = (seconds or NOMINAL_SECONDS) / (RUNS * first * (1 - 1 / FOLDS))
        folds = make_folds(cv, target, groups, wanted, seed)
        training, validation = [train for train, _ in folds], [valid for _, valid in folds]
        parts = make_parts(len(target), groups, seed)
        characters = CHARACTERS_PER_SECOND * (seconds or NOMINAL_SECONDS * 3)
        table = TrainingTable(frame, {}, BLOCKS, target, training, parts, maybe_codes, characters)
        about["training_rows"] = float(np.mean([len(rows) for rows in training]))
        return cls(table, validation, about, max(0, weighed - len(target)))

    @property
    def large(self) -> bool:
        """Whether runs are so slow that there will be few."""
        return self.about["training_rows"] >= LARGE

    @property
    def openers(self) -> list[str]:
        """The configurations to begin with."""
        codes = self.about["categories"] + len(self.table.maybe_codes) > 1
        return openers(large=self.large, codes=codes, texts=self.about["texts"] > 0)

    @property
    def identity(self) -> object:
        """Everything that the results of a run depend on."""
        table = self.table
        characters = table.characters if columns_of(table, "text") else None
        target = table.target.values, table.target.weights, table.target.absolute
        return table.frame, table.maybe_codes, target, table.training, self.validation, characters

    @property
    def unlearned(self) -> float:
        """The share of the rows that the folds' models leave unused, and a refit would gain.

        The mean of five models that have each seen four fifths is as good as a refit.
        """
        rows, training = len(self.table), self.table.training
        share = 1 - min(map(len, training)) / rows
        all_seen = len(np.unique(np.concatenate(training))) == rows
        return 0 if all_seen and len(training) >= FOLDS and share < 0.3 else share
