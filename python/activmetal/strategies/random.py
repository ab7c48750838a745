"""Algorithm 2 of the paper."""

from dataclasses import dataclass

import numpy as np

from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Task


@dataclass(frozen=True)
class Random:
    """Pick uniformly among the algorithms not yet run."""

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        priority = np.random.default_rng(task.seed).random(len(task.candidates))
        return lambda progress: priority
