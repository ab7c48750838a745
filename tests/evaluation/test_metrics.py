from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from activmetal.evaluation import metrics


def test_aumlc_by_hand():
    row = np.array([0.0, 2.0, 4.0, 10.0])
    assert metrics.aumlc(np.array([2.0, 4, 10, 10]), row, 2.0) == (1 + 5 + 8) / (4 * 8)
    assert metrics.aumlc(np.full(4, 10.0), row, 10.0) == 3 / 4
    assert np.isnan(metrics.aumlc(np.ones(3), np.ones(3), 1.0))


def test_regret_by_hand():
    row = np.array([0.0, 1.0, 2.0, 4.0, 6.0])
    np.testing.assert_array_equal(metrics.regret(row, row), [1, 1, 1, 0.5, 0])
    assert np.isnan(metrics.regret(np.ones(1), np.array([0.0, 1.0, 1.0]))).all()


def test_only_finished_runs_count_within_a_budget():
    regrets, seconds = np.array([0.5, 0.8, 0.1]), np.array([2.0, 1.0, 5.0])
    curve = metrics.regret_by_budget(regrets, seconds, np.array([1.9, 2, 7.9, 8, 99]))
    np.testing.assert_array_equal(curve, [1, 0.5, 0.5, 0.1, 0.1])


@given(st.lists(st.integers(0, 4), min_size=1, max_size=6))
def test_random_search_matches_every_order(values):
    row = np.array(values, dtype=float)
    best = np.maximum.accumulate(list(permutations(row)), axis=1)
    levels = [0.05, 0.25, 0.5, 0.75, 0.95]
    search = metrics.RandomSearch(row)
    means, quantiles = search.curves(search.ordered, levels)
    np.testing.assert_allclose(means, best.mean(axis=0), atol=1e-12)
    np.testing.assert_array_equal(quantiles, np.quantile(best, levels, 0, method="inverted_cdf"))
    assert search.picks_to_best() == pytest.approx((best < row.max()).sum(axis=1).mean() + 1)


def test_the_paired_interval_is_students():
    differences = np.random.default_rng(0).normal(size=15)
    expected = (differences.mean(), *ttest_1samp(differences, 0).confidence_interval(0.9))
    with_gap = np.append(differences, np.nan)
    assert metrics.paired_interval(with_gap, np.arange(16), 0.9) == pytest.approx(expected)
    copies = metrics.paired_interval(differences.repeat(3), np.arange(15).repeat(3), 0.9)
    assert copies == pytest.approx(expected)
