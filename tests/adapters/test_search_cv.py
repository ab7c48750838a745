import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from activmetal import History, InputError
from activmetal.sklearn import ActiveSearchCV

X, y = make_classification(120, 6, flip_y=0.2, random_state=0)
DEPTHS = [1, 2, 4, 8]
TREES = {f"depth{d}": DecisionTreeClassifier(max_depth=d, random_state=0) for d in DEPTHS}
PAST = pd.DataFrame([[0.6, 0.9, 0.8, 0.7], [0.5, 0.8, 0.7, 0.6]], columns=list(TREES))
HISTORY = History(PAST, "maximize")
WEIGHTS = np.random.default_rng(0).random(120)


@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({}, {}),
        ({"cv": 3, "scoring": "roc_auc", "return_train_score": True}, {}),
        ({"cv": GroupKFold(3)}, {"groups": np.arange(120) % 7}),
        ({"return_train_score": True}, {"sample_weight": WEIGHTS}),
        ({"scoring": ["f1", "accuracy"], "refit": "f1"}, {"sample_weight": WEIGHTS}),
    ],
)
def test_a_full_search_equals_grid_search(options, params):
    ours = ActiveSearchCV(TREES, HISTORY, **options).fit(X, y, **params)
    grid = GridSearchCV(TREES["depth1"], {"max_depth": DEPTHS}, **options).fit(X, y, **params)
    order = [list(ours.cv_results_["param_estimator"]).index(name) for name in TREES]
    for key in grid.cv_results_.keys() - {"params", "param_max_depth"}:
        assert key in ours.cv_results_
        if not key.endswith("_time"):
            np.testing.assert_allclose(ours.cv_results_[key][order], grid.cv_results_[key])
    assert ours.best_score_ == pytest.approx(grid.best_score_)
    assert ours.best_params_ == {"estimator": f"depth{grid.best_params_['max_depth']}"}
    assert ours.score(X, y) == grid.score(X, y)
    np.testing.assert_array_equal(ours.predict_proba(X), grid.predict_proba(X))


@pytest.mark.parametrize("history", [HISTORY, History(1 - PAST, "minimize")])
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
    with pytest.warns(FitFailedWarning, match="1 of 5 estimators failed"):
        board = ActiveSearchCV(broken | TREES, HISTORY).fit(X, y).leaderboard_
    assert board.index[-1] == "broken"
    assert "max_depth" in board.loc["broken", "failure"]
    with pytest.raises(InputError, match="max_depth"):
        ActiveSearchCV(broken).fit(X, y)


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
        ({"history": PAST}, "must be a History"),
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
