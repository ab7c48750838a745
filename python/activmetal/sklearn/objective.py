"""Cross-validating one estimator, in whichever process the search runs it."""

from __future__ import annotations

import pickle
import time
import warnings
from collections.abc import Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from inspect import signature
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import cross_validate

from activmetal.atomic import replacing
from activmetal.runners.run import Run
from activmetal.sklearn.folds import Fold


@dataclass
class Objective:
    """Gives an estimator's mean score, and as details what `cross_validate` found for each fold.

    With `refit_leaders`, an estimator that leads is also fitted to all the data before its run
    ends, and saved in `folder`. So a time limit covers the refit, and the best model is ready
    whenever time runs out.
    """

    estimators: dict[Hashable, Any]
    X: Any
    y: Any
    params: dict[str, Any]
    folds: list[Fold]
    scoring: Any
    metric: str
    train_scores: bool
    quiet: bool
    folder: Path
    refit_leaders: bool
    config: dict[str, Any] = field(default_factory=get_config)

    def __call__(self, name: Hashable) -> tuple[float, dict[str, list[float]]]:
        with self._context():
            folds = [self._validate(self.estimators[name], fold) for fold in self.folds]
            details = {key: [float(fold[key][0]) for fold in folds] for key in folds[0]}
            score = float(np.mean(details[f"test_{self.metric}"]))
            leaders = (float(file.stem.partition("_")[2]) for file in self.folder.glob("*.model"))
            if self.refit_leaders and score > max(leaders, default=-np.inf):
                with replacing(self._file(name, score)) as draft, draft.open("wb") as file:
                    cloudpickle.dump(self._fit(name), file)
        return score, details

    def refit(self, run: Run) -> tuple[Any, float]:
        """The run's estimator fitted to all the data, and the seconds that took."""
        saved = self._file(run.algorithm, run.score)
        if not saved.exists():
            with self._context():
                return self._fit(run.algorithm)
        for file in set(self.folder.glob("*.model")) - {saved}:
            file.unlink()
        with saved.open("rb") as stream:
            model, seconds = pickle.load(stream)
        return model, seconds

    def _validate(self, estimator: Any, fold: Fold) -> dict[str, Any]:
        scoring = self.scoring
        weights = self.params.get("sample_weight")
        if weights is not None and not self.config["enable_metadata_routing"]:
            scoring = _weighted(check_scoring(estimator, scoring), np.asarray(weights), fold)
        return dict(
            cross_validate(
                estimator,
                self.X,
                self.y,
                cv=[fold],
                scoring=scoring,
                params=self.params,
                return_train_score=self.train_scores,
                error_score="raise",
            )
        )

    def _fit(self, name: Hashable) -> tuple[Any, float]:
        start = time.perf_counter()
        data = (self.X,) if self.y is None else (self.X, self.y)
        model = clone(self.estimators[name]).fit(*data, **self.params)
        return model, time.perf_counter() - start

    def _file(self, name: Hashable, score: float | None) -> Path:
        return self.folder / f"{list(self.estimators).index(name)}_{score!r}.model"

    def _context(self) -> ExitStack:
        stack = ExitStack()
        stack.enter_context(config_context(**self.config))
        if self.quiet:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
        return stack


def _weighted(scorer: Any, weights: Any, fold: Fold) -> Any:
    """`GridSearchCV` weights its scores, but `cross_validate` only its fits."""
    if not {"sample_weight", "kwargs"} & signature(scorer).parameters.keys():
        return scorer
    parts = reversed(fold)  # The test rows are scored first.
    return lambda *data: scorer(*data, sample_weight=weights[next(parts)])
