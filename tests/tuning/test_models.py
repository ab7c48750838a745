"""The models of tuning logs, against closed forms and scikit-learn."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from activmetal.history.runs import Runs
from activmetal.strategies.improvement import log_gain
from activmetal.surrogates.kernel import Basis, Embedding, Kernel, Sample
from activmetal.surrogates.process import Process
from activmetal.surrogates.studies import Filled, PastStudies
from activmetal.surrogates.warp import Unwarp, best_and_spread, warped

KERNEL = Kernel(np.arange(3), np.array([0.5, 2.0, 3.0]), variance=0.7, noise=0.05)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def past_of(row, points, score, seconds=None):
    shape, columns = (row.max() + 1, len(row)), np.arange(len(row), dtype=np.int32)
    runs = Runs(shape, row.astype(np.int32), columns, score, seconds, np.isnan(score))
    return PastStudies(runs, points, np.zeros(points.shape[1], bool))


def fill(past, points):
    return Filled(
        past, points, Runs.from_matrices(np.full((past.runs.shape[0], len(points)), np.nan))
    )


def test_the_posterior_is_scikit_learns(rng):
    points, values, seen = rng.random((30, 3)), rng.normal(size=12), np.arange(12)
    kernel = 0.7 * kernels.Matern(1 / KERNEL.relevance, nu=1.5) + 1 + kernels.WhiteKernel(0.05)
    reference = GaussianProcessRegressor(kernel, optimizer=None).fit(points[seen], values)
    found = Process(KERNEL, points, np.zeros(30)).posterior(seen, values)
    np.testing.assert_allclose(found, reference.predict(points, return_std=True), atol=1e-6)


def test_the_gradient_is_that_of_the_likelihood(rng):
    owner, points, values = np.array([0, 1, 1]), rng.random((15, 3)), rng.normal(size=15)

    def kernel(logs):
        return Kernel(owner, np.exp(logs[:2]), *np.exp(logs[2:]))

    def likelihood(logs):
        return stats.multivariate_normal(cov=kernel(logs).noisy(points) + 1).logpdf(values)

    logs = np.array([0.3, 0.9, -0.5, -2.0])
    expected = optimize.approx_fprime(logs, likelihood, 1e-6)
    np.testing.assert_allclose(kernel(logs).gradient(Sample(points, values)), expected, rtol=1e-3)


def test_fitting_finds_the_parameter_that_matters(rng):
    points = rng.random((60, 3))
    relevance = KERNEL.fitted([Sample(points, np.sin(9 * points[:, 0]))]).relevance
    assert relevance[0] > 3 * relevance[1:].max()


def test_features_reproduce_the_kernel_on_few_points(rng):
    points = rng.random((20, 3))
    features = Basis(KERNEL, np.vstack([points, points]), 50)(points)
    np.testing.assert_allclose(features @ features.T, KERNEL(points, points), atol=1e-3)


def test_choices_are_equally_far_apart_and_inactive_is_a_place():
    points = np.array([[0, 0.5], [1, 0.5], [7, 0.5], [np.nan, 0.5], [0, np.nan]])
    placed = Embedding(points, np.array([True, False]), by_rank=True)(points)
    np.testing.assert_allclose(np.linalg.norm(placed[1:] - placed[0], axis=1), [1, 1, 1, 0.5])


@pytest.mark.parametrize("lead", [-30, -7, -2.01, 0, 0.33, 5, 40])
def test_the_gain_is_the_expected_improvement(lead):
    if lead < 0:  # Scaled by the density at the lead, so that nothing underflows.
        area = integrate.quad(lambda gain: gain * np.exp(lead * gain - gain**2 / 2), 0, np.inf)[0]
        expected = np.log(area) + stats.norm.logpdf(lead)
    else:
        expected = np.log(stats.norm.pdf(lead) + lead * stats.norm.cdf(lead))
    assert log_gain(np.array([float(lead)]))[0] == pytest.approx(expected, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("wild", [-5.0, -1e300, 1e300])
def test_warping_keeps_order_and_ties_and_can_be_undone(rng, wild):
    scores = np.append(rng.integers(9, size=30) / 10, wild)
    values = warped(scores, np.zeros(31), 1.0)
    np.testing.assert_array_equal(stats.rankdata(values), stats.rankdata(scores))
    np.testing.assert_allclose(Unwarp(values, scores)(values), scores)
    np.testing.assert_allclose(warped(3 * scores + 1, np.zeros(31), 1.0), values, atol=1e-9)
    assert np.abs(values).max() < 5


def test_a_subset_keeps_the_best_and_the_worst(rng):
    scores = rng.permutation(1000).astype(float)
    kept = set(scores[best_and_spread(scores, 40)])
    assert len(kept) == 40
    assert kept >= {0, *range(990, 1000)}


def test_studies_of_any_size_and_scale_are_filled_in_their_own_units(rng):
    sizes, scales = [400, 40, 40, 25, 1, 40], np.array([1, 1e-6, 1e6, 3, 1, 0])
    peaks, row = rng.uniform(0.2, 0.8, (6, 2)), np.repeat(np.arange(6), sizes)
    points, new = rng.random((len(row), 2)), rng.random((100, 2))
    score = scales[row] * (2 - np.square(points - peaks[row]).sum(axis=1))
    filled = fill(past_of(row, points, score), new).runs.score_matrix()
    truth = 2 - np.square(new - peaks[:, None]).sum(axis=2)
    assert np.median(np.abs(filled[:4] / scales[:4, None] - truth[:4]), axis=1).max() < 0.03
    assert np.isnan(filled[4:]).all()


def test_doubt_grows_away_from_a_studys_runs(rng):
    row = np.repeat([0, 1], 30)
    points = ((rng.random(60) + 2 * row) / 3)[:, None]
    past = past_of(row, points, np.sin(20 * points[:, 0]))
    doubt = fill(past, np.array([[0.15], [0.85]])).doubt
    assert 0 < 3 * doubt[0, 0] < doubt[0, 1] <= 1
    assert 0 < 3 * doubt[1, 1] < doubt[1, 0] <= 1


def test_times_and_failures_are_predicted_at_new_points(rng):
    row, points = np.repeat(np.arange(5), 40), rng.random((200, 3))
    score = np.where(points[:, 2] > 0.7, np.nan, points[:, 0])
    past = past_of(row, points, score, seconds=10.0**row * np.exp(3 * points[:, 1]))
    filled = fill(past, np.array([[0.5, 0.2, 0.3], [0.5, 0.8, 0.3], [0.5, 0.5, 0.9]]))
    expected = np.outer(10.0 ** np.arange(5), np.exp([0.6, 2.4]))
    np.testing.assert_allclose(filled.times.seconds_matrix()[:, :2], expected, rtol=0.15)
    np.testing.assert_allclose(filled.failure_rate, [0, 0, 1], atol=0.15)
