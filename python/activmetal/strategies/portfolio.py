"""A greedy portfolio: algorithms that complement one another over the history."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.history.runs import Runs
from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Progress, Task


@dataclass(frozen=True)
class Portfolio:
    """Pick the algorithm that most raises the mean best-so-far over past datasets.

    It ignores the new dataset's scores.

    Args:
        scale: Whether each past row is scaled to 0..1 by "rank" or by "range".
    """

    scale: Literal["rank", "range"] = "rank"

    def __post_init__(self) -> None:
        if self.scale not in ("rank", "range"):
            raise InputError(f"scale must be 'rank' or 'range', not {self.scale!r}")

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        pairs = task.pairs
        margins = self._scaled(pairs)
        # A column is judged on the rows where it ran: a hole is not a bad score.
        counts = np.bincount(pairs.column, ~np.isnan(margins), pairs.shape[1]).clip(1)
        ahead = Runs(pairs.shape, pairs.row, pairs.column, margins, None, pairs.failed)
        taken = 0

        def policy(progress: Progress) -> Floats:
            nonlocal ahead, taken
            told, taken = progress.scored[taken:], len(progress.scored)
            ahead = _beyond(ahead, told[task.candidates[told]].tolist())
            left = _beyond(ahead, progress.pending)
            gains = np.bincount(left.column, np.fmax(left.score, 0), pairs.shape[1]) / counts
            # Equal gains must tie, whatever the order of the sum.
            return np.asarray(gains.round(12))

        return policy

    def _scaled(self, pairs: Runs) -> Floats:
        """Each run's score between its row's worst and best; NaN if those are equal."""
        scaled = pairs.score.copy()
        ends = np.searchsorted(pairs.row, np.arange(pairs.shape[0] + 1, dtype=pairs.row.dtype))
        for start, end in pairwise(np.unique(ends)):
            row = scaled[start:end]
            if self.scale == "rank":
                order = np.argsort(row)[: np.count_nonzero(~np.isnan(row))]
                firsts = np.flatnonzero(np.diff(row[order], prepend=np.nan, append=np.nan) != 0)
                row[order] = np.repeat(firsts[:-1] + firsts[1:], np.diff(firsts))
            row -= np.fmin.reduce(row)
            row /= np.fmax.reduce(row) or np.nan
        return scaled


def _beyond(runs: Runs, columns: list[int]) -> Runs:
    """The runs that beat all these columns on their dataset, each with its margin as its score."""
    if not columns:
        return runs
    chosen = np.flatnonzero(np.isin(runs.column, columns))
    reached = np.zeros(runs.shape[0])
    np.fmax.at(reached, runs.row[chosen], runs.score[chosen])
    margins = runs.score - reached[runs.row]
    ahead = Runs(runs.shape, runs.row, runs.column, margins, None, runs.failed)
    return ahead.take(np.flatnonzero(margins > 0))
