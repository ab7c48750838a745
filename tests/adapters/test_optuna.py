import math
import pickle

import numpy as np
import optuna
import pandas as pd
import pytest

from activmetal import History, InputError, Search
from activmetal.optuna import ActiveSampler, history_from_studies

optuna.logging.set_verbosity(optuna.logging.ERROR)

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 8)), columns=list("abcdefgh"))
HISTORY, NEW = History(TABLE[:-1], "maximize"), TABLE.iloc[-1]


def choose(trial):
    return trial.suggest_categorical("algorithm", list(NEW.index))


def objective(trial):
    return NEW[choose(trial)]


def study_with(sampler=None, direction="maximize", **options):
    sampler = sampler or ActiveSampler(HISTORY)
    return optuna.create_study(sampler=sampler, direction=direction, **options)


def picks(study):
    return [trial.params["algorithm"] for trial in study.trials]


@pytest.fixture(scope="module")
def expected():
    search = Search(HISTORY)
    while (name := search.ask()) is not None:
        search.tell(name, NEW[name])
    return [run.algorithm for run in search.runs]


def test_picks_what_a_search_picks_and_stops_when_nothing_is_left(expected):
    study = study_with()
    study.optimize(objective, n_trials=50)
    assert picks(study) == expected
    assert study.best_value == NEW.max()


def test_a_study_that_minimises_can_use_a_history_that_maximises(expected):
    study = study_with(direction="minimize")
    study.optimize(lambda trial: -objective(trial), n_trials=8)
    assert picks(study) == expected


@pytest.mark.parametrize(
    "renew", [lambda _: ActiveSampler(HISTORY), lambda old: pickle.loads(pickle.dumps(old))]
)
def test_a_stored_study_resumes(expected, renew):
    storage = optuna.storages.InMemoryStorage()
    first = study_with(storage=storage, study_name="s")
    first.optimize(objective, n_trials=3)
    second = optuna.load_study(study_name="s", storage=storage, sampler=renew(first.sampler))
    second.optimize(objective, n_trials=5)
    assert picks(second) == expected


def test_one_sampler_serves_one_study_after_another(expected):
    sampler = ActiveSampler(HISTORY)
    for _ in range(2):
        study = study_with(sampler, study_name="same")
        study.optimize(objective, n_trials=4)
        assert picks(study) == expected[:4]


def test_running_trials_are_not_repeated_by_another_sampler():
    storage = optuna.storages.InMemoryStorage()
    studies = [study_with(storage=storage, study_name="s", load_if_exists=True) for _ in range(2)]
    assert sorted(choose(studies[turn % 2].ask()) for turn in range(8)) == list(NEW.index)


def test_threads_try_each_choice():
    study = study_with()
    study.optimize(objective, n_trials=8, n_jobs=4)
    assert sorted(picks(study)) == list(NEW.index)


def test_failed_pruned_infinite_and_enqueued_trials_are_not_repeated():
    def troubled(trial):
        name = choose(trial)
        if name == "a":
            raise RuntimeError
        if name == "b":
            raise optuna.TrialPruned
        return -math.inf if name == "c" else NEW[name]

    study = study_with()
    study.enqueue_trial({"algorithm": "h"})
    study.optimize(troubled, n_trials=20, catch=RuntimeError)
    assert sorted(picks(study)) == list(NEW.index)


def test_other_parameters_keep_the_study_going():
    study = study_with()
    study.optimize(lambda t: objective(t) - t.suggest_float("x", 0, 1), n_trials=14)
    assert sorted(picks(study)[:8]) == list(NEW.index)
    assert len({trial.params["x"] for trial in study.trials}) == 14


def test_choices_need_not_be_text():
    past = History(pd.DataFrame({"1": [0.0], "None": [2.0], "3": [1.0]}), "maximize")
    study = study_with(ActiveSampler(past, "depth", strategy="median"))
    study.optimize(lambda t: t.suggest_categorical("depth", [1, None, 3, 4]) or 0, n_trials=9)
    assert [trial.params["depth"] for trial in study.trials] == [None, 3, 1, 4]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="no choice of 'algorithm' is in the history"):
        study_with().ask().suggest_categorical("algorithm", ["x", "y"])
    with pytest.raises(InputError, match="suggest_categorical"):
        study_with().ask().suggest_int("algorithm", 0, 3)
    with pytest.raises(InputError, match="several objectives"):
        choose(study_with(direction=None, directions=["maximize", "minimize"]).ask())
    with pytest.warns(UserWarning, match="did you mean 'algorithm'"):
        study_with(ActiveSampler(HISTORY, "algoritm")).optimize(objective, n_trials=1)


def past_study(name, trials, direction="minimize"):
    study = optuna.create_study(study_name=name, direction=direction)
    for algorithm, x, value in trials:
        study.enqueue_trial({"algorithm": algorithm, "x": x})
        trial = study.ask()
        choose(trial), trial.suggest_int("x", 0, 9)
        study.tell(trial, value, state=optuna.trial.TrialState.FAIL if value is None else None)
    return study


def test_history_averages_repeats_and_takes_the_best_setting():
    history = history_from_studies(
        [
            past_study("one", [("a", 0, 1), ("a", 0, 5), ("a", 1, 4), ("b", 0, 0), ("c", 0, None)]),
            past_study("two", [("c", 0, 7), ("a", 0, math.inf)]),
        ]
    )
    assert history.direction == "minimize"
    assert history.scores.stack().dropna().to_dict() == {
        ("one", "a"): 3,
        ("one", "b"): 0,
        ("two", "c"): 7,
    }
    assert history.seconds.notna().equals(history.scores.notna())


def test_history_refuses_studies_that_do_not_belong_together():
    one = past_study("one", [("a", 0, 1)])
    with pytest.raises(InputError, match="same direction"):
        history_from_studies([one, past_study("two", [("a", 0, 1)], "maximize")])
    with pytest.raises(InputError, match="same name"):
        history_from_studies([one, one])
    with pytest.raises(InputError, match="did you mean 'algorithm'"):
        history_from_studies({"x": one, "y": one}, param="algo")
