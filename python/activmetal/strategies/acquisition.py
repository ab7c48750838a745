"""How much each algorithm promises to improve on the best so far."""

import numpy as np

from activmetal.arrays import Floats
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.similarity import Similarity
from activmetal.surrogates.task import Progress

LEVEL_NOISE = 0.03
UNKNOWN_VARIANCE = 0.1
"""The variance in utility that a column has of its own when nothing is known of it."""
TWIN_DISTANCE = 0.03
"""Added to every distance: even the twin of an algorithm tried may differ a little this time."""
OPTIMISM = 0.25
"""Added to a guessed utility, because a guess is pulled towards the ordinary."""


class Acquisition:
    """The logarithm of a product of three estimates, for each candidate.

    Votes: similar past rows vote for the columns that do well on them.
    Novelty: an algorithm that has always scored like one already tried will teach and gain little.
    Lead: a Gaussian model predicts how far it lies above the best so far.
    """

    def __init__(self, past: NormalizedScores, constants: Constants) -> None:
        self.past = past
        self.constants = constants
        self.similar = Similarity(past, constants)
        hopeful = past.utility + np.float32(OPTIMISM) * past.holes
        self.worth = np.exp(np.float32(constants.sharpness) * hopeful)
        self.model = Gaussian(past.levels, LEVEL_NOISE + past.uncertainty, level_variance=10.0)
        self.squares = np.square(past.utility).mean(axis=0) + UNKNOWN_VARIANCE * past.uncertainty
        # Over the algorithms tried: each row's best utility, and each column's least distance.
        self.reached = np.full(len(past), -1.0)
        self.distance = np.full(len(past.columns), np.inf)

    def __call__(self, progress: Progress) -> Floats:
        for column in self.similar.update(progress):
            if self.past.is_candidate[column]:
                self.reached, self.distance = self._cover(column, self.reached, self.distance)
        # Pending runs count as tried, so that the picks of a batch complement one another.
        reached, distance = self.reached, self.distance
        for column in self.past.position[progress.pending]:
            reached, distance = self._cover(column, reached, distance)

        weights = self.similar.weights()
        voices = weights * np.exp(-self.constants.need * reached)
        gain: Floats = np.log(voices.astype(np.float32) @ self.worth, dtype=float)
        if progress.best is not None or progress.pending:
            gain += self.constants.novelty * np.log(distance + TWIN_DISTANCE)
        if progress.best is not None:
            gain += self.constants.lead * self._lead(weights)
        return gain

    def _cover(self, column: int, reached: Floats, distance: Floats) -> tuple[Floats, Floats]:
        utility = self.past.utility
        products = utility[:, column] @ utility / len(utility)
        to_column = np.sqrt(np.maximum(self.squares + self.squares[column] - 2 * products, 0))
        return np.maximum(reached, utility[:, column]), np.minimum(distance, to_column)

    def _lead(self, weights: Floats) -> Floats:
        """In deviations, softened so that no single model can rule a column out."""
        observed, scores = self.similar.best(MOST_OBSERVED)
        levels = self.past.level(scores)
        mean = weights.astype(np.float32) @ self.past.levels
        slopes, deviation = self.model.regression(observed)
        lead: Floats = np.arcsinh(
            (mean + (levels - mean[observed]) @ slopes - levels[0]) / deviation
        )
        return lead
