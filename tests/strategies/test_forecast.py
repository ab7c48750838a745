import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import activmetal as am

RNG = np.random.default_rng(4)
ERRORS = np.exp(
    RNG.normal(size=(140, 1))
    + 0.3 * (RNG.normal(size=25) + RNG.normal(size=(140, 3)) @ RNG.normal(size=(3, 25)) / 2)
    + 0.1 * RNG.normal(size=(140, 25))
)
HISTORY = am.History(ERRORS[60:], "minimize")


def after(row, count, history=HISTORY, strategy="auto"):
    search = am.Search(history, strategy)
    for _ in range(count):
        name = search.ask()
        search.tell(name, row[name])
    return search


@pytest.mark.parametrize("strategy", ["auto", "median", "random"])
def test_the_ranking_starts_with_the_next_pick(strategy):
    search = after(ERRORS[0], 3, strategy=strategy)
    ranking = search.ranking()
    assert len(ranking) == 22
    assert ranking.index[0] == search.ask()
    assert ((ranking.low <= ranking.score) & (ranking.score <= ranking.high)).all()
    assert ranking.seconds.isna().all()


@pytest.mark.parametrize("count", [0, 2, 6])
@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_as_often_as_they_say(count, coverage):
    inside = []
    for row in ERRORS[:60]:
        ranking = after(row, count).ranking(coverage)
        truth = row[ranking.index]
        inside.extend((ranking.low <= truth) & (truth <= ranking.high))
    assert np.mean(inside) == pytest.approx(coverage, abs=0.1)


def test_scores_sharpen_the_forecast():
    def error(count):
        rankings = [after(row, count).ranking() for row in ERRORS[:30]]
        pairs = zip(rankings, ERRORS, strict=False)
        return np.mean([np.mean(np.abs(each.score / row[each.index] - 1)) for each, row in pairs])

    assert error(6) < error(0) / 3


def test_forecasts_are_in_the_users_units():
    moved = am.History(100 - 10 * ERRORS[60:], "maximize")
    one, other = after(ERRORS[0], 4).ranking(), after(100 - 10 * ERRORS[0], 4, moved).ranking()
    np.testing.assert_allclose(100 - 10 * one.score, other.score, rtol=1e-6)


def test_forecasts_stay_under_a_ceiling_that_datasets_reach():
    accuracies = np.minimum(1, 1.1 - ERRORS / 5)
    search = am.Search(am.History(accuracies, "maximize"))
    search.tell(0, 1.0)
    assert search.ranking().high.max() == 1.0
    assert search.chance_of_better() < 0.2


def test_forecasts_keep_to_the_range_of_a_share():
    errors = ERRORS / ERRORS.max()
    for scores, direction in ((errors, "minimize"), (1 - errors, "maximize")):
        search = am.Search(am.History(scores, direction))
        search.tell(0, scores[errors[:, 0].argmin(), 0])
        assert search.ranking(0.99)[["low", "high"]].stack().between(0, 1).all()


@pytest.mark.slow
def test_the_chance_of_a_better_one_is_calibrated():
    cases = [(after(row, count), row) for row in ERRORS[:60] for count in (1, 3, 6, 12)]
    chance = np.array([search.chance_of_better() for search, _ in cases])
    remains = np.array([search.best.score > row.min() for search, row in cases])
    assert chance.mean() == pytest.approx(remains.mean(), abs=0.1)
    assert remains[chance < 0.1].mean() < 0.1 < 0.5 < remains[chance > 0.5].mean()


def test_the_chance_runs_from_one_to_zero():
    assert am.Search(HISTORY).chance_of_better() == 1
    assert after(ERRORS[0], 25).chance_of_better() == 0


def test_an_empty_table_of_seconds_predicts_no_time():
    history = am.History(ERRORS, "minimize", np.full(ERRORS.shape, np.nan))
    assert am.Search(history).ranking().seconds.isna().all()


def test_without_a_history_the_chance_is_a_count():
    search = am.Search(am.History([], "maximize"), candidates=["a", "b", "c", "d"])
    search.tell("b", 1.0, seconds=2.0)
    assert search.chance_of_better() == 0.75
    assert search.ranking().score.isna().all()
    np.testing.assert_allclose(search.ranking().seconds, 2.0, rtol=0.01)


@pytest.mark.filterwarnings("ignore:the score of")
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 6), st.integers(1, 6)),
        elements=st.sampled_from([np.nan, 0.0, 1.0, 0.5, 3.0, 1e-9, 1e14]),
    )
)
def test_any_history_gives_a_forecast(table):
    search = am.Search(am.History(table[1:], "minimize", table[1:]), cost="seconds")
    for score in np.nan_to_num(table[0]):
        assert not np.isinf(search.ranking().to_numpy()).any()
        assert 0 <= search.chance_of_better() <= 1
        search.tell(search.ask(seconds_left=1), score, score)
