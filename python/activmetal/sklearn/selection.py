"""Greedy ensemble selection on out-of-fold predictions (Caruana and others, 2004)."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from activmetal.sklearn.losses import Array, Rows, Target, as_logits, probabilities

STEPS = 16
LEAST_WEIGHT = 0.025


def select(predictions: Sequence[Array], target: Target, parts: Rows) -> tuple[Array, Array]:
    """Weigh the configurations.

    The selection is made on each pair of the rows' parts, and the weights are averaged. That
    steadies them, and gives every row a prediction by weights that never saw it.

    Args:
        predictions: Each configuration's predictions for the validation rows.
        target: Those rows' target.
        parts: Those rows' parts.

    Returns:
        The weights, which sum to 1, and the unflattered predictions.
    """
    essences, numbers = essences_of(predictions, target), np.unique(parts).tolist()
    chosen = {}
    for pair in combinations(numbers, 2 if len(numbers) > 2 else 1):
        used = np.isin(parts, pair)
        chosen[pair] = greedy(np.compress(used, essences, axis=1), target[used])
    honest = np.empty_like(predictions[0])
    for part in numbers:
        blind = [each for pair, each in chosen.items() if part not in pair] or [*chosen.values()]
        weights, held = np.mean(blind, axis=0), parts == part
        members = np.flatnonzero(weights).tolist()
        honest[held] = blend(weights[members], [predictions[at][held] for at in members])
    total = np.mean([*chosen.values()], axis=0)
    total[total < min(LEAST_WEIGHT, total.max())] = 0
    return total / total.sum(), honest


def blend(weights: Sequence[float] | Array, predictions: Sequence[Array]) -> Array:
    """The weighted mean of quantities, or of the classes' logits.

    Weights are chosen for the mean of probabilities, which is quicker. That of logits is a little
    better, as one unsure member does not blur it.
    """
    if predictions[0].shape[1] == 1:
        return np.asarray(np.average(predictions, 0, weights))
    return probabilities(np.average([as_logits(each) for each in predictions], 0, weights))


def essences_of(predictions: Sequence[Array], target: Target) -> Array:
    """What `greedy` needs: a row for each configuration, at a scale that suits single precision."""
    essences = np.array([target.essence(each) for each in predictions])
    return np.asarray(essences / (1 if target.classes else np.abs(essences).mean() or 1), "f4")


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
