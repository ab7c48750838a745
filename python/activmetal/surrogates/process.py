"""Gaussian processes on the new study's own results."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.kernel import Kernel, Sample
from activmetal.surrogates.studies import Filled
from activmetal.surrogates.task import Progress
from activmetal.surrogates.warp import Unwarp, best_and_spread, warped

MOST_RESULTS, KERNEL_RESULTS = 200, 72
"""How many results are conditioned on, and how many the kernel is fitted to."""
FEWEST_TO_FIT = 5
SLOPE_VARIANCE = 0.25
"""Of the factor on the past studies' mean. At -1 the history is reversed."""
LEAST_RELEVANCE = 0.7
"""Of any parameter while exploring, as a share of the default."""
NOISE = 0.03
"""Without a past, and before it is fitted."""


class Process:
    """A kernel, a level, and any further directions in which the values may vary.

    Args:
        kernel: Before it is fitted.
        coordinates: Of every column.
        mean: The prior's, for every column.
        directions: Each row is added to the mean with a standard normal weight.
    """

    def __init__(
        self, kernel: Kernel, coordinates: Floats, mean: Floats, directions: Floats | None = None
    ) -> None:
        self.kernel, self.coordinates, self.mean = kernel, coordinates, mean
        level = np.ones((1, len(mean)))
        self._directions = level if directions is None else np.vstack([level, directions])

    def root(self, columns: Indices) -> Floats:
        """A square root of the prior covariance of runs at these columns, without the level."""
        shapes = self._directions[1:, columns]
        return np.linalg.cholesky(self.kernel.noisy(self.coordinates[columns]) + shapes.T @ shapes)

    def fit(self, columns: Indices, values: Floats) -> None:
        """Move the kernel towards what these values show."""
        if len(columns) >= FEWEST_TO_FIT:
            some = best_and_spread(values, KERNEL_RESULTS)
            columns, shapes = columns[some], self._directions[:, columns[some]]
            left = values[some] - self.mean[columns]
            self.kernel = self.kernel.fitted(
                [Sample(self.coordinates[columns], left, shapes.T @ shapes)]
            )

    def posterior(self, columns: Indices, values: Floats) -> tuple[Floats, Floats]:
        """The mean and the deviation of a new run at every column."""
        cross = self.kernel(self.coordinates[columns], self.coordinates)
        cross += self._directions[:, columns].T @ self._directions
        weights = (
            np.linalg.inv(cross[:, columns] + self.kernel.noise * np.eye(len(columns))) @ cross
        )
        prior = self.kernel.variance + np.square(self._directions).sum(axis=0)
        left = np.maximum(prior - np.einsum("ij,ij->j", weights, cross), 0) + self.kernel.noise
        return self.mean + (values - self.mean[columns]) @ weights, np.sqrt(left)


class NewStudy:
    """What the results so far say of every column. Without past studies, it is all there is.

    The scores are warped. Their prior is the past studies' mean, free to vary as those do, to
    change its sign, and to depart from them as they depart from one another.

    Attributes:
        mean: Of a new run's warped score, for each column.
        deviation: The same, noise included.
        best: The best warped score so far, or the best mean before any.
    """

    def __init__(self, filled: Filled, progress: Progress) -> None:
        self._filled, self._progress = filled, progress
        self._embedding, self._coordinates = filled.placed
        self._process = process = self._prior()
        scored = progress.scored
        self._columns = scored[best_and_spread(progress.scores[scored], MOST_RESULTS)]
        self._values = np.empty(0)
        if len(scored):
            scores, mean = progress.scores[self._columns], process.mean[self._columns]
            self._values = warped(scores, mean, process.root(self._columns))
            if np.ptp(self._values):
                process.fit(self._columns, self._values)
        self.mean, self.deviation = process.posterior(self._columns, self._values)
        # A result from outside the candidates teaches, but is not the one to beat.
        limit = np.inf if progress.best is None else progress.scores[progress.best]
        reached = self._values[progress.scores[self._columns] <= limit]
        self.best = float((reached if len(reached) else self.mean).max())

    def in_units(self, values: Floats) -> Floats:
        """Warped scores as scores, once there is one."""
        return Unwarp(self._values, self._progress.scores[self._columns])(values)

    def outlook(self, unscored: Indices, exploring: bool) -> tuple[Floats, Floats]:
        """The mean and deviation by which to pick.

        Args:
            unscored: Columns to count as having scored a deviation below their mean.
            exploring: Whether to shun the two ways in which a search stalls: running next to its
                best for the noise alone, and never varying a parameter that seemed not to matter.
        """
        if not len(unscored) and not exploring:
            return self.mean, self.deviation
        process = copy(self._process)
        if exploring:
            least = LEAST_RELEVANCE * Kernel.default(self._embedding).relevance
            process.kernel = replace(
                process.kernel, relevance=np.maximum(process.kernel.relevance, least)
            )
        guesses = np.minimum(self.mean - self.deviation, self.best)[unscored]
        mean, deviation = process.posterior(
            np.append(self._columns, unscored), np.append(self._values, guesses)
        )
        return mean, np.sqrt(np.maximum(deviation**2 - exploring * process.kernel.noise, 1e-9))

    @cached_property
    def failed(self) -> Indices:
        """The columns that failed."""
        finished = np.array(self._progress.finished, np.intp)
        return finished[np.isnan(self._progress.scores[finished])]

    def failure_rate(self) -> Floats:
        """The past studies' rate at each column, moved by the outcomes so far."""
        before = self._filled.failure_rate
        if not len(self.failed) and not before.any():
            return before
        columns = np.array(self._progress.finished[-MOST_RESULTS:], np.intp)
        outcomes = np.isnan(self._progress.scores[columns]).astype(float)
        # On a scale of 0 to 2, the default kernel's variance is about right.
        return np.clip(self._smoothed(2 * before, columns, 2 * outcomes) / 2, 0, 1)

    def log_seconds(self) -> Floats:
        """From this study's own times alone, about their mean."""
        scored = self._progress.scored
        columns = scored[self._progress.seconds[scored] > 0][-MOST_RESULTS:]
        logs = np.log(self._progress.seconds[columns])
        flat = np.zeros(len(self.mean))
        return self._smoothed(flat, columns, logs - logs.mean()) if len(logs) else flat

    def _smoothed(self, mean: Floats, columns: Indices, values: Floats) -> Floats:
        process = Process(Kernel.default(self._embedding), self._coordinates, mean)
        process.fit(columns, values)
        return process.posterior(columns, values)[0]

    def _prior(self) -> Process:
        past, normal = self._filled.past, self._filled.normal
        kernel = replace(Kernel.default(self._embedding), variance=1.0, noise=NOISE)
        if past.scores is None:
            return Process(kernel, self._coordinates, np.zeros(len(self._coordinates)))
        # A few studies say little of how the next will differ, and none of a new parameter.
        learned, doubt = past.scores.departures.kernel, 1 / (1 + len(normal))
        known = np.isin(np.arange(len(kernel.relevance)), past.embedding.owner)
        relevance = learned.relevance ** (1 - doubt) * kernel.relevance**doubt
        kernel = Kernel(
            kernel.owner,
            np.where(known, relevance, kernel.relevance),
            learned.variance + doubt * kernel.variance,
            learned.noise,
        )
        shapes = normal - normal.mean(axis=1, keepdims=True)
        mean = shapes.mean(axis=0)
        directions = [(shapes - mean) / np.sqrt(len(shapes)), np.sqrt(SLOPE_VARIANCE) * mean]
        return Process(kernel, self._coordinates, mean, np.vstack(directions))
