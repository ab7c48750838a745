from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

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


def test_random_search_on_a_long_row_matches_the_closed_form():
    n, search = 3000, metrics.RandomSearch(np.arange(1.0, 3001))
    means, (medians,) = search.curves(search.ordered, [0.5])
    picks = np.arange(1, n + 1)
    np.testing.assert_allclose(means, picks * (n + 1) / (picks + 1), rtol=1e-12)
    for t in (2, 50, 1000):
        assert medians[t - 1] == (hypergeom.pmf(t, n, picks, t) >= 0.5).argmax() + 1
    np.testing.assert_array_equal(search.curves(search.ordered, [0.5], 20)[0], means[:20])
