"""Histories from Optuna's studies."""

import math
import sqlite3
from contextlib import closing

import optuna
import pytest
from optuna.trial import TrialState

from activmetal import Configuration, InputError, Search
from activmetal.optuna import history_from_studies

optuna.logging.set_verbosity(optuna.logging.ERROR)


def past_study(name, trials, direction="minimize", **options):
    study = optuna.create_study(study_name=name, direction=direction, **options)
    for algorithm, x, value in trials:
        study.enqueue_trial({"algorithm": algorithm, "x": x})
        trial = study.ask()
        trial.suggest_categorical("algorithm", ["a", "b", "c"]), trial.suggest_int("x", 0, 9)
        if value == "pruned":
            trial.report(-99, 0)
            study.tell(trial, state=TrialState.PRUNED)
        else:
            study.tell(trial, value, state=TrialState.FAIL if value is None else None)
    return study


def scores(history):
    return history.runs["score"].fillna(-1).tolist()


def test_a_database_is_read_however_it_is_named(tmp_path):
    file = tmp_path / "my studies.db"
    url = f"sqlite:///{file}"
    storage = optuna.storages.RDBStorage(url)
    studies = [past_study(name, [("a", 1, 2), ("b", 3, 4)], storage=storage) for name in "pq"]
    optuna.create_study(study_name="new", storage=storage, direction="maximize").ask()
    optuna.create_study(study_name="both", storage=storage, directions=["minimize"] * 2)
    expected, before = history_from_studies(studies), file.read_bytes()
    assert list(expected.datasets) == ["p", "q"]
    for source in (url, file, str(file), storage):
        with pytest.warns(UserWarning, match="'both'.* several objectives"):
            assert history_from_studies(source) == expected
    assert file.read_bytes() == before


def test_what_is_no_database_of_optunas_is_refused_and_left_alone(tmp_path):
    for source in (f"sqlite:///{tmp_path}/optnua.db", tmp_path / "optnua.db"):
        with pytest.raises(InputError, match=r"no database at .*optnua\.db"):
            history_from_studies(source)
    assert not list(tmp_path.iterdir())
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("create table runs (x)")
    before = (tmp_path / "other.db").read_bytes()
    with pytest.raises(InputError, match="not a database of Optuna's"):
        history_from_studies(tmp_path / "other.db")
    assert (tmp_path / "other.db").read_bytes() == before
    (tmp_path / "journal.log").write_text('{"op_code": 0}\n' * 50)
    with pytest.raises(InputError, match="JournalStorage"):
        history_from_studies(tmp_path / "journal.log")
    with pytest.raises(InputError, match="expected studies"):
        history_from_studies(["one", "two"])


def test_configurations_keep_their_types():
    values = {"f": 3.0, "i": 3, "s": "3", "t": True, "n": None}

    def objective(trial):
        trial.suggest_float("f", 3, 3), trial.suggest_int("i", 3, 3)
        return len([trial.suggest_categorical(name, [values[name]]) for name in "stn"])

    study = optuna.create_study()
    study.optimize(objective, n_trials=1)
    history = history_from_studies(study)
    assert list(history.algorithms) == [Configuration(values)]
    assert history.runs["seconds"].tolist() == [study.trials[0].duration.total_seconds()]


def test_only_a_final_value_is_a_score():
    results = [5, None, "pruned", math.inf]
    study = past_study("s", [("a", x, result) for x, result in enumerate(results)])
    study.ask().suggest_int("x", 0, 9)
    cut_short = study.ask()
    cut_short.suggest_int("x", 0, 9)
    study.tell(cut_short, state=TrialState.FAIL)
    history = history_from_studies(study)
    assert scores(history) == [5, -1, -1, -1]
    assert history.runs["failed"].tolist() == [False, True, True, True]
    assert Search(history).ask().keys() == {"algorithm", "x"}


@pytest.mark.filterwarnings(
    "ignore::optuna.exceptions.ExperimentalWarning", "ignore::FutureWarning"
)
def test_the_best_is_optunas_best_feasible_trial():
    sampler = optuna.samplers.TPESampler(constraints_func=lambda t: [-1, 2 - t.params["x"]])
    study = past_study("s", [("a", 0, 1), ("a", 2, 3), ("b", 5, 4)], sampler=sampler)
    assert history_from_studies(study).runs["score"].min() == study.best_value == 3
    assert history_from_studies(study, "algorithm").scores.to_numpy().tolist() == [[3, 4]]


@pytest.mark.skipif(not hasattr(optuna.Trial, "set_constraint"), reason="new in Optuna 5")
def test_constraints_that_a_trial_sets_count_too():
    study = optuna.create_study()
    for value, excess in [(1, 0.5), (2, 0)]:
        trial = study.ask()
        trial.suggest_float("x", 0, 1), trial.set_constraint("memory", excess)
        study.tell(trial, value)
    assert scores(history_from_studies(study)) == [-1, study.best_value]


def test_the_rarer_direction_is_negated():
    studies = [past_study("up", [("a", 0, 7)], "maximize")]
    studies += [past_study(name, [("a", 0, 2)]) for name in "pq"]
    with pytest.warns(UserWarning, match=r"\['up'\] are negated"):
        history = history_from_studies(studies)
    assert (history.direction, scores(history)) == ("minimize", [-7, 2, 2])


def test_no_finished_trial_is_an_empty_history():
    with pytest.warns(UserWarning, match="empty"):
        assert history_from_studies([optuna.create_study()]).runs.empty


def test_one_parameter_averages_repeats_and_takes_the_best_setting():
    studies = [
        past_study("one", [("b", 0, 0), ("a", 0, 1), ("a", 0, 5), ("a", 1, 4), ("c", 0, None)]),
        past_study("none", []),
        past_study("two", [("c", 0, 7), ("a", 0, math.inf)]),
    ]
    history = history_from_studies(studies, "algorithm")
    assert history.direction == "minimize"
    assert (list(history.datasets), list(history.algorithms)) == (["one", "none", "two"], [*"bac"])
    assert history.scores.stack().dropna().to_dict() == {
        ("one", "a"): 3,
        ("one", "b"): 0,
        ("two", "c"): 7,
    }
    assert history.seconds.notna().equals(history.scores.notna())


def test_names_on_whole_configurations_ask_for_param():
    history = history_from_studies(past_study("s", [("a", 0, 1), ("b", 0, 2)]))
    with pytest.raises(InputError, match="param='algorithm'"):
        Search(history, candidates=["a", "b"])


def test_studies_that_do_not_belong_together_are_refused():
    one = past_study("one", [("a", 0, 1)])
    with pytest.raises(InputError, match="same direction"):
        history_from_studies([one, past_study("two", [("a", 0, 1)], "maximize")], "algorithm")
    with pytest.raises(InputError, match="same name"):
        history_from_studies([one, one])
    with pytest.raises(InputError, match="several objectives"):
        history_from_studies([one, optuna.create_study(directions=["minimize"] * 2)])
    with pytest.raises(InputError, match="did you mean 'algorithm'"):
        history_from_studies({"x": one, "y": one}, param="algo")
