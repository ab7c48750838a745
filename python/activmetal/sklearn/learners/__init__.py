"""Families of models. Each improves in steps, so that it can be stopped at its best, or in time."""

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Model
from activmetal.sklearn.learners.boosting import Boosting
from activmetal.sklearn.learners.forest import Forest
from activmetal.sklearn.learners.kernel import Kernel
from activmetal.sklearn.learners.linear import Linear
from activmetal.sklearn.learners.network import Network

__all__ = [
    "Batch",
    "Boosting",
    "Effort",
    "Forest",
    "Kernel",
    "Learner",
    "Linear",
    "Matrix",
    "Model",
    "Network",
]
