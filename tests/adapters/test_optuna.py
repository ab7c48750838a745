"""The sampler on one categorical parameter."""

import math
import pickle
import time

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


def test_hyperband_repeats_nothing(expected):
    def reporting(trial):
        trial.report(objective(trial), 0)
        trial.should_prune()
        return objective(trial)

    study = study_with(pruner=optuna.pruners.HyperbandPruner(1, 81))
    study.optimize(reporting, n_trials=20)
    assert picks(study) == expected


def test_every_enqueued_trial_runs():
    study = study_with()
    for name in 2 * list(NEW.index):
        study.enqueue_trial({"algorithm": name})
    study.optimize(objective, n_trials=30)
    assert picks(study) == 2 * list(NEW.index)


def test_an_enqueued_choice_is_taken_before_its_trial_suggests_it(expected):
    study = study_with()
    study.enqueue_trial({"algorithm": expected[0]})
    trials = [study.ask() for _ in range(7)]
    study.enqueue_trial({"algorithm": expected[1]})
    chosen = [choose(trial) for trial in reversed(trials)]
    assert sorted([*chosen, expected[1]]) == list(NEW.index)


def test_threads_that_work_before_they_choose_repeat_nothing():
    def slow(trial):
        time.sleep(0.03 + 0.02 * (trial.number % 4))
        return objective(trial)

    study = study_with()
    study.optimize(slow, n_trials=20, n_jobs=4)
    # Two trials may start in the same instant; the one too many is then pruned.
    assert sorted(t.params["algorithm"] for t in study.trials if t.params) == list(NEW.index)
    assert len(study.trials) < 12


def test_the_last_choice_may_bring_other_parameters(expected):
    def branching(trial):
        return objective(trial) + (choose(trial) == expected[-1] and trial.suggest_float("x", 0, 1))

    study = study_with()
    study.optimize(branching, n_trials=10)
    assert len(study.trials) == 10


def test_a_trial_whose_choice_is_no_longer_offered_is_passed_over():
    study = study_with()
    old = optuna.distributions.CategoricalDistribution(["a", "gone"])
    study.add_trial(
        optuna.create_trial(params={"algorithm": "gone"}, distributions={"algorithm": old}, value=9)
    )
    study.optimize(lambda t: objective(t) + t.suggest_float("x", 0, 1), n_trials=13)
    assert sorted(picks(study)[1:9]) == list(NEW.index)
    assert set(picks(study)[9:]) <= set(NEW.index)


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_fallback_may_sample_in_groups():
    fallback = optuna.samplers.TPESampler(multivariate=True, group=True, n_startup_trials=2)
    study = study_with(ActiveSampler(HISTORY, fallback=fallback))
    study.optimize(lambda t: objective(t) + t.suggest_float("x", 0, 1), n_trials=10)
    assert sorted(picks(study)[:8]) == list(NEW.index)


@pytest.mark.parametrize("read", [None, "algorithm"])
@pytest.mark.parametrize("sample", [None, "algorithm"])
def test_either_side_may_leave_out_param(read, sample):
    past = study_with(optuna.samplers.GridSampler({"algorithm": list(NEW.index)}))
    past.optimize(objective)
    study = study_with(ActiveSampler(history_from_studies(past, read), sample))
    study.optimize(objective, n_trials=20)
    assert picks(study)[0] == NEW.idxmax()
    assert sorted(picks(study)) == list(NEW.index)
