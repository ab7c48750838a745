"""Ridge and logistic regression, on dense or sparse features."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Step
from activmetal.sklearn.losses import Array

PENALTIES = 9
TOLERANCE = 1e-5


@dataclass(frozen=True)
class Linear(Learner):
    """A step lowers the penalty, and solves again from the last solution.

    Attributes:
        penalty: The first and strongest penalty on the squared coefficients.
        squared: Whether classes too are fitted by least squares.
    """

    penalty: float = 300
    squared: bool = False

    patience = 2
    most_hurry = 2
    rough = True

    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """See `Learner.steps`."""
        scale: Any = np.float32(1)
        offset: Any = np.float32(0)
        if self.squared and train.classify:
            scale, offset = train.logits_near_mean()
            train = Batch(train.X, train.y, train.weights)
        solver = Solver(train)
        iterations = round((16 if sparse.issparse(train.X) else 40) / effort.hurry)
        for step in range(PENALTIES):
            plane = solver.solve(self.penalty / 4**step, iterations)
            scaled = partial(Plane, scale * plane.coefficients, scale * plane.intercept + offset)
            yield scaled()(valid), scaled


@dataclass(frozen=True)
class Plane:
    """A linear function of the features."""

    coefficients: Array
    intercept: Array

    def __call__(self, X: Matrix) -> Array:
        """The model's outputs for these rows."""
        return np.asarray(X @ self.coefficients + self.intercept)


class Solver:
    """Conjugate gradients with a diagonal preconditioner, and a Newton step along each direction.

    An iteration costs two products with the features and little else, which on text is several
    times less than in the general solvers.
    """

    def __init__(self, train: Batch) -> None:
        self.train = train
        rows, columns = train.X.shape
        self.weights = train.weights[:, None]
        self.squares = (train.X * train.X).T
        # The last row is the intercept, which has no penalty.
        self.point = np.zeros((columns + 1, train.y.shape[1]), np.float32)
        self.point[-1] = train.outputs_for(train.mean)
        self.outputs = np.tile(self.point[-1], (rows, 1))

    def solve(self, penalty: float, iterations: int) -> Plane:
        """Move towards the optimum for this penalty."""
        train, point = self.train, self.point
        expected = train.expected(self.outputs)
        curvature = self.weights * (expected * (1 - expected) + 1e-3 if train.classify else 1)
        diagonal = np.vstack([self.squares @ curvature + penalty, curvature.sum(axis=0)])
        transposed, least = train.X.T, TOLERANCE * penalty**0.5
        direction, last_gradient, last_size = np.zeros_like(point), np.zeros_like(point), 1.0
        for _ in range(iterations):
            errors = self.weights * (expected - train.y)
            gradient = np.vstack([transposed @ errors + penalty * point[:-1], errors.sum(axis=0)])
            scaled = gradient / diagonal
            size = np.vdot(scaled, gradient)
            if size < least:
                break
            direction *= max(0, size - np.vdot(scaled, last_gradient)) / last_size
            direction -= scaled
            last_gradient, last_size = gradient, size
            change = train.X @ direction[:-1] + direction[-1]
            bend = self._bend(expected, change) + penalty * np.vdot(direction[:-1], direction[:-1])
            length = -np.vdot(gradient, direction) / (bend + 1e-12)
            if train.classify:  # The quadratic model of the log loss holds only nearby.
                length /= max(1, abs(length) * np.abs(change).max() / 4)
            point += length * direction
            self.outputs += length * change
            expected = train.expected(self.outputs)
        return Plane(point[:-1].copy(), point[-1].copy())

    def _bend(self, expected: Array, change: Array) -> float:
        """The second derivative of the loss as the outputs move by `change`."""
        if not self.train.classify:
            return float(np.vdot(self.weights * change, change))
        tilted = expected * change
        means = tilted.sum(axis=1, keepdims=True)
        return max(
            0, float(np.vdot(self.weights * tilted, change) - np.vdot(self.weights * means, means))
        )
