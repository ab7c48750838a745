"""Telling an outage, in which any run would fail, from algorithms that crash."""

import math
from collections import Counter
from collections.abc import Container
from typing import Any

from activmetal.runners.run import Run

QUICK_SECONDS = 60


class Streak:
    """The quick failures since the last sign that the set-up works: a success that began later.

    Args:
        limit: How many of one kind make an outage.
        retried: Algorithms whose failure was doubted before. Each that fails again lets the streak
            grow, so that resuming gets past any number of real crashes.
    """

    def __init__(self, limit: float, retried: Container[Any]) -> None:
        self._limit, self._retried = limit, retried
        self._failures: list[Run] = []
        self._before: dict[Any, int] = {}
        self._confirmed = 0

    def started(self, algorithm: Any) -> None:
        """Note which failures this run's success would confirm."""
        self._before[algorithm] = len(self._failures)

    def finished(self, run: Run) -> None:
        """Lengthen or shorten the streak."""
        before = self._before.pop(run.algorithm)
        if run.score is not None:
            self._confirmed = max(self._confirmed, before)
        elif run.timeout is None and (run.seconds or 0) < QUICK_SECONDS and self._limit < math.inf:
            self._failures.append(run)

    def is_too_long(self) -> bool:
        """Whether to start no more runs."""
        runs = self._failures[self._confirmed :]
        return _alike(runs) >= self._limit + 2 * sum(run.algorithm in self._retried for run in runs)

    def outage(self, scored: bool) -> list[Run]:
        """The failures that must not count, once nothing runs. With no score, two are suspect."""
        runs = self._failures[self._confirmed :]
        new = any(run.algorithm not in self._retried for run in runs)
        return (
            runs if new and _alike(runs) >= (self._limit if scored else min(2, self._limit)) else []
        )


def _alike(runs: list[Run]) -> int:
    """The most that share an exception's type or an exit status."""
    return max(Counter(str(run.cause).partition(":")[0] for run in runs).values(), default=0)
