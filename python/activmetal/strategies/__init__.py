"""Strategies: arrays in, a priority per column out."""

from activmetal.strategies.auto import Auto
from activmetal.strategies.base import Policy, Strategy
from activmetal.strategies.cofirank import ActiveCofiRank
from activmetal.strategies.landmarks import Landmarks
from activmetal.strategies.median import Median
from activmetal.strategies.portfolio import Portfolio
from activmetal.strategies.random import Random
from activmetal.strategies.registry import BY_NAME, resolve
from activmetal.surrogates.task import Progress, Task

__all__ = [
    "BY_NAME",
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
    "resolve",
]

BY_NAME |= {
    "random": Random(),
    "median": Median(),
    "cofirank": ActiveCofiRank(),
    "landmarks": Landmarks(),
    "portfolio": Portfolio(),
    "auto": Auto(),
}
