"""How the paper's strategies spare refits on a large history."""

import numpy as np
import pytest

import activmetal as am
from activmetal.strategies import ActiveCofiRank, Landmarks, cofirank

each_loss = pytest.mark.parametrize("loss", ["squared", "ordinal", "ndcg"])


@pytest.fixture
def scores(low_rank, monkeypatch):
    """A new row above 300 past scores, which count as enough for a refit every fourth score."""
    for loss in cofirank.REFITTED_PER_SCORE:
        monkeypatch.setitem(cofirank.REFITTED_PER_SCORE, loss, 75)
    return low_rank(21, 15)


def search_after(scores, strategy, told):
    search = am.Search(am.History(scores[1:], "maximize"), strategy)
    for name in told:
        search.tell(name, scores[0, name])
    return search


def picks(scores, strategy):
    search = search_after(scores, strategy, [])
    for name in iter(search.ask, None):
        search.tell(name, scores[0, name])
    return [run.algorithm for run in search.runs]


def standardized(scores, told):
    stacked = (np.roll(scores, -1, axis=0) - scores[1:].mean()) / scores[1:].std()
    stacked[-1, ~np.isin(np.arange(scores.shape[1]), told)] = np.nan
    return stacked


@each_loss
def test_a_search_resumed_at_any_point_makes_the_same_pick(scores, loss):
    order = picks(scores, ActiveCofiRank(loss))
    for count in (2, 4, 5, 8, 11):
        assert search_after(scores, ActiveCofiRank(loss), order[:count]).ask() == order[count]


@pytest.mark.parametrize(("every", "counts"), [(None, [4, 8, 12]), (1, range(1, 15)), (9, [9])])
def test_refits_follow_the_schedule(scores, monkeypatch, every, counts):
    refit, seen = cofirank.StackedFit._refit, []

    def spy(fit, row):
        seen.append(np.count_nonzero(~np.isnan(row)))
        refit(fit, row)

    monkeypatch.setattr(cofirank.StackedFit, "_refit", spy)
    picks(scores, ActiveCofiRank(refit_every=every))
    assert seen == list(counts)


def test_between_refits_the_row_is_a_ridge_regression_on_the_historys_factors(scores):
    order = picks(scores, Landmarks())
    stacked = standardized(scores, order[:3])
    _, values, right = np.linalg.svd(stacked[:-1], full_matrices=False)
    factors = right.T * np.sqrt(np.maximum(values - 2.5, 0))
    design, y = factors[order[:3]], stacked[-1, order[:3]]
    predicted = factors @ np.linalg.solve(design.T @ design + 2.5 * np.eye(15), design.T @ y)
    assert order[3:6] == [c for c in np.argsort(-predicted) if c not in order[:3]][:3]


def test_a_refit_is_that_of_the_stacked_matrix(scores):
    order = picks(scores, ActiveCofiRank())
    for count in (4, 8):
        model = am.CofiRank(reg=5.0, tol=1e-12).fit(standardized(scores, order[:count]))
        predicted = model.predict()[-1]
        predicted[order[:count]] = -np.inf
        assert order[count] == predicted.argmax()


@each_loss
def test_tied_scores_at_a_refit_leave_the_search_whole(scores, loss):
    scores[0] = np.arange(15) == 7
    assert sorted(picks(scores, ActiveCofiRank(loss))) == list(range(15))


@pytest.mark.parametrize(
    ("strategy", "message"),
    [(ActiveCofiRank(refit_every=0), "refit_every must be"), (Landmarks("NDCG"), "mean 'ndcg'")],
)
def test_bad_options(scores, strategy, message):
    with pytest.raises(am.InputError, match=message):
        picks(scores, strategy)
