import json

import numpy as np
import pandas as pd
import pytest

import activmetal as am
from activmetal.strategies import Portfolio
from activmetal.surrogates.gaussian import Gaussian, shapes


@pytest.fixture
def mean_regret(search_row):
    def regret(past, rows):
        curves = []
        for row in rows:
            best = np.maximum.accumulate([run.score for run in search_row(past, row, 15).runs])
            curves.append(np.minimum(1, (row.max() - best) / (row.max() - np.median(row))))
        return np.mean(curves)

    return regret


@pytest.mark.parametrize("hide", [0, 0.5])
@pytest.mark.slow
def test_it_beats_the_baselines_on_fresh_histories(hide, realistic):
    histories = [am.History(realistic(seed=seed), "maximize") for seed in range(6)]
    strategies = ["auto", "random", "median", "portfolio"]
    results = [
        am.leave_one_out(history, strategies, hide=hide, max_evals=20) for history in histories
    ]
    assert sum(result.summary().regret for result in results).idxmin() == "auto"


@pytest.mark.parametrize("seed", range(3))
def test_a_reversed_row_does_no_worse_than_random(seed, realistic, mean_regret):
    scores = realistic(seed=seed)
    random = am.leave_one_out(am.History(-scores[:20], "maximize"), ["random"], max_evals=15)
    assert mean_regret(scores[20:], -scores[:20]) < 1.1 * random.summary().regret.item()


@pytest.mark.parametrize("wild", [1e14, -1e14])
def test_a_wild_score_in_the_history_does_no_harm(wild, realistic, mean_regret):
    scores = realistic()
    past = scores[20:].copy()
    past[3, 7] = wild
    assert mean_regret(past, scores[:20]) < mean_regret(scores[20:], scores[:20]) + 0.01


@pytest.mark.filterwarnings("ignore:the score of")
def test_a_wild_score_told_counts_as_merely_the_worst(realistic, search_row):
    scores = realistic()
    orders = []
    for bad in (-100.0, -1e14):
        row = scores[0].copy()
        row[am.Search(am.History(scores[1:], "maximize")).ask()] = bad
        orders.append([run.algorithm for run in search_row(scores[1:], row, 10).runs])
    assert orders[0] == orders[1]


def test_a_batch_covers_different_kinds_of_dataset():
    rng = np.random.default_rng(0)
    kinds = np.repeat([0, 1, 2], [20, 10, 10])
    families = np.repeat(np.arange(8), 3)
    past = (kinds[:, None] == families) + 0.01 * rng.normal(size=(40, 24))
    search = am.Search(am.History(past, "maximize"))
    assert sorted(families[search.ask()] for _ in range(3)) == [0, 1, 2]


def test_one_past_row_is_followed(search_row):
    assert search_row([[1, 9, 3, 8, 2, 0]], [1, 9, 3, 8, 2, 0], 1).best.algorithm == 1


def test_a_new_algorithm_comes_before_those_known_to_be_bad(realistic, search_row):
    scores = realistic(columns=20)
    search = search_row(
        scores[1:], np.append(scores[0], scores[0].mean()), 21, candidates=range(21)
    )
    assert 0 < [run.algorithm for run in search.runs].index(20) < 17


def test_missing_is_not_zero():
    past = np.tile([0.9, 0.5, 0.4, 0.95, 0.3], (20, 1)) + np.linspace(0, 0.01, 20)[:, None]
    for filler, first in ((np.nan, 3), (0.0, 0)):
        past[4:, 3] = filler
        assert am.Search(am.History(past, "maximize")).ask() == first


@pytest.fixture
def timed():
    """`slow` is a little better than `quick`, and takes a hundred times as long."""
    rng = np.random.default_rng(0)
    names = ["slow", "quick", "poor", "worse", "worst"]
    scores = [0.9, 0.88, 0.5, 0.4, 0.3] + 0.005 * rng.normal(size=(30, 5))
    seconds = [100, 1, 1, 2, 3] * rng.lognormal(size=(30, 1)) * rng.lognormal(0, 0.1, (30, 5))
    return am.History(pd.DataFrame(scores, columns=names), "maximize", seconds)


def test_seconds_are_traded_against_gain(timed):
    assert am.Search(timed).ask() == "slow"
    assert am.Search(timed, cost="seconds").ask() == "quick"


def test_runs_that_fit_the_time_left_come_first(timed):
    for took, expected in ((0.01, "slow"), (10, "quick")):
        search = am.Search(timed)
        search.tell("poor", 0.5, took)
        assert search.ask(seconds_left=60) == expected


def test_predicted_seconds_follow_the_runs_so_far(timed):
    search = am.Search(timed)
    search.tell("quick", 0.9, seconds=50)
    assert search.ranking().seconds["slow"] == pytest.approx(5000, rel=0.25)
    search.fail("poor", seconds=0.001)  # A crash says nothing of the dataset's size.
    assert search.ranking().seconds["slow"] == pytest.approx(5000, rel=0.25)


def test_the_gaussian_matches_the_dense_formula(realistic):
    rows = realistic(columns=9).astype(np.float32)
    covariance = np.cov((rows - rows.mean(axis=1, keepdims=True)).T, bias=True) + 2.0
    observed = np.array([4, 0, 7])
    slopes, deviation = Gaussian(*shapes(rows, np.zeros(9)), 2.0).regression(observed)
    expected = np.linalg.solve(covariance[np.ix_(observed, observed)], covariance[observed])
    np.testing.assert_allclose(slopes, expected, atol=1e-4)
    left = np.diag(covariance - covariance[:, observed] @ expected)
    np.testing.assert_allclose(deviation**2, left, atol=1e-4)


@pytest.mark.slow
def test_it_leads_on_the_small_public_histories(data):
    regrets = {}
    for name, about in json.loads((data / "suite" / "suite.json").read_text()).items():
        if about["shape"][0] <= 50:
            history = am.read_history(data / "suite" / name / "scores.csv", about["direction"])
            strategies = {"auto": "auto", "rank": "portfolio", "range": Portfolio("range")}
            regrets[name] = am.leave_one_out(history, strategies, max_evals=20).summary().regret
    overall = np.exp(np.log(pd.DataFrame(regrets).T).mean())
    assert overall["auto"] < 0.8 * overall.drop("auto").min()


@pytest.mark.parametrize(("name", "cheapest_first"), [("reczilla", 0.143), ("metalc_size", 0.535)])
def test_it_beats_cheapest_first(data, name, cheapest_first):
    folder = data / "timed" / name
    history = am.read_history(folder / "scores.csv", "maximize", seconds=folder / "seconds.csv")
    result = am.leave_one_out(history, ["auto"], cost="seconds")
    assert result.summary().timed_regret.item() < 0.85 * cheapest_first
