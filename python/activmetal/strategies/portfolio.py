"""A greedy portfolio: algorithms that complement one another over the history."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Progress, Task


@dataclass(frozen=True)
class Portfolio:
    """Pick the algorithm that most raises the mean best-so-far over past datasets.

    It ignores the new dataset's scores. Each past row is scaled to 0..1 by "rank" or by "range".
    """

    scale: Literal["rank", "range"] = "rank"

    def __post_init__(self) -> None:
        if self.scale not in ("rank", "range"):
            raise InputError(f"scale must be 'rank' or 'range', not {self.scale!r}")

    def start(self, task: Task) -> Policy:
        rows = pd.DataFrame(task.scores, copy=False)
        if self.scale == "rank":
            rows = rows.rank(axis=1)
        rows = rows.sub(rows.min(axis=1), axis=0)
        scaled = rows.div(rows.max(axis=1), axis=0).to_numpy()
        # A column is judged on the rows where it ran: a hole is not a bad score.
        counts = np.count_nonzero(~np.isnan(scaled), axis=0).clip(1)
        scaled = np.nan_to_num(scaled)

        def policy(progress: Progress) -> Floats:
            chosen = [*progress.scored, *progress.pending]
            reached = scaled[:, chosen].max(axis=1, initial=0, keepdims=True)
            gains: Floats = np.maximum(scaled - reached, 0).sum(axis=0) / counts
            # Equal gains must tie, whatever the order of the sum.
            return gains.round(12)

        return policy
