"""How likely each run is to fail."""

import numpy as np

from activmetal.arrays import Floats
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian, squares
from activmetal.surrogates.tables import lay_out
from activmetal.surrogates.task import Progress, Task

PRIOR_RUNS = 2.0
"""An algorithm's rate of failure leans on the overall rate as if on this many more runs."""


class FailureModel:
    """Each algorithm's past rate, moved by the runs so far as far as failures went together."""

    def __init__(self, task: Task) -> None:
        runs = task.runs
        self.rate = np.zeros(runs.shape[1])
        self._model = None
        if not runs.failed.any():
            return
        pairs = task.pairs
        failures = np.bincount(runs.column[runs.failed], minlength=len(self.rate))
        tried = np.bincount(runs.column, minlength=len(self.rate))
        self.rate = (failures + PRIOR_RUNS * runs.failed.mean()) / (tried + PRIOR_RUNS)
        _, table = lay_out(pairs, pairs.failed - self.rate[pairs.column], rescale=False)
        factors = np.nan_to_num(table.astype(np.float32), copy=False)
        factors /= np.sqrt(np.count_nonzero(factors, axis=0) + PRIOR_RUNS, dtype=np.float32)
        self._model = Gaussian(factors, 0.2 * squares(factors) + 0.01, 0.0)

    def predict(self, progress: Progress) -> Floats:
        """Each column's chance of failing on the new dataset."""
        if self._model is None:
            return self.rate
        finished = np.array(progress.finished[-MOST_OBSERVED:], dtype=np.intp)
        slopes, _ = self._model.regression(finished)
        chance = self.rate + (np.isnan(progress.scores[finished]) - self.rate[finished]) @ slopes
        # A linear rule knows no bounds, and a few runs prove nothing.
        return np.asarray(np.clip(chance, self.rate / 10, 1 - (1 - self.rate) / 10), float)
