import pickle
import signal
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.metrics import f1_score, get_scorer, make_scorer, r2_score, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit

from activmetal import InputError, load_history
from activmetal.sklearn import (
    ActiveClassifier,
    ActiveRegressor,
    learning,
    outcome,
    plan,
    training,
    trials,
)
from activmetal.sklearn.catalogue import CATALOGUES, FIRST
from activmetal.sklearn.columns import ColumnReader
from activmetal.sklearn.features.categories import Effects
from activmetal.sklearn.learners import Boosting, boosting, network


def customers(rows=150, seed=0):
    """A messy table, and an amount that depends on a number, a category and a word."""
    rng = np.random.default_rng(seed)
    size, colour, late = rng.normal(size=rows), rng.integers(3, size=rows), rng.random(rows) < 0.5
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.05, np.nan, size),
            "colour": np.array(["red", "blue", None])[colour],
            "rare": np.where(np.arange(rows) == 3, 1.0, np.nan),
            "town": [f"t{town}" for town in rng.integers(20, size=rows)],
            "note": [
                f"box {rng.integers(99)} came {'far too late' if x else 'on time'}" for x in late
            ],
        }
    )
    return table, size + 2 * colour + 3 * late


def rare_cases(rows, share, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 3))
    risk = features[:, 0] + rng.normal(size=rows)
    return features, np.where(risk > np.quantile(risk, 1 - share), "ill", "well")


X, AMOUNT = customers()
X_NEW, AMOUNT_NEW = customers(seed=1)


@dataclass
class InOrder:
    """Picks these configurations. Quick ones keep the tests quick too."""

    task: str
    names: tuple[str, ...]

    def start(self, task):
        order = {name: -place for place, name in enumerate(self.names)}
        return lambda _: [order.get(name, -99) for name in CATALOGUES[self.task]]


def classifier(*names, **options):
    names = names or ("linear", "kernel-gauss-wide")
    options = {"max_evals": len(names), "cv": 3} | options
    return ActiveClassifier(strategy=InOrder("classification", names), **options)


def regressor(*names, **options):
    names = names or ("linear", "kernel-gauss-wide")
    options = {"max_evals": len(names), "cv": 3} | options
    return ActiveRegressor(strategy=InOrder("regression", names), **options)


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr(boosting, "MOST_ROUNDS", 80)
    monkeypatch.setattr(network, "STEPS", 10)


@pytest.fixture
def clock(monkeypatch):
    """The learner's clock, on which only training takes time: `step` seconds a step."""

    class Clock:
        now, step = 0.0, 0.0

        def monotonic(self):
            return self.now

    clock, path = Clock(), training._path

    def slow_path(*arguments):
        for step in path(*arguments):
            clock.now += clock.step
            yield step

    monkeypatch.setattr(training, "_path", slow_path)
    for module in (
        "estimators",
        "features.table",
        "learning",
        "outcome",
        "pace",
        "training",
        "trials",
    ):
        monkeypatch.setattr(f"activmetal.sklearn.{module}.time", clock)
    return clock


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_every_configuration_has_a_history_and_learns_from_a_messy_table(task):
    names, history = list(CATALOGUES[task]), load_history(task)
    assert list(history.algorithms) == names
    assert history.scores.count().min() >= 10
    split = [(np.arange(100), np.arange(100, 150))]
    if task == "classification":
        model = ActiveClassifier(max_evals=len(names), cv=split).fit(X, AMOUNT > 3.5)
    else:
        model = ActiveRegressor(max_evals=len(names), cv=split).fit(X, np.exp(AMOUNT / 3))
    assert sorted(model.leaderboard_.index) == sorted(names)
    assert (model.leaderboard_["score"] > (0.7 if task == "classification" else 0.4)).all()
    assert model.cv_results_["param_estimator"][0] == FIRST


@pytest.mark.parametrize("cv", [2, 5])
def test_each_family_predicts_a_row_the_same_alone_reordered_and_after_pickling(cv, monkeypatch):
    names = FIRST, "linear-characters", "forest-leaf3", "kernel-laplace-columns", "network-64"
    monkeypatch.setattr(outcome, "select", lambda offered, *_: (np.full(5, 0.2), offered[0]))
    model = regressor(*names, cv=cv).fit(X, AMOUNT)
    predictions = model.predict(X_NEW)
    assert r2_score(AMOUNT_NEW, predictions) > 0.85
    shuffled = X_NEW.iloc[::-1, ::-1].assign(extra=1)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_allclose(copy.predict(shuffled)[::-1], predictions, rtol=1e-9)
    np.testing.assert_allclose(model.predict(X_NEW[7:8]), predictions[7:8], rtol=1e-9)
    assert np.isfinite(model.predict(X_NEW[:1].assign(town="new", note="", size=1e300))).all()


def test_an_ensemble_beats_its_members_and_the_single_best_can_be_asked_for():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(2400, 10))
    y = features[:, 1:].sum(axis=1) + 4 * (np.abs(features[:, 0]) > 0.7)
    both, one = (regressor("linear", FIRST, ensemble=each) for each in (True, False))
    scores = [m.fit(features[:400], y[:400]).score(features[400:], y[400:]) for m in (both, one)]
    assert scores[0] > scores[1]
    assert len(both.ensemble_) == 2
    assert sum(both.ensemble_.values()) == pytest.approx(1)
    assert both.leaderboard_["weight"].to_dict() == both.ensemble_
    assert (one.ensemble_, one.best_score_) == (
        {one.best_name_: 1},
        one.leaderboard_["score"].max(),
    )


def test_a_long_budget_goes_on_tuning_and_resumes(tmp_path, monkeypatch):
    few = {name: CATALOGUES["regression"][name] for name in (FIRST, "linear", "kernel-gauss-wide")}
    monkeypatch.setattr(learning, "catalogue", lambda *_, **__: few)
    monkeypatch.setattr(trials, "MOST_KEPT", 4)
    model = ActiveRegressor(max_evals=5, cv=2, journal_dir=tmp_path)
    first = model.fit(X, AMOUNT).leaderboard_["seconds"]
    board = model.set_params(max_evals=7).fit(X, AMOUNT).leaderboard_
    assert board["seconds"][first.index].equals(first)
    assert (len(board), board.index.str.contains("-tuned").sum()) == (7, 4)
    assert board["failure"].isna().all()
    assert model.cv_results_["params"][-1]["family"] in ("boosting", "kernel")
    assert model.score(X_NEW, AMOUNT_NEW) > 0.85


def test_tuning_needs_no_journal_and_leaves_the_weakest_family_out(monkeypatch):
    names = (FIRST, "network-64", "kernel-gauss-wide")
    monkeypatch.setattr(
        learning, "catalogue", lambda *_, **__: {n: CATALOGUES["regression"][n] for n in names}
    )
    model = ActiveRegressor(max_evals=5, cv=2).fit(X, AMOUNT)
    assert model.leaderboard_.index.str.contains("-tuned").sum() == 2
    assert model.leaderboard_["failure"].isna().all()


def test_the_final_pipeline_can_be_fitted_again():
    model = regressor().fit(X, AMOUNT)
    again = clone(model.best_estimator_).fit(X_NEW, AMOUNT_NEW + 10)
    assert again.score(X, AMOUNT + 10) > 0.85


def test_neither_many_categories_nor_groups_leak_the_target():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"code": rng.integers(150, size=300).astype(str) + "x"})
    assert classifier().fit(table, np.arange(300) < 150).best_score_ < 0.62
    person = np.arange(300) // 5
    table, y = pd.DataFrame({"name": person.astype(str) + "x"}), rng.permutation(60)[person] % 2
    assert classifier().fit(table, y).best_score_ > 0.9
    assert classifier().fit(table, y, groups=person).best_score_ < 0.68


def test_whole_numbers_are_tried_as_categories_unless_they_are_said_to_be_numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"person": rng.integers(600, size=5000)})
    y = rng.normal(size=600)[table["person"]] + rng.normal(size=5000)
    assert ActiveRegressor(max_evals=1, cv=2).fit(table, y).best_score_ > 0.28
    assert regressor("linear", numeric=["person"]).fit(table, y).best_score_ < 0.02


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc_ovr", "balanced_accuracy"])
def test_rare_classes(scoring):
    y = np.append(["once", "twice", "twice"], np.where(AMOUNT > 3.5, "high", "low")[3:])
    model = classifier("linear", FIRST, scoring=scoring).fit(X, y)
    assert model.leaderboard_["failure"].isna().all()
    assert list(model.classes_) == ["high", "low", "once", "twice"]
    np.testing.assert_allclose(model.predict_proba(X_NEW).sum(axis=1), 1)
    assert model.best_score_ > model.baseline_score_


def test_few_positives_get_a_baseline_and_no_threshold_for_accuracy():
    model = classifier().fit(*rare_cases(1200, 0.05))
    assert model.baseline_score_ == pytest.approx(0.95)
    assert (model.pos_label_, model.threshold_) == ("ill", None)


@pytest.mark.parametrize("scoring", ["f1", make_scorer(f1_score, pos_label="ill")])
def test_f1_takes_text_labels_and_a_tuned_threshold(scoring):
    model = classifier(scoring=scoring).fit(*rare_cases(2000, 0.05))
    new, truth = rare_cases(10_000, 0.05, seed=1)
    chances, decided = model.predict_proba(new)[:, 0], model.predict(new) == "ill"
    np.testing.assert_array_equal(decided, chances >= model.threshold_)
    score = f1_score(truth == "ill", decided)
    assert score > f1_score(truth == "ill", chances > 0.5) + 0.08
    assert model.best_score_ == pytest.approx(score, abs=0.08)
    assert model.baseline_score_ == pytest.approx(2 * 0.05 / 1.05, abs=1e-3)


@pytest.mark.parametrize("scoring", ["recall", "average_precision", "roc_auc", "neg_brier_score"])
@pytest.mark.parametrize("positive", ["ill", "well"])
def test_scores_are_scikit_learns_for_the_positive_label(scoring, positive, monkeypatch):
    features, y = rare_cases(300, 0.2)
    weights, split = np.linspace(0.1, 2, 300), [(np.arange(200), np.arange(200, 300))]
    monkeypatch.setattr(outcome, "refit", lambda *_: None)
    options = {"scoring": scoring, "cv": split}
    model = classifier("linear", pos_label=positive, **options)
    model.fit(features, y, sample_weight=weights)
    plain = classifier("linear", **options).fit(features, y == positive, sample_weight=weights)
    held = features[200:], y[200:] == positive
    expected = get_scorer(scoring)(plain, *held, sample_weight=weights[200:])
    assert model.best_score_ == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "name", [FIRST, "linear", "forest-leaf3", "kernel-gauss-wide", "network-64"]
)
def test_weights_count_in_every_family(name):
    features, heavy = np.linspace(-1, 1, 200)[:, None], np.arange(200) % 2
    y, weights = features[:, 0] * (2 * heavy - 1), np.where(heavy, 50, 1)
    model = regressor(name, cv=2).fit(features, y, sample_weight=weights)
    assert model.score(features, features[:, 0]) > 0.85
    assert model.best_score_ > 0.5


def test_absolute_errors_are_met_with_medians():
    rng = np.random.default_rng(0)
    features, y = rng.normal(size=(400, 2)), 100 * (rng.random(400) < 0.2) + rng.random(400)
    model = regressor("linear", FIRST, scoring="neg_mean_absolute_error").fit(features, y)
    assert np.median(model.predict(features)) < 3


def test_counts_are_predicted_above_zero_as_their_deviance_needs():
    counts = np.random.default_rng(0).poisson(np.exp(AMOUNT - 4))
    model = regressor("linear", FIRST, scoring="neg_mean_poisson_deviance").fit(X, counts)
    assert model.leaderboard_["failure"].isna().all()
    assert model.predict(X_NEW).min() > 0


def test_a_large_table_opens_with_combinations_of_its_codes():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers([12, 31], size=(26_000, 2)), columns=["month", "day"])
    y = rng.normal(size=(12, 31))[table["month"], table["day"]] + rng.normal(size=len(table))
    model = ActiveRegressor(max_evals=1, cv=[(np.arange(21_000), np.arange(21_000, 26_000))])
    assert "crossed" in model.fit(table, y).best_name_
    assert model.best_score_ > 0.42


def test_a_fit_opens_with_models_that_err_differently():
    table = X.drop(columns="note")
    plain = ActiveRegressor(max_evals=3, cv=2).fit(table, AMOUNT)
    skewed = ActiveRegressor(max_evals=3, cv=2).fit(table, np.exp(AMOUNT))
    opening = [FIRST, "network-64x2-fine-ramps"]
    assert list(plain.cv_results_["param_estimator"]) == [*opening, "boosting-leaves48-native"]
    assert list(skewed.cv_results_["param_estimator"]) == [*opening, "boosting-log"]


@pytest.mark.parametrize(("cv", "models"), [(2, 1), (5, 6)])
def test_members_are_refitted_and_a_network_keeps_its_folds(cv, models, monkeypatch):
    monkeypatch.setattr(outcome, "select", lambda offered, *_: (np.array([0.6, 0.4]), offered[0]))
    bags = regressor("network-64", FIRST, cv=cv).fit(X, AMOUNT).best_estimator_[-1].bags_
    assert [(len(bag.models), bag.whole) for bag in bags] == [(models, cv), (1, cv)]


def test_a_date_tells_its_holidays_and_what_happened_on_the_day():
    rng = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2010-01-01", periods=2200))
    y = -5.0 * days.dt.day_of_year.isin(rng.choice(365, 12)) + 0.2 * rng.normal(size=len(days))
    assert regressor(FIRST, cv=5).fit(days.to_frame("day"), y).best_score_ > 0.7
    day = rng.integers(600, size=5000)
    y = rng.normal(size=600)[day] + 0.5 * rng.normal(size=5000)
    assert regressor(FIRST).fit(days[day].to_frame("day"), y).best_score_ > 0.6


def test_a_time_series_is_refitted_on_its_latest_rows():
    step = np.arange(200.0)[:, None] / 7
    model = regressor(FIRST, cv=TimeSeriesSplit(3)).fit(step, np.sqrt(step[:, 0]))
    assert model.predict(step[-1:]) > np.sqrt(step[160, 0])


def test_results_depend_neither_on_threads_nor_on_the_output_setting():
    names = FIRST, "linear", "forest-leaf3"
    expected = regressor(*names).fit(X, AMOUNT).predict(X_NEW)
    with config_context(transform_output="pandas"):
        model = regressor(*names, n_jobs=2).fit(X, AMOUNT)
        np.testing.assert_allclose(model.predict(X_NEW), expected, rtol=1e-5)
    assert model.leaderboard_["failure"].isna().all()


def test_there_is_a_model_even_if_the_time_has_gone():
    features, y = load_iris(return_X_y=True)
    model = ActiveClassifier(max_seconds=1).fit(features, y, seconds_spent=2)
    assert model.score(features, y) > 0.9
    assert list(model.leaderboard_.index) == [FIRST]


@pytest.mark.parametrize("cv", [None, 2])
def test_runs_and_refits_keep_to_the_limit(clock, cv):
    clock.step = 40
    model = ActiveRegressor(max_seconds=6000, cv=cv).fit(X, AMOUNT)
    assert 4000 < clock.now <= 6000 * 1.1
    assert model.leaderboard_["failure"].isna().all()
    assert model.score(X_NEW, AMOUNT_NEW) > 0.8


def test_time_is_kept_for_learning_the_features_of_a_refit(clock, monkeypatch):
    fit = Effects.fit

    def slow_fit(self, table, rows):
        clock.now += 400
        return fit(self, table, rows)

    monkeypatch.setattr(Effects, "fit", slow_fit)
    clock.step, split = 40, [(np.arange(120), np.arange(120, 150))]
    model = ActiveRegressor(max_seconds=6000, cv=split).fit(X, AMOUNT)
    assert 4500 < clock.now <= 6000
    assert model.best_estimator_[-1].bags_[0].whole == 1


def test_rows_that_there_is_no_time_for_are_not_read(clock, monkeypatch):
    sizes, read = [], ColumnReader.transform
    monkeypatch.setattr(ColumnReader, "transform", lambda *a: sizes.append(len(a[1])) or read(*a))
    table, y = customers(9000)
    with pytest.warns(UserWarning, match="time for 500 of 9000 rows"):
        model = ActiveRegressor(max_seconds=0.001, max_evals=1).fit(table, y)
    assert sizes == [500]
    assert model.score(X_NEW, AMOUNT_NEW) > 0.8


@pytest.mark.parametrize(("spent", "rows"), [(0, 8000), (250, 8000), (350, 4000), (900, 1000)])
def test_a_slow_reading_leaves_time_for_fewer_rows(spent, rows, clock, monkeypatch):
    monkeypatch.setattr(plan, "CELLS_PER_SECOND", 40)
    model = ActiveClassifier(max_seconds=600, max_evals=1)
    with pytest.warns(UserWarning, match=f"time for {rows} of 9000 rows"):
        model.fit(*rare_cases(9000, 0.5), seconds_spent=spent)


def test_a_sample_keeps_the_rare_rows_and_the_probabilities_and_is_reported(clock, monkeypatch):
    features, y = rare_cases(100_000, 0.002)
    monkeypatch.setattr(plan, "CELLS_PER_SECOND", 10)
    with pytest.warns(UserWarning, match="time for 2000 of 100000 rows"):
        model = ActiveClassifier(max_seconds=600, max_evals=1).fit(features, y)
    features, y = rare_cases(50_000, 0.002, seed=1)
    chances = model.predict_proba(features)[:, 0]
    assert model.n_samples_fit_ == 2000
    assert chances.mean() == pytest.approx(0.002, rel=0.25)
    assert roc_auc_score(y == "ill", chances) > 0.9


def test_what_cannot_finish_on_a_large_table_is_never_started(monkeypatch):
    started = []

    def cross_validate(recipe, table, validation, *_):
        started.append(type(recipe.learner).__name__)
        raise ValueError

    monkeypatch.setattr(trials, "cross_validate", cross_validate)
    with pytest.raises(InputError, match="runs failed"):
        ActiveClassifier(max_evals=99).fit(*rare_cases(60_000, 0.5))
    assert started[0] == "Boosting"
    assert "Kernel" not in started


def test_a_failed_first_run_is_followed_by_others(monkeypatch):
    monkeypatch.setattr(Boosting, "steps", None)
    model = regressor(max_seconds=600).fit(X, AMOUNT)
    assert model.leaderboard_["failure"].notna().to_dict() == {"linear": False, FIRST: True}


def test_ctrl_c_in_a_network_counts_for_nothing_and_the_fit_resumes(tmp_path, monkeypatch, capsys):
    names = "linear", FIRST, "network-64"
    model = regressor(*names, journal_dir=tmp_path, verbose=1, cv=5)
    with monkeypatch.context() as patch:
        patch.setattr(network, "backpropagate", lambda *_: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            model.fit(X, AMOUNT)
    capsys.readouterr()
    model.fit(X, AMOUNT)
    progress = capsys.readouterr().err
    assert "[3/3] network-64" in progress
    assert "[2/3]" not in progress
    expected = regressor(*names, cv=5).fit(X, AMOUNT).predict(X_NEW)
    np.testing.assert_array_equal(model.predict(X_NEW), expected)
    np.testing.assert_array_equal(model.fit(X, AMOUNT).predict(X_NEW), expected)
    assert model.set_params(max_evals=1).fit(X, -AMOUNT).score(X_NEW, -AMOUNT_NEW) > 0.8


@pytest.mark.parametrize(
    ("options", "y", "weights", "message"),
    [
        ({}, ["a", None, "b"], None, r"missing .* in 50 rows"),
        ({}, ["a", "b", "a"], [1, 0, 1], "only one class"),
        ({}, ["a", "b", "a"], [1, -1, 1], "0 or more"),
        ({}, ["a", "b", "a"], [1, np.nan, 1], "finite"),
        ({"pos_label": "yse"}, ["yes", "no", "no"], None, "did you mean 'yes'"),
        ({"pos_label": "a"}, ["a", "b", "c"], None, "needs two classes"),
        ({"scoring": "f1"}, ["a", "b", "c"], None, "try 'f1_macro'"),
        ({"scoring": "auc"}, ["a", "b", "c"], None, "unknown scoring"),
        ({"scoring": ["f1"]}, ["a", "b", "c"], None, "one scorer"),
    ],
)
def test_bad_input_is_named(options, y, weights, message):
    with pytest.raises(InputError, match=message):
        ActiveClassifier(**options).fit(X, y * 50, sample_weight=weights and weights * 50)
