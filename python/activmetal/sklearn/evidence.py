"""Whether a column whose values never repeat tells about the target, or gives it away.

A dose and an invoice number can both run from 0 to 199. Only the target tells them apart.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

from activmetal.sklearn.cells import Floats

SAMPLED_ROWS = 5000
LEVEL = 0.05
"""The chance that a useless column is kept."""


@dataclass
class Target:
    """The target as numbers: quantities, or a code for each class."""

    values: Floats
    classes: bool

    @classmethod
    def of(cls, y: Any, classify: bool | None) -> Self:
        """Unless `classify` says, labels and at most two values are classes."""
        y = np.asarray(y).reshape(len(y), -1)[:, 0]
        codes, levels = pd.factorize(y)
        if classify is None:
            classify = y.dtype.kind not in "iuf" or len(levels) <= 2
        return cls((codes if classify else y).astype(float), classify)

    def is_sorted_by(self, key: Floats) -> bool:
        """Whether this order of the rows is what sorting them by the target would give."""
        known = np.flatnonzero(~np.isnan(key))
        rows = known[np.argsort(key[known], kind="stable")]
        ordered = self.values[rows]
        steps, shares = np.diff(ordered), pd.Series(ordered).value_counts(normalize=True)
        if self.classes or len(shares) <= len(ordered) / 4:
            # A real cause leaves a zone in which the classes mix. A few rows may have been added.
            by_chance = len(steps) * (1 - (shares**2).sum())
            needed = len(shares) - 1
            return bool(
                np.count_nonzero(steps) <= needed + by_chance / 50 and by_chance > 3 * needed
            )
        if min(np.mean(steps < 0), np.mean(steps > 0)) > 0.02:
            return False
        # A sorted sample rises in erratic steps, and a formula in steady ones.
        moves = np.diff(key[rows])
        slopes = np.abs(steps[moves > 0] / moves[moves > 0])
        return bool(np.median(np.abs(np.diff(slopes))) > 0.3 * np.median(slopes))

    def depends_on_number(self, values: Floats, others: list[Floats]) -> bool:
        """Whether the target's mean or spread changes with the values, given the other numbers."""
        rows = _sample(np.flatnonzero(~np.isnan(values)), 4 * SAMPLED_ROWS)
        ranks, pieces = stats.rankdata(values[rows]) / (len(rows) + 1), min(50, len(rows) // 10)
        waves = np.cos(np.pi * np.outer(ranks, np.arange(1, 5)))
        slices = np.arange(pieces) == (ranks * pieces).astype(int)[:, None]
        outcomes = self._outcomes(rows)
        known = pd.DataFrame(
            {at: other[rows] for at, other in enumerate(others[: min(200, len(rows) // 5)])}
        )
        design = np.column_stack(
            [np.ones(len(rows)), *known.fillna(known.mean()).fillna(0).T.values]
        )
        rest = outcomes - design @ np.linalg.lstsq(design, outcomes)[0]
        # In the order of the values, neighbours are alike wherever the target is a smooth function.
        ordered = outcomes[np.argsort(ranks)]
        alike = _correlations(ordered[1:], ordered[:-1]).diagonal()
        found = _correlations(np.hstack([waves, slices]), np.hstack([outcomes, rest, np.abs(rest)]))
        return _any_significant(np.append(found, alike), len(rows))

    def depends_on_characters(self, texts: Any) -> bool:
        """Whether some letters, or short runs of them, go with the target."""
        rows = _sample(np.flatnonzero(texts != ""), SAMPLED_ROWS)
        runs = CountVectorizer(analyzer="char_wb", ngram_range=(1, 3), lowercase=False, min_df=5)
        try:
            counts = runs.set_params(max_features=500).fit_transform(
                text[:100] for text in texts[rows]
            )
        except ValueError:  # No run is in five rows.
            return False
        return _any_significant(_correlations(counts.toarray(), self._outcomes(rows)), len(rows))

    def _outcomes(self, rows: Any) -> Floats:
        """Columns whose means describe the target: its values and ranks, or common classes."""
        values = self.values[rows]
        if not self.classes:
            return np.column_stack([values, stats.rankdata(values)])
        common = pd.Series(values).value_counts().index[:10].to_numpy()
        return np.asarray(values[:, None] == common[: 1 if len(common) == 2 else None], float)


def is_ordered(key: Floats) -> bool:
    """Whether the rows are in this order, or its reverse."""
    steps = np.diff(key[~np.isnan(key)])
    return bool(min(np.mean(steps < 0), np.mean(steps > 0)) <= 0.02)


def _sample(rows: Any, most: int) -> Any:
    return rows if len(rows) <= most else np.random.default_rng(0).choice(rows, most, replace=False)


def _correlations(left: Any, right: Any) -> Floats:
    left, right = left - left.mean(axis=0), right - right.mean(axis=0)
    sizes = np.outer(np.linalg.norm(left, axis=0), np.linalg.norm(right, axis=0))
    return np.asarray(left.T @ right / np.maximum(sizes, 1e-9))


def _any_significant(correlations: Floats, rows: int) -> bool:
    """Fisher's test, with Bonferroni's correction."""
    bar = np.tanh(stats.norm.isf(LEVEL / 2 / correlations.size) / np.sqrt(rows - 3))
    return bool(np.abs(correlations).max() > bar)
