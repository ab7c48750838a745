"""The configurations that average the predictions of others, from different families."""

from typing import Literal

Task = Literal["classification", "regression"]

_CLASSIFICATION = {
    "svm-spline": "svm-c8-gamma0.4 logistic-c1-spline logistic-c0.01",
    "svm-spline-forest": "svm-c8-gamma0.4 logistic-c1-spline forest-small",
    "svm-trees": "svm-c8-gamma1-range extra-trees-features-sqrt-leaf1 forest-small",
    "svm-mlp": "svm-c8-gamma1 mlp128-alpha0.03 mlp128-alpha0.3-quantile",
    "boosting-spline": "boosting-rate0.05-leaves8 logistic-c1-spline",
    "boosting-trees": "boosting-rate0.1-leaves12 extra-trees-features-0.5-leaf1",
    "boosting-svm-trees": (
        "boosting-rate0.1-leaves12 svm-c8-gamma1-quantile extra-trees-features-sqrt-leaf1"
    ),
    "boosting-svm-spline-trees": (
        "boosting-rate0.05-leaves4 svm-c8-gamma0.4 logistic-c10-spline "
        "extra-trees-features-0.5-leaf4"
    ),
    "boosting-mlp": "boosting-stopped-leaves40 mlp128x64-alpha0.01-quantile mlp64x64-alpha0.3",
    "boosting-mlp-trees": (
        "boosting-stopped-leaves16-native mlp128-alpha0.03 extra-trees-features-0.5-leaf1"
    ),
    "boostings": (
        "boosting-stopped-leaves16-native boosting-stopped-leaves40 boosting-rate0.04-leaves24"
    ),
}

_REGRESSION = {
    "kernels": "kernel-ridge-rbf0.1 kernel-ridge-laplacian0.5",
    "kernels-trees": (
        "kernel-ridge-rbf0.1 kernel-ridge-rbf0.5-quantile extra-trees-features-1.0-leaf1"
    ),
    "boosting-spline": "boosting-rate0.05-leaves8 ridge-spline",
    "boosting-trees": "boosting-rate0.1-leaves12 boosting-log extra-trees-features-1.0-leaf1",
    "boosting-kernels-trees": (
        "boosting-stopped-leaves16-native kernel-ridge-laplacian0.5 kernel-ridge-rbf0.1 "
        "extra-trees-features-1.0-leaf1"
    ),
    "boosting-kernels-svm": (
        "boosting-log kernel-ridge-laplacian0.5 kernel-ridge-rbf0.1 svm-c16-gamma0.4"
    ),
    "boosting-mlp": "boosting-stopped-leaves40 boosting-rate0.15-leaves4 mlp64x64-alpha0.3",
    "boosting-mlp-trees": (
        "boosting-rate0.04-leaves24 mlp128x64-alpha0.01-quantile extra-trees-features-1.0-leaf1"
    ),
    "boostings": (
        "boosting-stopped-leaves127-native boosting-rate0.04-leaves24 exact-boosting-depth6"
    ),
}

BLENDS: dict[Task, dict[str, list[str]]] = {
    "classification": {f"blend-{name}": text.split() for name, text in _CLASSIFICATION.items()},
    "regression": {f"blend-{name}": text.split() for name, text in _REGRESSION.items()},
}
