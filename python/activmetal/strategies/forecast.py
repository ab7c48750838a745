import numpy as np


class Forecaster:
    def __init__(self, task):
        self.n = len(task.candidates)

    def quantiles(self, progress, levels):
        return np.full((len(levels), self.n), np.nan)

    def seconds(self, progress):
        return np.full(self.n, np.nan)

    def chance_of_better(self, progress):
        return float(progress.open.sum() / (progress.open.sum() + len(progress.scored)))
