import tracemalloc

import numpy as np
import pandas as pd
import pytest

import activmetal as am
from activmetal.evaluation.contents import contents
from activmetal.evaluation.fold import HeldOut
from activmetal.evaluation.trial import sample
from activmetal.strategies import BY_NAME

RUNS = pd.DataFrame(
    [
        ("a", {"x": 1}, 0.2, 1, False),
        ("a", {"x": 1}, 0.4, 3, False),
        ("a", {"x": 2}, None, 5, True),
        ("a", {"x": 3}, 0.5, 6, False),
        ("a", {"x": 4}, 0.9, 87, False),
        ("b", {"x": 5}, 0.1, 1, False),
        ("b", {"x": 6}, 0.7, 1, False),
        ("c", {"x": 7}, 0.3, 1, False),
        ("c", {"x": 8}, 0.2, 1, False),
    ],
    columns=["dataset", "algorithm", "score", "seconds", "failed"],
)
FEATURES = {"a": {"rows": 10, "only": 1}, "b": {"rows": 20}, "c": {"rows": 30}}
LOG = am.History.from_runs(RUNS, "maximize", features=FEATURES)


class Spy:
    """Picks from left to right, and keeps what it was shown."""

    def __init__(self):
        self.tasks = []

    def start(self, task):
        self.tasks.append(task)
        return lambda progress: -np.arange(len(task.candidates))


def test_a_replay_tells_the_record():
    held = HeldOut(LOG, 0, seed=0)
    search = held.search(LOG.without("a"))
    assert sorted(held.replay(search)) == [0, 1, 2, 3]
    told = {run.algorithm["x"]: (run.score, run.seconds) for run in search.runs}
    assert told == {1: (pytest.approx(0.3), 2), 2: (None, 5), 3: (0.5, 6), 4: (0.9, 87)}


def test_a_failure_costs_a_pick_and_gains_nothing():
    result = am.leave_one_out(LOG, ["random"], datasets=["a"])
    # The scores' median is 0.5, so all but the best of the four have a regret of 1.
    assert result.curves.regret[:4].tolist() == pytest.approx([3 / 4, 2 / 4, 1 / 4, 0])
    assert result.metrics.evaluations_to_best.item() == 2.5


def test_a_search_sees_the_other_datasets_and_the_features():
    spy = Spy()
    am.leave_one_out(LOG, [spy], datasets=["a"])
    am.leave_one_out(LOG, [spy], datasets=["a"], groups={"a": 1, "b": 1})
    am.leave_one_out(LOG, [spy], datasets=["a"], past=LOG.without(["a", "c"]))
    assert [task.features[:, 0].tolist() for task in spy.tasks] == [[20, 30], [30], [20]]
    assert [task.new_features.tolist() for task in spy.tasks] == [[10]] * 3
    assert [task.candidates.sum() for task in spy.tasks] == [4] * 3


def test_the_order_of_a_tuners_trials_gives_no_hint():
    runs = [(d, {"x": d + x / 50}, -x) for d in range(12) for x in range(20)]
    log = am.History.from_runs(pd.DataFrame(runs, columns=RUNS.columns[:3]), "maximize")
    assert am.leave_one_out(log, [Spy()]).summary().evaluations_to_best.item() > 5


def test_hiding_takes_a_share_of_a_sparse_historys_pairs_with_their_repeats():
    names = np.arange(2000).repeat(2)
    runs = pd.DataFrame({"dataset": names // 4, "algorithm": names, "score": names % 7})
    spy = Spy()
    am.leave_one_out(am.History.from_runs(runs, "maximize"), [spy], datasets=1, hide=0.75)
    (task,) = spy.tasks
    assert len(task.runs) == pytest.approx(1000, rel=0.15)
    assert set(np.bincount(task.runs.column)) == {0, 2}
    assert task.candidates.sum() == 4


@pytest.mark.parametrize(
    ("datasets", "runs_each", "strategies", "share"),
    [(9900, 2, list(BY_NAME), 0.1), (500, 200, ["random", "median"], 0.3)],
)
@pytest.mark.slow
def test_memory_follows_the_runs(datasets, runs_each, strategies, share):
    generator, count = np.random.default_rng(0), datasets * runs_each
    runs = {"dataset": np.arange(count) // runs_each, "score": generator.random(count)}
    runs["algorithm"] = generator.permutation(count) % 20_000
    history = am.History.from_runs(pd.DataFrame(runs), "minimize")
    dense = 8 * datasets * len(history.algorithms)
    tracemalloc.start()
    try:
        result = am.leave_one_out(history, strategies, datasets=1, hide=0.1)
        assert len(result.curves) <= len(strategies) * max(runs_each, 20)
        assert contents(history)["runs"] == count
        assert len(sample(history).algorithms) == 700
        assert tracemalloc.get_traced_memory()[1] < share * dense
    finally:
        tracemalloc.stop()
