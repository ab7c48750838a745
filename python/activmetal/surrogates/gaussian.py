"""A Gaussian model of a row, whose covariance is never formed as a whole."""

from functools import lru_cache

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.normalized import Compact

MOST_OBSERVED = 64
"""More observations than this cost time and add little."""


class Gaussian:
    """A new row varies as the past rows do, around a level of its own, plus independent noise.

    `noise` is each column's own variance, as a share of a typical column's.
    """

    def __init__(self, rows: Compact, noise: Floats, level_variance: float) -> None:
        shapes = rows - rows.mean(axis=1, keepdims=True)
        spread = float(np.mean(np.square(shapes)))
        shapes -= shapes.mean(axis=0)
        shapes /= np.sqrt(len(rows))
        variance = np.einsum("ij,ij->j", shapes, shapes).astype(float)
        # With few rows the variance is unknown, and the columns' spread stands in for it.
        typical = variance.mean() + spread / len(rows) + 1e-12
        own = noise * (variance + typical) / 2
        self.variance = variance + own + level_variance

        @lru_cache(maxsize=2 * MOST_OBSERVED)
        def covariances(column: int) -> Floats:
            row: Floats = (shapes[:, column] @ shapes).astype(float) + level_variance
            row[column] += own[column]
            return row

        self._covariances = covariances

    def regression(self, observed: Indices) -> tuple[Floats, Floats]:
        """The weight of each observed column in each prediction, and the deviations left."""
        covariances = np.array([self._covariances(column) for column in observed.tolist()])
        covariances = covariances.reshape(len(observed), len(self.variance))
        weights = np.linalg.inv(covariances[:, observed]) @ covariances
        left = self.variance - np.einsum("ij,ij->j", weights, covariances)
        return weights, np.sqrt(np.maximum(left, 1e-12 * self.variance))
