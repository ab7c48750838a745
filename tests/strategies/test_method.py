"""The formulas of docs/method.md, written out plainly, against the code."""

import re
from dataclasses import asdict
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import activmetal as am
from activmetal.surrogates.constants import Constants
from activmetal.surrogates.normalized import NormalizedScores
from activmetal.surrogates.predictive import EVENLY, Predictive

PAGE = (Path(__file__).resolve().parents[2] / "docs" / "method.md").read_text()
SEEN, PENDING = [4, 0, 7], 2


def table_after(heading):
    lines = PAGE[PAGE.index(heading) :].split("\n\n")[0].splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


NAMES, _, VALUES = table_after("| order |")
K = dict(zip(NAMES, map(float, VALUES), strict=True))


@pytest.fixture
def case(realistic):
    row, *past = realistic(rows=25, columns=10)
    search = am.Search(am.History(np.array(past), "maximize"))
    for column in SEEN:
        search.tell(column, row[column])
    search._state.board.start(PENDING)
    return np.array(past), row, search._state.board


def utility(past):
    top = past.max(axis=1, keepdims=True)
    g = (top - past) / (top - np.median(past, axis=1, keepdims=True))
    return -np.minimum(g, 1) - np.log(1 + np.log(np.maximum(g, 1)))


def weights(past, row, level):
    d = sum(
        np.abs(np.sign(past[:, j] - past[:, k]) - np.sign(row[j] - row[k])) / 2
        for j, k in combinations(SEEN, 2)
    )
    distance = np.abs(level(past[:, SEEN]) - level(row[SEEN])).mean(axis=1)
    w = np.exp(-K["order"] * d / len(SEEN) ** 0.7) * (0.04 + distance) ** -K["level"]
    return w / w.sum()


def test_the_page_has_the_constants():
    assert asdict(Constants()) == K


def test_utility_and_level(case):
    past, _, board = case
    normalized = board.task.shared(NormalizedScores)
    np.testing.assert_allclose(normalized.utility, utility(past), atol=1e-5)
    # The code takes the quartiles from a sample.
    level = np.arctan((past - np.median(past)) / (0.8 * stats.iqr(past))) / np.pi
    np.testing.assert_allclose(normalized.levels, level, atol=0.02)


def test_the_priority(case):
    past, row, board = case
    level, u, rows = board.task.shared(NormalizedScores).level, utility(past), len(past)
    w, tried = weights(past, row, level), [*SEEN, PENDING]
    voices = w * np.exp(-K["need"] * np.maximum(-1, u[:, tried].max(axis=1)))
    votes = voices @ np.exp(K["sharpness"] * u)
    distance = np.sqrt(np.mean((u[:, :, None] - u[:, None, tried]) ** 2, axis=0) + 0.2 / (rows + 1))

    shapes = level(past) - level(past).mean(axis=1, keepdims=True)
    sigma = np.cov(shapes.T, bias=True)
    typical = sigma.diagonal().mean() + np.mean(shapes**2) / rows
    sigma += np.diag((0.03 + 1 / (rows + 1)) * (sigma.diagonal() + typical) / 2) + 10
    slopes, mean = np.linalg.solve(sigma[np.ix_(SEEN, SEEN)], sigma[SEEN]), w @ level(past)
    z = mean + (level(row[SEEN]) - mean[SEEN]) @ slopes - level(row[SEEN]).max()
    left = board.progress.open
    z = z[left] / np.sqrt((sigma - sigma[SEEN].T @ slopes).diagonal()[left])

    expected = np.log(votes[left]) + K["novelty"] * np.log(0.02 + distance.min(axis=1)[left])
    expected += K["lead"] * len(SEEN) ** K["growth"] * np.arcsinh(z)
    np.testing.assert_allclose(board.priority()[left], expected, atol=1e-3)


def test_the_predictive_distribution_against_simulation():
    scales = np.exp(0.4 * stats.norm.ppf(EVENLY))
    centre, shift, deviation = np.array([[1.0, 5.0], [-2.0, 0.3], [0.5, 2.0]])
    predictive = Predictive(centre, shift, deviation, scales, 0 * scales)
    rng = np.random.default_rng(0)
    errors = rng.standard_t(4, (100_000, 1))
    errors *= np.where(errors < 0, 1.2, 1 / 1.2)
    draws = centre + rng.choice(scales, errors.shape) * (shift + deviation * errors)
    shares, columns = np.array([0.1, 0.5, 0.9]), np.arange(2)
    found = (draws < predictive.quantiles(shares, columns)[:, None]).mean(axis=1)
    np.testing.assert_allclose(found, np.tile(shares, (2, 1)).T, atol=0.015)
    above = predictive.chance_above(0.5, columns)
    np.testing.assert_allclose(above, (draws > 0.5).mean(axis=0), atol=0.005)


def test_the_chance_of_a_better_one(case):
    past, row, board = case
    forecaster, left = board.forecaster, np.setdiff1d(np.arange(10), SEEN)
    w = weights(past, row, board.task.shared(NormalizedScores).level)
    chances = forecaster._predict(board.progress).chance_above(row[SEEN].max(), left)
    share, added = w @ ~np.isin(past.argmax(axis=1), SEEN), 1 / (1 + 1 / (w @ w))
    # Each row spends one of its ten scores on its level.
    known = 0.9
    x = [
        1,
        np.log(len(left)),
        np.log(len(SEEN)),
        np.log(0.001 + chances.sum()),
        np.log((share + added) / (1 - share + added)) * known,
        1 / np.sqrt(1 + known * len(past)),
        0,
        0,
    ]
    theta = [float(re.sub("−", "-", cells[-1])) for cells in table_after("| x | θ |")[2:]]
    expected = special.expit(np.dot(theta, x))
    assert forecaster.chance_of_better(board.progress) == pytest.approx(expected, abs=2e-3)
