"""Strategies: arrays in, a priority per column out."""

from activmetal.errors import InputError
from activmetal.strategies.base import Policy, Progress, Strategy, Task
from activmetal.strategies.median import Median
from activmetal.strategies.random import Random
from activmetal.text import nearest

__all__ = ["Median", "Policy", "Progress", "Random", "Strategy", "Task"]

BY_NAME: dict[str, Strategy] = {"auto": Median(), "random": Random(), "median": Median()}


def resolve(strategy: str | Strategy) -> Strategy:
    """The strategy of that name, or the object itself."""
    if isinstance(strategy, str):
        if strategy not in BY_NAME:
            raise InputError(f"unknown strategy {strategy!r}; {nearest(strategy, BY_NAME)}")
        return BY_NAME[strategy]
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise InputError(f"a strategy is a name or an object with start(task), not {strategy!r}")
    return strategy
