"""The history, with its holes filled and its rows made comparable."""

import numpy as np
import numpy.typing as npt

from activmetal.arrays import Floats, Mask, row_medians
from activmetal.cofirank import CofiRank
from activmetal.surrogates.task import Task

Compact = npt.NDArray[np.float32]

LEVEL_SAMPLE = 4096
BLOCK_CELLS = 500_000


class NormalizedScores:
    """The candidates' columns, in the rows that tell some of them apart.

    Attributes:
        columns, position: From a position here to the task's column, and back.
        scores: In the history's units, with holes filled.
        utility: 0 for a row's best and -1 for its median, with the tail below compressed.
        holes: Where a score is guessed.
        levels: Each score's quantile among all of the history's scores.
        uncertainty: For each column, 1 without any score, falling towards 0 as scores add up.
    """

    def __init__(self, task: Task) -> None:
        self.columns = np.flatnonzero(task.modelled)
        self.is_candidate = task.candidates[self.columns]
        self.position = np.cumsum(task.modelled) - 1
        scores = task.scores[varied(task.scores)]
        holes = np.isnan(scores)
        known = scores[~holes]
        drawn = np.random.default_rng(0).choice(len(known), min(len(known), LEVEL_SAMPLE), False)
        self._sample = np.sort(known[drawn])
        del known
        if holes.any():
            _fill(scores, holes)
        scores = scores[:, self.columns]
        rows = varied(scores)
        self.scores: Floats = np.asfortranarray(scores if rows.all() else scores[rows])
        self.holes = holes[np.ix_(rows, self.columns)]
        self.uncertainty: Floats = 1 / (1 + len(self.scores) - self.holes.sum(axis=0))
        self.utility: Compact = np.empty(self.scores.shape, np.float32)
        self.levels: Compact = np.empty_like(self.utility)
        for block in blocks(self.scores):
            self.utility[block] = normalise(self.scores[block])[0]
            self.levels[block] = self.level(self.scores[block])

    def __len__(self) -> int:
        return len(self.scores)

    def level(self, scores: Floats) -> Floats:
        return np.searchsorted(self._sample, scores) / max(len(self._sample), 1)


def blocks(table: Floats) -> list[slice]:
    """Runs of rows, small enough that temporary copies cost little memory."""
    step = max(1, BLOCK_CELLS // max(table.shape[1], 1))
    return [slice(start, start + step) for start in range(0, len(table), step)]


def _fill(scores: Floats, holes: Mask) -> None:
    utility, (top, span) = np.empty_like(scores), np.empty((2, len(scores), 1))
    for block in blocks(scores):
        utility[block], top[block], span[block] = normalise(scores[block])
    estimate(utility)
    for block in blocks(scores):
        guess = top[block] + span[block] * expand(np.minimum(utility[block], 0))
        np.copyto(scores[block], guess, where=holes[block])


def varied(scores: Floats) -> Mask:
    """The rows with two different scores."""
    lowest = np.fmin.reduce(scores, axis=1, initial=np.inf)
    rows: Mask = np.fmax.reduce(scores, axis=1, initial=-np.inf) > lowest
    return rows


def normalise(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """Varied rows' utilities, with the top and the span that define them."""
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


def expand(utility: Floats) -> Floats:
    """Undo the compression of the tail."""
    return np.maximum(utility, -1) * np.exp(np.expm1(np.clip(-1 - utility, 0, 3)))


def estimate(values: Floats) -> None:
    """Replace every entry, holes included, by a low-rank estimate of it."""
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    sums = np.nansum(values, axis=0)
    # A column with few values leans on the overall mean.
    means = (sums + sums.sum() / counts.sum()) / (counts + 1)
    values -= means
    # λ is set against the largest singular value that pure noise would have.
    squares = sum(np.nansum(np.square(values[block])) for block in blocks(values))
    noise = np.sqrt(squares / values.size) * np.sqrt(values.shape).sum()
    model = CofiRank(reg=0.5 * noise or 1.0, n_threads=1, tol=1e-3).fit(values)
    np.matmul(model.row_factors_, model.col_factors_.T, out=values)
    values += means
