"""How long each run will take."""

from typing import NamedTuple

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.gaussian import MOST_OBSERVED, Gaussian
from activmetal.surrogates.normalized import estimate
from activmetal.surrogates.task import Progress, Task

NOISE = 0.1
UNKNOWN_LEVEL_VARIANCE = 25.0
"""Of a dataset's mean log seconds. Each past dataset makes its own spread count for more."""


class LogSeconds(NamedTuple):
    """A normal distribution for each column."""

    mean: Floats
    deviation: Floats

    def log_chance_within(self, seconds: float) -> Floats:
        margin = (np.log(max(seconds, 1e-9)) - self.mean) / self.deviation
        # The logistic curve nearest to the normal one, whose heavier tail suits run times.
        chance: Floats = -np.logaddexp(0, -1.7 * margin)
        return chance


class RuntimeModel:
    """Log seconds: the history's pattern over algorithms, moved by the runs so far."""

    def __init__(self, task: Task) -> None:
        width = len(task.candidates)
        seconds = np.empty((0, width)) if task.seconds is None else task.seconds
        seconds = seconds[(seconds > 0).any(axis=1)]
        self.from_history = len(seconds) > 0
        if not self.from_history:  # All that can be said is that runs take about equally long.
            seconds = np.ones((1, width))
        # A recorded zero means "too short to measure".
        self.shortest = float(seconds[seconds > 0].min()) if self.from_history else 1e-6
        logs = np.log(np.maximum(seconds, self.shortest)).astype(np.float32)
        del seconds
        holes = np.isnan(logs)
        if holes.any():
            levels = np.nanmean(logs, axis=1, keepdims=True)
            guess = np.subtract(logs, levels, dtype=float)
            estimate(guess)
            np.add(guess, levels, out=logs, where=holes)
        self.mean = logs.mean(axis=0, dtype=float)
        level_variance = float(logs.mean(axis=1).var()) + UNKNOWN_LEVEL_VARIANCE / len(logs)
        noise = NOISE + 1 / (1 + len(logs) - holes.sum(axis=0))
        self.model = Gaussian(logs, noise, level_variance)

    def predict(self, progress: Progress) -> LogSeconds:
        finished = np.array(progress.finished, dtype=np.intp)
        timed = finished[~np.isnan(progress.seconds[finished])][-MOST_OBSERVED:]
        logs = np.log(np.maximum(progress.seconds[timed], self.shortest))
        useful = ~np.isnan(progress.scores[timed])
        forecast = self._given(timed[useful], logs[useful])
        # A failed run was cut short, so it is news only if it still took longer than expected.
        slow = ~useful & (logs > forecast.mean[timed])
        if slow.any():
            return self._given(timed[useful | slow], logs[useful | slow])
        return forecast

    def _given(self, columns: Indices, logs: Floats) -> LogSeconds:
        weights, deviation = self.model.regression(columns)
        return LogSeconds(self.mean + (logs - self.mean[columns]) @ weights, deviation)
