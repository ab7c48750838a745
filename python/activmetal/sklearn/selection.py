"""Greedy ensemble selection on out-of-fold predictions (Caruana and others, 2004)."""

from collections.abc import Sequence

import numpy as np

from activmetal.sklearn.losses import Array, Rows, Target

STEPS = 16
LEAST_WEIGHT = 0.02


def select(predictions: Sequence[Array], target: Target, parts: Rows) -> tuple[Array, Array]:
    """Weigh the configurations.

    The selection is made once without each part of the rows, and the weights are averaged. That
    steadies them, and gives every row a prediction by weights that never saw it.

    Args:
        predictions: Each configuration's predictions for the validation rows.
        target: Those rows' target.
        parts: Those rows' parts.

    Returns:
        The weights, which sum to 1, and the unflattered predictions.
    """
    essences = np.array([target.essence(each) for each in predictions])
    essences = (essences / (1 if target.classes else np.abs(essences).mean() or 1)).astype("f4")
    total, honest = np.zeros(len(predictions)), np.empty_like(predictions[0])
    for part in np.unique(parts):
        held = parts == part
        used = held if held.all() else ~held
        weights = greedy(np.compress(used, essences, axis=1), target[used])
        honest[held] = sum(
            weights[at] * predictions[at][held] for at in np.flatnonzero(weights).tolist()
        )
        total += weights
    total[total < min(LEAST_WEIGHT * total.sum(), total.max())] = 0
    return total / total.sum(), honest


def greedy(essences: Array, target: Target) -> Array:
    """Add the configuration that helps most, with repeats, and keep the best mixture seen."""
    row_weights = target.weights.astype(essences.dtype)
    mixed, picks, losses = np.zeros_like(essences[0]), [], []
    for count in range(1, STEPS + 1):
        trials = target.row_losses((mixed + essences) / count) @ row_weights
        picks.append(trials.argmin())
        losses.append(trials.min())
        mixed += essences[picks[-1]]
    best = picks[: np.argmin(losses) + 1]
    return np.bincount(best, minlength=len(essences)) / len(best)
