"""One fit: search the catalogue, choose among what was tried, and refit that on all rows."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from threadpoolctl import threadpool_limits

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.runners.run import Run
from activmetal.search import Search
from activmetal.sklearn.catalogue import CATALOGUES, FIRST, catalogue, openers, task_of
from activmetal.sklearn.experience import expected_seconds, features_of, history_for
from activmetal.sklearn.learners import Effort
from activmetal.sklearn.losses import Array
from activmetal.sklearn.outcome import Outcome, choose, refit_members
from activmetal.sklearn.pace import Pace
from activmetal.sklearn.plan import NOMINAL_SECONDS, Plan
from activmetal.sklearn.scoring import Judge
from activmetal.sklearn.search import workspace
from activmetal.sklearn.training import Mapper
from activmetal.sklearn.trials import NothingFits, Trials
from activmetal.sklearn.tuning import ROWS_PER_RUN, configuration_of, space_around
from activmetal.strategies import Policy, Progress, Strategy, Task, resolve

DEFAULT_EVALS, DEFAULT_EVALS_IF_LARGE = 20, 6
RUN_SHARE = 0.22
"""The share of the time that one run should keep to, with its refit."""
CLOSING_SHARE = 0.03
"""The share of the time that is kept for choosing the ensemble."""
WORTH_REFITTING = 0.08
"""Time is kept for refits if they would gain this share of the rows."""


@dataclass(frozen=True)
class Options:
    """The estimator's arguments that bear on the search, and when its `fit` began."""

    start: float
    max_evals: int | None
    max_seconds: float | None
    scoring: Any
    ensemble: bool
    strategy: str | Strategy
    n_jobs: int | None
    journal_dir: str | PathLike[str] | None
    seed: int
    verbose: bool


def learn(plan: Plan, judge: Judge, options: Options) -> Outcome:
    """Find and train the best model that the limits allow.

    Raises:
        InputError: If every run fails.
    """
    if options.max_evals is None and options.max_seconds is None:
        options = replace(
            options, max_evals=DEFAULT_EVALS_IF_LARGE if plan.large else DEFAULT_EVALS
        )
    target, folds = plan.table.target, len(plan.validation)
    task, jobs = task_of(target), effective_n_jobs(options.n_jobs)
    seconds = expected_seconds(task, plan.about) * folds
    recipes = catalogue(target, plan.about["training_rows"], texts=plan.about["texts"] > 0)
    effort = Effort(options.seed, threads=max(1, jobs // folds))
    problem = plan.identity, CATALOGUES[task], options.scoring, judge.baseline, options.seed
    with (
        workspace(options.journal_dir, problem) as (folder, journal),
        _threads(min(jobs, folds), effort.threads) as mapper,
    ):
        # A table with much to learn takes the most steps, and loses most if they are cut short.
        expected = dict(seconds.quantile(0.75))
        pace = _pace(plan, options, expected[FIRST])
        trials = Trials(
            plan, judge, pace, effort, mapper, folder if journal else None, recipes, expected
        )
        first = [name for name in openers(large=plan.large) if name in recipes]
        if options.strategy != "auto":
            first = [] if options.max_seconds is None else first[:1]
        search = Search(
            history_for(task, seconds),
            _Guard(resolve(options.strategy), list(seconds), trials, first),
            recipes,
            "evaluations" if options.max_seconds is None else "seconds",
            options.seed,
            journal,
            features=dict(features_of(pd.DataFrame([plan.about])).iloc[0]),
        )
        # The limit is a total, so a resumed fit has what the first one left.
        deadline = options.start + (options.max_seconds or math.inf) - search.elapsed
        pace.end = deadline - CLOSING_SHARE * (options.max_seconds or 0)
        runs = _search_catalogue(search, trials, options)
        if not trials.done:
            raise InputError(f"all {len(runs)} runs failed; the first: {runs[0].cause}")
        runs += _search_beyond(runs, trials, options)
        outcome = choose(runs, trials, options.ensemble)
        refit_members(outcome, trials, deadline, jobs, keep_folds=plan.bagged and options.ensemble)
    return outcome


def _pace(plan: Plan, options: Options, first_seconds: float) -> Pace:
    if options.max_seconds is None:
        return Pace(max(RUN_SHARE * NOMINAL_SECONDS, first_seconds / 3))
    wanted = plan.unlearned >= WORTH_REFITTING or not options.ensemble
    ratio = plan.refit_ratio if wanted else 0
    return Pace(RUN_SHARE * options.max_seconds / (1 + ratio), ratio)


@dataclass
class _Guard:
    """A strategy that begins with the `first` configurations, and puts last what cannot finish."""

    strategy: Strategy
    names: list[Hashable]
    trials: Trials
    first: list[str]

    def start(self, task: Task) -> Policy:
        policy = self.strategy.start(task)

        def guarded(progress: Progress) -> Array:
            pairs = zip(self.names, progress.open, strict=True)
            fits = [is_open and self.trials.fits(name) for name, is_open in pairs]
            for name in self.first:
                if fits[self.names.index(name)]:
                    return np.array([each == name for each in self.names], float)
            # A learner in a hurry needs less time than the strategy would expect.
            priority = np.fmax(policy(replace(progress, seconds_left=None)), -1e300)
            return np.where(fits, priority, -np.inf)

        return guarded


def _run(search: Search, trials: Trials, options: Options, evals: int | None) -> None:
    """Runs stop by themselves. The loop's own limit is for a step that takes far too long."""
    seconds = None
    if options.max_seconds is not None and trials.done:
        left = trials.pace.end + CLOSING_SHARE * options.max_seconds - time.monotonic()
        seconds = search.elapsed + max(left, 1e-9)
    # An InputError says that no run has a score. Skill has the history's units, however low.
    with suppress(NothingFits, InputError), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*in the same units")
        search.run(trials, evals, seconds, max_streak=None, progress=options.verbose)


def _search_catalogue(search: Search, trials: Trials, options: Options) -> list[Run]:
    trials.restore(search.runs)
    if options.max_seconds is not None:
        _run(search, trials, options, 1)  # Nothing may interrupt the first run.
        trials.pace.end -= trials.tuning_seconds
    _run(search, trials, options, options.max_evals)
    return list(search.runs)


def _search_beyond(listed: list[Run], trials: Trials, options: Options) -> list[Run]:
    """Tune the leading families, if the limits allow more runs than the catalogue had."""
    evals = len(trials.target) // ROWS_PER_RUN
    if options.max_evals is not None:
        evals = options.max_evals - len(listed)
    skills = {trials.recipes[run.algorithm]: run.score for run in listed if run.score is not None}
    space = space_around(sorted(skills, key=lambda recipe: -skills[recipe]))
    journal = trials.folder and trials.folder / "tuning.jsonl"
    resumed = journal is not None and journal.exists()
    if evals <= 0 or not space or not (resumed or trials.fits(FIRST)):
        return []
    search = Search(History([], "maximize"), seed=options.seed, journal=journal, space=space)
    tuned = {branch["family"] for branch in space}
    points = ((configuration_of(recipe), skill) for recipe, skill in skills.items())
    known = {point: skill for point, skill in points if point and point["family"] in tuned}
    for configuration in list(known)[len(search.runs) :]:
        search.tell(configuration, known[configuration])
    trials.restore(search.runs)
    trials.pace.end -= search.elapsed
    _run(search, trials, options, len(known) + evals)
    return list(search.runs[len(known) :])


@contextmanager
def _threads(folds_at_once: int, each: int) -> Iterator[Mapper]:
    with threadpool_limits(each), ThreadPoolExecutor(folds_at_once) as pool:
        yield pool.map if folds_at_once > 1 else map
