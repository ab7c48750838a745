"""Forecasts for the algorithms not yet run, whichever strategy picks them."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from activmetal.arrays import Floats, Indices, row_medians
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian
from activmetal.surrogates.normalized import NormalizedScores, blocks
from activmetal.surrogates.runtime import RuntimeModel
from activmetal.surrogates.similarity import Similarity
from activmetal.surrogates.task import Progress, Task

NOISE = 0.3
WILD = 10
"""A score more than this many typical gaps below the best counts as only that far below."""
CHANCE_WEIGHTS = np.array([-0.67, 0.32, 0.45, 0.17, -4.99])
"""Log odds per unit of each kind of evidence. `benchmarks/calibration.py` fits them."""


class Forecaster:
    """Each past row gives one scenario for the new row, weighted by its resemblance.

    A scenario is a regression on the scores seen, plus the error that the same regression makes
    on that past row, rescaled. So the intervals are as skewed as the history is.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.past = task.shared(NormalizedScores)
        self.similar = Similarity(self.past, Constants())

    def quantiles(self, progress: Progress, levels: Floats) -> Floats:
        """Levels × columns. NaN where the history has nothing to go on."""
        result = np.full((len(levels), len(self.task.candidates)), np.nan)
        if len(self.past) < 2:
            return result
        self.similar.update(progress)
        weights = self.similar.weights()
        # Few effective rows span less than the next one will.
        levels = np.clip(0.5 + (levels - 0.5) * (1 + weights @ weights), 0, 1)
        scenarios = self._scenarios(np.arange(len(self.past.columns)))
        quantiles = partial(np.quantile, q=levels, axis=0, weights=weights, method="inverted_cdf")
        values = np.hstack([quantiles(block) for block in scenarios])
        values[:, self.past.holes.all(axis=0)] = np.nan
        result[:, self.past.columns] = np.clip(values, *self._limits())
        return result

    def seconds(self, progress: Progress) -> Floats:
        """Each column's median predicted time. NaN until any time is known."""
        timing = self.task.shared(RuntimeModel)
        if not timing.from_history and np.isnan(progress.seconds).all():
            return np.full(len(self.task.candidates), np.nan)
        return np.exp(timing.predict(progress).mean)

    def chance_of_better(self, progress: Progress) -> float:
        """The probability that an unfinished candidate beats the best score so far."""
        left = len(self.past.columns) - len(progress.finished)
        scored = 0 if progress.best is None else len(progress.scored)
        if not left or not scored or len(self.past) < 2:
            return left / (left + scored) if left else 0.0
        return float(1 / (1 + np.exp(-CHANCE_WEIGHTS @ self.evidence(progress))))

    def evidence(self, progress: Progress) -> Floats:
        """A constant; the log odds of a better one by mere counting, in the past rows and in the
        scenarios; and whether the best so far stands at the scores' upper limit."""
        self.similar.update(progress)
        seen, scores, weights = self.similar.seen, self.similar.scores, self.similar.weights()
        left = np.setdiff1d(
            np.arange(len(self.past.columns)), self.past.position[progress.finished]
        )
        utility = self.past.utility
        in_past = utility[:, left].max(axis=1) > utility[:, seen].max(axis=1)
        in_scenario = np.any(
            [
                (block > progress.scores[progress.best]).any(axis=1)
                for block in self._scenarios(left)
            ],
            axis=0,
        )
        prior = 1 / (len(weights) + 1)
        shares = np.array([weights @ in_past, weights @ in_scenario])
        odds = np.log((shares + prior) / (1 - shares + prior))
        at_limit = scores.max() >= self._limits()[1]
        return np.array([1, np.log(len(left) / len(seen)), *odds, at_limit])

    def _scenarios(self, columns: Indices) -> Iterator[Floats]:
        """Past rows × columns, a block of columns at a time."""
        parts = [
            columns[block] for block in blocks(self.past.scores.T) if block.start < len(columns)
        ]
        observed, scores = self.similar.best(4 * MOST_OBSERVED)
        if not len(observed):
            yield from (self.past.scores[:, part] for part in parts)
            return
        slopes, _ = self._model.regression(observed)
        # The new row goes last, so that it is treated exactly as the past ones are.
        seen = np.vstack([self.past.scores[:, observed], scores])
        top = seen.max(axis=1, keepdims=True)
        gaps = top - seen
        typical = row_medians(np.where(gaps > 0, gaps, np.nan))[:, None]
        gaps = np.fmin(gaps, WILD * typical)
        # A spread measured on few scores is mostly noise.
        trust = (len(observed) - 1) / (len(observed) + 1)
        scale = np.nan_to_num(typical[-1] / typical[:-1], nan=1.0) ** trust
        for part in parts:
            fitted = top - gaps @ slopes[:, part]
            yield fitted[-1] + scale * (self.past.scores[:, part] - fitted[:-1])

    def _limits(self) -> tuple[float, float]:
        rows = self._extremes
        if len(seen := self.similar.scores):
            rows = np.vstack([rows, [seen.min(), seen.max()]])
        return -_ceiling(-rows[:, 0]), _ceiling(rows[:, 1])

    @cached_property
    def _extremes(self) -> Floats:
        return np.column_stack([self.past.scores.min(axis=1), self.past.scores.max(axis=1)])

    @cached_property
    def _model(self) -> Gaussian:
        return Gaussian(self.past.utility, NOISE + self.past.uncertainty, level_variance=100.0)


def _ceiling(bests: Floats) -> float:
    """The most that a score seems able to reach, given each dataset's best."""
    top = float(bests.max())
    if np.count_nonzero(bests == top) > 1:
        return top
    if top <= 0:  # Negated errors.
        return 0.0
    return next((limit for limit in (1.0, 100.0) if 0.95 * limit <= top <= limit), np.inf)
