"""Algorithm 4 of the paper."""

from dataclasses import dataclass

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.cofirank import CofiRank
from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Progress, Task

PAPER_REG = 5.0
FARTHEST = 1e40
"""In deviations. The solver refuses scores whose powers could overflow."""


@dataclass(frozen=True)
class UsesCofiRank:
    """`reg` defaults to the paper's 5 for the squared loss, and otherwise to the loss's own."""

    loss: str = "squared"
    rank: int = 10
    reg: float | None = None


@dataclass(frozen=True)
class ActiveCofiRank(UsesCofiRank):
    """Pick the best median, then the best prediction of a CofiRank refitted after every score."""

    def start(self, task: Task) -> Policy:
        fit = StackedFit(task, self)
        priority, fitted = task.medians, 0

        def policy(progress: Progress) -> Floats:
            nonlocal priority, fitted
            # A fit per score, also when several arrive at once: a resumed search then takes the
            # same warm starts, and so makes the same picks.
            for column in progress.scored[fitted:, None]:
                priority = fit.add(column, progress.scores[column])
                fitted += 1
            return priority

        return policy


class StackedFit:
    """CofiRank on the standardised history with the new row beneath it."""

    def __init__(self, task: Task, options: UsesCofiRank) -> None:
        known = task.scores[~np.isnan(task.scores)]
        self.mean = float(known.mean()) if known.size else 0.0
        self.deviation = float(known.size and known.std()) or 1.0
        new_row = np.full(len(task.candidates), np.nan)
        self.stacked = np.vstack([(task.scores - self.mean) / self.deviation, new_row])
        reg = PAPER_REG if options.reg is None and options.loss == "squared" else options.reg
        self.model = CofiRank(options.loss, options.rank, reg, seed=task.seed, n_threads=1)
        self.factors: tuple[Floats, Floats] | None = None
        self.medians = task.medians

    def add(self, columns: Indices, scores: Floats) -> Floats:
        """Refit with these scores, starting from the last fit, and predict the new row."""
        new_row = self.stacked[-1]
        new_row[columns] = ((scores - self.mean) / self.deviation).clip(-FARTHEST, FARTHEST)
        if self.model.loss != "squared" and np.nanmin(new_row) == np.nanmax(new_row):
            return self.medians  # A ranking loss learns nothing from a row without an order.
        self.model.fit(self.stacked, init=self.factors)
        self.factors = self.model.row_factors_, self.model.col_factors_
        predicted: Floats = self.model.col_factors_ @ self.model.row_factors_[-1]
        return predicted
