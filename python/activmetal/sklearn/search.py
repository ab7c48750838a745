"""`RandomizedSearchCV`'s interface, on a search that tries the most promising candidates first."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from tempfile import TemporaryDirectory
from typing import Any, Self

import joblib
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV, check_cv
from sklearn.utils import check_random_state, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.journal import Journal
from activmetal.search import Search
from activmetal.sklearn.candidates import check_names, checked_space, maximising, named_estimators
from activmetal.sklearn.delegation import Delegating
from activmetal.sklearn.objective import Objective, guiding_metric, routed
from activmetal.sklearn.results import cv_results, leaderboard
from activmetal.sklearn.scoring import check_scorer_name
from activmetal.strategies import Strategy
from activmetal.surrogates.task import Cost

DEFAULT_EVALS = 10


def seed_from(random_state: Any) -> int:
    """A seed for any of scikit-learn's forms of `random_state`."""
    if isinstance(random_state, Integral):
        return int(random_state) % 2**32
    return int(check_random_state(random_state).randint(2**31))


def check_limits(max_evals: Any, max_seconds: Any) -> None:
    """Raise `InputError` unless each limit is None or a number above 0."""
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


class ActiveSearchCV(Delegating):
    """Cross-validate the candidates that a history recommends, and keep the best.

    `scoring`, `cv`, `refit`, `return_train_score`, metadata routing and the fitted attributes are
    those of `RandomizedSearchCV`.

    Args:
        estimator: The estimator to tune. Or several by their names in the history, as a dict or
            as pairs; the one parameter in the results is then "estimator", a name.
        history: Past runs, in any metric. Without one, the search learns from its own runs.
        space: As `param_distributions`. By default, what the history spans.
        features: This dataset's, by the names of the history's features.
        estimators: Another name for `estimator`.
        max_evals: How many candidates to try. With neither limit, it is 10.
        n_iter: `RandomizedSearchCV`'s name for `max_evals`.
        max_seconds: A limit on the whole of `fit`, the refit included.
        timeout: A limit on each candidate's run.
        strategy: As for `Search`.
        cost: By default "seconds" if `max_seconds` is given, and otherwise "evaluations".
        n_jobs: How many candidates to try at once.
        journal_dir: A folder that keeps every result, so that an interrupted fit resumes.
        random_state: Seeds the picks.
        verbose: Whether to show progress.

    Attributes:
        best_name_: The best estimator's name, or the best parameters in words.
        leaderboard_: The candidates that were tried, best first.
    """

    def __init__(
        self,
        estimator: Any = None,
        history: History | None = None,
        *,
        space: Any = None,
        features: Mapping[str, Any] | None = None,
        estimators: Any = None,
        max_evals: int | None = None,
        n_iter: int | None = None,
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
        self.estimator = estimator
        self.history = history
        self.space = space
        self.features = features
        self.estimators = estimators
        self.max_evals = max_evals
        self.n_iter = n_iter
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

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit. `params` go to `fit`, the scorer and the splitter, as usual.

        Raises:
            InputError: If an argument is wrong, or no candidate gets a score.
        """
        start = time.monotonic()
        check_limits(self.n_iter if self.max_evals is None else self.max_evals, self.max_seconds)
        given, history, space = self._given(), maximising(self.history), None
        if not isinstance(given, dict):
            space = checked_space(given, self.space, history)
        elif self.space is not None:
            raise InputError("a space is for one estimator; make the estimators its choices")
        elif len(history.arrays):
            check_names(given, history.algorithms, "estimator")
        self._check_scoring()
        X, y = indexable(X, y)
        options = {
            "cv": self._folds(X, y, params),
            "scoring": self.scoring,
            "return_train_score": self.return_train_score,
        }
        metric = self.refit if isinstance(self.refit, str) else None
        problem, timed = (given, X, y, params, options, metric), self.max_seconds is not None
        with workspace(self.journal_dir, (problem, repr(space))) as (folder, journal):
            refit_leaders = timed and bool(self.refit) and not callable(self.refit)
            objective = Objective(*problem, folder, refit_leaders)
            search = Search(
                history,
                self.strategy,
                given if space is None else None,
                self.cost or ("seconds" if timed and history.timed else "evaluations"),
                seed_from(self.random_state),
                journal,
                space=space,
                features=self.features,
            )
            self._run(search, objective, start)
            self._keep_results(search, objective)
        return self

    def score(self, X: Any, y: Any = None, **params: Any) -> float:
        """The best estimator's score by `scoring`."""
        if not self.refit:
            raise AttributeError("score needs a best estimator, but refit=False")
        check_is_fitted(self)
        best = self.best_estimator_
        if get_config()["enable_metadata_routing"]:
            params = process_routing(self._grid(best), "score", **params).scorer.score
        score = check_scoring(best, self.scoring)(best, X, y, **params)
        return float(score[guiding_metric(score, self.refit)] if self.multimetric_ else score)

    def get_metadata_routing(self) -> Any:
        """The requests of the estimators, the scorer and the splitter."""
        router = MetadataRouter(owner=self)
        calls = MethodMapping().add(caller="fit", callee="fit").add(caller="score", callee="score")
        for number, each in enumerate(self._estimators()):
            router.add(**{f"search{number}": self._grid(each)}, method_mapping=calls)
        return router

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(ActiveSearchCV().get_params() | state)  # An older one has fewer.

    def _given(self) -> Any:
        """The one estimator, or a dictionary of several."""
        given = self.estimator if self.estimators is None else self.estimators
        return given if hasattr(given, "fit") else named_estimators(given)

    def _estimators(self) -> list[Any]:
        return list(given.values()) if isinstance(given := self._given(), dict) else [given]

    def _grid(self, estimator: Any) -> Any:
        """What routes metadata as this search does."""
        return GridSearchCV(estimator, {}, scoring=self.scoring, cv=self.cv, refit=False)

    def _check_scoring(self) -> None:
        check_scorer_name(self.scoring)
        check_scoring(self._estimators()[0], self.scoring)
        if isinstance(self.scoring, list | tuple | set | dict):
            self._check_refit(self.scoring)

    def _check_refit(self, metrics: Collection[str]) -> None:
        if self.refit and not callable(self.refit) and self.refit not in metrics:
            raise InputError(f"refit must name the metric to search by, one of {list(metrics)}")

    def _folds(self, X: Any, y: Any, params: dict[str, Any]) -> list[Any]:
        if get_config()["enable_metadata_routing"]:
            process_routing(self, "fit", **params)  # It refuses what nobody has asked for.
        first = self._estimators()[0]
        cv = check_cv(self.cv, y, classifier=is_classifier(first))
        if folds := list(cv.split(X, y, **routed(self._grid(first), "splitter", params))):
            return folds
        raise InputError("cv gives no folds; if it is a generator, it has been used up")

    def _run(self, search: Search, objective: Objective, start: float) -> None:
        evals, seconds, timeout = self.max_evals or self.n_iter, self.max_seconds, self.timeout
        if seconds is None:
            evals = evals or DEFAULT_EVALS
        else:
            seconds = max(1e-3, seconds - (time.monotonic() - start))
            timeout = timeout or math.inf  # Only in a worker can compiled code be stopped.
        try:
            with warnings.catch_warnings():
                # The history may be in any metric.
                warnings.filterwarnings("ignore", ".*are they in the same units")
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
        if failed := [run for run in search.runs if run.cause]:
            warnings.warn(
                f"{len(failed)} of {len(search.runs)} candidates failed; the first was "
                f"{failed[0].algorithm!r}: {failed[0].cause}",
                FitFailedWarning,
                stacklevel=3,
            )

    def _keep_results(self, search: Search, objective: Objective) -> None:
        results, tried = cv_results(search.runs), [run.algorithm for run in search.runs]
        metrics = [
            key.removeprefix("rank_test_") for key in results if key.startswith("rank_test_")
        ]
        several = isinstance(self.scoring, list | tuple | set | dict)
        self.multimetric_ = several or metrics != ["score"]
        if self.multimetric_:  # A function tells its metrics only by returning them.
            self._check_refit(metrics)
        metric = guiding_metric(metrics, self.refit)
        self.cv_results_, self.leaderboard_ = results, leaderboard(results, metric, tried)
        self.n_splits_, ranks = len(objective.options["cv"]), results[f"rank_test_{metric}"]
        self.best_index_ = self.refit(results) if callable(self.refit) else int(ranks.argmin())
        best, named = search.runs[self.best_index_], search.space is None
        self.best_name_ = best.algorithm if named else str(best.algorithm)
        self.best_score_, self.best_params_ = best.score, results["params"][self.best_index_]
        scorer = partial(check_scoring, self._given()[best.algorithm] if named else self._given())
        if several:
            pairs = self.scoring if isinstance(self.scoring, dict) else {m: m for m in metrics}
            self.scorer_ = {name: scorer(each) for name, each in pairs.items()}
        else:
            self.scorer_ = scorer(self.scoring)
        if self.refit:
            self.best_estimator_, self.refit_time_ = objective.refit(best)


class _WrongType(InputError, TypeError):
    """scikit-learn's callers expect data of the wrong type to give a TypeError."""
