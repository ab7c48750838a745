"""Strategies: arrays in, a priority per column out."""

from activmetal.errors import InputError
from activmetal.strategies.auto import Auto
from activmetal.strategies.base import Policy, Strategy
from activmetal.strategies.cofirank import ActiveCofiRank
from activmetal.strategies.landmarks import Landmarks
from activmetal.strategies.median import Median
from activmetal.strategies.portfolio import Portfolio
from activmetal.strategies.random import Random
from activmetal.surrogates.task import Progress, Task
from activmetal.text import nearest

__all__ = [
    "ActiveCofiRank",
    "Auto",
    "Landmarks",
    "Median",
    "Policy",
    "Portfolio",
    "Progress",
    "Random",
    "Strategy",
    "Task",
]

BY_NAME: dict[str, Strategy] = {
    "random": Random(),
    "median": Median(),
    "cofirank": ActiveCofiRank(),
    "landmarks": Landmarks(),
    "portfolio": Portfolio(),
    "auto": Auto(),
}


def resolve(strategy: str | Strategy) -> Strategy:
    """The strategy of that name, or the object itself."""
    if isinstance(strategy, str):
        if strategy not in BY_NAME:
            raise InputError(f"unknown strategy {strategy!r}; {nearest(strategy, BY_NAME)}")
        return BY_NAME[strategy]
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise InputError(f"a strategy is a name or an object with start(task), not {strategy!r}")
    return strategy
