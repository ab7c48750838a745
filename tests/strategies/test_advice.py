"""Explanations, known costs, features of datasets, and results of other algorithms."""

import numpy as np
import pandas as pd
import pytest

import activmetal as am

KINDS = np.arange(60) % 3
RNG = np.random.default_rng(0)
SCORES = (KINDS[:, None] == np.arange(12) % 6) + 0.2 * RNG.normal(size=(60, 12))
"""Algorithms k and k + 6 suit datasets of kind k."""
NOISE = pd.DataFrame(RNG.normal(size=(60, 30))).add_prefix("noise")


def test_the_reason_names_the_datasets_most_alike():
    past = pd.DataFrame(
        [[0.9, 0.5, 0.95, 0.3], [0.2, 0.6, 0.1, 0.7], [0.85, 0.4, 0.8, 0.5], [0.3, 0.4, 0.2, 0.35]],
        ["iris", "wine", "glass", "yeast"],
        ["svm", "knn", "forest", "tree"],
    )
    search = am.Search(am.History(past, "maximize"), candidates=["svm", "knn", "forest"])
    assert "1st on 1 of the 4" in search.explain()
    search.tell("svm", 0.9)
    search.tell("knn", 0.5)
    assert search.explain().startswith(
        "On the past datasets most like this one, forest came 1st of 4 on iris, 2nd of 4 on glass"
    )
    search.tell("forest", 0.5)
    assert search.explain() == "Nothing is left to run."


def test_the_reason_admits_an_unknown_algorithm():
    search = am.Search(am.History([], "maximize"), candidates=["new\n"])
    assert search.explain() == r"new\n has no past score to go by."


def test_a_known_cost_takes_the_place_of_time():
    scores = RNG.normal([0.9, 0.88, 0.5, 0.4, 0.3], 0.005, (30, 5))
    history = am.History(scores, "maximize", np.tile([1.0, 100, 1, 1, 1], (30, 1)))
    assert am.Search(history, cost="seconds").ask() == 0
    assert am.Search(history, cost=dict(enumerate([100, 1, 1, 2, 3]))).ask() == 1
    assert am.Search(history, cost=dict.fromkeys(range(5), 7)).ask() == 0


def test_the_history_decides_the_weight_of_cost():
    """Among many poor and cheap algorithms, a dearer one pays only if it is far better."""
    rng = np.random.default_rng(0)
    seconds = np.tile(np.repeat([1.0, 10.0], 100), (30, 1))
    for lead, dearer in ((3.0, True), (-0.5, False)):
        scores = rng.normal(0, 0.3, seconds.shape) + lead * (np.arange(200) >= 190)
        search = am.Search(am.History(scores, "maximize", seconds), cost="seconds")
        assert (search.ask() >= 100) == dearer
        assert (search._state.board._policy.cost_weight < 1) == dearer


@pytest.mark.parametrize("feature", [KINDS * 10.0, np.array(["text", "image", "table"])[KINDS]])
def test_one_telling_feature_among_noise_and_holes_sets_the_first_pick(feature):
    features = NOISE.assign(kind=feature).mask(np.random.default_rng(1).random((60, 31)) < 0.1)
    history = am.History(SCORES, "maximize", features=features)
    for row in range(3):
        new = NOISE.iloc[row + 1].to_dict() | {"kind": feature[row].item()}
        assert am.Search(history, features=new).ask() % 6 == row


def test_features_that_tell_nothing_seldom_count(realistic):
    changed = 0
    for seed in range(10):
        history = am.History(realistic(seed=seed), "maximize", features=NOISE)
        found = am.Search(history, features=NOISE.iloc[seed].to_dict()).ranking()
        changed += not found.equals(am.Search(history).ranking())
    assert changed <= 3


def test_scores_outside_the_candidates_teach_picks_and_forecasts():
    for kind in range(3):
        search = am.Search(am.History(SCORES, "maximize"), candidates=range(6))
        for column in (6, 7, 8):
            search.tell(column, float(column - 6 == kind))
        ranking = search.ranking()
        assert ranking.index[0] == ranking.score.idxmax() == kind
        assert (search.best, search.chance_of_better()) == (None, 1)


def test_many_scores_give_the_same_pick_however_they_arrive(realistic, search_row):
    row, *past = realistic(rows=12, columns=200)
    stepwise, at_once = (search_row(np.array(past), row, count) for count in (150, 0))
    for run in stepwise.runs:
        at_once.tell(run.algorithm, run.score)
    pd.testing.assert_frame_equal(stepwise.ranking(), at_once.ranking())
