"""What a strategy is."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from activmetal.arrays import Floats
from activmetal.surrogates.task import Progress, Task

Policy = Callable[[Progress], Floats]
"""Gives each column a priority. The search picks the highest open one."""


@runtime_checkable
class Strategy(Protocol):
    """Options only. All state lives in the policy, so one strategy serves many searches."""

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
