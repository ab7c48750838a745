"""What can be taken as categories: those columns, whole numbers, and combinations of them.

These blocks hold integers, with 0 for a level that training did not see. The blocks in
`categories` are made from them.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from activmetal.sklearn.features.table import Encoder, Table, TrainingTable, columns_of
from activmetal.sklearn.learners import Matrix
from activmetal.sklearn.losses import Array, Rows, Target, link_for

FEW_LEVELS = 16
MOST_CLASSES = 8
SCREENED_ROWS = 60_000
MOST_SCREENED, MOST_CROSSED, MOST_KEPT = 40, 12, 8
EVIDENCE = 5
"""In standard deviations. Chance reaches it so seldom that choosing by it flatters no score."""


class Levels(Encoder):
    """A code for each level of each category column. A hole is a level."""

    keys: list[tuple[str, ...]]

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.keys = self._choose(table, rows)
        self.known = [pd.Index(pd.unique(_hashed(table.frame, key))) for key in self.keys]
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        codes = np.empty((len(table), len(self.keys)), np.intp, order="F")
        for column, (key, known) in enumerate(zip(self.keys, self.known, strict=True)):
            codes[:, column] = known.get_indexer(_hashed(table.frame, key)) + 1
        return codes

    def _choose(self, table: TrainingTable, rows: Rows) -> list[tuple[str, ...]]:
        return [(name,) for name in columns_of(table, "category")]


class Wholes(Levels):
    """The whole numbers whose exact value says more of the target than their size does."""

    def _choose(self, table: TrainingTable, rows: Rows) -> list[tuple[str, ...]]:
        frame, y = _screened(table, rows)
        counts = {name: frame[name].nunique() for name in table.maybe_codes}
        evidence: dict[tuple[str, ...], float] = {}
        for name in sorted(counts, key=lambda name: -counts[name])[:MOST_SCREENED]:
            if counts[name] > FEW_LEVELS:
                codes = pd.factorize(frame[name], sort=True)[0] + 1
                sizes = np.bincount(codes)
                bins = (np.cumsum(sizes) * FEW_LEVELS // len(codes))[codes]
                evidence[name,] = _evidence(codes, _residuals(bins, y))
        return _strongest(evidence)


class Crosses(Levels):
    """The pairs and triples of columns that say more of the target together than apart."""

    def _choose(self, table: TrainingTable, rows: Rows) -> list[tuple[str, ...]]:
        frame, y = _screened(table, rows)
        names = [*columns_of(table, "category"), *table.maybe_codes][:MOST_SCREENED]
        codes: dict[tuple[str, ...], Array] = {(name,): _codes(frame, (name,)) for name in names}
        singles = sorted(codes, key=lambda key: -_evidence(codes[key], y))[:MOST_CROSSED]

        def jointly(first: tuple[str, ...], second: tuple[str, ...]) -> float:
            apart = _residuals(codes[second], _residuals(codes[first], y))
            together = pd.factorize(codes[first] * len(frame) + codes[second])[0]
            return _evidence(together, apart)

        evidence = {one + other: jointly(one, other) for one, other in combinations(singles, 2)}
        for pair in _strongest(evidence)[:2]:
            codes[pair] = _codes(frame, pair)
            thirds = [single for single in singles if single[0] not in pair]
            evidence |= {tuple(sorted(pair + third)): jointly(pair, third) for third in thirds}
        return _strongest(evidence)


def summary(target: Target) -> Array:
    """The target as a few standardised columns: the quantity, or flags of the commonest classes."""
    if target.classes > 2:
        commonest = np.argsort(-target.constant, kind="stable")[:MOST_CLASSES]
        y = (target.values[:, None] == commonest).astype(np.float32)
    else:
        y = link_for(target, log=target.skewed).encode(target.values)
    spread = y.std(axis=0)
    return np.asarray((y - y.mean(axis=0)) / np.where(spread > 0, spread, 1))


def sums(codes: Array, y: Array, size: int = 0) -> Array:
    """The sum of each column of `y` at each level."""
    return np.column_stack([np.bincount(codes, column, size) for column in y.T])


def _screened(table: TrainingTable, rows: Rows) -> tuple[pd.DataFrame, Array]:
    rows = np.random.default_rng(0).permutation(rows)[:SCREENED_ROWS]
    frame = table.frame[[*columns_of(table, "category"), *table.maybe_codes]]
    return frame.iloc[rows], summary(table.target[rows])[:, :3]


def _hashed(frame: pd.DataFrame, key: tuple[str, ...]) -> Array:
    total = np.zeros(len(frame), np.uint64)
    for name in key:
        column = frame[name]
        values = column.cat.codes if column.dtype == "category" else column.fillna(0.5) + 0.0
        total = total * np.uint64(1_000_003) + pd.util.hash_array(values.to_numpy(float))
    return total


def _codes(frame: pd.DataFrame, key: tuple[str, ...]) -> Array:
    return pd.factorize(_hashed(frame, key))[0]


def _residuals(codes: Array, y: Array) -> Array:
    means = sums(codes, y) / np.maximum(np.bincount(codes), 1)[:, None]
    return np.asarray(y - means[codes])


def _evidence(codes: Array, y: Array) -> float:
    """How far rows of one level agree in `y`, in standard deviations of what chance gives."""
    squares = sums(codes, y**2)
    agreement = (sums(codes, y) ** 2 - squares).sum(axis=0)
    variance = 2 * (squares**2 - sums(codes, y**4)).sum(axis=0)
    return float(np.max(agreement / np.sqrt(np.maximum(variance, 1e-6))))


def _strongest(evidence: dict[tuple[str, ...], float]) -> list[tuple[str, ...]]:
    ranked = sorted(evidence, key=lambda key: -evidence[key])
    return [key for key in ranked[:MOST_KEPT] if evidence[key] > EVIDENCE]
