"""Numbers as they are, scaled, ranked, or cut into ramps."""

import numpy as np
from scipy.special import ndtri

from activmetal.sklearn.features.table import (
    Encoder,
    Table,
    TrainingTable,
    columns_of,
    side_by_side,
)
from activmetal.sklearn.learners import Matrix
from activmetal.sklearn.losses import Array, Rows

SAMPLED_ROWS = 10_000
MOST_RAMPS = 320


class Numbers(Encoder):
    """The numbers, with their holes, and the lengths of the texts."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        self.numbers, self.texts = columns_of(table, "float"), columns_of(table, "text")
        values = self._values(table)
        # Moved and scaled, timestamps and huge or tiny numbers survive single precision.
        self.centre = _quantiles(values, np.array([0.5]))[0]
        values = values - self.centre
        spread = _quantiles(np.where(values == 0, np.nan, np.abs(values)), np.array([0.5]))[0]
        self.scale = np.where(spread > 0, spread, 1)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        values = (self._values(table) - self.centre) / self.scale
        return np.clip(values, -1e15, 1e15, out=values).astype(np.float32)

    def _values(self, table: Table) -> Array:
        lengths = [
            np.log1p([len(text) for text in table.frame[name].tolist()]) for name in self.texts
        ]
        return np.column_stack([table.frame[self.numbers].to_numpy(float), *lengths])


class Holes(Encoder):
    """Where numbers are missing. Columns with the same holes share a flag."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        holes = np.isnan(table.block("numbers"))
        patterns = {holes[:, each].tobytes(): each for each in np.flatnonzero(holes.any(axis=0))}
        self.columns = list(patterns.values())
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return np.isnan(table.block("numbers")[:, self.columns]).astype(np.float32)


class Standard(Encoder):
    """Numbers with a deviation of 1. They may leave their range by no more than its length."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        values = _filled(table)
        low, high = values.min(axis=0), values.max(axis=0)
        self.limits = 2 * low - high, 2 * high - low
        self.centre = values.mean(axis=0)
        # A rare flag is not blown up, or it would escape every penalty.
        flags = ((values == low) | (values == high)).all(axis=0)
        spread = np.where(flags, (high - low) / 2, values.std(axis=0, dtype=float))
        self.scale = np.where(spread > 0, spread, 1).astype(np.float32)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return (np.clip(_filled(table), *self.limits) - self.centre) / self.scale


class Soft(Encoder):
    """Numbers scaled by the spread of their bulk, with the tails drawn in."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        levels = np.array([0, 0.1, 0.9, 1])
        least, low, high, most = _quantiles(table.block("numbers"), levels)
        spread = np.where(high > low, (high - low) / 2.5, (most - least) / 2.5)
        self.scale = np.where(spread > 0, spread, 1).astype(np.float32)
        self.centre = self._squashed(table).mean(axis=0)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return self._squashed(table) - self.centre

    def _squashed(self, table: Table) -> Matrix:
        return 2 * np.arcsinh(np.clip(_filled(table) / self.scale, -100, 100) / 2)


class Ranks(Encoder):
    """Numbers mapped to a normal distribution."""

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        levels = (np.arange(48) + 0.5) / 48
        self.curves = []
        for column in _quantiles(table.block("numbers"), np.r_[0, levels, 1]).T:
            knots, which, counts = np.unique(column, return_inverse=True, return_counts=True)
            heights = np.bincount(which, ndtri(np.r_[0.004, levels, 0.996])) / counts
            self.curves.append((knots, heights))
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        pairs = zip(_filled(table).T, self.curves, strict=True)
        return side_by_side(table, [np.interp(column, *curve) for column, curve in pairs])


class Ramps(Encoder):
    """Each number as ramps from one quantile to the next, whose sums are its broken lines."""

    def __init__(self, count: int) -> None:
        self.count = count

    def fit(self, table: TrainingTable, rows: Rows) -> Matrix:
        """See `Encoder.fit`."""
        numbers = table.block("numbers")
        count = int(np.clip(MOST_RAMPS // max(1, numbers.shape[1]), 1, self.count))
        knots = _quantiles(numbers, np.linspace(0, 1, count + 1))
        steps, self.columns = np.nonzero(np.diff(knots, axis=0) > 0)
        self.low = knots[steps, self.columns]
        self.length = knots[steps + 1, self.columns] - self.low
        self.centre = self._ramps(table).mean(axis=0)
        return self(table)

    def __call__(self, table: Table) -> Matrix:
        """The features of these rows."""
        return self._ramps(table) - self.centre

    def _ramps(self, table: Table) -> Matrix:
        return np.clip(_filled(table)[:, self.columns] - self.low, 0, self.length) / self.length


def _filled(table: Table) -> Array:
    """The numbers with 0, which is their median, in the holes."""
    numbers = table.block("numbers")
    return np.where(np.isnan(numbers), 0, numbers)


def _quantiles(values: Array, levels: Array) -> Array:
    """A row per level, of the known values in a sample of rows; 0 where none is known."""
    rows = np.random.default_rng(0).permutation(len(values))[:SAMPLED_ROWS]
    ordered = np.sort(values[rows], axis=0)
    last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
    positions = np.rint(levels[:, None] * last).astype(int)
    return np.asarray(np.nan_to_num(np.take_along_axis(ordered, positions, axis=0)))
