"""Cross-validating one candidate, in whichever process the search runs it."""

from __future__ import annotations

import pickle
import time
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import joblib
import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.metadata_routing import process_routing

from activmetal.atomic import replacing
from activmetal.runners.run import Run


@dataclass
class Objective:
    """Gives a candidate's mean score, and as details its results on each fold.

    A run is a `GridSearchCV` of one point, so scorers, weights and metadata work as they do there.

    With `refit_leaders`, a candidate that leads is also fitted to all the data before its run
    ends, and saved in `folder`. So a time limit covers the refit, and the best model is ready
    whenever time runs out.
    """

    estimators: Any
    """One estimator, whose candidates are configurations, or a dictionary of them by name."""
    X: Any
    y: Any
    params: dict[str, Any]
    options: dict[str, Any]
    """`GridSearchCV`'s `cv`, `scoring` and `return_train_score`."""
    metric: object
    """Of several metrics, the one to go by. If it is none of them, the first."""
    folder: Path
    refit_leaders: bool
    config: dict[str, Any] = field(default_factory=get_config)

    def __call__(self, candidate: Hashable) -> tuple[float, dict[str, list[float]]]:
        """Cross-validate a candidate."""
        with config_context(**self.config):
            grid = self._grid(candidate)
            details = _by_fold(grid.fit(self.X, self.y, **_wanted(grid, self.params)).cv_results_)
            tests = [key for key in details if key.startswith("test_")]
            score = float(np.mean(details[guiding_metric(tests, f"test_{self.metric}")]))
            leaders = (float(file.stem.partition("_")[2]) for file in self._saved())
            if self.refit_leaders and score > max(leaders, default=-np.inf):
                with replacing(self._file(candidate, score)) as draft, draft.open("wb") as file:
                    cloudpickle.dump(self._fit(candidate), file)
        return score, details

    def refit(self, run: Run) -> tuple[Any, float]:
        """The run's estimator fitted to all the data, and the seconds that took."""
        saved = self._file(run.algorithm, run.score)
        if not saved.exists():
            return self._fit(run.algorithm)
        for file in set(self._saved()) - {saved}:
            file.unlink()
        with saved.open("rb") as stream:
            model, seconds = pickle.load(stream)
        return model, seconds

    def _grid(self, candidate: Any) -> Any:
        named = isinstance(self.estimators, Mapping)
        estimator, point = (
            (self.estimators[candidate], {}) if named else (self.estimators, candidate)
        )
        grid = {name: [value] for name, value in point.items()}
        return GridSearchCV(estimator, grid, refit=False, error_score="raise", **self.options)

    def _fit(self, candidate: Hashable) -> tuple[Any, float]:
        grid = self._grid(candidate)
        params = routed(grid, "estimator", self.params)
        point = {name: clone(value, safe=False) for name, (value,) in grid.param_grid.items()}
        model, start = clone(grid.estimator).set_params(**point), time.perf_counter()
        model.fit(*((self.X,) if self.y is None else (self.X, self.y)), **params)
        return model, time.perf_counter() - start

    def _saved(self) -> Iterator[Path]:
        # A hidden file is the draft of a leader that was stopped in its refit.
        return self.folder.glob("[!.]*.model")

    def _file(self, candidate: Hashable, score: float | None) -> Path:
        return self.folder / f"{joblib.hash(repr(candidate))}_{score!r}.model"


def routed(grid: Any, part: Literal["estimator", "splitter"], params: dict[str, Any]) -> Any:
    """The parameters of `fit` that a `GridSearchCV` would hand to that part."""
    if get_config()["enable_metadata_routing"]:
        found = process_routing(grid, "fit", **_wanted(grid, params))[part]
        return found["fit" if part == "estimator" else "split"]
    return {name: params[name] for name in params if (name == "groups") == (part == "splitter")}


def _wanted(grid: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Without the metadata that only the splitter or another of the estimators asks for."""
    if not get_config()["enable_metadata_routing"]:
        return params
    return {name: params[name] for name in grid.get_metadata_routing().consumes("fit", params)}


def guiding_metric(metrics: Collection[str], wanted: object) -> str:
    """The metric that is wanted, if it is among these, and otherwise the first."""
    return str(wanted) if wanted in metrics else next(iter(metrics))


def _by_fold(results: dict[str, Any]) -> dict[str, list[float]]:
    """The `cv_results_` of one candidate, as JSON can hold them."""
    details: dict[str, list[float]] = {}
    for key, (value,) in results.items():
        if key.startswith("split"):
            details.setdefault(key.partition("_")[2], []).append(float(value))
    for key in ("fit_time", "score_time"):  # Two times that have the folds' mean and deviation.
        mean, deviation = results[f"mean_{key}"][0], results[f"std_{key}"][0]
        details[key] = [float(mean - deviation), float(mean + deviation)]
    return details
