"""Kernel ridge regression, which can learn its own distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from activmetal.sklearn.learners.base import Batch, Effort, Learner, Matrix, Step
from activmetal.sklearn.losses import Array

MOST_ROWS = 3500
ROWS_AT_ONCE = 512
STEPS = 4


@dataclass(frozen=True)
class Kernel(Learner):
    """A step lowers the penalty, or stretches the directions in which the last fit varied most.

    The stretching is that of recursive feature machines: the distance is weighted by the mean
    outer product of the fit's gradients. Time is cubic in the rows, so it samples large tables.

    Attributes:
        gaussian: Whether similarity falls with the squared distance, or with the distance.
        width: The kernel's width, over the typical distance between rows.
        penalty: The first ridge penalty.
        stretch: "columns" to learn a scale for each, "directions" to learn any linear map.
    """

    gaussian: bool = False
    width: float = 2.0
    penalty: float = 1.0
    stretch: str | None = None

    patience = 1
    most_rows = 2 * MOST_ROWS
    rough = True

    def steps(self, train: Batch, valid: Matrix, effort: Effort) -> Iterator[Step]:
        """See `Learner.steps`."""
        rows = np.random.default_rng(effort.seed).permutation(len(train.y))[:MOST_ROWS]
        X, mean, weights = train.X[rows], train.mean, train.weights[rows]
        scale, offset = train.logits_near_mean() if train.classify else (np.float32(1), 0)
        y = scale * (train.y[rows] - mean)
        origin, metric = X.mean(axis=0), np.ones(X.shape[1], np.float32)
        X, penalty = X - origin, self.penalty
        for step in range(STEPS):
            if self.stretch or not step:
                spread = np.sqrt(2 * np.square(_mapped(X, metric)).sum() / len(X))
                metric = metric / (self.width * spread or 1)
                centres = _mapped(X, metric)
                distances = _distances(centres, centres, self.gaussian)
                np.fill_diagonal(distances, 0)
                similarity = np.exp(-distances)
            system = similarity.copy()
            system.flat[:: len(X) + 1] += penalty / np.maximum(weights, 1e-6)
            try:
                factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
            except np.linalg.LinAlgError:
                return  # Single precision allows no lower penalty.
            duals = cho_solve(factor, y, check_finite=False)
            parts = origin, metric, centres, duals, scale * mean + offset, self.gaussian
            yield Machine(*parts)(valid), partial(Machine, *parts)
            if self.stretch:
                slopes = similarity if self.gaussian else _slopes(similarity, distances)
                metric = self._stretched(metric, centres, slopes, duals)
            else:
                penalty /= 6

    def _stretched(self, metric: Array, centres: Array, slopes: Array, duals: Array) -> Array:
        sample = slice(max(200, 2000 // duals.shape[1]))
        slopes = slopes[sample]
        gradients = np.vstack(
            [
                slopes @ (dual * centres) - slopes @ dual * centres[sample]
                for dual in duals.T[..., None]
            ]
        )
        gradients = _mapped(gradients, metric.T)
        if self.stretch == "columns":
            return np.asarray(np.sqrt(np.square(gradients).mean(axis=0)))
        variances, directions = np.linalg.eigh(gradients.T @ gradients)
        return np.asarray(directions * np.sqrt(np.maximum(variances, 0)))


@dataclass(frozen=True)
class Machine:
    """A weighted sum of similarities to the training rows."""

    origin: Array
    metric: Array
    centres: Array
    duals: Array
    intercept: Array
    gaussian: bool

    def __call__(self, X: Matrix) -> Array:
        """The model's outputs for these rows."""
        # Single precision would make a row's result depend on its place in the matrix product.
        points, centres = (
            _mapped(X - self.origin.astype(float), self.metric),
            self.centres.astype(float),
        )
        chunks = np.array_split(points, 1 + len(points) // ROWS_AT_ONCE)
        sums = [np.exp(-_distances(each, centres, self.gaussian)) @ self.duals for each in chunks]
        return np.asarray(np.vstack(sums) + self.intercept)


def _mapped(X: Array, metric: Array) -> Array:
    return np.asarray(X * metric if metric.ndim == 1 else X @ metric)


def _distances(these: Array, those: Array, squared: bool) -> Array:
    result: Array = (-2 * these) @ those.T
    result += np.square(these).sum(axis=1, keepdims=True)
    result += np.square(those).sum(axis=1)
    np.clip(result, 0, 30, out=result)  # Further out come denormal numbers, which are slow.
    return result if squared else np.sqrt(result, out=result)


def _slopes(similarity: Array, distances: Array) -> Array:
    """The Laplace kernel has a cusp, whose slope is taken as 0."""
    return np.divide(similarity, distances, out=np.zeros_like(distances), where=distances > 2e-3)
