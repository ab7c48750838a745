"""The sampler on whole configurations."""

import math
import pickle
import subprocess
import sys
import time

import numpy as np
import optuna
import pytest
from optuna.samplers import RandomSampler
from optuna.trial import TrialState

from activmetal import Configuration, History, InputError, Range, Search
from activmetal.optuna import ActiveSampler, history_from_studies
from activmetal.search import tasks

optuna.logging.set_verbosity(optuna.logging.ERROR)


def branching(trial, models=("svm", "tree", "bayes"), widest=1e3):
    """Its minimum is 0, for an svm with C = 10. A tree is best at depth 6."""
    model = trial.suggest_categorical("model", models)
    if model == "svm":
        return (math.log10(trial.suggest_float("C", 1e-3, widest, log=True)) - 1) ** 2 / 4
    if model == "tree":
        return 0.5 + abs(trial.suggest_int("depth", 1, 12) - 6) / 6
    return 1.5 if model == "bayes" else trial.suggest_float(model, -2, -1)


def grid(trial):
    """Eleven configurations."""
    if trial.suggest_categorical("kind", ["a", "b", None]) is None:
        return 0
    if trial.params["kind"] == "a":
        return trial.suggest_int("n", 2, 8, step=2)
    return trial.suggest_float("x", 0.1, 0.3, step=0.1) + trial.suggest_int("m", 0, 1)


def tuned(objective, sampler, n_trials, enqueued=(), n_jobs=1, **options):
    study = optuna.create_study(sampler=sampler, **options)
    for params in enqueued:
        study.enqueue_trial(params)
    study.optimize(objective, n_trials, n_jobs=n_jobs, catch=ZeroDivisionError)
    for trial in study.trials:
        for name, value in trial.params.items():
            asked = trial.distributions[name]
            assert asked._contains(asked.to_internal_repr(value))
    return study


def tried(study):
    return [Configuration(trial.params) for trial in study.trials]


@pytest.fixture(scope="module")
def history():
    return history_from_studies([tuned(branching, RandomSampler(seed), 40) for seed in range(4)])


def test_the_first_trial_is_already_good(history):
    assert tuned(branching, ActiveSampler(history), 1).best_value < 0.1


def test_a_direction_may_differ_from_the_historys(history):
    study = tuned(lambda t: -branching(t), ActiveSampler(history), 5, direction="maximize")
    assert tried(study) == tried(tuned(branching, ActiveSampler(history), 5))


def test_without_a_history_it_finds_every_branch_and_the_optimum():
    study = tuned(branching, ActiveSampler(), 25)
    assert {each["model"] for each in tried(study)} == {"svm", "tree", "bayes"}
    assert study.best_value < 0.01


def test_a_seed_fixes_the_picks():
    first, again, other = (tried(tuned(branching, ActiveSampler(seed=s), 4)) for s in (1, 1, 2))
    assert first == again != other


def test_the_rest_of_a_trial_suits_what_is_fixed(history):
    study = tuned(branching, ActiveSampler(history), 1, [{"model": "tree"}])
    assert abs(study.trials[0].params["depth"] - 6) <= 1


def test_a_value_fixed_for_later_steers_those_before_it():
    def valley(trial):
        return abs(trial.suggest_float("x", 0, 1) - trial.suggest_float("y", 0, 1))

    past = history_from_studies([tuned(valley, RandomSampler(seed), 60) for seed in range(3)])
    study = tuned(valley, ActiveSampler(past), 2, [{"y": 0.15}, {"y": 0.85}])
    assert max(trial.value for trial in study.trials) < 0.15


def test_a_narrower_range_gets_its_best_end(history):
    study = tuned(lambda t: branching(t, ["svm"], widest=1), ActiveSampler(history), 3)
    assert study.best_params["C"] > 0.5


def test_a_branch_that_the_past_lacks_is_tried(history):
    study = tuned(lambda t: branching(t, ["tree", "svm", "new"]), ActiveSampler(history), 6)
    assert study.best_params.keys() == {"model", "new"}


def test_a_parameter_more_or_fewer(history):
    def other(trial):
        return (trial.suggest_float("extra", 0, 1) - 0.3) ** 2 + abs(
            math.log10(trial.suggest_float("C", 1e-3, 1e3, log=True)) - 1
        )

    study = tuned(other, ActiveSampler(history), 15)
    assert study.trials[0].value < 1
    assert study.best_value < 0.1


def test_ranges_may_depend_on_other_values_and_on_the_trial():
    def nested(trial):
        width, total = 64, trial.suggest_float("shift", trial.number, trial.number + 0.5, step=0.1)
        for layer in range(trial.suggest_int("layers", 1, 3)):
            width = trial.suggest_int(f"width{layer}", 1, width, log=True)
        return total + width

    study = tuned(nested, ActiveSampler(), 12)
    assert all(trial.state == TrialState.COMPLETE for trial in study.trials)


@pytest.mark.filterwarnings("ignore:Choices for a categorical")
def test_choices_come_back_as_they_were_given():
    choices, seen = [None, math.nan, math.inf, "3", 3, (1, 2), [3], len], []

    def record(trial):
        trial.suggest_int("one", 1, 1), trial.suggest_categorical("first", ["only"])
        seen.append((trial.suggest_int("i", 0, 1), trial.suggest_categorical("c", choices)))
        return len(seen) % 3

    tuned(record, ActiveSampler(), 16)
    assert {(i, id(c)) for i, c in seen} == {(i, id(c)) for i in (0, 1) for c in choices}


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_a_finite_space_is_exhausted_before_any_repeat(n_jobs):
    def slow(trial):
        time.sleep(0.01)
        return grid(trial)

    past = history_from_studies(tuned(grid, RandomSampler(0), 60))
    study = tuned(slow, ActiveSampler(past), 11, n_jobs=n_jobs)
    assert len(set(tried(study))) == 11
    study.optimize(grid, 2)
    assert len(study.get_trials(states=[TrialState.COMPLETE])) == 13


def test_pruned_and_failed_trials_are_not_repeated():
    def troubled(trial):
        value = grid(trial)
        trial.report(value, 1)
        if value > 5 or trial.should_prune():
            raise optuna.TrialPruned
        return 1 / value

    study = tuned(troubled, ActiveSampler(), 11, pruner=optuna.pruners.HyperbandPruner(1, 27))
    assert len(set(tried(study))) == 11


def test_a_choice_that_fails_before_its_other_parameters_is_given_up():
    def fragile(trial):
        divisor = trial.suggest_categorical("divisor", [0, 1, 2])
        return 1 / divisor + trial.suggest_float("x", 0, 1) ** 2

    study = tuned(fragile, ActiveSampler(), 20)
    assert len(study.get_trials(states=[TrialState.FAIL])) <= 5
    assert study.best_value < 0.51


def test_the_past_is_fitted_once(history, monkeypatch):
    fits, real = [], tasks.PastStudies
    monkeypatch.setattr(tasks, "PastStudies", lambda *a, **k: fits.append(1) or real(*a, **k))
    storage, sampler = optuna.storages.InMemoryStorage(), ActiveSampler(history)
    for _ in range(8):
        tuned(branching, sampler, 1, storage=storage, study_name="s", load_if_exists=True)
    assert len(fits) == 1


def test_a_pickled_study_goes_on_as_it_would_have(history):
    study = tuned(branching, ActiveSampler(history), 4)
    copy = pickle.loads(pickle.dumps(study))
    for each in (study, copy):
        each.optimize(branching, 3)
    assert tried(copy) == tried(study)


def test_a_study_that_resumes_is_not_its_own_past():
    storage = optuna.storages.InMemoryStorage()
    tuned(branching, RandomSampler(0), 30, storage=storage, study_name="old")
    before = history_from_studies(storage)
    tuned(branching, ActiveSampler(before), 4, storage=storage, study_name="new")
    picks = []
    for past in (before, history_from_studies(storage)):
        study = optuna.create_study(study_name="new", sampler=ActiveSampler(past))
        study.add_trials(optuna.load_study(study_name="new", storage=storage).trials)
        study.optimize(branching, 3)
        picks.append(tried(study))
    assert picks[0] == picks[1]
    assert tuned(branching, ActiveSampler(before), 1, study_name="old").best_value < 0.2


def test_samplers_that_pick_at_the_same_moment_notice(history, monkeypatch):
    storage = optuna.storages.InMemoryStorage()
    first, second = (
        optuna.create_study(
            storage=storage, study_name="s", load_if_exists=True, sampler=ActiveSampler(history)
        ).ask()
        for _ in range(2)
    )
    write = storage.set_trial_system_attr

    def overtaken(*arguments):
        monkeypatch.undo()
        branching(second)
        write(*arguments)

    monkeypatch.setattr(storage, "set_trial_system_attr", overtaken)
    branching(first)
    assert first.params != second.params


@pytest.mark.slow
def test_processes_share_a_database(tmp_path):
    url = f"sqlite:///{tmp_path}/optuna.db"
    program = f"""
import optuna
from activmetal.optuna import ActiveSampler, history_from_studies
sampler = ActiveSampler(history_from_studies({url!r}))
study = optuna.load_study(study_name="new", storage={url!r}, sampler=sampler)
study.optimize(lambda t: t.suggest_int("x", 0, 3) + t.suggest_int("y", 0, 3), 6)
"""
    past = tuned(
        lambda t: t.suggest_int("x", 0, 3) + t.suggest_int("y", 0, 3), RandomSampler(0), 30
    )
    optuna.create_study(storage=url).add_trials(past.trials)
    study = optuna.create_study(study_name="new", storage=url)
    workers = [subprocess.Popen([sys.executable, "-c", program]) for _ in range(2)]
    assert [worker.wait() for worker in workers] == [0, 0]
    assert len(set(tried(study))) == 12


def test_features_choose_among_the_past_studies():
    def near(centre):
        return lambda trial: abs(trial.suggest_float("x", 0, 1) - centre)

    centres = dict(enumerate(np.tile([0.1, 0.9], 6)))
    log = history_from_studies(
        {i: tuned(near(c), RandomSampler(i), 15) for i, c in centres.items()}
    )
    features = {i: {"size": centre + i / 1000} for i, centre in centres.items()}
    past = History.from_runs(log.runs, log.direction, features=features)
    for centre in (0.1, 0.9):
        sampler = ActiveSampler(past, features={"size": centre})
        search = Search(past, space={"x": Range(0.0, 1.0)}, features={"size": centre})
        assert tried(tuned(near(centre), sampler, 1)) == [search.ask()]


def test_a_price_keeps_the_picks_cheap():
    def flat(trial):
        return math.sin(9 * trial.suggest_float("x", 0, 1)) + 0 * trial.suggest_int("n", 1, 1000)

    study = tuned(flat, ActiveSampler(cost=lambda params: params["n"]), 8)
    assert np.median([each["n"] for each in tried(study)]) < 100
    with pytest.raises(KeyError, match="typo"):
        tuned(flat, ActiveSampler(cost=lambda params: params["typo"]), 2)


def test_mistakes_are_named(history):
    with pytest.raises(InputError, match="history_from_studies"):
        ActiveSampler("sqlite:///optuna.db")
    with pytest.warns(UserWarning, match="history is unused"):
        tuned(lambda trial: trial.suggest_float("other", 0, 1), ActiveSampler(history), 1)
    with pytest.raises(InputError, match="several objectives"):
        tuned(branching, ActiveSampler(history), 1, directions=["minimize"] * 2)
