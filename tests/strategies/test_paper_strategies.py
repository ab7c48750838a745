import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import chisquare, rankdata

import activmetal as am
from activmetal.arrays import row_medians
from activmetal.strategies import ActiveCofiRank, Landmarks, Portfolio

SCORES = am.make_artificial(rows=30, columns=12, seed=2).scores.to_numpy()
PAST, ROW = SCORES[1:], SCORES[0]
BY_MEDIAN = np.argsort(-np.median(PAST, axis=0)).tolist()


def picks(strategy, past=PAST, row=ROW):
    search = am.Search(am.History(past, "maximize"), strategy)
    for name in iter(search.ask, None):
        search.tell(name, row[name])
    return [run.algorithm for run in search.runs]


def cold_prediction(seen):
    """A fit from scratch, as the paper describes it."""
    new_row = np.where(np.isin(np.arange(12), seen), ROW, np.nan)
    stacked = (np.vstack([PAST, new_row]) - PAST.mean()) / PAST.std()
    return am.CofiRank(reg=5.0, tol=1e-12, max_iter=5000).fit(stacked).predict()[-1]


def test_median_breaks_ties_by_position_and_puts_unknown_columns_last():
    past = [[np.nan, 1, 5, 5, 0], [np.nan, 1, 5, 5, 9], [np.nan, 100, 5, np.nan, 9]]
    assert picks("median", past) == [4, 2, 3, 1, 0]


def test_random_is_uniform():
    history = am.History(PAST[:, :4], "maximize")
    firsts = [am.Search(history, "random", seed=seed).ask() for seed in range(400)]
    assert chisquare(np.bincount(firsts)).pvalue > 0.01


def test_cofirank_refits_after_every_score():
    order = picks("cofirank")
    assert order[0] == BY_MEDIAN[0]
    for count in range(1, 6):
        prediction = cold_prediction(order[:count])
        prediction[order[:count]] = -np.inf
        assert order[count] == prediction.argmax()


def test_landmarks_fits_once():
    ranking = np.argsort(-cold_prediction(BY_MEDIAN[:3]))
    assert picks("landmarks") == BY_MEDIAN[:3] + [c for c in ranking if c not in BY_MEDIAN[:3]]


def test_a_portfolio_can_choose_the_landmarks():
    assert picks(Landmarks(count=4, chosen_by="portfolio"))[:4] == picks("portfolio")[:4]


@pytest.mark.parametrize("kind", [ActiveCofiRank, Landmarks])
@pytest.mark.parametrize("loss", ["squared", "ordinal", "ndcg"])
def test_every_loss_beats_the_median_on_a_low_rank_history(kind, loss):
    result = am.leave_one_out(am.History(SCORES, "maximize"), ["median", kind(loss)])
    assert result.compare().difference.item() < 0


@pytest.mark.parametrize("scale", ["rank", "range"])
def test_portfolio_is_greedy(scale):
    past = np.random.default_rng(0).normal(size=(60, 12))
    scaled = rankdata(past, axis=1) if scale == "rank" else past
    scaled = (scaled - scaled.min(axis=1, keepdims=True)) / np.ptp(scaled, axis=1, keepdims=True)
    order = picks(Portfolio(scale), past)
    for count in range(12):
        values = [scaled[:, [*order[:count], column]].max(axis=1).mean() for column in range(12)]
        assert values[order[count]] == pytest.approx(max(values))


@pytest.mark.filterwarnings("ignore:All-NaN")
@given(arrays(float, (4, 5), elements=st.sampled_from([np.nan, -1.0, 0.0, 2.0, 7.5])))
def test_row_medians_match_numpy(values):
    np.testing.assert_array_equal(row_medians(values), np.nanmedian(values, axis=1))
