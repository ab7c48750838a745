"""A Gaussian model of a row, whose covariance is never formed as a whole."""

from functools import lru_cache

import numpy as np

from activmetal.arrays import Floats, Indices
from activmetal.surrogates.tables import Compact

MOST_OBSERVED = 32
"""More observations than this cost time and add little."""


class Gaussian:
    """The covariance `factors.T @ factors + diag(own) + level_variance`.

    Args:
        factors: Past rows × columns, centred.
        own: The variance that each column shares with no other.
        level_variance: The variance of a constant that is added to the whole row.
    """

    def __init__(self, factors: Compact, own: Floats, level_variance: float) -> None:
        self.factors = factors
        self.variance = variance = squares(factors) + own + level_variance

        @lru_cache(maxsize=4 * MOST_OBSERVED)
        def covariances(column: int) -> Floats:
            row: Floats = (factors[:, column] @ factors).astype(float) + level_variance
            row[column] = variance[column]
            return row

        @lru_cache(maxsize=1)
        def regression(observed: tuple[int, ...]) -> tuple[Floats, Floats, Floats]:
            across = np.array([covariances(column) for column in observed])
            across = across.reshape(len(observed), len(variance))
            precision = np.linalg.inv(across[:, list(observed)])
            slopes = precision @ across
            left = variance - np.einsum("ij,ij->j", slopes, across)
            return slopes, np.sqrt(np.maximum(left, 1e-12 * variance)), precision

        self._regression = regression

    def regression(self, observed: Indices) -> tuple[Floats, Floats]:
        """The weight of each observed column in each prediction, and the deviations left."""
        return self._regression(tuple(observed.tolist()))[:2]

    def precision(self, observed: Indices) -> Floats:
        """The inverse of the observed columns' covariance."""
        return self._regression(tuple(observed.tolist()))[2]


def shapes(rows: Compact, noise: Floats) -> tuple[Compact, Floats]:
    """The factors of rows without their levels, and own variances of `noise` times typical ones."""
    factors = rows - rows.mean(axis=1, keepdims=True)
    means = factors.mean(axis=0)
    factors -= means
    factors /= np.float32(np.sqrt(len(rows)))
    variance = squares(factors)
    # With few rows the variance is unknown, and the columns' spread stands in for it.
    typical = variance.mean() + float(np.mean(variance + means**2)) / len(rows) + 1e-12
    return factors, noise * (variance + typical) / 2


def squares(table: Compact) -> Floats:
    """Each column's sum of squares."""
    return np.asarray(np.einsum("ij,ij->j", table, table), float)
