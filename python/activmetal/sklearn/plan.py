"""How much of a table, and how many folds, there is time for.

A plan goes by the table and the history, never by how long its own runs take, so a resumed fit
makes the same one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from activmetal.sklearn.catalogue import CATALOGUES, FIRST, task_of
from activmetal.sklearn.experience import describe, expected_seconds
from activmetal.sklearn.features.blocks import BLOCKS
from activmetal.sklearn.features.levels import MOST_CLASSES, MOST_SCREENED
from activmetal.sklearn.features.table import TrainingTable, columns_of
from activmetal.sklearn.folds import FOLDS, folds_in, make_folds, make_parts
from activmetal.sklearn.losses import Rows
from activmetal.sklearn.sample import Sample

NOMINAL_SECONDS = 10
"""Without a time limit, folds and runs are sized as for this one."""

FIRST_SHARE = 0.4
"""Rows are left out only if the first run, in its greatest hurry, would take more of the time."""

LARGE = 20_000
CELLS_PER_SECOND = 1_000_000
"""Reading, encoding and binning cannot be hurried, so they bound the size of a table."""
CELLS_PER_CODE = 3
"""What a category's encodings cost, in cells of numbers."""
CHARACTERS_PER_SECOND = 600_000


def seconds_to_plan_for(limit: float | None, spent: float) -> float | None:
    """The limit, halved up to three times if most of it went before the fit began.

    The steps are so coarse that a resumed fit, whose reading took about as long, has the same plan.
    """
    if limit is None:
        return None
    return limit / next((parts for parts in (8, 4, 2) if limit - spent < limit / parts), 1)


@dataclass(frozen=True)
class Plan:
    """The rows and folds of one fit.

    Attributes:
        table: The rows that are used, with each fold's training rows.
        validation: Each fold's validation rows.
        about: The table's features.
    """

    table: TrainingTable
    validation: list[Rows]
    about: dict[str, float]

    @classmethod
    def of(
        cls,
        sample: Sample,
        maybe_codes: Sequence[str],
        *,
        cv: Any,
        seconds: float | None,
        seed: int,
    ) -> Self:
        """Plan for typed columns, for this time limit, if any, and for the user's `cv`, if any."""
        task, rows = task_of(sample.target), len(sample.target)
        about = describe(sample.frame, sample.target)
        first = expected_seconds(task, about)[FIRST].median()
        if seconds is not None:
            least = first / CATALOGUES[task][FIRST].learner.most_hurry * (folds_in(cv) or 1)
            codes = about["categories"] + min(len(maybe_codes), MOST_SCREENED)
            means = min(sample.target.classes, MOST_CLASSES) if sample.target.classes > 2 else 1
            cells = sample.frame.shape[1] + CELLS_PER_CODE * codes * means**0.5
            per_second = min(FIRST_SHARE * rows / least, CELLS_PER_SECOND / cells)
            sample = sample.thinned(per_second * seconds, cv, seed)
            first *= len(sample.target) / rows
        frame, groups, weights = sample.frame, sample.groups, sample.target.weights
        target = replace(sample.target, weights=weights / weights.mean())
        fits = (seconds or NOMINAL_SECONDS) / (first * (1 - 1 / FOLDS))
        folds = make_folds(cv, target, groups, fits, seed)
        training, validation = [train for train, _ in folds], [valid for _, valid in folds]
        parts = make_parts(len(target), groups, seed)
        characters = CHARACTERS_PER_SECOND * (seconds or NOMINAL_SECONDS * 3)
        table = TrainingTable(frame, {}, BLOCKS, target, training, parts, maybe_codes, characters)
        about["training_rows"] = float(np.mean([len(rows) for rows in training]))
        return cls(table, validation, about)

    @property
    def large(self) -> bool:
        """Whether runs are so slow that there will be few."""
        return self.about["training_rows"] >= LARGE

    @property
    def identity(self) -> object:
        """Everything that the results of a run depend on."""
        table = self.table
        characters = table.characters if columns_of(table, "text") else None
        target = table.target.values, table.target.weights, table.target.absolute
        return table.frame, table.maybe_codes, target, table.training, self.validation, characters

    @property
    def unlearned(self) -> float:
        """The share of the rows that a fold's model has not seen, and a refit would gain."""
        return 1 - min(map(len, self.table.training[: len(self.validation)])) / len(self.table)

    @property
    def refit_ratio(self) -> float:
        """A refit's time over its run's. It has more rows, but takes no steps past the best."""
        return 0.9 * len(self.table) / sum(map(len, self.table.training[: len(self.validation)]))

    @property
    def bagged(self) -> bool:
        """Whether each fold's model has seen most rows, and together they have seen all."""
        training = self.table.training[: len(self.validation)]
        all_seen = np.bincount(np.concatenate(training), minlength=len(self.table)).all()
        return bool(all_seen and self.unlearned < 0.3)
