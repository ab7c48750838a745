"""A study's scores on a scale that a Gaussian process suits, whatever their units and outliers."""

from functools import lru_cache

import numpy as np

from activmetal.arrays import Floats, Indices

DRAWS = 32


def warped(scores: Floats, mean: Floats, root: Floats | float) -> Floats:
    """Values in the order of the scores, spread as a normal prior expects at their points.

    Plain normal scores would call half of a tuner's runs bad, though all lie in a good region.
    Half of the spacing follows the ranks, and half the scores' own distances below their best,
    which tell a plateau from a peak.

    Args:
        scores: Larger is better.
        mean: The prior's, at each score's point.
        root: A square root of its covariance, or one deviation.
    """
    errors = np.dot(root, _draws(len(scores)))
    expected = np.sort(mean[:, None] + errors, axis=0).mean(axis=1)
    _, group, counts = np.unique(scores, return_inverse=True, return_counts=True)
    by_rank: Floats = (np.add.reduceat(expected, counts.cumsum() - counts) / counts)[group]
    if len(counts) < 3:
        return by_rank
    gaps = scores.max() / 2 - scores / 2  # Halves cannot overflow.
    typical = np.median(gaps) or np.median(gaps[gaps > 0])
    beyond = np.log(np.maximum(gaps, typical)) - np.log(typical)
    gaps = np.minimum(gaps, typical) / typical + np.log1p(beyond)
    by_gap = by_rank.mean() + (gaps.mean() - gaps) * by_rank.std() / gaps.std()
    blend: Floats = (by_rank + by_gap) / 2
    return blend


@lru_cache(maxsize=8)
def _draws(count: int) -> Floats:
    draws = np.random.default_rng(0).standard_normal((count, DRAWS // 2))
    return np.hstack([draws, -draws])


class Unwarp:
    """From the scale of `warped` back to the scores' own, by interpolation.

    Above the best score it rises slowly, and below the worst it stays level.
    """

    def __init__(self, values: Floats, scores: Floats) -> None:
        values, scores = np.sort(values), np.sort(scores)
        middle = np.searchsorted(scores, scores[-1]) // 2
        rise = scores[-1] / 2 - scores[middle] / 2
        with np.errstate(over="ignore"):
            beyond = min(scores[-1] + 2 * rise, np.finfo(float).max)
        self._values = np.append(values, values[-1] + 3 * (values[-1] - values[middle]))
        self._scores = np.append(scores, beyond)

    def __call__(self, values: Floats) -> Floats:
        """The scores that these values stand for."""
        return np.interp(values, self._values, self._scores)


def best_and_spread(scores: Floats, most: int) -> Indices:
    """At most so many positions: the very best, and the others evenly spaced by rank."""
    if len(scores) <= most:
        return np.arange(len(scores))
    order, best = np.argsort(-scores, kind="stable"), most // 4
    others = np.linspace(best, len(scores) - 1, most - best).astype(np.intp)
    return np.sort(np.append(order[:best], order[others]))
