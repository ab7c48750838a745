"""Slow and obvious NumPy versions of the mathematics, to check the solver against."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment


def squared_loss(f, y):
    return np.sum((f - y) ** 2), 2 * (f - y)


def ordinal_loss(f, y):
    weights = np.maximum(y[None, :] - y[:, None], 0)  # [worse, better]
    margins = 1 + f[:, None] - f[None, :]
    active = weights * (margins > 0)
    return np.sum(active * margins), active.sum(axis=1) - active.sum(axis=0)


def ndcg_terms(y, ndcg_k=10, ndcg_exponent=-0.25, ndcg_rescale=True):
    """The gains, normalised discounts, position weights and each entry's true weight."""
    positions = np.arange(1.0, len(y) + 1)
    gains = 2 ** (5 * (y - y.min()) / np.ptp(y) if ndcg_rescale else y) - 1
    discounts = np.where(positions <= (ndcg_k or len(y)), 1 / np.log2(positions + 1), 0)
    weights, descending = positions**ndcg_exponent, np.sort(y)[::-1]
    true_weights = np.array([weights[descending == score].mean() for score in y])
    return gains, discounts / (discounts @ np.sort(gains)[::-1]), weights, true_weights


def ndcg_loss(f, y, **options):
    if len(set(y)) < 2:
        return 0.0, np.zeros(len(y))
    gains, discounts, weights, true_weights = ndcg_terms(y, **options)
    benefits = np.outer(f, weights) - np.outer(gains, discounts)
    entries, positions = linear_sum_assignment(benefits, maximize=True)
    value = 1 + benefits[entries, positions].sum() - true_weights @ f
    return value, weights[positions] - true_weights


def row_loss(model, f, y):
    if model.loss == "ndcg":
        options = {k: v for k, v in model.get_params().items() if k.startswith("ndcg")}
        return ndcg_loss(f, y, **options)
    return {"squared": squared_loss, "ordinal": ordinal_loss}[model.loss](f, y)


def objective(model, scores):
    """A fitted model's objective, and its gradient for each kind of learned parameter."""
    known = ~np.isnan(scores)
    counts = np.maximum(known.sum(axis=1), 1)
    weights = (counts / counts.max()) ** model.adaptive_exponent
    rows, cols, offsets = model.row_factors_, model.col_factors_, model.row_offsets_
    predictions = rows @ cols.T + offsets[:, None] + model.col_offsets_
    value, slopes = 0.0, np.zeros(scores.shape)
    for i, mask in enumerate(known):
        loss, slope = row_loss(model, predictions[i, mask], scores[i, mask])
        value += weights[i] * loss
        slopes[i, mask] = weights[i] * slope

    reg = model.reg_
    col_reg = model.col_reg or reg
    shares = known / counts[:, None]
    own = rows - shares @ model.graph_factors_ if model.graph_kernel else rows
    parts = [(own, reg, slopes @ cols), (cols, col_reg, slopes.T @ rows)]
    if model.graph_kernel:
        parts.append((model.graph_factors_, reg, shares.T @ slopes @ cols))
    if model.row_offsets:
        parts.append((offsets, reg, slopes.sum(axis=1)))
    if model.col_offsets:
        parts.append((model.col_offsets_, col_reg, slopes.sum(axis=0)))
    value += sum(weight / 2 * np.sum(part**2) for part, weight, _ in parts)
    return value, [gradient + weight * part for part, weight, gradient in parts]


def squared_optimum(scores, rank, reg):
    """The least objective for a full matrix and its predictions: a shrunk, truncated SVD."""
    left, values, right = np.linalg.svd(scores, full_matrices=False)
    kept = np.maximum(values - reg / 2, 0) * (np.arange(len(values)) < rank)
    return np.sum((values - kept) ** 2) + reg * kept.sum(), (left * kept) @ right


def mean_ndcg(scores, predictions):
    values = []
    for y, f in zip(scores, predictions, strict=True):
        gains, discounts, *_ = ndcg_terms(y)
        values.append(discounts @ gains[np.argsort(-f)])
    return np.mean(values)


@pytest.fixture(scope="session")
def reference():
    functions = row_loss, ndcg_terms, objective, squared_optimum, mean_ndcg
    return SimpleNamespace(**{function.__name__: function for function in functions})


@pytest.fixture(scope="session")
def low_rank():
    """Make a noisy matrix of rank 3 with a share of holes."""

    def make(rows=30, columns=17, holes=0.0, seed=0):
        rng = np.random.default_rng(seed)
        scores = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, columns)) / 3**0.5
        scores += 0.2 * rng.normal(size=scores.shape)
        scores[rng.random(scores.shape) < holes] = np.nan
        return scores

    return make


@pytest.fixture
def suite(data):
    """Load a published history, with larger as better, standardised."""

    def load(name, holes=0.0):
        about = json.loads((data / "suite" / "suite.json").read_text())[name]
        scores = pd.read_csv(data / "suite" / name / "scores.csv", index_col=0).to_numpy()
        scores = scores * (1 if about["direction"] == "maximize" else -1)
        scores[np.random.default_rng(0).random(scores.shape) < holes] = np.nan
        return (scores - np.nanmean(scores)) / np.nanstd(scores)

    return load
