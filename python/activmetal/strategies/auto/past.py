"""The history, with its holes filled and its rows made comparable."""

from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np
import numpy.typing as npt

from activmetal.cofirank import CofiRank
from activmetal.strategies.base import Floats, Task, row_medians

Compact = npt.NDArray[np.float32]

LEVEL_SAMPLE = 4096


class Past:
    """The candidates' columns, in the rows that tell some of them apart.

    Attributes:
        columns, position: From a position here to the task's column, and back.
        scores: In the history's units, with holes filled.
        standing: 0 for a row's best and -1 for its median, with the tail below compressed.
        holes: Where a score is guessed.
        levels: Each score's quantile among all of the history's scores.
        doubt: For each column, 1 without any score, falling towards 0 as scores add up.
    """

    _by_task: ClassVar["WeakKeyDictionary[Task, Past]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, task: Task) -> "Past":
        """A search's policy and its forecasts share one copy."""
        if task not in cls._by_task:
            cls._by_task[task] = cls(task)
        return cls._by_task[task]

    def __init__(self, task: Task) -> None:
        self.columns = np.flatnonzero(task.candidates)
        self.position = np.cumsum(task.candidates) - 1
        scores = task.scores[varied(task.scores)]
        holes = np.isnan(scores)
        known = scores[~holes]
        drawn = np.random.default_rng(0).choice(len(known), min(len(known), LEVEL_SAMPLE), False)
        self._sample = np.sort(known[drawn])
        del known
        if holes.any():
            standing, top, span = normalise(scores)
            guess = np.minimum(complete(standing), 0)
            np.copyto(scores, top + span * expand(guess), where=holes)
        scores = scores[:, self.columns]
        rows = varied(scores)
        self.scores: Floats = np.asfortranarray(scores if rows.all() else scores[rows])
        self.holes = holes[np.ix_(rows, self.columns)]
        self.doubt: Floats = 1 / (1 + len(self.scores) - self.holes.sum(axis=0))
        self.standing: Compact = normalise(self.scores)[0].astype(np.float32, order="C")
        self.levels: Compact = self.level(self.scores).astype(np.float32, order="C")

    def __len__(self) -> int:
        return len(self.scores)

    def level(self, scores: Floats) -> Floats:
        return np.searchsorted(self._sample, scores) / max(len(self._sample), 1)


def varied(scores: Floats) -> npt.NDArray[np.bool_]:
    """The rows with two different scores."""
    lowest = np.fmin.reduce(scores, axis=1, initial=np.inf)
    rows: npt.NDArray[np.bool_] = np.fmax.reduce(scores, axis=1, initial=-np.inf) > lowest
    return rows


def normalise(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Varied rows' standings, with the top and the span that define them."""
    top = np.fmax.reduce(scores, axis=1, keepdims=True, initial=-np.inf)
    gaps = top - scores
    span = row_medians(gaps)[:, None]
    tied = span[:, 0] == 0
    span[tied] = np.nanmean(gaps[tied], axis=1, keepdims=True)
    gaps /= span
    # How far below the median a score lies says little about the best, and it can be wild.
    tail = np.log1p(np.log(np.maximum(gaps, 1)))
    tail += np.minimum(gaps, 1, out=gaps)
    return np.negative(tail, out=tail), top, span


def expand(standing: Floats) -> Floats:
    """Undo the compression of the tail."""
    return np.maximum(standing, -1) * np.exp(np.expm1(np.clip(-1 - standing, 0, 3)))


def complete(values: Floats) -> Floats:
    """A low-rank estimate of every entry. A column with few values leans on the overall mean."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    means = (np.nansum(values, axis=0) + np.nanmean(values)) / (counts + 1)
    residuals = values - means
    # λ is set against the largest singular value that pure noise would have.
    noise = np.nanstd(residuals) * np.sqrt(counts.sum() / values.size) * np.sqrt(values.shape).sum()
    model = CofiRank(reg=0.5 * noise or 1.0, n_threads=1, tol=1e-3)
    estimate: Floats = model.fit(residuals).predict() + means
    return estimate
