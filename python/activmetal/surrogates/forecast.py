"""Forecasts for the algorithms not yet run, whichever strategy picks them."""

from functools import cached_property

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.failures import FailureModel
from activmetal.surrogates.gaussian import MOST_OBSERVED
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.panel import Panel, ceiling
from activmetal.surrogates.predictive import Predictive
from activmetal.surrogates.process import NewStudy
from activmetal.surrogates.runtime import RuntimeModel
from activmetal.surrogates.scores import ScoreModel
from activmetal.surrogates.similarity import Similarity
from activmetal.surrogates.task import Progress, Task

CHANCE_WEIGHTS = np.array([0.03, 0.25, -0.85, 0.36, 0.39, 1.2, 0.46, -4.73])
"""Log odds per unit of each kind of evidence. `benchmarks/calibration.py` fits them."""


class Forecaster:
    """Scores, times and failures on the new dataset, and whether a better score remains."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.panel = task.shared(Panel)

    @cached_property
    def counts(self) -> Indices:
        """Each column's number of past datasets with a real score."""
        doubt = self.task.doubt
        return self.panel.counts if doubt is None else np.count_nonzero(doubt == 0, axis=0)

    def quantiles(self, progress: Progress, shares: Floats, columns: Indices) -> Floats:
        """Shares × columns, for runs that do not fail. NaN if the history has nothing to go on."""
        if not len(self.panel):
            return np.full((len(shares), len(columns)), np.nan)
        predictive = self._predict(progress)
        values = predictive.quantiles(shares, columns)
        if len(self.panel.scored(progress)) < len(progress.scored):  # It has stand-ins too.
            zeros = self.panel.stand_ins
            below = predictive.quantiles(shares / (1 - zeros), columns)
            above = predictive.quantiles((shares - zeros) / (1 - zeros), columns)
            below[shares >= 1 - zeros], above[shares <= zeros] = np.inf, -np.inf
            values = np.clip(0, above, below)
        return np.asarray(np.clip(values, *self._limits(progress)))

    def seconds(self, progress: Progress) -> Floats:
        """Each column's median predicted time. NaN until any time is known."""
        timing = self.task.shared(RuntimeModel)
        if not timing.from_history and np.isnan(progress.seconds).all():
            return np.full(len(self.task.candidates), np.nan)
        return np.exp(timing.predict(progress).mean)

    def failures(self, progress: Progress) -> Floats:
        """Each column's chance of failing."""
        if self.task.filled is not None:
            return NewStudy(self.task.filled, progress).failure_rate()
        return self.task.shared(FailureModel).predict(progress)

    def weights(self, progress: Progress) -> Floats:
        """How much each row of the panel resembles the new dataset. They sum to 1."""
        past = self.task.shared(NormalizedScores)
        if not len(past):
            return np.ones(len(self.panel)) / len(self.panel)
        self._similar.update(progress)
        return np.asarray(np.bincount(past.rows, self._similar.weights(), len(self.panel)), float)

    def chance_of_better(self, progress: Progress) -> float:
        """The probability that an unfinished candidate beats the best score so far."""
        left = len(self._left(progress))
        if not left or progress.best is None:
            return float(left > 0)
        if (evidence := self.evidence(progress)) is None:
            return left / (left + len(progress.scored))
        return float(1 / (1 + np.exp(-CHANCE_WEIGHTS @ evidence)))

    def evidence(self, progress: Progress) -> Floats | None:
        """What `CHANCE_WEIGHTS` weigh, as docs/method.md lists it; None if one can only count."""
        past, left = self.task.shared(NormalizedScores), self._left(progress)
        if not len(past) or not len(self.panel.scored(progress)):
            return None
        scored = progress.scored[self.task.candidates[progress.scored]]
        best, weights = progress.scores[scored].max(), self.weights(progress)[past.rows]
        works = 1.001 - self.failures(progress)[left]
        chances = works * self._predict(progress).chance_above(best, left)
        counts = self._model.evidence[left]

        reached = past.utility[:, past.position[scored]].max(axis=1)
        viable = np.isin(past.columns, left[works >= works.max() / 2], kind="table")
        share = weights @ (past.utility.max(axis=1, where=viable, initial=-np.inf) > reached)
        prior = 1 / (1 + 1 / (weights @ weights))
        terms = [
            1,
            np.log(works.sum()),
            np.log(len(scored)),
            np.log(chances.sum() + 1e-3),
            np.log((share + prior) / (1 - share + prior)) * counts.mean() / len(self.panel),
            1 / np.sqrt(1 + np.average(counts, weights=chances + 1e-12)),
            np.log(np.count_nonzero(progress.scores[scored] == best)),
            best >= self._limits(progress)[1],
        ]
        return np.array(terms)

    def _left(self, progress: Progress) -> Indices:
        return np.append(np.flatnonzero(progress.open), np.array(progress.pending, np.intp))

    def _predict(self, progress: Progress) -> Predictive:
        observed = self.panel.scored(progress)
        if len(observed) > 2 * MOST_OBSERVED:  # The best scores alone would be a biased sample.
            best = observed[progress.scores[observed].argmax()]
            observed = np.unique([*observed[:MOST_OBSERVED], *observed[-MOST_OBSERVED:], best])
        return self._model.predict(self.weights(progress), observed, progress.scores[observed])

    def _limits(self, progress: Progress) -> tuple[float, float]:
        scores = np.append(progress.scores[progress.scored], self.panel.extremes)
        return -ceiling(-scores.min()), ceiling(scores.max())

    @cached_property
    def _similar(self) -> Similarity:
        return Similarity(self.task, Constants())

    @cached_property
    def _model(self) -> ScoreModel:
        return ScoreModel(self.task)
