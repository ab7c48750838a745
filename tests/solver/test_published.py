"""Default fits of published histories, against the original program and the best known values."""

import numpy as np
import pytest

from activmetal import CofiRank


@pytest.mark.parametrize("name", ["artificial", "statlog", "automl", "openml", "oboe"])
def test_squared_is_within_a_thousandth_of_the_optimum(reference, suite, name):
    scores = suite(name)
    best = reference.squared_optimum(scores, 10, 5.0)[0]
    reached = [CofiRank(reg=5.0, seed=seed).fit(scores).objective_ for seed in range(24)]
    np.testing.assert_allclose(reached, best, rtol=1e-3)


def test_squared_with_holes(suite):
    assert CofiRank(reg=5.0).fit(suite("openml", holes=0.3)).objective_ < 2131.6 * 1.001


@pytest.mark.parametrize(
    ("name", "limit"),
    [("artificial", 605.1), ("statlog", 519.2), ("automl", 475.4), ("openml", 112_705 * 1.01)],
)
def test_ordinal_beats_the_original(suite, name, limit):
    assert CofiRank("ordinal", reg=5.0).fit(suite(name)).objective_ < limit


@pytest.mark.parametrize(("loss", "original"), [("squared", 2559.5), ("ordinal", 124_943)])
def test_the_bundle_solver_beats_the_original(suite, loss, original):
    model = CofiRank(loss, reg=5.0, solver="bundle", max_iter=10)
    assert model.fit(suite("openml")).objective_ < original


@pytest.mark.parametrize(
    ("name", "reg", "least"),
    [("statlog", 0.01, 0.99), ("automl", 0.01, 0.99), ("openml", 0.003, 0.93)],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_training_ndcg_in_any_column_order(reference, suite, name, reg, least, shuffled):
    scores = suite(name)
    if shuffled:
        scores = np.random.default_rng(0).permutation(scores, axis=1)
    assert reference.mean_ndcg(scores, CofiRank("ndcg", reg=reg).fit(scores).predict()) >= least
