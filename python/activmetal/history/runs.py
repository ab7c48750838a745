"""A table of runs as arrays, with positions in place of names."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import numpy.typing as npt

from activmetal.arrays import Floats, Mask
from activmetal.history.validation import check_size

Positions = npt.NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Runs:
    """Parallel arrays with an entry per run, in the order given.

    Attributes:
        shape: The number of datasets, and of algorithms.
        row: Each run's dataset.
        column: Each run's algorithm.
        score: NaN for a run that failed, or of which only the time is known.
        seconds: NaN where unknown, and None if no times were given.
        failed: Whether the run failed.
    """

    shape: tuple[int, int]
    row: Positions
    column: Positions
    score: Floats
    seconds: Floats | None
    failed: Mask

    @classmethod
    def from_matrices(cls, scores: Floats, seconds: Floats | None = None) -> Runs:
        """A run for each cell that has a score or a time."""
        known = ~np.isnan(scores) if seconds is None else ~(np.isnan(scores) & np.isnan(seconds))
        rows, columns = (np.arange(count, dtype=np.int32) for count in known.shape)
        row, column = rows.repeat(known.sum(axis=1)), np.broadcast_to(columns, known.shape)[known]
        times = None if seconds is None else seconds[known]
        shape = (len(rows), len(columns))
        return cls(shape, row, column, scores[known], times, np.zeros(len(row), bool))

    def __len__(self) -> int:
        return len(self.row)

    def take(self, which: npt.NDArray[Any]) -> Runs:
        """The runs that a mask or a list of positions selects."""
        seconds = None if self.seconds is None else self.seconds[which]
        row, column = self.row[which], self.column[which]
        return Runs(self.shape, row, column, self.score[which], seconds, self.failed[which])

    def select(self, rows: Mask, columns: Mask | None = None) -> Runs:
        """The runs of some datasets and algorithms, which are numbered anew."""
        kept = self.take(
            rows[self.row] if columns is None else rows[self.row] & columns[self.column]
        )
        kept = replace(
            kept, shape=(int(rows.sum()), self.shape[1]), row=_renumbered(rows)[kept.row]
        )
        if columns is None:
            return kept
        shape = (kept.shape[0], int(columns.sum()))
        return replace(kept, shape=shape, column=_renumbered(columns)[kept.column])

    def joined(self, later: Runs) -> Runs:
        """These runs and then the later ones, whose shape holds both."""
        times = [np.full(len(r), np.nan) if r.seconds is None else r.seconds for r in (self, later)]
        return Runs(
            later.shape,
            np.append(self.row, later.row),
            np.append(self.column, later.column),
            np.append(self.score, later.score),
            None if self.seconds is None and later.seconds is None else np.concatenate(times),
            np.append(self.failed, later.failed),
        )

    def same_as(self, other: Runs) -> bool:
        """Whether each pair has the same runs, whatever the order of the pairs."""

        def values(runs: Runs) -> Floats:
            seconds = np.full(len(runs), np.nan) if runs.seconds is None else runs.seconds
            table = np.column_stack([runs.cells(), runs.score, seconds, runs.failed])
            return table[np.argsort(table[:, 0], kind="stable")]

        return np.array_equal(values(self), values(other), equal_nan=True)

    def cells(self) -> npt.NDArray[np.int64]:
        """Each run's position in the flattened matrix."""
        cells = np.multiply(self.row, self.shape[1], dtype=np.int64)
        cells += self.column
        return cells

    def averaged(self) -> Runs:
        """One run for each pair, in the matrix's order: the mean of those that did not fail.

        A pair has failed if one of its runs did and none has a score.
        """
        if self._is_averaged:
            return self
        _, first, pair = np.unique(self.cells(), return_index=True, return_inverse=True)

        def mean(values: Floats) -> Floats:
            known = ~np.isnan(values) & ~self.failed
            counts = np.bincount(pair[known], minlength=len(first))
            sums = np.bincount(pair[known], values[known], len(first))
            return np.asarray(sums / np.where(counts, counts, np.nan), float)

        score = mean(self.score)
        failed = (np.bincount(pair, self.failed, len(first)) > 0) & np.isnan(score)
        seconds = None if self.seconds is None else mean(self.seconds)
        return Runs(self.shape, self.row[first], self.column[first], score, seconds, failed)

    def score_matrix(self) -> Floats:
        """Datasets × algorithms, NaN where a pair has no score."""
        pairs = self.averaged()
        return pairs._matrix(pairs.score)

    def seconds_matrix(self) -> Floats | None:
        """The same for times. A failed run may have ended early, so its time is left out."""
        pairs = self.averaged()
        return None if pairs.seconds is None else pairs._matrix(pairs.seconds)

    @cached_property
    def _is_averaged(self) -> bool:
        row, column = self.row, self.column
        later = (row[1:] > row[:-1]) | (row[1:] == row[:-1]) & (column[1:] > column[:-1])
        return bool(later.all() and not self.failed.any())

    def _matrix(self, values: Floats) -> Floats:
        check_size(*self.shape)
        matrix = np.full(self.shape, np.nan)
        matrix[self.row, self.column] = values
        return matrix


def _renumbered(kept: Mask) -> Positions:
    return np.cumsum(kept, dtype=np.int32) - 1
