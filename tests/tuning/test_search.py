"""What `auto` does with a tuning log, on objectives whose optimum is known."""

import numpy as np
import pandas as pd
import pytest

import activmetal as am

UNIT = {"low": 0.0, "high": 1.0}
NARROW, WIDE = {"low": 0.0, "high": 0.2}, {"low": -20.0, "high": 20.0}
SPACE = dict.fromkeys("xyz", UNIT)
NOTHING = am.History([], "maximize")


def bowl(config, peak=0.7):
    return -sum((value - peak) ** 2 for value in config.values())


def log_of(objective=bowl, space=SPACE, studies=6, runs=25, seconds=None):
    """Each study has a scale of its own, and values that no other tried."""
    rng, rows = np.random.default_rng(0), []
    for study in range(studies):
        for config in am.Space(space).sample(rng, runs):
            score = objective(config)
            rows.append(
                {
                    "dataset": study,
                    "algorithm": config,
                    "score": np.nan if score is None else 10.0**study * score + study,
                    "failed": score is None,
                }
                | ({"seconds": seconds(config)} if seconds else {})
            )
    return am.History.from_runs(pd.DataFrame(rows), "maximize")


def play(search, objective, trials, seconds=lambda config: None):
    for _ in range(trials):
        config = search.ask()
        score = objective(config)
        if score is None:
            search.fail(config)
        else:
            search.tell(config, score, seconds(config))
    return search


@pytest.mark.parametrize("studies", [1, 6])
def test_the_first_pick_is_near_what_the_past_agrees_on(studies):
    assert bowl(am.Search(log_of(studies=studies, runs=40), space=SPACE).ask()) > -0.03


def test_it_ranks_candidates_that_nobody_ran():
    candidates = [dict.fromkeys("xyz", value) for value in (0.1, 0.4, 0.69, 0.95)]
    assert am.Search(log_of(), candidates=candidates).ask() == candidates[2]


@pytest.mark.parametrize(
    "history",
    [
        NOTHING,
        log_of(),
        log_of(lambda config: -bowl(config)),
        log_of(space=dict.fromkeys("xyz", NARROW)),
        log_of(space=dict.fromkeys("xyz", WIDE)),
        log_of(space=dict.fromkeys("xy", UNIT)),
        log_of(space=dict.fromkeys("wxyz", UNIT)),
        log_of(runs=1),
        log_of(lambda config: 1.0),
    ],
    ids=["none", "right", "reversed", "narrow", "wide", "fewer", "more", "single runs", "flat"],
)
def test_it_refines_whatever_the_past(history):
    # Random search needs about 700 runs to come this close.
    assert play(am.Search(history, space=SPACE), bowl, 30).best.score > -0.005


def test_wild_scores_do_not_mislead():
    def wild(config):
        return -1e200 if config["x"] < 0.3 else bowl(config)

    assert play(am.Search(log_of(wild), space=SPACE), wild, 20).best.score > -0.005


def test_it_finds_the_better_branch_and_its_own_parameter():
    space = [{"model": ["a"], "x": UNIT}, {"model": ["b"], "x": UNIT, "y": UNIT}]

    def objective(config):
        return -((config["x"] - 0.7) ** 2) - (config.get("y", 0.9) - 0.3) ** 2

    assert play(am.Search(NOTHING, space=space), objective, 30).best.score > -0.002


def crashing(config):
    return None if config["z"] > 0.5 else bowl(config)


def test_the_first_pick_avoids_what_failed_before():
    assert crashing(am.Search(log_of(crashing), space=SPACE).ask()) is not None


@pytest.mark.parametrize("history", [NOTHING, log_of(crashing)], ids=["none", "log"])
def test_it_stays_at_the_edge_of_a_failing_region_that_looks_best(history):
    search = play(am.Search(history, space=SPACE), crashing, 30)
    assert sum(run.score is None for run in search.runs) < 15
    assert search.best.score > -0.1


@pytest.mark.parametrize("timed", [False, True])
def test_it_prefers_quick_runs_when_the_cost_is_seconds(timed):
    def objective(config):
        return -((config["x"] - 0.7) ** 2)

    def seconds(config):
        return 1000 ** config["y"]

    history = log_of(objective, seconds=seconds if timed else None)
    search = play(am.Search(history, space=SPACE, cost="seconds"), objective, 15, seconds)
    assert np.median([run.seconds for run in search.runs[5:]]) < 5


@pytest.mark.parametrize("history", [NOTHING, log_of()], ids=["none", "log"])
@pytest.mark.parametrize("trials", [0, 4])
def test_a_batch_is_spread_out(history, trials):
    search = play(am.Search(history, space=SPACE), bowl, trials)
    batch = np.array([[*search.ask().values()] for _ in range(5)])
    assert np.linalg.norm(batch - batch[:, None], axis=2)[np.triu_indices(5, 1)].min() > 0.01


@pytest.mark.parametrize("candidates", [None, am.Space(SPACE).sample(np.random.default_rng(1), 80)])
def test_a_resumed_search_makes_the_same_picks(tmp_path, candidates):
    def start(**options):
        return am.Search(log_of(crashing), candidates=candidates, seed=3, **options)

    play(start(journal=tmp_path / "journal"), crashing, 7)
    resumed = play(start(journal=tmp_path / "journal"), crashing, 4)
    assert resumed.runs == play(start(), crashing, 11).runs


def test_real_runs_are_kept_as_they_are():
    class Spy:
        def start(self, task):
            self.task = task
            return lambda progress: np.zeros(len(task.candidates))

    history, spy = log_of(crashing, studies=2), Spy()
    am.Search(history, spy, candidates=history.algorithms).ask()
    runs = history.arrays
    np.testing.assert_array_equal(spy.task.scores[runs.row, runs.column], runs.score)
    assert np.isnan(spy.task.scores).sum() == runs.failed.sum()
    assert (spy.task.doubt == 0).sum() == (~runs.failed).sum()


@pytest.mark.parametrize(("size", "optimum"), [(120, 0.15), (90_000, 0.85)])
def test_features_choose_between_two_kinds_of_nearly_equal_study(size, optimum):
    rng, optima = np.random.default_rng(0), [0.15, 0.85] * 8
    runs = [(d, {"x": x}, -((x - at) ** 2)) for d, at in enumerate(optima) for x in rng.random(20)]
    features = pd.DataFrame({"size": np.where(np.array(optima) < 0.5, 100, 1e5) + np.arange(16)})
    table = pd.DataFrame(runs, columns=["dataset", "algorithm", "score"])
    history = am.History.from_runs(table, "maximize", features=features)
    assert am.Search(history, features={"size": size}).ask()["x"] == pytest.approx(optimum, abs=0.1)
