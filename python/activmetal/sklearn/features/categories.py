"""Categories as codes, flags, frequencies and means of the target."""

import numpy as np
from scipy import sparse

from activmetal.sklearn.features.levels import summary, sums
from activmetal.sklearn.features.table import (
    PARTS,
    Encoder,
    Table,
    TrainingTable,
    no_columns,
    side_by_side,
)
from activmetal.sklearn.learners import Batch, Matrix
from activmetal.sklearn.learners.linear import Plane, Solver
from activmetal.sklearn.losses import Array, Rows

MOST_FLAGS, MOST_FLAGS_EACH = 300, 40
COMMON_ROWS = 50


class Codes(Encoder):
    """The codes of the columns with at most `most` levels, for trees that split on sets of them."""

    def __init__(self, most: float) -> None:
        self.most = most

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.columns = table.block("levels").max(axis=0) <= self.most
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return table.block("levels")[:, self.columns].astype(np.float32)


class Flags(Encoder):
    """A dense 0/1 column for each of the commonest levels."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        found = []
        for column, codes in enumerate(table.block("levels").T):
            counts = np.bincount(codes)
            commonest = np.argsort(-counts, kind="stable")[:MOST_FLAGS_EACH]
            # A level of a few rows in a large table is better served by its mean.
            found += [(counts[k], column, k) for k in commonest if counts[k] > len(table) / 500]
        kept = np.array(sorted(found, reverse=True)[:MOST_FLAGS], np.intp).reshape(-1, 3)
        self.columns, self.levels = kept[:, 1], kept[:, 2].astype(np.int32)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        codes = table.block("levels").astype(np.int32)
        return (codes[:, self.columns] == self.levels).astype(np.float32)


class SparseFlags(Encoder):
    """A sparse 0/1 column for every level of the columns with more than `fewest` levels."""

    def __init__(self, source: str, fewest: int = 0) -> None:
        self.source, self.fewest = source, fewest

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        levels = table.block(self.source).max(axis=0)
        self.columns = levels > self.fewest
        self.starts = np.r_[0, np.cumsum(levels[self.columns] + 1)]
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        positions = (table.block(self.source)[:, self.columns] + self.starts[:-1]).astype(np.int32)
        ends = np.arange(len(table) + 1, dtype=np.int32) * positions.shape[1]
        parts = np.ones(positions.size, np.float32), positions.ravel(), ends
        return sparse.csr_array(parts, (len(table), self.starts[-1]))


class _Lookup(Encoder):
    """Values looked up by level, for the columns of `source` with more than `fewest` levels."""

    values: dict[int, Array]

    def __init__(self, source: str, fewest: int = 0) -> None:
        self.source, self.fewest = source, fewest

    def __call__(self, table: Table) -> Matrix:
        codes = table.block(self.source)
        return side_by_side(table, [each[codes[:, at]] for at, each in self.values.items()])

    def _columns(self, table: Table) -> dict[int, Array]:
        columns = enumerate(table.block(self.source).T)
        return {at: codes for at, codes in columns if codes.max() > self.fewest}


class Counts(_Lookup):
    """How common each row's level is."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.values = {}
        for at, codes in self._columns(table).items():
            # A training row counts itself, so an unseen level is like one that was seen once.
            logs = np.log(np.maximum(np.bincount(codes), 1))
            self.values[at] = ((logs - logs[codes].mean()) / 2).astype(np.float32)
        return self(table)


class Means(_Lookup):
    """The target's mean at each level, shrunk as far as the levels' differences look like noise.

    A training row gets the mean of the other parts, so that it does not see its own target. In a
    common level that target hardly counts, and a mean for each part would mislead trees. A level
    that is mostly in one part, as a group's own is, does not count as common.
    """

    per_fold = True

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.values, crossed = {}, []
        if not (columns := self._columns(table)):
            return no_columns(table)
        target, parts = table.target[rows], table.parts[rows]
        y = summary(target)
        y -= np.average(y, axis=0, weights=target.weights)
        weighted = np.column_stack([np.ones(len(y)), y]) * target.weights[:, None]
        for at, codes in columns.items():
            size, cells = codes.max() + 1, codes[rows] * PARTS + parts
            by_part = sums(cells, weighted, size * PARTS).reshape(size, PARTS, -1)
            totals = by_part.sum(axis=1)
            counts, spread = totals[:, :1], by_part[..., 0].max(axis=1) <= totals[:, 0] / 2
            common = spread & (np.bincount(codes[rows], minlength=size) >= COMMON_ROWS)
            others = totals[:, None] - np.where(common[:, None, None], 0, by_part)
            excess = (totals[:, 1:] ** 2 - counts).sum(axis=0)
            between = np.clip(excess / max(1, (counts**2 - counts).sum()), 0.01, 0.7)
            prior = (1 - between) / between
            self.values[at] = (totals[:, 1:] / (counts + prior)).astype(np.float32)
            crossed.append(
                (others[..., 1:] / (others[..., :1] + prior)).reshape(size * PARTS, -1)[cells]
            )
        block = self(table)
        block[rows] = np.hstack(crossed)
        return block


class Effects(Encoder):
    """What a ridge regression on sparse blocks predicts, cross-fitted as `Means` is.

    It lets trees and networks use thousands of words, and weighs several codes jointly.
    """

    per_fold = True

    def __init__(self, sources: tuple[str, ...], penalty: float) -> None:
        self.sources, self.penalty = sources, penalty

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.plane = None
        X = table.matrix(self.sources)
        if not sparse.issparse(X) or np.ptp(parts := table.parts[rows]) == 0:
            return no_columns(table)
        y, weights = summary(table.target[rows]), table.target.weights[rows].astype(np.float32)
        crossed, planes, X = np.empty_like(y), [], X[rows]
        for part in np.unique(parts):
            held = parts == part
            solver = Solver(Batch(X[~held], y[~held], weights[~held]))
            planes.append(solver.solve(self.penalty, iterations=10))
            crossed[held] = planes[-1](X[held])
        self.plane = Plane(
            np.mean([plane.coefficients for plane in planes], axis=0),
            np.mean([plane.intercept for plane in planes], axis=0),
        )
        block = self(table)
        block[rows] = crossed
        return block

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return no_columns(table) if self.plane is None else self.plane(table.matrix(self.sources))
