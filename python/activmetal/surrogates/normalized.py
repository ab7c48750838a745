"""The history, with its holes filled and its rows made comparable."""

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.panel import Panel
from activmetal.surrogates.pattern import Pattern
from activmetal.surrogates.tables import Compact, blocks, varied
from activmetal.surrogates.task import Task

LEVEL_SAMPLE = 4096
LEVEL_WIDTH = 0.8


class NormalizedScores:
    """The modelled columns, in the rows that tell some of them apart.

    Attributes:
        columns, position: From a position here to the task's column, and back.
        rows, datasets: Each row's place in the panel, and in the history.
        utility: 0 for a row's best candidate and -1 for the median one; the tail is compressed.
        holes: Where a score is guessed.
        levels: The scores on one scale for all rows, which `level` defines.
        uncertainty: For each column, 1 without any score, falling towards 0 as scores add up.
    """

    def __init__(self, task: Task) -> None:
        self.panel = panel = task.shared(Panel)
        self.columns = np.flatnonzero(task.modelled)
        self.position = np.cumsum(task.modelled) - 1
        values, holes = _filled(task), ~panel.known
        if not task.modelled.all():
            values, holes = values.compress(task.modelled, 1), holes.compress(task.modelled, 1)
        candidates = (
            np.flatnonzero(task.candidates[self.columns]) if task.outsiders else slice(None)
        )
        self.rows: Indices = np.flatnonzero(varied(values[:, candidates]))
        if len(self.rows) < len(panel):
            values, holes = values[self.rows], holes[self.rows]
        self.datasets, self.holes = panel.rows[self.rows], holes
        self.uncertainty: Floats = 1 / (1 + len(holes) - holes.sum(axis=0))
        self.utility: Compact = np.empty(values.shape, np.float32)
        self.levels: Compact = np.empty_like(self.utility)
        if not len(self):
            return
        top, unit = panel.top[self.rows, None], panel.unit[self.rows, None]
        rng = np.random.default_rng(0)
        row, column = rng.integers(values.shape, size=(LEVEL_SAMPLE, 2)).T
        sample = np.sort(top[row, 0] + unit[row, 0] * values[row, column])
        low, self._middle, high = sample[LEVEL_SAMPLE // 4 * np.arange(1, 4)]
        self._width = LEVEL_WIDTH * (high - low) or float(np.median(unit))
        for block in blocks(values):
            self.utility[block] = _utility(values[block], values[block, candidates])
            self.levels[block] = self.level(top[block] + unit[block] * values[block])

    def __len__(self) -> int:
        return len(self.rows)

    def level(self, scores: Floats) -> Compact:
        """Roughly each score's quantile among all of the history's, less a half."""
        distance = np.clip((scores - self._middle) / self._width, -1e30, 1e30)
        levels: Compact = np.arctan(distance.astype(np.float32)) / np.float32(np.pi)
        return levels


def _filled(task: Task) -> Compact:
    """The panel's values; in the holes, the pattern and a low-rank estimate of its residuals."""
    panel = task.shared(Panel)
    if panel.known.all():
        return panel.values
    pattern = task.shared(Pattern)
    filled = pattern.residuals + pattern.effect.astype(np.float32)
    filled *= (pattern.scale / panel.unit).astype(np.float32)[:, None]
    filled += ((pattern.level - panel.top) / panel.unit).astype(np.float32)[:, None]
    np.minimum(filled, 0, out=filled)  # A guess never beats what was seen.
    np.copyto(filled, panel.values, where=panel.known)
    return filled


def _utility(values: Compact, candidates: Compact) -> Compact:
    ordered, width = np.sort(candidates, axis=1), candidates.shape[1]
    ordered = (top := ordered[:, -1:]) - ordered
    span = (ordered[:, (width - 1) // 2] + ordered[:, width // 2]) / 2
    ahead = (values - top) / np.where(span > 0, span, ordered.mean(axis=1))[:, None]
    # How far below the median a score lies says little about the best.
    tail = np.log1p(np.log(np.maximum(np.abs(ahead), 1)))
    tail += 1
    utility: Compact = np.clip(ahead, -1, 1, out=ahead) * tail
    return utility
