"""How long each run will take."""

from typing import NamedTuple

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.history.runs import Runs
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian, shapes
from activmetal.surrogates.tables import Compact, complete, lay_out
from activmetal.surrogates.task import Progress, Task

NOISE = 0.3
MOST_RUNS = 500_000
"""More past times than this add little."""
UNKNOWN_LEVEL_VARIANCE = 25.0
"""Of a dataset's mean log seconds. Each past dataset makes its own spread count for more."""
RESEMBLANCE, SAME_TIME = 2.5, 0.3
"""How fast a dataset loses weight with its distance in log seconds, and a distance that is none."""


class LogSeconds(NamedTuple):
    """A normal distribution for each column."""

    mean: Floats
    deviation: Floats
    resemblance: Floats
    """For each past dataset, the log of a weight for how alike its times are."""

    def log_chance_within(self, seconds: float) -> Floats:
        """For each column, the log of the chance that it takes no longer."""
        margin = (np.log(max(seconds, 1e-9)) - self.mean) / self.deviation
        # The logistic curve nearest to the normal one, whose heavier tail suits run times.
        chance: Floats = -np.logaddexp(0, -1.7 * margin)
        return chance


class RuntimeModel:
    """Log seconds: those of past datasets with like times, moved by the runs so far.

    Attributes:
        from_history: Whether the history has any time.
    """

    def __init__(self, task: Task) -> None:
        self._height, width = task.runs.shape
        pairs = _thinned(task.pairs if task.times is task.runs else task.times.averaged())
        seconds = np.empty(0) if pairs.seconds is None else pairs.seconds
        # A recorded zero means "too short to measure".
        self._shortest = float(np.min(seconds, where=seconds > 0, initial=np.inf))
        self.from_history = self._shortest < np.inf
        if self.from_history:
            timed = np.bincount(pairs.row, seconds > 0, self._height) > 0
            pairs = pairs if timed.all() else pairs.select(timed)
            rows, table = lay_out(
                pairs, np.log(np.maximum(np.asarray(pairs.seconds), self._shortest))
            )
            self._datasets, logs = np.flatnonzero(timed)[rows], table.astype(np.float32)
        else:  # All that can be said is that runs take about equally long.
            self._shortest = 1e-6
            self._datasets, logs = np.empty(0, np.intp), np.zeros((1, width), np.float32)
        noise = NOISE + 1 / (1 + np.count_nonzero(~np.isnan(logs), axis=0))
        logs = _filled(logs)
        own = shapes(logs, noise)[1]
        self._mean = logs.mean(axis=0, dtype=float)
        self._root = float(np.sqrt(len(logs)))
        logs -= self._mean.astype(np.float32)
        logs /= np.float32(self._root)
        self._model = Gaussian(logs, own, UNKNOWN_LEVEL_VARIANCE / len(logs))

    def past(self, datasets: Indices, columns: Indices) -> Floats:
        """Log seconds in the history, with holes filled. A dataset without times has the means."""
        place = np.full(self._height, -1)
        place[self._datasets] = np.arange(len(self._datasets))
        rows = place[datasets]
        shifts = self._model.factors[np.ix_(rows, columns)] * (rows >= 0)[:, None]
        return np.asarray(self._mean[columns] + self._root * shifts, float)

    def predict(self, progress: Progress) -> LogSeconds:
        """Each column's log seconds on the new dataset."""
        finished = np.array(progress.finished[-8 * MOST_OBSERVED :], dtype=np.intp)
        timed = finished[~np.isnan(progress.seconds[finished])][-MOST_OBSERVED:]
        logs = np.log(np.maximum(progress.seconds[timed], self._shortest))
        useful = ~np.isnan(progress.scores[timed])
        forecast = self._given(timed[useful], logs[useful])
        # A failed run was cut short, so it is news only if it still took longer than expected.
        slow = ~useful & (logs > forecast.mean[timed])
        if slow.any():
            return self._given(timed[useful | slow], logs[useful | slow])
        return forecast

    def _given(self, columns: Indices, logs: Floats) -> LogSeconds:
        mean, resemblance = self._mean, np.zeros(self._height)
        if len(columns) and self.from_history:
            factors = self._model.factors
            gaps = np.abs(self._root * factors[:, columns] + (mean[columns] - logs)).mean(axis=1)
            weights = (gaps + SAME_TIME) ** -RESEMBLANCE
            mean = mean + (self._root * weights / weights.sum()).astype(np.float32) @ factors
            resemblance[self._datasets] = np.log(weights / weights.mean())
        slopes, deviation = self._model.regression(columns)
        return LogSeconds(mean + (logs - mean[columns]) @ slopes, deviation, resemblance)


def _thinned(pairs: Runs) -> Runs:
    """The runs of evenly spaced datasets, about `MOST_RUNS` of them."""
    step = len(pairs) // MOST_RUNS
    if step < 2 or pairs.seconds is None:
        return pairs
    rows = np.arange(0, pairs.shape[0], step, dtype=pairs.row.dtype)
    starts, ends = np.searchsorted(pairs.row, [rows, rows + 1])
    kept = pairs.take(np.concatenate(list(map(np.arange, starts, ends))))
    # Where few runs have a time, all of them are needed.
    few = np.isnan(pairs.seconds[::997]).mean() > 0.9
    return pairs.take(~np.isnan(pairs.seconds)) if few else kept


def _filled(logs: Compact) -> Compact:
    """In the holes: the dataset's level, the algorithm's, and a low-rank estimate of the rest."""
    holes = np.isnan(logs)
    if not holes.any():
        return logs
    known = (~holes).astype(np.float32)
    np.copyto(logs, 0, where=holes)
    sizes, counts = known.sum(axis=1), known.sum(axis=0)
    row_sums, column_sums = logs.sum(axis=1), logs.sum(axis=0)
    effect = np.zeros_like(counts)
    for _ in range(4):
        level = (row_sums - known @ effect) / sizes
        effect = (column_sums - level @ known) / (counts + np.float32(0.3))
    logs -= level[:, None]
    logs -= effect
    logs *= known
    del known
    logs = complete(logs, holes)
    logs += level[:, None]
    logs += effect
    return logs
