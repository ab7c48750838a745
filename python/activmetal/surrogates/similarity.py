"""How much each past row resembles the new one."""

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.task import Progress

LEVEL_FLOOR = 0.04
"""Scores this close in quantile are as alike as equal ones."""
CONTRADICTION = 0.4
"""Net pairs ordered against the history, per score, from which the history counts as misleading."""


class Similarity:
    """Weighs past rows by how they order the algorithms seen, and by the level of their scores."""

    def __init__(self, past: NormalizedScores, constants: Constants) -> None:
        self.past = past
        self.constants = constants
        self.seen: Indices = np.empty(0, dtype=np.intp)
        """Positions among the candidates, in the order told."""
        self.scores: Floats = np.empty(0)
        self._agreement = 0.0
        self._discordant = np.zeros(len(past))
        self._level_gaps = np.zeros(len(past))

    def update(self, progress: Progress) -> Indices:
        """Take in the scores told since the last call, and return their positions."""
        scored, before = progress.scored, len(self.seen)
        self.seen, self.scores = self.past.position[scored], progress.scores[scored]
        table = self.past.scores.T
        for index in range(before, len(scored)):
            column, score = self.seen[index], self.scores[index]
            then = np.sign(table[column] - table[self.seen[:index]])
            now = np.sign(score - self.scores[:index])
            self._agreement += now @ then.mean(axis=1)
            then -= now[:, None]
            self._discordant += np.abs(then, out=then).sum(axis=0) / 2
            self._level_gaps += np.abs(self.past.levels[:, column] - self.past.level(score))
        return self.seen[before:]

    def best(self, count: int) -> tuple[Indices, Floats]:
        """The positions and scores of the best seen, at most `count`, the very best first."""
        order = np.argsort(-self.scores, kind="stable")[:count]
        return self.seen[order], self.scores[order]

    @property
    def contradicted(self) -> bool:
        count = len(self.seen)
        return count > 3 and self._agreement < -CONTRADICTION * count

    def weights(self) -> Floats:
        count = max(len(self.seen), 1)
        # Pairs share their scores, so the evidence grows far more slowly than their number.
        log = -self.constants.order * self._discordant / count**0.7
        log -= self.constants.level * np.log(self._level_gaps / count + LEVEL_FLOOR)
        weights: Floats = np.exp(log - log.max())
        weights /= weights.sum()
        return weights
