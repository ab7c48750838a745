"""The measures that a configuration can ask for."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]

_BLOCK = 2**14  # pairs predicted at once, which keeps their factors in the cache


class Ratings:
    """Known entries, against which predictions are measured."""

    def __init__(self, matrix: csr_array, k: int, rescale: bool) -> None:
        """NDCG counts `k` positions, or all if 0. `rescale` maps each row onto relevance 0 to 5."""
        self.values: Floats = matrix.data
        self.columns = matrix.indices
        counts = np.diff(matrix.indptr)
        self.counts, self.starts = counts[counts > 0], matrix.indptr[:-1][counts > 0]
        self.rows = np.repeat(np.arange(len(counts)), counts)
        self.k, self.rescale = k, rescale

    def predicted(self, rows: Floats, cols: Floats) -> Floats:
        """The product of two factor matrices, at the known entries."""
        predictions = np.empty_like(self.values)
        for start in range(0, len(predictions), _BLOCK):
            block = slice(start, start + _BLOCK)
            pairs = rows.take(self.rows[block], axis=0), cols.take(self.columns[block], axis=0)
            predictions[block] = np.einsum("ik,ik->i", *pairs)
        return predictions

    def rmse(self, predictions: Floats) -> float:
        """The root of the mean squared error."""
        return float(np.sqrt(np.mean((predictions - self.values) ** 2)))

    def binary(self, predictions: Floats) -> dict[str, float]:
        """The accuracy and the four counts, with ratings and predictions above zero as positive."""
        right, positive = (predictions > 0) == (self.values > 0), predictions > 0
        counts = np.bincount(2 * right + positive, minlength=4).tolist()
        names = "FalseNegatives", "FalsePositives", "TrueNegatives", "TruePositives"
        return {"Accuracy": float(right.mean())} | dict(zip(names, counts, strict=True))

    def ndcg(self, predictions: Floats) -> float:
        """The mean over the rows that have any gain."""
        counted = self._ideal > 0
        if not counted.any():
            return float("nan")
        return float(np.mean(self._dcg(predictions)[counted] / self._ideal[counted]))

    @cached_property
    def _gains(self) -> Floats:
        """2^relevance − 1, divided by a constant for each row so that it cannot overflow."""
        relevance, top = self.values, self._spread(np.maximum)
        if self.rescale:
            low = self._spread(np.minimum)
            relevance = 5 * (relevance - low) / np.where(top > low, top - low, 1)
            top = np.full_like(top, 5)
        gains: Floats = -np.exp2(relevance - top) * np.expm1(-relevance * np.log(2))
        return gains

    @cached_property
    def _discounts(self) -> Floats:
        positions = np.arange(len(self.values)) - np.repeat(self.starts, self.counts)
        return np.where(positions < (self.k or np.inf), 1 / np.log2(positions + 2), 0)

    @cached_property
    def _ideal(self) -> Floats:
        return self._dcg(self.values)

    def _spread(self, reduction: np.ufunc) -> Floats:
        return np.repeat(reduction.reduceat(self.values, self.starts), self.counts)

    def _dcg(self, predictions: Floats) -> Floats:
        # Two plain sorts are several times faster than np.lexsort.
        size, by_prediction = len(predictions), np.argsort(-predictions)
        order = by_prediction[np.sort(self.rows[by_prediction] * size + np.arange(size)) % size]
        return np.add.reduceat(self._gains[order] * self._discounts, self.starts)
