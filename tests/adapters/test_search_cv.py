import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from scipy.stats import loguniform, randint
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, RandomizedSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from activmetal import History, InputError, read_history
from activmetal.sklearn import ActiveSearchCV
from activmetal.sklearn.objective import Objective

X, y = make_classification(120, 6, flip_y=0.2, random_state=0)
DEPTHS = [1, 2, 4, 8]
TREES = {f"depth{d}": DecisionTreeClassifier(max_depth=d, random_state=0) for d in DEPTHS}
PAST = pd.DataFrame([[0.6, 0.9, 0.8, 0.7], [0.5, 0.8, 0.7, 0.6]], columns=list(TREES))
HISTORY = History(PAST, "maximize")
WEIGHTS = np.random.default_rng(0).random(120)


GROUPS = np.arange(120) % 7


def assert_same_search(ours, grid, rows=X):
    order = [ours.cv_results_["params"].index(each) for each in grid.cv_results_["params"]]
    assert ours.cv_results_.keys() - {"seconds", "failure"} == grid.cv_results_.keys()
    for key, expected in grid.cv_results_.items():
        if key.startswith("param_"):
            assert ours.cv_results_[key][order].tolist() == expected.tolist()
            assert ours.cv_results_[key].dtype == expected.dtype
        elif not key.endswith(("_time", "params")):
            np.testing.assert_allclose(ours.cv_results_[key][order], expected)
    assert (ours.multimetric_, ours.n_splits_) == (grid.multimetric_, grid.n_splits_)
    assert type(ours.scorer_) is type(grid.scorer_)
    if isinstance(grid.scorer_, dict):
        assert ours.scorer_.keys() == grid.scorer_.keys()
    if grid.refit:
        assert (ours.best_params_, ours.best_score_) == (grid.best_params_, grid.best_score_)
        assert ours.score(rows, y) == grid.score(rows, y)
        np.testing.assert_array_equal(ours.predict(rows), grid.predict(rows))


def compare(estimator, space, params, **options):
    ours = ActiveSearchCV(estimator, space=space, **options).fit(X, y, **params)
    grid = GridSearchCV(estimator, space, **options).fit(X, y, **params)
    assert_same_search(ours, grid)
    return ours, grid


def two_metrics(model, X, y):
    errors = model.predict(X) - y
    return {"mean": -np.abs(errors).mean(), "worst": -np.abs(errors).max()}


ALPHAS = {"alpha": [0.1, 30, 1000]}


@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({}, {}),
        ({"cv": GroupKFold(3)}, {"groups": GROUPS}),
        ({"return_train_score": True}, {"sample_weight": WEIGHTS}),
        ({"scoring": "neg_max_error"}, {"sample_weight": WEIGHTS}),
        ({"scoring": ["neg_max_error", "r2"], "refit": "r2"}, {"sample_weight": WEIGHTS}),
        ({"scoring": {"a": "r2", "b": "neg_max_error"}, "refit": False}, {}),
        ({"scoring": two_metrics, "refit": "worst"}, {}),
    ],
)
@pytest.mark.filterwarnings("ignore:The scoring")
def test_a_full_search_equals_grid_search(options, params):
    _, grid = compare(Ridge(), ALPHAS, params, **options)
    named = {alpha: Ridge(alpha) for alpha in ALPHAS["alpha"]}
    ours = ActiveSearchCV(named, **options).fit(X, y, **params)
    if grid.refit:
        assert ours.best_params_ == {"estimator": grid.best_params_["alpha"]}
        assert ours.best_score_ == grid.best_score_
        np.testing.assert_array_equal(ours.predict(X), grid.predict(X))


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize(
    ("fit", "score"), [(False, True), (True, False), ("trust", True), (True, "trust")]
)
@pytest.mark.usefixtures("routing")
def test_metadata_is_routed_as_by_grid_search(fit, score):
    ridge = Ridge().set_fit_request(sample_weight=fit).set_score_request(sample_weight=score)
    params = {"sample_weight": WEIGHTS} | (
        {"trust": 1 - WEIGHTS} if "trust" in (fit, score) else {}
    )
    ours, grid = compare(ridge, ALPHAS, params | {"groups": GROUPS}, cv=GroupKFold(3))
    if score:
        weights = {"sample_weight" if score is True else score: WEIGHTS}
        assert ours.score(X, y, **weights) == grid.score(X, y, **weights) != grid.score(X, y)
    with pytest.raises(TypeError, match="weihgts"):
        ours.fit(X, y, weihgts=WEIGHTS)


@pytest.mark.usefixtures("routing")
def test_metadata_reaches_a_nested_search_and_only_the_estimators_that_ask():
    nested = [
        cross_val_score(search, X, y, cv=GroupKFold(2), params={"groups": GROUPS})
        for search in (
            ActiveSearchCV(Ridge(), space=ALPHAS, cv=GroupKFold(2)),
            GridSearchCV(Ridge(), ALPHAS, cv=GroupKFold(2)),
        )
    ]
    np.testing.assert_array_equal(*nested)
    named = {ask: SVC().set_fit_request(sample_weight=ask) for ask in (True, False)}
    scorer = make_scorer(accuracy_score).set_score_request(sample_weight=False)
    board = ActiveSearchCV(named, scoring=scorer).fit(X, y, sample_weight=y + 0.01).leaderboard_
    for ask, svm in named.items():
        params = {"sample_weight": y + 0.01} if ask else {}
        expected = cross_val_score(svm, X, y, scoring=scorer, params=params).mean()
        assert board["score"].to_dict()[ask] == expected


def test_branches_and_estimators_as_choices_equal_grid_search():
    pipeline = Pipeline([("scale", StandardScaler()), ("model", SVC())])
    space = [
        {"model": [SVC()], "model__C": [0.01, 1], "scale": ["passthrough"]},
        {"model": [TREES["depth1"]], "model__max_depth": [1, None]},
        {"model": [LogisticRegression(C=1e-3)], "model__class_weight": [{0: 1, 1: 5}]},
    ]
    compare(pipeline, space, {}, cv=3)
    assert space[0]["model"][0].get_params() == SVC().get_params()


def test_distributions_are_searched_as_far_as_asked_and_resume(tmp_path):
    space = {"C": loguniform(0.01, 100), "degree": randint(2, 4), "kernel": ["poly"]}
    search = ActiveSearchCV(SVC(), space=space, n_iter=3, cv=2, journal_dir=tmp_path)
    first = search.fit(X, y).cv_results_
    results = clone(search).set_params(n_iter=5).fit(X, y).cv_results_
    np.testing.assert_array_equal(results["seconds"][:3].round(3), first["seconds"].round(3))
    assert len(set(results["param_C"])) == 5
    assert all(0.01 <= each["C"] <= 100 and each["degree"] in (2, 3) for each in results["params"])
    assert search.best_score_ == cross_val_score(SVC(**search.best_params_), X, y, cv=2).mean()
    assert search.best_params_["C"] == search.best_estimator_.C


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
@pytest.mark.filterwarnings("error::UserWarning")
def test_past_results_stack_into_a_history_that_guides_the_first_pick(direction):
    space, frames = {"gamma": loguniform(1e-9, 1e9)}, []
    for seed in range(3):
        kind = RandomizedSearchCV if seed else lambda svm, s, **o: ActiveSearchCV(svm, space=s, **o)
        past = kind(SVC(), space, n_iter=12, cv=2, random_state=seed)
        frames += [
            pd.DataFrame(past.fit(X[seed:], y[seed:]).cv_results_).assign(dataset=f"d{seed}")
        ]
    log = pd.concat(frames)
    if direction == "minimize":
        log["mean_test_score"] = 1 - log["mean_test_score"]
    history = read_history(
        log, direction, dataset="dataset", score="mean_test_score", params="params"
    )
    assert history.params.columns.tolist() == ["gamma"]
    for given in (space, None):
        assert ActiveSearchCV(SVC(), history, space=given, n_iter=1).fit(X, y).best_score_ > 0.7
    assert history.direction == direction
    with pytest.raises(InputError, match="such as 'svc__gamma'; did you mean 'gamma'"):
        ActiveSearchCV(make_pipeline(SVC()), history, space={"svc__gamma": [1]}).fit(X, y)


def test_the_draft_of_a_stopped_refit_is_no_model(tmp_path):
    (tmp_path / ".draft_9.0.model").touch()
    Objective(TREES, X, y, {}, {}, None, tmp_path, refit_leaders=True)("depth1")
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("history", [HISTORY, History(1 - PAST, "minimize")])
@pytest.mark.filterwarnings("error::UserWarning")
def test_the_history_sets_the_order_and_the_highest_score_wins(history):
    search = ActiveSearchCV(TREES, history, max_evals=3, strategy="median").fit(X, y)
    assert list(search.cv_results_["param_estimator"]) == ["depth2", "depth4", "depth8"]
    assert search.best_score_ == search.cv_results_["mean_test_score"].max()
    assert search.leaderboard_.index[0] == search.best_name_


def test_pipelines_work_inside_and_around_the_search():
    inner = {"linear": make_pipeline(StandardScaler(), LogisticRegression())}
    outer = Pipeline([("scale", StandardScaler()), ("search", ActiveSearchCV(inner))])
    expected = cross_val_score(inner["linear"], X, y, cv=3)
    np.testing.assert_array_equal(cross_val_score(outer, X, y, cv=3), expected)


def test_precomputed_kernels_and_unsupervised_estimators():
    kernel = ActiveSearchCV({"svm": SVC(kernel="precomputed")}).fit(X @ X.T, y)
    assert kernel.best_score_ == cross_val_score(SVC(kernel="linear"), X, y).mean()
    clusters = ActiveSearchCV({k: KMeans(k, random_state=0) for k in (1, 5)}, cv=2).fit(X)
    assert clusters.transform(X).shape == (120, 5)


def test_refit_may_be_off_or_choose():
    off = ActiveSearchCV(TREES, HISTORY, refit=False).fit(X, y)
    assert off.best_name_ in TREES
    assert not hasattr(off, "predict")
    chosen = clone(off).set_params(refit=lambda r: r["mean_test_score"].argmin()).fit(X, y)
    assert chosen.best_estimator_.max_depth == TREES[chosen.leaderboard_.index[-1]].max_depth


def test_a_failure_ranks_last_with_its_cause():
    broken = {"broken": DecisionTreeClassifier(max_depth=-1)}
    with pytest.warns(FitFailedWarning, match="1 of 5 candidates failed"):
        board = ActiveSearchCV(broken | TREES, HISTORY).fit(X, y).leaderboard_
    assert board.index[-1] == "broken"
    assert "max_depth" in board.loc["broken", "failure"]
    with pytest.raises(InputError, match="max_depth"):
        ActiveSearchCV(broken).fit(X, y)


@pytest.mark.slow
def test_time_limits_stop_a_fit_and_a_refit_that_never_end():
    class Stuck(RegressorMixin, BaseEstimator):
        def __init__(self, rows=0):
            self.rows = rows

        def fit(self, X, y):
            time.sleep(1e4 * (len(X) >= self.rows))
            self.fitted_ = True
            return self

        def predict(self, X):
            return X[:, 0]

    estimators = {"mean": DummyRegressor(), "in fit": Stuck(), "in refit": Stuck(len(X))}
    search = ActiveSearchCV(estimators, max_seconds=600, timeout=1, strategy="median")
    with pytest.warns(FitFailedWarning, match="2 of 3"):
        search.fit(X, X[:, 0])
    assert search.best_name_ == "mean"
    assert search.predict(X[:1]) == pytest.approx(X[:, 0].mean())


def test_a_journal_resumes_the_same_problem_only(tmp_path):
    search = ActiveSearchCV(TREES, HISTORY, max_evals=2, journal_dir=tmp_path)
    first = search.fit(X, y).cv_results_
    resumed = search.set_params(max_evals=4).fit(X.copy(), y).cv_results_
    np.testing.assert_array_equal(resumed["mean_fit_time"][:2], first["mean_fit_time"])
    assert len(resumed["params"]) == 4
    fresh = ActiveSearchCV(TREES, HISTORY).fit(X, y[::-1])
    assert search.fit(X, y[::-1]).leaderboard_["score"].equals(fresh.leaderboard_["score"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": list(TREES.values())}, "must be named"),
        ({"estimators": {}}, "must be named"),
        ({"estimators": [("a", SVC()), ("a", SVC())]}, "same name"),
        ({"estimators": {"Depth 1": SVC()}}, "did you mean 'depth1'"),
        ({"history": {"max_depth": DEPTHS}}, "must be a History or None; .* space="),
        ({"space": {"max_depth": DEPTHS}}, "a space is for one estimator"),
        ({"estimator": SVC()}, "the history has no parameters"),
        ({"estimator": SVC(), "history": None}, "give space="),
        ({"estimator": SVC(), "history": None, "space": {"c": [1]}}, "Invalid parameter 'c'"),
        ({"estimator": SVC(), "history": None, "space": {"C": []}}, "'C'"),
        ({"scoring": "acuracy"}, "did you mean 'accuracy'"),
        ({"scoring": ["f1", "accuracy"]}, "refit must name"),
        ({"max_evals": 0}, "max_evals"),
        ({"max_seconds": -1}, "max_seconds"),
        ({"cv": iter([])}, "no folds"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        ActiveSearchCV(TREES, HISTORY).set_params(**options).fit(X, y)


def test_a_missing_extra_says_what_to_install(tmp_path):
    program = """
import sys
sys.modules.update(sklearn=None, optuna=None)
from activmetal.cli import main
main(["fit", "data.csv", "--target", "y"])
import activmetal.optuna
"""
    ended = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, cwd=tmp_path
    )
    assert (
        "activmetal: error: this needs scikit-learn: pip install 'scikit-learn>=1.9'"
        in ended.stderr
    )
    assert "pip install optuna" in ended.stderr


@pytest.mark.slow
def test_help_and_import_all_need_no_extra():
    program = """
import sys
sys.modules.update(sklearn=None, optuna=None)
import activmetal
from activmetal import *
help(activmetal)
from activmetal import ActiveClassifier
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "class Search" in ended.stdout
    assert "ImportError: this needs scikit-learn" in ended.stderr
