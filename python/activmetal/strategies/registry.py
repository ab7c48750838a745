"""Strategies by name."""

from activmetal.errors import InputError
from activmetal.strategies.base import Strategy
from activmetal.text import nearest

BY_NAME: dict[str, Strategy] = {}
"""The package fills this in, so that one strategy can name another without importing them all."""


def resolve(strategy: str | Strategy) -> Strategy:
    """The strategy of that name, or the object itself."""
    if isinstance(strategy, str):
        if strategy not in BY_NAME:
            raise InputError(f"unknown strategy {strategy!r}; {nearest(strategy, BY_NAME)}")
        return BY_NAME[strategy]
    if isinstance(strategy, type) or not isinstance(strategy, Strategy):
        raise InputError(f"a strategy is a name or an object with start(task), not {strategy!r}")
    return strategy
