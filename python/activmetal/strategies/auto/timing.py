"""How long each run will take."""

import numpy as np

from activmetal.strategies.auto.gaussian import MOST_OBSERVED, Gaussian
from activmetal.strategies.auto.past import complete
from activmetal.strategies.base import Floats, Progress, Task

NOISE = 0.1


class Timing:
    """Log seconds: the history's pattern over algorithms, moved by the runs so far."""

    def __init__(self, task: Task) -> None:
        width = len(task.candidates)
        seconds = np.empty((0, width)) if task.seconds is None else task.seconds
        seconds = seconds[(seconds > 0).any(axis=1)]
        self.from_history = len(seconds) > 0
        if not self.from_history:
            seconds = np.ones((1, width))
        # A recorded zero means "too short to measure".
        self.shortest = float(seconds[seconds > 0].min()) if self.from_history else 1e-6
        logs = np.log(np.maximum(seconds, self.shortest))
        holes = np.isnan(logs)
        if holes.any():
            levels = np.nanmean(logs, axis=1, keepdims=True)
            np.copyto(logs, levels + complete(logs - levels), where=holes)
        self.mean = logs.mean(axis=0)
        level_variance = float(logs.mean(axis=1).var()) + 25 / len(logs)
        noise = NOISE + (holes.sum(axis=0) + 1) / (len(logs) + 1)
        self.model = Gaussian(logs.astype(np.float32), noise, level_variance)

    def predict(self, progress: Progress) -> tuple[Floats, Floats]:
        """The mean and deviation of each column's log seconds."""
        finished = np.array(progress.finished, dtype=np.intp)
        timed = finished[~np.isnan(progress.seconds[finished])][-MOST_OBSERVED:]
        logs = np.log(np.maximum(progress.seconds[timed], self.shortest))
        useful = ~np.isnan(progress.scores[timed])
        mean, deviation = self._given(timed[useful], logs[useful])
        # A failed run was cut short, so it is news only if it still took longer than expected.
        slow = ~useful & (logs > mean[timed])
        if slow.any():
            return self._given(timed[useful | slow], logs[useful | slow])
        return mean, deviation

    def _given(self, columns: np.ndarray, logs: Floats) -> tuple[Floats, Floats]:
        weights, deviation = self.model.regression(columns)
        return self.mean + (logs - self.mean[columns]) @ weights, deviation
