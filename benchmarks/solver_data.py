"""The matrices and the measures that the solver's benchmarks share."""

import numpy as np
from scipy.sparse import csr_array


def history(name: str, hidden: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """The shown and the hidden scores, with larger as better, standardised by those shown."""
    from suite import one_of  # The peers' environment has no activmetal.

    read = one_of("suite", name)
    scores = np.ascontiguousarray(read.sign * read.scores)
    hide = np.random.default_rng(0).random(scores.shape) < hidden
    scores = (scores - np.nanmean(scores[~hide])) / np.nanstd(scores[~hide])
    return np.where(hide, np.nan, scores), np.where(hide, scores, np.nan)


def million() -> tuple[np.ndarray, np.ndarray]:
    """6,000 × 3,700 of rank 10 plus noise: a million known entries, and 110,000 held out."""
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(6000, 10)) @ rng.normal(size=(10, 3700)) / np.sqrt(10)
    scores += 0.5 * rng.normal(size=scores.shape)
    draws = rng.random(scores.shape)
    return np.where(draws > 0.045, np.nan, scores), np.where(draws > 0.995, scores, np.nan)


def sparse_ratings(rows: int, columns: int, per_row: int) -> csr_array:
    """The same kind of matrix at any size, never dense."""
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(rows, 10)), rng.normal(size=(columns, 10)) / np.sqrt(10)
    known = np.array([np.sort(rng.choice(columns, per_row, replace=False)) for _ in range(rows)])
    values = np.array([right[each] @ row for row, each in zip(left, known, strict=True)])
    values += 0.5 * rng.normal(size=values.shape)
    return csr_array(
        (values.ravel(), known.ravel(), np.arange(rows + 1) * per_row), (rows, columns)
    )


def ndcg(scores: np.ndarray, predictions: np.ndarray, k: int = 10) -> float:
    """Mean NDCG@k over each row's known scores, mapped onto relevance 0 to 5."""
    values = []
    for row, predicted in zip(scores, predictions, strict=True):
        y, f = row[~np.isnan(row)], predicted[~np.isnan(row)]
        if len(y) and np.ptp(y) > 0:
            gains = 2 ** (5 * (y - y.min()) / np.ptp(y)) - 1
            discounts = np.where(np.arange(len(y)) < k, 1 / np.log2(np.arange(len(y)) + 2), 0)
            _, tie, counts = np.unique(-f, return_inverse=True, return_counts=True)
            in_order = np.repeat(np.bincount(tie, gains) / counts, counts)  # ties share their gain
            values.append(discounts @ in_order / (discounts @ np.sort(gains)[::-1]))
    return float(np.mean(values))
