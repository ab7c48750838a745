"""Histories that are small, biased, copied or full of crashes."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import activmetal as am
from activmetal.history.runs import Runs
from activmetal.surrogates import tables


def favourites(past, rng):
    best = past.mean(axis=0) >= np.quantile(past.mean(axis=0), 0.9)
    return np.where(best | (rng.random(past.shape) < 0.02), past, np.nan)


SPOILERS = {
    "holes": lambda past, rng: np.where(rng.random(past.shape) < 0.9, np.nan, past),
    "favourites": favourites,
    "three rows": lambda past, rng: rng.permutation(past)[:3],
    "copies": lambda past, rng: np.tile(rng.permutation(past)[:2], (15, 1)),
    "zeros": lambda past, rng: np.where(rng.random(past.shape) < 0.5, 0, past),
}


def covered(search, row):
    ranking = search.ranking()
    return np.mean((ranking.low <= row[ranking.index]) & (row[ranking.index] <= ranking.high))


def from_runs(rows):
    table = pd.DataFrame(rows, columns=["dataset", "algorithm", "score"])
    return am.History.from_runs(table.assign(failed=table.score.isna()), "maximize")


@pytest.mark.parametrize("kind", SPOILERS)
def test_intervals_cover_and_stops_are_safe(kind, realistic, search_row):
    shares, wrong = [], []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        # As in real results, datasets differ in scale, and some runs go badly wrong.
        scores = realistic(seed=seed) - rng.lognormal(-1, 1, (60, 40))
        row, *past = 200 + scores * rng.lognormal(0, 0.6, (60, 1))
        search = search_row(SPOILERS[kind](np.array(past), rng), row, 3)
        shares.append(covered(search, row))
        while search.chance_of_better() >= 0.1:
            for name in filter(lambda name: name is not None, [search.ask() for _ in range(6)]):
                search.tell(name, row[name])
        wrong.append(search.best.score < row.max())
    assert 0.7 < np.mean(shares) < 0.92
    assert np.mean(wrong) <= 0.15


@pytest.mark.parametrize(("noise", "holes"), [(0, 0), (0.01, 0), (0, 0.3)])
def test_copies_count_once(noise, holes, realistic, search_row):
    row, *past = realistic(rows=4)
    rng = np.random.default_rng(0)
    copies = np.repeat(past, [30, 10, 10], axis=0) + noise * rng.normal(size=(50, 40))
    copies[rng.random(copies.shape) < holes] = np.nan
    expected, found = (search_row(each, row, 0) for each in (np.array(past), copies))
    for search in (expected, found):
        for column in range(3):
            search.tell(column, row[column])
    pd.testing.assert_frame_equal(
        *(search.ranking().sort_index()[["low", "high"]] for search in (expected, found)), atol=0.2
    )
    assert found.chance_of_better() == pytest.approx(expected.chance_of_better(), abs=0.02)


def test_datasets_that_are_merely_alike_give_narrow_intervals(search_row):
    row, *past = np.linspace(0.2, 0.9, 12) + np.random.default_rng(0).normal(0, 0.005, (40, 12))
    ranking = search_row(np.array(past), row, 3).ranking()
    assert (ranking.high - ranking.low).median() < 0.1


def test_zeros_that_are_results_stay_results():
    rng = np.random.default_rng(0)
    gaps = rng.uniform(0.1, 1, (40, 8))
    gaps[rng.random(40) < 0.9, 5] = 0
    ranking = am.Search(am.History(gaps, "minimize")).ranking()
    assert (ranking.index[0], ranking.past_scores.iloc[0]) == (5, 40)
    distances = gaps + rng.random(gaps.shape)
    distances -= distances.min(axis=1, keepdims=True)
    assert (am.Search(am.History(distances, "minimize")).ranking().past_scores == 40).all()


def test_a_told_stand_in_brings_zero_into_the_intervals(realistic):
    row, *past = 20 + realistic()
    past = SPOILERS["zeros"](np.array(past), np.random.default_rng(0))
    search = am.Search(am.History(past, "maximize"))
    search.tell(0, row[0])
    assert search.ranking().low.min() > 5
    search.tell(1, 0.0)
    assert (search.ranking().low == 0).all()
    assert search.ranking().high.min() > 10


@pytest.mark.parametrize("crashes", [38, 28])
def test_an_algorithm_that_usually_crashes_is_not_first(crashes, realistic):
    scores = realistic(rows=40, columns=8)
    scores[:, 0] = scores.max(axis=1) + 0.5
    scores[:crashes, 0] = np.nan
    history = from_runs([(*cell, score) for cell, score in np.ndenumerate(scores)])
    ranking = am.Search(history).ranking()
    assert ranking.index[0] != 0
    assert ranking.past_scores[0] == 40 - crashes
    assert ranking.chance_of_failing[0] == pytest.approx(crashes / 40, abs=0.05)
    assert ranking.chance_of_failing.drop(0).max() < 0.02


def test_failures_that_went_together_predict_one_another(realistic):
    scores = realistic(columns=8)
    scores[::3, :2] = np.nan
    history = from_runs([(*cell, score) for cell, score in np.ndenumerate(scores)])
    failed, passed = am.Search(history), am.Search(history)
    failed.fail(0)
    passed.tell(0, 0.0)
    assert passed.ranking().chance_of_failing[1] < 0.15
    assert failed.ranking().chance_of_failing[1] > 0.7


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("reported", [1, 3, 6])
def test_an_algorithm_reported_only_where_it_won_is_not_first(seed, reported, realistic):
    scores = realistic(rows=100, seed=seed)
    scores[:reported, 7] = scores[:reported].max(axis=1) + 0.1
    scores[reported:, 7] = np.nan
    ranking = am.Search(am.History(scores, "maximize")).ranking()
    assert ranking.index[0] != 7
    assert ranking.past_scores[7] == reported


@pytest.mark.parametrize("kept", [1, 3])
def test_with_only_the_winners_they_come_first(kept, realistic):
    scores = realistic()
    winners = np.where(scores >= np.sort(scores)[:, [-kept]], scores, np.nan)
    counts = am.Search(am.History(winners, "maximize")).ranking().past_scores
    assert counts.iloc[0] >= counts.nlargest(3).min()
    assert counts.iloc[:5].min() > 0


def test_ties_are_tried_in_seeded_random_order():
    history = am.History(np.ones((5, 12)), "maximize")
    orders = [tuple(iter(am.Search(history, seed=seed).ask, None)) for seed in (0, 0, 1)]
    assert orders[0] == orders[1] != orders[2]
    assert tuple(range(12)) not in orders


@pytest.mark.parametrize("rows", [2, 5])
def test_a_best_score_that_rows_share_is_no_ceiling(rows):
    past = np.random.default_rng(0).uniform(0.6, 0.88, (10, 15))
    past[:rows, 3] = 0.89
    chances = []
    for score in (0.889, 0.89, 0.891):
        search = am.Search(am.History(past, "maximize"))
        search.tell(0, score)
        chances.append(search.chance_of_better())
    assert np.ptp(chances) < 0.03


@pytest.mark.parametrize(("unit", "score"), [(1, 91), (100, 0.91)])
def test_a_score_in_other_units_warns_and_widens(unit, score):
    past = unit * np.random.default_rng(0).uniform(0.6, 0.95, (30, 10))
    search = am.Search(am.History(past, "maximize"))
    with pytest.warns(UserWarning, match="same units"):
        search.tell(0, score)
    ranking = search.ranking()
    assert (ranking.high - ranking.low).min() > 1


@pytest.mark.filterwarnings("error")
def test_a_poor_score_is_no_sign_of_other_units():
    search = am.Search(
        am.History(np.random.default_rng(0).uniform(0.6, 0.95, (30, 10)), "maximize")
    )
    for column, score in enumerate([0.3, 0.01, -1e6, 1.0]):
        search.tell(column, score)


@pytest.mark.filterwarnings("ignore:the score of")
@pytest.mark.parametrize("factor", [0.01, 100, 10_000])
def test_errors_of_another_size_are_covered(factor, realistic, search_row):
    errors = np.exp(0.2 * realistic(rows=90))
    history, rows = am.History(errors[30:], "minimize"), factor * errors[:30]
    assert 0.7 < np.mean([covered(search_row(history, row, 3), row) for row in rows]) < 0.92


def test_no_interval_starts_at_negative_zero():
    errors = np.random.default_rng(0).uniform(0.07, 0.9, (4, 10))
    low = am.Search(am.History(errors, "minimize")).ranking(0.99).low
    assert low.min() == 0
    assert not np.signbit(low).any()


def test_a_table_past_its_size_keeps_what_is_known_of_each_algorithm(monkeypatch):
    monkeypatch.setattr(tables, "FREE_CELLS", 0)
    monkeypatch.setattr(tables, "CELLS_PER_RUN", 1)
    scores = np.full((3, 7), np.nan)
    scores[0, 5:], scores[1, :3], scores[2, 3:5] = [50, 10], [1, 2, 3], [-7, -5]
    runs = Runs.from_matrices(scores)
    rows, table = tables.lay_out(runs, runs.score)
    step = np.std([1, 2, 3])
    assert rows.tolist() == [1]
    np.testing.assert_allclose(table, [[1, 2, 3, 2 - step, 2 + step, 2 + step, 2 - step]])


@pytest.mark.parametrize("strategy", ["auto", "portfolio", "median"])
def test_a_sparse_history_is_searched_without_its_matrix(strategy, monkeypatch):
    monkeypatch.setattr(tables, "FREE_CELLS", 0)
    size, rng = 1500, np.random.default_rng(0)
    dataset = np.arange(size).repeat(2)
    runs = {"dataset": dataset, "algorithm": (dataset + np.arange(2 * size) % 2) % size}
    runs |= {"score": rng.random(2 * size), "seconds": rng.random(2 * size)}
    history = am.History.from_runs(pd.DataFrame(runs).assign(failed=dataset == 5), "maximize")
    tracemalloc.start()
    search = am.Search(history, strategy, cost="seconds")
    search.tell(search.ask(), 0.5, 1.0)
    ranking = search.ranking()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ranking.score.notna().all()
    assert peak < 4 * size**2
