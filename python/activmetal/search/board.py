"""A search as a strategy sees it: columns in place of names."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any

import numpy as np

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.runners.run import Run
from activmetal.strategies import Policy, Progress, Strategy, Task
from activmetal.surrogates.forecast import Forecaster


class Board:
    """A fixed set of columns, the models over them, and what has been told of them.

    All of it follows from the history and the results, so a search may drop it and build another.
    """

    def __init__(self, names: Sequence[Any], task: Task, strategy: Strategy, sign: int) -> None:
        self.names, self.task, self.strategy, self.sign = names, task, strategy, sign
        self.columns = {name: column for column, name in enumerate(names)}
        self.progress = Progress.blank(task.candidates)

    @cached_property
    def forecaster(self) -> Forecaster:
        """The forecasts, which are the same whichever strategy picks."""
        return Forecaster(self.task)

    def with_strategy(self, strategy: Strategy) -> "Board":
        """A board on the same task, with its own copy of what has been told."""
        other = Board(self.names, self.task, strategy, self.sign)
        other.progress = deepcopy(self.progress)
        return other

    def models(self, algorithm: Hashable) -> bool:
        """Whether the board can take a result of this algorithm."""
        return algorithm in self.columns and bool(self.task.modelled[self.columns[algorithm]])

    def priority(self, seconds_left: float | None = None) -> Floats:
        """The strategy's, for each column."""
        self.progress.seconds_left = seconds_left
        priority = np.asarray(self._policy(self.progress), float)
        if priority.shape != (len(self.names),):
            raise InputError(
                f"a policy must return one priority for each of {len(self.names)} columns, "
                f"but that of {self.strategy!r} returned shape {priority.shape}"
            )
        return priority

    def pick(self, seconds_left: float | None) -> Any:
        """The open algorithm of highest priority, or None."""
        if not self.progress.open.any():
            return None
        return self.names[self.task.top(self.priority(seconds_left), self.progress.open)]

    def start(self, algorithm: Hashable) -> None:
        """Mark an algorithm as pending."""
        column = self.columns[algorithm]
        self.progress.open[column] = False
        self.progress.pending.append(column)

    def cancel(self, algorithm: Hashable) -> None:
        """Open a pending algorithm again."""
        column = self.columns[algorithm]
        self.progress.pending.remove(column)
        self.progress.open[column] = self.task.candidates[column]

    def finish(self, run: Run) -> None:
        """Take in a result."""
        column = self.columns[run.algorithm]
        score = None if run.score is None else self.sign * run.score
        self.progress.finish(column, score, run.seconds, self.task.candidates[column])

    @cached_property
    def _policy(self) -> Policy:
        return self.strategy.start(self.task)
