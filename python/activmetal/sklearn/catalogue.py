"""The configurations that `ActiveClassifier` and `ActiveRegressor` choose from.

The shipped histories have a column for each name. A changed configuration needs a new name.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from sklearn import discriminant_analysis, ensemble, linear_model, neighbors, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from activmetal.sklearn.blends import BLENDS, Task
from activmetal.sklearn.preprocessing import Layout, Spread, Style, encoder

Entries = Iterator[tuple[str, Style, Any]]


def catalogue(layout: Layout, seed: int = 0) -> dict[str, Any]:
    """Every configuration by name, as an estimator for a matrix of that layout."""
    task: Task = "regression" if layout.target == "continuous" else "classification"
    models = {}
    for name, style, learner in _classifiers() if task == "classification" else _regressors():
        seeds = [key for key in learner.get_params() if key.endswith("random_state")]
        learner.set_params(**dict.fromkeys(seeds, seed))
        if style == "native" and (count := len(layout.few + layout.many)):
            learner.set_params(categorical_features=list(range(count)))
        model = Pipeline([("encode", encoder(style, layout, seed)), ("learn", learner)])
        models[name] = (
            _on_unit_target(model, name.endswith("-log")) if task == "regression" else model
        )
    for name, members in BLENDS[task].items():
        parts = [(member, models[member]) for member in members]
        if task == "regression":
            models[name] = ensemble.VotingRegressor(parts)
        else:
            models[name] = ensemble.VotingClassifier(parts, voting="soft")
    return models


def _on_unit_target(model: Any, log: bool) -> Any:
    """Tolerances, margins and penalties all assume a target of unit scale."""
    scale = StandardScaler()
    if log:
        scale = make_pipeline(FunctionTransformer(np.arcsinh, np.sinh, check_inverse=False), scale)
    return TransformedTargetRegressor(model, transformer=scale, check_inverse=False)


def _classifiers() -> Entries:
    boosting = ensemble.HistGradientBoostingClassifier
    forest, extra = ensemble.RandomForestClassifier, ensemble.ExtraTreesClassifier
    logistic = linear_model.LogisticRegression
    yield from _boosting(boosting)
    yield from _forests(forest, extra, shares=("sqrt", 0.5))
    yield from _trees(tree.DecisionTreeClassifier)
    yield from _neighbours(neighbors.KNeighborsClassifier)
    yield from _networks(MLPClassifier)
    yield from _kernel_machines(_svc, costs=(1, 8, 64))
    yield "svm-c0.25-gamma1", "standard", _svc(C=0.25)
    yield "svm-c8-gamma3-range", "range", _svc(C=8, gamma=3)
    yield "svm-cubic", "standard", _svc(kernel="poly", coef0=1)
    yield "svm-c2-balanced", "standard", _svc(C=2, class_weight="balanced")
    yield (
        "boosting-balanced",
        "raw",
        boosting(max_iter=60, max_leaf_nodes=8, max_features=0.5, class_weight="balanced"),
    )
    yield "forest-balanced", "filled", forest(min_samples_leaf=4, class_weight="balanced")
    yield "extra-trees-balanced", "filled", extra(min_samples_leaf=2, class_weight="balanced")
    yield "extra-trees-entropy", "filled", extra(criterion="entropy", max_features=0.9)
    yield (
        "adaboost-depth2",
        "filled",
        ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), learning_rate=0.5),
    )
    for cost in (0.01, 0.1, 1, 30):
        yield f"logistic-c{cost}", "standard", logistic(C=cost, max_iter=200)
    for cost in (0.1, 1):
        yield f"logistic-c{cost}-quantile", "quantile", logistic(C=cost, max_iter=200)
    for cost in (0.1, 1, 10):
        yield f"logistic-c{cost}-spline", "spline", logistic(C=cost, max_iter=200)
    yield "logistic-balanced", "standard", logistic(class_weight="balanced", max_iter=200)
    lda = discriminant_analysis.LinearDiscriminantAnalysis
    qda = discriminant_analysis.QuadraticDiscriminantAnalysis
    yield "lda", "standard", lda()
    yield "lda-shrunk", "standard", lda(solver="lsqr", shrinkage="auto")
    yield "lda-shrunk-spline", "spline", lda(solver="lsqr", shrinkage=0.2)
    for shrinkage in (0.01, 0.1, 0.5):
        yield f"qda-shrink{shrinkage}", "standard", qda(solver="eigen", shrinkage=shrinkage, tol=0)
    yield "naive-bayes", "standard", GaussianNB(var_smoothing=1e-3)
    yield "naive-bayes-quantile", "quantile", GaussianNB(var_smoothing=0.1)


def _regressors() -> Entries:
    boosting = ensemble.HistGradientBoostingRegressor
    forest, extra = ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor
    yield from _boosting(boosting)
    yield from _forests(forest, extra, shares=(0.33, 1.0))
    yield from _trees(tree.DecisionTreeRegressor)
    yield from _neighbours(neighbors.KNeighborsRegressor)
    yield from _networks(MLPRegressor)
    yield from _kernel_machines(_svr, costs=(1, 4, 16))
    yield "svm-c2-gamma0.3-log", "quantile", _svr(C=2, gamma=0.3)
    yield (
        "boosting-log",
        "raw",
        boosting(max_iter=200, max_leaf_nodes=12, min_samples_leaf=8, max_features=0.5),
    )
    yield "boosting-absolute", "raw", boosting(loss="absolute_error", max_leaf_nodes=12)
    yield "extra-trees-log", "filled", extra(max_features=0.7)
    for depth in (3, 6):
        yield (
            f"exact-boosting-depth{depth}",
            "filled",
            ensemble.GradientBoostingRegressor(
                n_estimators=300,
                learning_rate=0.3 / depth,
                max_depth=depth,
                subsample=0.7,
                max_features=0.33,
                min_samples_leaf=3,
            ),
        )
    ridge = linear_model.RidgeCV(np.logspace(-5, 3, 17))
    yield "ridge", "standard", ridge
    yield "ridge-log", "standard", ridge
    yield "ridge-quantile", "quantile", ridge
    yield "ridge-spline", "spline", ridge
    yield "ridge-spline-log", "spline", ridge
    yield "bayesian-ridge", "standard", linear_model.BayesianRidge()
    yield "huber", "standard", linear_model.HuberRegressor(alpha=1)
    for alpha in (0.003, 0.03):
        yield f"lasso-alpha{alpha}", "standard", linear_model.Lasso(alpha)
    yield "lasso-spline", "spline", linear_model.Lasso(0.003)
    styles: tuple[Style, ...] = ("standard", "quantile")
    for style, (kernel, gamma) in product(styles, [("rbf", 0.1), ("rbf", 0.5), ("laplacian", 0.5)]):
        features = (
            Spread(1 if kernel == "laplacian" else 2),
            Nystroem(kernel, gamma=gamma, n_components=400),
        )
        yield (
            f"kernel-ridge-{kernel}{gamma}{_suffix(style)}",
            style,
            make_pipeline(*features, ridge),
        )


def _boosting(learner: Any) -> Entries:
    for rate, leaves, rounds, leaf, share in [
        (0.2, 2, 150, 10, 1.0),
        (0.05, 4, 100, 20, 0.5),
        (0.15, 4, 200, 5, 0.5),
        (0.05, 8, 120, 20, 0.3),
        (0.2, 8, 40, 10, 1.0),
        (0.1, 12, 200, 5, 0.3),
        (0.04, 24, 300, 8, 0.3),
        (0.1, 31, 100, 20, 1.0),
    ]:
        model = learner(
            learning_rate=rate,
            max_leaf_nodes=leaves,
            max_iter=rounds,
            min_samples_leaf=leaf,
            max_features=share,
            early_stopping=False,
        )
        yield f"boosting-rate{rate}-leaves{leaves}", "raw", model
    # These stop by themselves, so they grow with the data.
    stopping: list[tuple[Style, float, int, int, float]] = [
        ("native", 0.1, 16, 10, 0.5),
        ("raw", 0.06, 40, 10, 0.4),
        ("native", 0.1, 127, 20, 0.7),
    ]
    for style, rate, leaves, leaf, share in stopping:
        model = learner(
            learning_rate=rate,
            max_leaf_nodes=leaves,
            max_iter=1500,
            min_samples_leaf=leaf,
            max_features=share,
            l2_regularization=1,
            early_stopping=True,
            n_iter_no_change=20,
            tol=1e-5,
        )
        yield f"boosting-stopped-leaves{leaves}{_suffix(style)}", style, model


def _forests(forest: Any, extra: Any, shares: tuple[str | float, ...]) -> Entries:
    for family, learner in [("forest", forest), ("extra-trees", extra)]:
        for share, leaf in product(shares, (1, 4)):
            model = learner(max_features=share, min_samples_leaf=leaf)
            yield f"{family}-features-{share}-leaf{leaf}", "filled", model
        yield f"{family}-small", "filled", learner(25, max_features=shares[0], min_samples_leaf=2)


def _trees(learner: Any) -> Entries:
    for depth, leaf in [(3, 5), (6, 5), (12, 10), (30, 1)]:
        yield f"tree-depth{depth}", "filled", learner(max_depth=depth, min_samples_leaf=leaf)


def _neighbours(learner: Any) -> Entries:
    styles: tuple[Style, ...] = ("standard", "quantile", "range")
    for count, style in product((3, 9, 25), styles):
        model = learner(count, weights="distance", p=2 if style == "standard" else 1)
        yield f"neighbours{count}{_suffix(style)}", style, model


def _networks(learner: Any) -> Entries:
    shapes: list[tuple[Style, tuple[int, ...], float]] = [
        ("standard", (32,), 1),
        ("standard", (128,), 0.03),
        ("standard", (64, 64), 0.3),
        ("quantile", (128,), 0.3),
        ("quantile", (128, 64), 0.01),
        ("spline", (64,), 0.1),
    ]
    for style, layers, alpha in shapes:
        model = learner(
            hidden_layer_sizes=layers, alpha=alpha, learning_rate_init=0.005, max_iter=120, tol=3e-4
        )
        yield f"mlp{'x'.join(map(str, layers))}-alpha{alpha}{_suffix(style)}", style, model


def _kernel_machines(learner: Any, costs: tuple[float, ...]) -> Entries:
    for cost, gamma in product(costs, (0.1, 0.4, 1, 3)):
        yield f"svm-c{cost}-gamma{gamma}", "standard", learner(C=cost, gamma=gamma)
    styles: tuple[Style, ...] = ("quantile", "range")
    for style, cost, gamma in product(styles, costs[:2], (0.3, 1)):
        yield f"svm-c{cost}-gamma{gamma}-{style}", style, learner(C=cost, gamma=gamma)


def _svc(gamma: float = 1, **options: Any) -> Any:
    machine = svm.SVC(gamma=gamma, **options)
    calibrated = CalibratedClassifierCV(machine, method="temperature", cv=2, ensemble=False)
    return make_pipeline(Spread(), calibrated)


def _svr(gamma: float, **options: Any) -> Any:
    return make_pipeline(Spread(), svm.SVR(gamma=gamma, epsilon=0.05, **options))


def _suffix(style: Style) -> str:
    return "" if style in ("standard", "raw") else f"-{style}"
