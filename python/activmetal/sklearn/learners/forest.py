"""Random forests and extremely randomised trees."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Step
from activmetal.sklearn.losses import Array, as_logits

TREES, STEPS = 40, 8
"""An ensemble's other members steady a forest, so it needs few trees."""
MOST_LEAVES = 4000
"""It bounds the size of the model."""


@dataclass(frozen=True)
class Forest(Learner):
    """A step adds trees. Least squares on the classes' 0/1 columns is the Gini criterion.

    Attributes:
        extra: Whether thresholds are drawn at random, in place of rows.
        column_share: The share of the columns that a split may use.
        leaf_rows: The fewest rows in a leaf.
    """

    extra: bool = True
    column_share: float = 0.5
    leaf_rows: int = 1

    patience = STEPS
    most_hurry = 2

    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """See `Learner.steps`."""
        random = np.random.RandomState(effort.seed)
        rows, X, y = len(train.y), np.asfortranarray(train.X), train.y.astype(float)
        trees: list[Any] = []
        total = np.zeros((len(valid), y.shape[1]))
        for _ in range(STEPS):
            for _ in range(round(TREES / effort.hurry / STEPS)):
                tree = DecisionTreeRegressor(
                    splitter="random" if self.extra else "best",
                    max_features=self.column_share,
                    min_samples_leaf=max(self.leaf_rows, rows // MOST_LEAVES),
                    random_state=random,
                )
                draws = (
                    1 if self.extra else np.bincount(random.randint(rows, size=rows), None, rows)
                )
                trees.append(tree.fit(X, y, train.weights * draws, check_input=False).tree_)
                total += trees[-1].predict(valid).reshape(total.shape)
            forest = partial(Average, trees.copy(), train.mean if train.classify else None)
            yield forest().outputs(total), forest


@dataclass(frozen=True)
class Average:
    """The mean of trees. The classes' `shares` get a small vote, so that no chance is zero."""

    trees: list[Any]
    shares: Array | None

    def __call__(self, X: Matrix) -> Array:
        """The model's outputs for these rows."""
        return self.outputs(sum(tree.predict(X).reshape(len(X), -1) for tree in self.trees))

    def outputs(self, total: Any) -> Array:
        """The outputs for this sum of the trees' predictions."""
        if self.shares is None:
            return np.asarray(total / len(self.trees))
        chances = (total + 0.3 * self.shares) / (len(self.trees) + 0.3)
        return as_logits(np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances)
