"""Algorithm 3 of the paper."""

from dataclasses import dataclass

from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Task


@dataclass(frozen=True)
class Median:
    """Pick by median score over the history."""

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        return lambda progress: task.medians
