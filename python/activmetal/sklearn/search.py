"""`GridSearchCV`'s interface, on a search that tries the most promising estimators first."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from tempfile import TemporaryDirectory
from typing import Any, Self

import joblib
import pandas as pd
from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.journal import Journal
from activmetal.search import Search
from activmetal.sklearn.objective import Objective
from activmetal.sklearn.results import cv_results, leaderboard
from activmetal.sklearn.scoring import check_scorer_name
from activmetal.strategies import Strategy
from activmetal.surrogates.task import Cost
from activmetal.text import nearest

DEFAULT_EVALS = 10


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state) % 2**32
    return int(check_random_state(random_state).randint(2**31))


def check_limits(max_evals: Any, max_seconds: Any) -> None:
    for name, value, kind in [
        ("max_evals", max_evals, Integral),
        ("max_seconds", max_seconds, Real),
    ]:
        if value is not None and not (isinstance(value, kind) and 0 < float(value) < math.inf):
            raise InputError(f"{name} must be a number above 0, not {value!r}")


@contextmanager
def workspace(
    journal_dir: str | PathLike[str] | None, problem: object
) -> Iterator[tuple[Path, Journal | None]]:
    """Each problem has a folder of its own, so results for other data are never reused."""
    if journal_dir is None:
        with TemporaryDirectory(prefix="activmetal-") as temporary:
            yield Path(temporary), None
        return
    try:
        folder = Path(journal_dir).expanduser() / joblib.hash(problem)
    except PicklingError as error:
        raise InputError(
            "journal_dir cannot recognise a lambda or a local function again; "
            "define it at the top of a module"
        ) from error
    yield folder, Journal(folder / "journal.jsonl")


def _delegated(name: str) -> Any:
    """A method of the best estimator, which the search has only if that estimator has it."""

    def available(search: ActiveSearchCV) -> bool:
        if not search.refit:
            raise AttributeError(f"{name} needs a best estimator, but refit=False")
        if hasattr(search, "best_estimator_"):
            return hasattr(search.best_estimator_, name)
        return all(hasattr(each, name) for each in dict(search.estimators).values())

    def method(self: ActiveSearchCV, X: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.best_estimator_, name)(X)

    method.__name__, method.__doc__ = name, f"Call `{name}` on the best estimator."
    return available_if(available)(method)


class ActiveSearchCV(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Cross-validate the estimators that a history recommends, and keep the best.

    `scoring`, `cv`, `refit`, `return_train_score` and the fitted attributes are those of
    `GridSearchCV`. The one parameter in `best_params_` and `cv_results_` is "estimator", a name.

    Args:
        estimators: Estimators by their names in the history, as a dict or as pairs.
        history: Their past scores, in any metric. Without one, the search starts uninformed.
        max_evals: How many estimators to try. With neither limit, it is 10.
        max_seconds: A limit on the whole of `fit`, the refit included.
        timeout: A limit on each estimator's run.
        cost: By default "seconds" if `max_seconds` is given, and otherwise "evaluations".
        n_jobs: How many estimators to try at once.
        journal_dir: A folder that keeps every result, so that an interrupted fit resumes.
        verbose: Whether to show progress.
    """

    _quiet = False

    def __init__(
        self,
        estimators: Mapping[Any, Any] | Iterable[tuple[Any, Any]],
        history: History | None = None,
        *,
        max_evals: int | None = None,
        max_seconds: float | None = None,
        timeout: float | None = None,
        scoring: Any = None,
        cv: Any = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        return_train_score: bool = False,
        strategy: str | Strategy = "auto",
        cost: Cost | None = None,
        n_jobs: int | None = None,
        journal_dir: str | PathLike[str] | None = None,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.estimators = estimators
        self.history = history
        self.max_evals = max_evals
        self.max_seconds = max_seconds
        self.timeout = timeout
        self.scoring = scoring
        self.cv = cv
        self.refit = refit
        self.return_train_score = return_train_score
        self.strategy = strategy
        self.cost = cost
        self.n_jobs = n_jobs
        self.journal_dir = journal_dir
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, **params: Any) -> Self:
        """Search, then refit. `groups` goes to the splitter, and `params` to each `fit`."""
        start = time.monotonic()
        check_limits(self.max_evals, self.max_seconds)
        estimators = self._named_estimators()
        history, metric = self._maximising_history(estimators), self._metric()
        first = next(iter(estimators.values()))
        check_scorer_name(self.scoring)
        check_scoring(first, self.scoring)
        X, y, groups = indexable(X, y, groups)
        folds = list(check_cv(self.cv, y, classifier=is_classifier(first)).split(X, y, groups))
        if not folds:
            raise InputError("cv gives no folds; if it is a generator, it has been used up")

        problem = estimators, X, y, params, folds, self.scoring, metric, self.return_train_score
        timed = self.max_seconds is not None
        with workspace(self.journal_dir, problem) as (folder, journal):
            refit_leaders = timed and bool(self.refit) and not callable(self.refit)
            objective = Objective(*problem, self._quiet, folder, refit_leaders)
            cost = self.cost or ("seconds" if timed else "evaluations")
            seed = seed_from(self.random_state)
            search = Search(history, self.strategy, estimators, cost, seed, journal)
            self._run(search, objective, start)
            self._keep_results(search, objective)
        return self

    predict = _delegated("predict")
    predict_proba = _delegated("predict_proba")
    predict_log_proba = _delegated("predict_log_proba")
    decision_function = _delegated("decision_function")
    score_samples = _delegated("score_samples")
    transform = _delegated("transform")
    inverse_transform = _delegated("inverse_transform")

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """The best estimator's score by `scoring`."""
        if not self.refit:
            raise AttributeError("score needs a best estimator, but refit=False")
        check_is_fitted(self)
        score = self.scorer_(self.best_estimator_, X, y, **params)
        return float(score[self.refit] if self.multimetric_ else score)

    @property
    def classes_(self) -> Any:
        return self.best_estimator_.classes_

    @property
    def n_features_in_(self) -> Any:
        return self.best_estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.best_estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = [get_tags(each) for each in self._named_estimators().values()]
        for name in ("estimator_type", "classifier_tags", "regressor_tags"):
            setattr(tags, name, deepcopy(getattr(inner[0], name)))
        tags.target_tags.multi_output = all(each.target_tags.multi_output for each in inner)
        for name in ("pairwise", "sparse", "allow_nan"):
            setattr(tags.input_tags, name, all(getattr(each.input_tags, name) for each in inner))
        return tags

    def _named_estimators(self) -> dict[Hashable, Any]:
        pairs = self.estimators.items() if isinstance(self.estimators, Mapping) else self.estimators
        if not isinstance(pairs, Collection) or not pairs or not all(map(_is_named, pairs)):
            raise InputError('estimators must be named, as in {"forest": RandomForestClassifier()}')
        named = dict(pairs)
        if len(named) < len(pairs):
            raise InputError("two estimators have the same name; give each its own")
        return named

    def _maximising_history(self, estimators: dict[Hashable, Any]) -> History:
        """Larger is better for every scorer, whichever way the history's own metric goes."""
        history, names = self.history, list(estimators)
        if history is None:
            return History(pd.DataFrame(columns=names), "maximize")
        if not isinstance(history, History):
            raise InputError("history must be a History, such as History(frame, 'maximize')")
        if history.scores.size and not history.scores.columns.isin(names).any():
            hint = nearest(names[0], history.scores)
            raise InputError(f"no estimator is in the history, such as {names[0]!r}; {hint}")
        return History(history.sign * history.scores, "maximize", history.seconds)

    def _metric(self) -> str:
        """The key of the score that guides the search."""
        if not isinstance(self.scoring, list | tuple | set | dict):
            return "score"
        if not isinstance(self.refit, str) or self.refit not in self.scoring:
            raise InputError(
                f"refit must name the metric to search by, one of {list(self.scoring)}"
            )
        return self.refit

    def _run(self, search: Search, objective: Objective, start: float) -> None:
        evals, seconds, timeout = self.max_evals, self.max_seconds, self.timeout
        if seconds is None:
            evals = evals or DEFAULT_EVALS
        else:
            seconds = max(1e-3, seconds - (time.monotonic() - start))
            timeout = timeout or math.inf  # Only in a worker can compiled code be stopped.
        try:
            search.run(
                objective,
                evals,
                seconds,
                timeout,
                self.n_jobs,
                progress=self.verbose > 0,
                max_streak=None,
            )
        except InputError as error:
            if not search.runs and seconds is not None and search.elapsed >= seconds:
                raise InputError("nothing finished in time; allow more seconds") from error
            if search.runs and all(str(run.cause).startswith("TypeError") for run in search.runs):
                raise _WrongType(str(error)) from error
            raise
        if (failed := [run for run in search.runs if run.cause]) and not self._quiet:
            warnings.warn(
                f"{len(failed)} of {len(search.runs)} estimators failed; the first was "
                f"{failed[0].algorithm!r}: {failed[0].cause}",
                FitFailedWarning,
                stacklevel=3,
            )

    def _keep_results(self, search: Search, objective: Objective) -> None:
        self.cv_results_ = results = cv_results(search.runs)
        self.leaderboard_ = leaderboard(results, objective.metric)
        self.n_splits_, self.multimetric_ = len(objective.folds), objective.metric != "score"
        ranks = results[f"rank_test_{objective.metric}"]
        self.best_index_ = self.refit(results) if callable(self.refit) else int(ranks.argmin())
        best = search.runs[self.best_index_]
        self.best_name_, self.best_score_ = best.algorithm, best.score
        self.best_params_ = results["params"][self.best_index_]
        self.scorer_ = check_scoring(objective.estimators[best.algorithm], self.scoring)
        if self.refit:
            self.best_estimator_, self.refit_time_ = objective.refit(best)


class _WrongType(InputError, TypeError):
    """scikit-learn's callers expect data of the wrong type to give a TypeError."""


def _is_named(pair: object) -> bool:
    return isinstance(pair, tuple | list) and len(pair) == 2 and hasattr(pair[1], "fit")
