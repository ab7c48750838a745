from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activmetal import CofiRank, _cofirank
from activmetal.cofirank.options import solver_options

LOSSES = ["squared", "ordinal", "ndcg"]


def compiled(model, f, y):
    scores = _cofirank.Scores.from_dense(np.asarray(y, float)[None])
    return _cofirank.row_loss(scores, solver_options(model.get_params()), f)


@st.composite
def rows(draw, max_size=70):
    """Predictions and scores: smooth or tied, unrelated or aligned, at many scales."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size = draw(st.integers(1, max_size))
    y = rng.integers(0, 5, size).astype(float) if draw(st.booleans()) else 5 * rng.random(size)
    f = draw(st.sampled_from([0, 1, -1])) * y + draw(st.sampled_from([0, 0.1, 1])) * rng.normal(
        size=size
    )
    if draw(st.booleans()):
        f = f.round()
    return draw(st.sampled_from([1e-9, 0.01, 0.1, 1, 30])) * f, y


@pytest.mark.parametrize("loss", LOSSES)
@settings(max_examples=80)
@given(rows())
def test_value_and_subgradient_agree_with_numpy_and_scipy(reference, loss, row):
    (f, y), model = row, CofiRank(loss)
    value, slopes = compiled(model, f, y)
    assert value == pytest.approx(reference.row_loss(model, f, y)[0], rel=1e-10, abs=1e-10)
    for step in np.random.default_rng(0).normal(size=(4, len(f))) * [[1e-4], [0.01], [1], [10]]:
        assert reference.row_loss(model, f + step, y)[0] >= value + slopes @ step - 1e-8 * (
            1 + value
        )


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("size", [2, 11, 301])
def test_gradient_away_from_kinks(reference, loss, size):
    f, y = np.random.default_rng(size).normal(size=(2, size))
    expected = reference.row_loss(CofiRank(loss), f, y)[1]
    np.testing.assert_allclose(compiled(CofiRank(loss), f, y)[1], expected, atol=1e-9)


@settings(max_examples=150)
@given(
    rows(), st.sampled_from([1, 2, 5, 25, None]), st.sampled_from([-0.05, -0.5, -2]), st.booleans()
)
def test_ndcg_options_agree_with_scipys_assignment(reference, row, k, exponent, rescale):
    model = CofiRank("ndcg", ndcg_k=k, ndcg_exponent=exponent, ndcg_rescale=rescale)
    assert compiled(model, *row)[0] == pytest.approx(reference.row_loss(model, *row)[0], abs=1e-10)


@given(rows(max_size=6).filter(lambda row: np.ptp(row[1]) > 0), st.integers(1, 6))
def test_ndcg_is_the_worst_of_all_orders(reference, row, k):
    f, y = row
    gains, discounts, weights, true_weights = reference.ndcg_terms(y, k)
    orders = np.array(list(permutations(range(len(y)))))
    worst = np.max(1 - gains[orders] @ discounts + f[orders] @ weights) - true_weights @ f
    assert compiled(CofiRank("ndcg", ndcg_k=k), f, y)[0] == pytest.approx(worst, abs=1e-10)


@given(rows().filter(lambda row: np.ptp(row[1]) > 0))
def test_ndcg_loss_bounds_the_ndcg_lost(reference, row):
    f, y = row
    assert compiled(CofiRank("ndcg"), f, y)[0] >= 1 - reference.mean_ndcg([y], [f]) - 1e-10


@pytest.mark.parametrize("loss", ["ordinal", "ndcg"])
@pytest.mark.parametrize("y", [[], [3.0], [0.0] * 12, [7.0] * 3])
def test_a_row_without_two_different_scores_adds_nothing(loss, y):
    value, slopes = compiled(CofiRank(loss), np.arange(len(y), dtype=float), y)
    assert value == 0
    assert not slopes.any()


@pytest.mark.parametrize(("size", "levels"), [(300, 2), (450, 5), (1001, 10**9)])
def test_a_long_ordinal_row_is_swept_to_the_same_result(reference, size, levels):
    rng, model = np.random.default_rng(size), CofiRank("ordinal")
    y = rng.integers(0, levels, size) / levels
    for f in (y + rng.normal(size=size), rng.integers(0, 4, size).astype(float)):
        value, slopes = reference.row_loss(model, f, y)
        assert compiled(model, f, y)[0] == pytest.approx(value, rel=1e-11)
        np.testing.assert_allclose(compiled(model, f, y)[1], slopes, atol=1e-9)


@pytest.mark.parametrize("loss", ["ordinal", "ndcg"])
def test_an_outlier_crowds_the_other_predictions_into_one_bucket(reference, loss):
    f, y = np.random.default_rng(0).normal(size=(2, 200 if loss == "ndcg" else 900))
    f[0] = 1e6
    expected = reference.row_loss(CofiRank(loss), f, y)[0]
    assert compiled(CofiRank(loss), f, y)[0] == pytest.approx(expected, rel=1e-11)


def test_ordinal_loss_keeps_its_digits_under_a_huge_shift():
    f, y = np.random.default_rng(0).normal(size=50), np.arange(50.0) / 4
    assert compiled(CofiRank("ordinal"), f, y + 1e14)[0] == compiled(CofiRank("ordinal"), f, y)[0]


def test_huge_ratings_as_relevances_give_all_the_gain_to_the_best(reference):
    f, model = np.array([0.3, 0.1, 0.2]), CofiRank("ndcg", ndcg_rescale=False)
    expected = reference.row_loss(model, f, np.array([1.0, 500, 2]))[0]
    assert compiled(model, f, [1, 1e14, 2])[0] == pytest.approx(expected)
