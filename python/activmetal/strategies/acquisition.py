"""How much each algorithm promises to improve on the best so far."""

from functools import lru_cache

import numpy as np

from activmetal.arrays import Floats
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian, shapes, squares
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.similarity import Similarity, best_of
from activmetal.surrogates.tables import Compact
from activmetal.surrogates.task import Progress, Task

LEVEL_NOISE = 0.03
UNKNOWN_VARIANCE = 0.1
"""The variance in utility that a column has of its own when nothing is known of it."""
TWIN_DISTANCE = 0.02
"""Added to every distance: even the twin of an algorithm tried may differ a little this time."""
MOST_COVERED = 128
"""Novelty is measured from at most this many results, and as many pending runs."""
OPTIMISM = 0.2
"""Added to a guessed utility, because a guess is pulled towards the ordinary."""
SUSPICION = 1.1
"""The log of the votes that an algorithm loses when it has next to no support."""


class Acquisition:
    """The logarithm of a product of four estimates, for each modelled column.

    Votes: similar past rows vote for the columns that do well on them.
    Support: an algorithm with far fewer scores than others may be reported only where it won.
    Novelty: an algorithm that has always scored like one already tried will teach and gain little.
    Lead: a Gaussian model predicts how far it lies above the best so far.

    Attributes:
        worth: Rows × columns: each row's vote for each column, support included.
    """

    def __init__(self, task: Task, constants: Constants) -> None:
        self.past = past = task.shared(NormalizedScores)
        self.constants = constants
        self.similar = Similarity(task, constants)
        self._candidates = task.candidates
        support = past.panel.support[past.columns]
        self.worth: Compact = (OPTIMISM * support**0.5).astype(np.float32) * past.holes
        self.worth += past.utility
        self.worth *= np.float32(constants.sharpness)
        self.worth -= (SUSPICION * (1 - support) ** 4).astype(np.float32)
        np.exp(self.worth, out=self.worth)
        self._model = Gaussian(*shapes(past.levels, LEVEL_NOISE + past.uncertainty), 10.0)
        lengths = squares(past.utility) / len(past) + UNKNOWN_VARIANCE * past.uncertainty

        @lru_cache(maxsize=MOST_COVERED + 1)
        def novelty(column: int) -> Floats:
            products = past.utility[:, column] @ past.utility / len(past)
            distance = np.sqrt(np.maximum(lengths + lengths[column] - 2 * products, 0))
            return np.asarray(constants.novelty * np.log(distance + TWIN_DISTANCE))

        self.novelty_beside = novelty
        # Over the candidates scored: each row's best utility, and each column's least novelty.
        self._covered = 0
        self._reached = np.full(len(past), -1.0)
        self._novelty = np.full(len(past.columns), np.inf)

    def __call__(self, progress: Progress, resemblance: Floats | None = None) -> Floats:
        """`resemblance` is the log of a further weight for each dataset of the history."""
        past = self.past
        self.similar.update(progress)
        told = progress.scored[self._covered : MOST_COVERED]
        self._covered += len(told)
        for column in past.position[told[self._candidates[told]]]:
            self._reached, self._novelty = self._cover(column, self._reached, self._novelty)
        # Pending runs count as tried, so that the picks of a batch complement one another.
        reached, novelty = self._reached, self._novelty
        for column in past.position[progress.pending[-MOST_COVERED:]]:
            reached, novelty = self._cover(column, reached, novelty)

        weights = self.similar.weights(0.0 if resemblance is None else resemblance[past.datasets])
        gain = self.votes(weights, reached)
        if np.isfinite(novelty[0]):
            gain += novelty
        if progress.best is not None and len(scored := past.panel.scored(progress)):
            observed = best_of(scored, progress.scores, MOST_OBSERVED)
            levels = past.level(progress.scores[[*observed, progress.best]]).astype(float)
            mean = weights.astype(np.float32) @ past.levels
            slopes, deviation = self._model.regression(observed := past.position[observed])
            lead = (mean + (levels[:-1] - mean[observed]) @ slopes - levels[-1]) / deviation
            # Softened, so that no single model can rule a column out.
            gain += self.constants.lead * len(observed) ** self.constants.growth * np.arcsinh(lead)
        return gain

    def votes(self, weights: Floats, reached: Floats) -> Floats:
        """The log of each column's votes, given each row's weight and its best utility so far."""
        voices = weights * np.exp(-self.constants.need * reached)
        return np.asarray(np.log(voices.astype(np.float32) @ self.worth, dtype=float))

    def _cover(self, column: int, reached: Floats, novelty: Floats) -> tuple[Floats, Floats]:
        reached = np.maximum(reached, self.past.utility[:, column])
        return reached, np.minimum(novelty, self.novelty_beside(int(column)))
