"""How much each past row resembles the new one."""

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.features import resemblance
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.task import Progress, Task

LEVEL_FLOOR = 0.04
"""Scores this close in level are as alike as equal ones."""
CONTRADICTION = 0.4
"""Net pairs ordered against the history, per score, from which the history counts as misleading."""
MOST_COMPARED = 64
"""After this many scores it is settled which rows are alike."""


class Similarity:
    """Weighs past rows by their features, their order of the algorithms seen, and their level."""

    def __init__(self, task: Task, constants: Constants) -> None:
        self.past = past = task.shared(NormalizedScores)
        self.constants = constants
        self._prior = task.shared(resemblance)
        self._count = 0
        self._agreement = 0.0
        self._discordant = np.zeros(len(past))
        self._level_gaps = np.zeros(len(past))

    def update(self, progress: Progress) -> None:
        """Take in the scores told since the last call."""
        scored = self.past.panel.scored(progress)[:MOST_COMPARED]
        seen, scores = self.past.position[scored], progress.scores[scored]
        table = self.past.utility.T
        for index in range(self._count, len(scored)):
            column, score = seen[index], scores[index]
            then = np.sign(table[column] - table[seen[:index]])
            now = np.sign(score - scores[:index])
            self._agreement += now @ then.mean(axis=1)
            then -= now[:, None]
            self._discordant += np.abs(then, out=then).sum(axis=0) / 2
            self._level_gaps += np.abs(self.past.levels[:, column] - self.past.level(score))
        self._count = len(scored)

    @property
    def contradicted(self) -> bool:
        """Whether the scores seen are ordered clearly against the history."""
        return self._count > 3 and self._agreement < -CONTRADICTION * self._count

    def weights(self, more: Floats | float = 0.0) -> Floats:
        """A weight for each row, summing to 1. `more` is the logarithm of other evidence."""
        count = max(self._count, 1)
        # Pairs share their scores, so the evidence grows far more slowly than their number.
        log = self._prior + more - self.constants.order * self._discordant / count**0.7
        log -= self.constants.level * np.log(self._level_gaps / count + LEVEL_FLOOR)
        weights: Floats = np.exp(log - log.max())
        weights /= weights.sum()
        return weights


def best_of(columns: Indices, scores: Floats, count: int) -> Indices:
    """Those of the columns with the highest scores, at most `count`, the very best first."""
    if len(columns) > count:
        columns = columns[scores[columns] >= np.partition(scores[columns], -count)[-count]]
    return columns[np.argsort(-scores[columns], kind="stable")[:count]]
