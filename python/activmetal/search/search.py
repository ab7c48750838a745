"""A search for the best algorithm on one new dataset."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Mapping
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.history import History
from activmetal.journal import Entry, Journal
from activmetal.runners.run import Objective, Run, finite
from activmetal.search import advice
from activmetal.strategies import Policy, Progress, Strategy, Task, resolve
from activmetal.surrogates.forecast import Forecaster
from activmetal.surrogates.task import Cost
from activmetal.text import nearest

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

__all__ = ["Run", "Search"]


class Search:
    """Pick algorithms for a new dataset, one `ask` at a time, and learn from each `tell`.

    Args:
        history: Past scores.
        strategy: A name, or an object with `start(task)`.
        candidates: The algorithms to choose from; by default the history's. It may name
            algorithms that the history lacks.
        cost: What to spend little of: "evaluations", "seconds", or a mapping from each
            candidate to a known cost, such as a price.
        seed: Fixes the picks of a strategy that draws random numbers.
        journal: A file that gets every result at once. If it exists, the search resumes from it.
    """

    def __init__(
        self,
        history: History,
        strategy: str | Strategy = "auto",
        candidates: Iterable[Hashable] | None = None,
        cost: Cost | Mapping[Any, float] = "evaluations",
        seed: int = 0,
        journal: str | PathLike[str] | Journal | None = None,
    ) -> None:
        if not isinstance(history, History):
            raise InputError("a search needs a History: History(scores, direction=...)")
        if isinstance(candidates, str):
            raise InputError(f"candidates must be a list of names, such as [{candidates!r}]")
        self.history = history
        self.strategy = resolve(strategy)
        known = history.algorithms.tolist()
        self.candidates = tuple(dict.fromkeys(known if candidates is None else candidates))
        if not self.candidates:
            raise InputError("there is no algorithm to choose from; name some in candidates")
        self._names: list[Any] = list(dict.fromkeys([*known, *self.candidates]))
        self._columns = {name: column for column, name in enumerate(self._names)}
        allowed = np.zeros(len(self._names), dtype=bool)
        allowed[[self._columns[name] for name in self.candidates]] = True
        runs = replace(history.arrays, shape=(len(history.datasets), len(self._names)))
        if history.sign < 0:
            runs = replace(runs, score=-runs.score)
        self._task = Task(runs, allowed, seed=seed, **self._cost(cost))
        self._progress = Progress.blank(allowed)
        self._runs: dict[int, Run] = {}
        self.elapsed = 0.0
        """The seconds that `run` has spent, also before a resume."""
        self.reopened: set[Any] = set()
        """The algorithms whose failure was ever taken back."""
        self.journal = copy(journal) if isinstance(journal, Journal | None) else Journal(journal)
        if self.journal is not None:
            for entry in self.journal.open(history.direction, self.candidates, self._names):
                self._replay(entry)

    @property
    def runs(self) -> tuple[Run, ...]:
        """Every finished run, failed ones too, in the order told."""
        return tuple(self._runs.values())

    @property
    def pending(self) -> tuple[Any, ...]:
        """Algorithms that were asked for and have no result yet."""
        return tuple(self._names[column] for column in self._progress.pending)

    @property
    def best(self) -> Run | None:
        """The best run so far, the earliest of equals; None before the first score."""
        return None if self._progress.best is None else self._runs[self._progress.best]

    def ask(self, seconds_left: float | None = None) -> Any:
        """The algorithm to run next, or None when nothing is left.

        It stays pending until `tell`, `fail` or `cancel`. With `seconds_left`, the default
        strategy prefers runs that should finish in that time.
        """
        if not self._progress.open.any():
            return None
        column = self._task.top(self._priority(seconds_left), self._progress.open)
        self._progress.open[column] = False
        self._progress.pending.append(column)
        return self._names[column]

    def tell(self, algorithm: Hashable, score: float, seconds: float | None = None) -> None:
        """Record a score, in the history's units.

        The algorithm need not have been asked for. One of the history that is not a candidate
        teaches the search, and is never reported as the best.
        """
        value = finite(score)
        if value is None:
            raise InputError(
                f"the score of {algorithm!r} must be a finite number, not {score!r}; "
                "report a run without a score as failed"
            )
        self._finish(algorithm, value, seconds, None)

    def fail(
        self, algorithm: Hashable, seconds: float | None = None, cause: str = "failed"
    ) -> None:
        """Record that a run gave no score. The algorithm is not offered again."""
        self._finish(algorithm, None, seconds, str(cause))

    def cancel(self, algorithm: Hashable) -> None:
        """Take back a pending ask, so that the algorithm can be offered again."""
        column = self._unfinished_column(algorithm)
        if column in self._progress.pending:
            self._progress.pending.remove(column)
            self._progress.open[column] = True

    def reopen(self, algorithm: Hashable) -> None:
        """Take back a failure, so that the algorithm can be offered again."""
        run = self._runs.get(self._columns.get(algorithm, -1))
        if run is None or run.score is not None:
            raise InputError(f"{algorithm!r} has not failed, so there is nothing to reopen")
        self._record(Entry(self.elapsed, Run(run.algorithm, None), "reopen"))

    def run(
        self,
        objective: Objective,
        max_evals: int | None = None,
        max_seconds: float | None = None,
        timeout: float | None = None,
        n_jobs: int | None = None,
        executor: Executor | None = None,
        stop_below: float | None = None,
        progress: bool = True,
        max_streak: int | None = 5,
    ) -> Run:
        """Evaluate pick after pick until a limit is met or nothing is left, and return the best.

        The limits are totals for the search, so the same call after a resume finishes the same
        job. A run that fails is recorded with its cause; if none succeeds, that is an InputError.

        Args:
            objective: From an algorithm to its score, or to `(score, details)` with a dict that
                becomes `Run.details`. With `timeout` or `n_jobs`, a copy runs in each worker.
            max_evals: How many runs to finish, failed ones included.
            max_seconds: When to end. Runs still going are dropped, not failed. Workers are
                killed; without them the objective is interrupted as by Ctrl-C, which compiled
                code may be slow to notice.
            timeout: The seconds after which a run is killed, with its children, and has failed.
                `math.inf` asks for a worker and sets no limit. Runs that a shorter limit stopped
                are open again.
            n_jobs: Runs at once; -1 for every core. By default one, or what the executor holds.
            executor: Where to run instead of in local workers, such as on a cluster.
            stop_below: End once `chance_of_better()` is below this.
            progress: Whether to report each run and the best so far, on standard error.
            max_streak: How many quick failures of one kind in a row are taken for an outage,
                which is an InputError and leaves them open. With None, every failure counts.
        """
        from activmetal.search.loop import Plan, drive

        plan = Plan(
            objective, max_evals, max_seconds, timeout, n_jobs, executor, stop_below, max_streak
        )
        with nullcontext() if self.journal is None else self.journal.locked():
            return drive(self, plan, progress)

    def extended_history(self, dataset: Hashable, history: History | None = None) -> History:
        """The search's history, or another, with these runs as a new dataset, failures included."""
        runs = self.runs
        if not len(self._progress.scored):
            raise InputError("the search has no score yet, so there is no row to add")
        return (self.history if history is None else history).with_row(
            dataset,
            {run.algorithm: run.score for run in runs},
            {run.algorithm: run.seconds for run in runs},
            [run.algorithm for run in runs if run.score is None],
        )

    def ranking(self, coverage: float = 0.8) -> pd.DataFrame:
        """The algorithms left, the next pick first, with a forecast in the history's units.

        `score` is the predicted score, `low` to `high` holds the true one with probability
        `coverage`, and `seconds` is the predicted time. What cannot be predicted yet is NaN.
        """
        return advice.ranking(
            self._forecaster,
            self._progress,
            self._priority(None),
            self._names,
            self.history,
            coverage,
        )

    def chance_of_better(self) -> float:
        """The probability that an algorithm without a result yet beats the best so far."""
        return self._forecaster.chance_of_better(self._progress)

    def _cost(self, cost: Cost | Mapping[Any, float]) -> dict[str, Any]:
        if isinstance(cost, Mapping | pd.Series):
            costs = np.ones(len(self._names))
            for name in self.candidates:
                if (price := finite(cost.get(name))) is None or price < 0:
                    raise InputError(
                        f"the cost of {name!r} must be 0 or more, not {cost.get(name)!r}"
                    )
                costs[self._columns[name]] = price
            # What is free is worth trying first, but its logarithm has to be finite.
            return {"costs": np.maximum(costs, 1e-6 * costs[costs > 0].min(initial=1))}
        if cost not in ("evaluations", "seconds"):
            raise InputError(
                f"cost must be 'evaluations', 'seconds' or each candidate's cost, not {cost!r}"
            )
        if cost == "seconds" and len(self.history.arrays) and not self.history.timed:
            warnings.warn("cost='seconds' changes nothing: the history has no times", stacklevel=3)
        return {"cost": cost}

    @cached_property
    def _policy(self) -> Policy:
        return self.strategy.start(self._task)

    @cached_property
    def _forecaster(self) -> Forecaster:
        return Forecaster(self._task)

    def _priority(self, seconds_left: float | None) -> Floats:
        priority = np.asarray(
            self._policy(replace(self._progress, seconds_left=seconds_left)),
            float,
        )
        if priority.shape != (len(self._names),):
            raise InputError(
                f"a policy must return one priority for each of {len(self._names)} columns, "
                f"but that of {self.strategy!r} returned shape {priority.shape}"
            )
        return priority

    def _finish(
        self, algorithm: Hashable, score: float | None, seconds: float | None, cause: str | None
    ) -> None:
        column = self._unfinished_column(algorithm)
        spent = finite(seconds)
        if seconds is not None and (spent is None or spent < 0):
            raise InputError(f"the seconds of {algorithm!r} must be 0 or more, not {seconds!r}")
        self._record(Entry(self.elapsed, Run(self._names[column], score, spent, cause)))

    def _record(self, entry: Entry) -> None:
        """The disk comes first, so that a failed write changes nothing."""
        if self.journal is not None:
            self.journal.append(entry)
        self._replay(entry)

    def _replay(self, entry: Entry) -> None:
        self.elapsed = max(self.elapsed, entry.elapsed)
        if entry.run is not None:
            (self._forget if entry.event == "reopen" else self._remember)(entry.run)

    def _forget(self, run: Run) -> None:
        self.reopened.add(run.algorithm)
        if self._runs.pop(column := self._columns[run.algorithm], None) is not None:
            self._progress.finished.remove(column)
            self._progress.seconds[column] = np.nan
            self._progress.open[column] = self._task.candidates[column]
            self._rebuild(tuple(each for each in self._task.outsiders if each != column))

    def _rebuild(self, outsiders: tuple[int, ...]) -> None:
        self._task = replace(self._task, outsiders=outsiders)
        for model in ("_policy", "_forecaster"):
            vars(self).pop(model, None)

    def _remember(self, run: Run) -> None:
        column = self._columns[run.algorithm]
        self._runs[column] = run
        candidate = self._task.candidates[column]
        if not candidate:  # The models are built again, with this column in them.
            self._rebuild((*self._task.outsiders, column))
        score = None if run.score is None else self.history.sign * run.score
        self._progress.finish(column, score, run.seconds, candidate)

    def _unfinished_column(self, algorithm: Hashable) -> int:
        if algorithm not in self._columns:
            raise InputError(
                f"unknown algorithm {algorithm!r}; {nearest(algorithm, self._columns)}"
            )
        column = self._columns[algorithm]
        if column in self._runs:
            raise InputError(f"{algorithm!r} already has a result, which cannot change")
        return column
