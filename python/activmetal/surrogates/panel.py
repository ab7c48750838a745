"""The past scores that count as evidence: no copies, no stand-ins, and no wild values."""

from functools import cached_property

import numpy as np

from activmetal.arrays import Floats, Indices, Mask
from activmetal.history.runs import Runs
from activmetal.surrogates.tables import Compact, blocks, lay_out, varied
from activmetal.surrogates.task import Progress, Task

WILD = 20
"""A score counts as at most this many times as far below the best as most of its row."""
SAME, NEAR = 0.001, 0.1
"""How far the scores of copies, and of near copies, differ, as a share of their spread."""
COMPARED = 64
SAMPLE = 4096


class Panel:
    """The past datasets that tell some algorithms apart, a row for each distinct one.

    Attributes:
        rows: Each row's dataset.
        originals: For every dataset, the one that it is a copy of, or itself.
        top: Each row's best score.
        unit: The upper quartile of its other scores' distances below that.
        values: Rows × all columns: `(score - top) / unit`, and NaN in the holes.
        counts: Each column's number of scores, in any dataset.
        extremes: The lowest score and the highest.
        stand_ins: The share of the scores that were zeros written in place of a result.
    """

    def __init__(self, task: Task) -> None:
        pairs = task.pairs
        self.stand_ins = _share_of_stand_ins(pairs)
        scores = np.where(pairs.score == 0, np.nan, pairs.score) if self.stand_ins else pairs.score
        self.extremes = (
            float(np.fmin.reduce(scores, initial=np.inf)),
            float(np.fmax.reduce(scores, initial=-np.inf)),
        )
        rows, table = lay_out(pairs, scores)
        self.counts: Indices = (
            len(table) - np.isnan(table).sum(axis=0)
            if len(table) == pairs.shape[0]
            else np.bincount(pairs.column[~np.isnan(scores)], minlength=pairs.shape[1])
        )
        kept = np.flatnonzero(varied(table))
        self._scale(table, kept)
        self.originals: Indices = np.arange(pairs.shape[0])
        if len(kept) > 1:
            # Shuffled, since neighbouring columns are often one algorithm's settings.
            shuffle = np.random.default_rng(0).random(len(self.counts))
            fullest = np.argsort(shuffle - self.counts)[:COMPARED]
            first = kept[_originals(table[np.ix_(kept, fullest)], self.unit)]
            self.originals[rows[kept]] = rows[first]
            if (copies := first != kept).any():
                for original, copy in zip(first[copies], kept[copies], strict=True):
                    np.copyto(table[original], table[copy], where=np.isnan(table[original]))
                self._scale(table, kept := kept[~copies])
        self.rows: Indices = rows[kept]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def known(self) -> Mask:
        """Where there is a score."""
        return ~np.isnan(self.values)

    @cached_property
    def support(self) -> Floats:
        """From 0 to 1: each column's count over that of a typical run's, with room for chance.

        An algorithm with far fewer scores than others may be reported only where it did well.
        """
        counts = self.counts + 1.0
        typical = np.average(counts, weights=counts)
        return np.asarray(np.minimum(1, (counts + 2 * np.sqrt(counts)) / typical))

    def scored(self, progress: Progress) -> Indices:
        """The new dataset's columns with a real score, in the order told."""
        columns = progress.scored
        return columns[progress.scores[columns] != 0] if self.stand_ins else columns

    def _scale(self, table: Floats, kept: Indices) -> None:
        self.top: Floats = np.fmax.reduce(table, axis=1, initial=-np.inf)[kept]
        self.unit: Floats = np.empty(len(kept))
        self.values: Compact = np.empty((len(kept), table.shape[1]), np.float32)
        for block in blocks(self.values):
            gaps = self.top[block, None] - table[kept[block]]
            tied, end = (gaps == 0).sum(axis=1), (gaps >= 0).sum(axis=1)
            quartile = tied + 3 * (end - tied - 1) // 4
            self.unit[block] = np.sort(gaps, axis=1)[np.arange(len(gaps)), quartile]
            np.minimum(gaps, WILD * self.unit[block, None], out=gaps)
            self.values[block] = np.divide(gaps, -self.unit[block, None], out=gaps)


def ceiling(top: float) -> float:
    """The most that a score seems able to reach: 0 for negated errors, 1 or 100 for shares."""
    if top <= 0:
        return 0.0
    return next((limit for limit in (1.0, 100.0) if limit / 2 <= top <= limit), np.inf)


def _originals(scores: Floats, unit: Floats) -> Indices:
    """For each row, the first of its copies. Only a few rows are tried as originals.

    Near copies count as copies only beside rows that are far more different. Otherwise the
    datasets may simply be alike.
    """
    known = (~np.isnan(scores)).astype(float)
    # Their squares must not overflow.
    scores, unit = np.nan_to_num(scores).clip(-1e150, 1e150), unit.clip(max=1e150)
    tried = np.unique(np.linspace(0, len(scores) - 1, min(len(scores), COMPARED), dtype=int))
    common = known @ known[tried].T
    squares = scores**2 @ known[tried].T + known @ (scores[tried] ** 2).T
    distance = (squares - 2 * scores @ scores[tried].T) / common.clip(1)
    sizes = known.sum(axis=1)
    comparable = common >= np.maximum.outer(sizes, sizes[tried]).clip(2, 4)
    far = float(np.mean(distance, where=comparable)) if comparable.any() else 0.0
    spread = np.minimum.outer(unit, unit[tried]) ** 2
    near = np.clip(NEAR**2 * far, SAME**2 * spread, NEAR**2 * spread)
    same = comparable & (distance < near)
    rows = np.arange(len(scores))
    first = np.minimum(rows, np.where(same.any(axis=1), tried[same.argmax(axis=1)], rows))
    while (first[first] != first).any():
        first = first[first]
    return first


def _share_of_stand_ins(pairs: Runs) -> float:
    """Zeros are no results if they are many, and fall on any dataset and algorithm alike."""
    scores, zero = pairs.score, pairs.score == 0
    if np.count_nonzero(zero) < max(0.05 * len(scores), 10):
        return 0.0
    known = ~np.isnan(scores)
    zero, share = zero[known], float(zero[known].mean())
    _, repeats = np.unique(scores[known][~zero][:SAMPLE], return_counts=True)
    if len(repeats) < 10 or 3 * (1 - share) * repeats.max() / repeats.sum() > share:
        return 0.0
    for place in (pairs.column[known], pairs.row[known]):
        counts, zeros = np.bincount(place), np.bincount(place, zero)
        counts, zeros = counts[counts > 0], zeros[counts > 0]
        chi_square = np.sum((zeros - share * counts) ** 2 / counts) / (share * (1 - share))
        if chi_square - len(counts) > 0.08 * len(zero):
            return 0.0
    # About one zero for each dataset is its winner, in scores that are distances from the best.
    return share if zeros.mean() > 1.5 else 0.0
