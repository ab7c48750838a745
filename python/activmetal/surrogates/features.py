"""Which past datasets resemble the new one by their features, and whether that matters."""

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.task import Task

STRENGTHS = np.array([0.0, 1, 2, 4, 8, 16])
"""The log weight that a dataset at a typical distance may lose."""
FOLDS, FEW = 5, 20
MOST_ROWS, MOST_COLUMNS = 400, 400
FIRST_PICKS = 3


def resemblance(task: Task) -> Floats:
    """The log of a prior weight for each row of the normalised scores.

    Features count as far as they explain which algorithms do well. Cross-validation over the past
    datasets then chooses how sharply to prefer near ones, which may be not at all.
    """
    past = task.shared(NormalizedScores)
    if task.features is None or task.new_features is None:
        return np.zeros(len(past))
    members = pd.DataFrame(task.features)
    members["row"] = pd.Index(past.datasets).get_indexer(pd.Index(past.panel.originals))
    # Copies flatter the cross-validation. But where the datasets are of a few kinds, and so nearly
    # all copies, they are the only evidence of which features go with which kind.
    members = members[members["row"] >= 0] if len(past) < FEW else members.iloc[past.datasets]
    row_of = members.pop("row").to_numpy()
    if len(row_of) < FOLDS:
        return np.zeros(len(past))
    ranks = _ranks(members, task.new_features)
    points = ((ranks - ranks.mean()) / ranks.std()).to_numpy()
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(row_of))[:MOST_ROWS]
    columns = rng.permutation(len(past.columns))[:MOST_COLUMNS]
    utility = np.clip(past.utility[np.ix_(row_of[rows], columns)], -1, 0).astype(float)
    picks = min(FIRST_PICKS, max(1, len(columns) // 5))

    gains = np.empty((len(STRENGTHS), len(rows)))
    for fold in range(FOLDS):
        held = np.arange(len(rows)) % FOLDS == fold
        known = points[rows[~held]]
        distances = _distances(points[rows[held]], known, _relevance(known, utility[~held]))
        votes = np.exp(-STRENGTHS[:, None, None] * distances) @ (1 + utility[~held])
        first = np.argsort(-votes, axis=2)[..., :picks]
        gains[:, held] = np.take_along_axis(utility[held][None], first, 2).mean(axis=2)
    gains -= gains[0]
    # A strength has to win by more than its standard error.
    sure = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(len(rows))
    distances = _distances(points[-1:], points[:-1], _relevance(points[rows], utility))
    weights = np.bincount(row_of, np.exp(-STRENGTHS[sure.argmax()] * distances[0]))
    return np.asarray(np.log(weights + 1e-300)) if sure.argmax() else np.zeros(len(past))


def _ranks(past: pd.DataFrame, new: Floats) -> pd.DataFrame:
    """Each feature's ranks. The new dataset comes last, placed by how near its neighbours are."""
    ranks = past.rank()
    placed = np.full(len(new), np.nan)
    for feature, value in enumerate(new):
        if len(known := past[feature].dropna().sort_values()):
            placed[feature] = np.interp(
                np.arcsinh(value), np.arcsinh(known), ranks[feature][known.index]
            )
    return pd.DataFrame(np.vstack([ranks, placed]))


def _relevance(points: Floats, utility: Floats) -> Floats:
    """For each feature, how much more of the utilities a parabola in it explains than chance."""
    utility = utility - utility.mean(axis=0)
    explained = np.zeros(points.shape[1])
    for term in (points, points**2):
        known = ~np.isnan(term)
        term = np.where(known, term - np.nansum(term, axis=0) / known.sum(axis=0).clip(1), 0)
        lengths = np.sum(term**2, axis=0)
        ratio = np.sum((term.T @ utility) ** 2, axis=1) / (lengths * np.sum(utility**2) + 1e-9)
        explained += np.maximum(len(points) * ratio - 1, 0)
    return np.asarray(explained + 1e-9)


def _distances(new: Floats, past: Floats, relevance: Floats) -> Floats:
    """New × past: about 1 for two unrelated datasets, less each new one's least."""
    # A hole is a draw from the feature's values: its mean is 0, and its mean square 1.
    new_squares, past_squares = (np.nan_to_num(each**2, nan=1) @ relevance for each in (new, past))
    products = (np.nan_to_num(new) * relevance) @ np.nan_to_num(past).T
    distances = (np.add.outer(new_squares, past_squares) - 2 * products) / (
        2 * relevance.sum() or 1
    )
    distances = np.sqrt(np.maximum(distances, 0))
    return np.asarray(distances - distances.min(axis=1, keepdims=True))
