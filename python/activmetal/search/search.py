"""A search for the best algorithm on one new dataset."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Configuration, History, Space
from activmetal.journal import Entry, Journal
from activmetal.runners.run import Objective, Run, finite
from activmetal.search import advice
from activmetal.search.board import Board
from activmetal.search.candidates import Listed, Open, choose_among
from activmetal.search.tasks import Costs, Tasks
from activmetal.strategies import Strategy, resolve

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

__all__ = ["Run", "Search"]


class Search:
    """Pick algorithms for a new dataset, one `ask` at a time, and learn from each `tell`.

    Args:
        history: Past runs. It may be empty.
        strategy: A name, or an object with `start(task)`.
        candidates: The names or configurations to choose from, which the history may lack. By
            default the history's algorithms or, for a tuning log, the space that it spans.
        cost: What to spend little of: "evaluations", "seconds", or a known cost such as a price,
            as a mapping or a function from each candidate.
        seed: Fixes the picks of a strategy that draws random numbers.
        journal: A file that gets every result at once. If it exists, the search resumes from it.
        space: The configurations to choose from, in place of `candidates`; see `Space`.
        features: The new dataset's, by the names of the history's features. Some may be missing.

    Attributes:
        candidates: The algorithms to choose from, or None if a space has too many to list.
        space: The space, given or inferred, or None.
    """

    def __init__(
        self,
        history: History,
        strategy: str | Strategy = "auto",
        candidates: Iterable[Any] | None = None,
        cost: Costs = "evaluations",
        seed: int = 0,
        journal: str | PathLike[str] | Journal | None = None,
        *,
        space: Space | Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
        features: Mapping[str, Any] | None = None,
    ) -> None:
        if not isinstance(history, History):
            raise InputError("a search needs a History: History(scores, direction=...)")
        self.history, self.strategy = history, resolve(strategy)
        self.space, self._choices = choose_among(history, candidates, space, seed)
        self.candidates = (
            tuple(self._choices.members) if isinstance(self._choices, Listed) else None
        )
        self._cost, self._features, self._seed = cost, features, seed
        self._within: tuple[Space, Listed | Open] | None = None
        self._check_units = advice.UnitCheck(history)
        self._tasks = Tasks(history, self.candidates, self.space, cost, features, seed)
        self._runs: dict[Hashable, Run] = {}
        self._pending: dict[Hashable, Mapping[str, Any] | None] = {}
        self._best: Run | None = None
        self.elapsed = 0.0
        """The seconds that `run` has spent, also before a resume."""
        self.reopened: set[Any] = set()
        """The algorithms whose failure was ever taken back."""
        self.journal = copy(journal) if isinstance(journal, Journal | None) else Journal(journal)
        if self.journal is not None:
            known = dict.fromkeys([*history.algorithms, *(self.candidates or ())])
            for entry in self.journal.open(
                history.direction, self.candidates or (), known, self._choices.label
            ):
                self._replay(entry)

    @classmethod
    def from_journal(cls, path: str | PathLike[str], shared: bool = True) -> Search:
        """A search that knows only its journal: enough to tell results and to see the state."""
        journal = Journal(path, shared=shared)
        direction, algorithms = journal.outline()
        if not algorithms:
            raise InputError(f"nothing was asked for in {path} yet; use activmetal ask")
        return cls(History([], direction), candidates=algorithms, journal=journal)

    @property
    def runs(self) -> tuple[Run, ...]:
        """Every finished run, failed ones too, in the order told."""
        return tuple(self._runs.values())

    @property
    def pending(self) -> tuple[Any, ...]:
        """Algorithms that were asked for and have no result yet."""
        return tuple(self._pending)

    @property
    def asks(self) -> dict[Any, Mapping[str, Any]]:
        """The pending algorithms of a shared journal, with when each was `asked`, and its `job`."""
        return {name: noted for name, noted in self._pending.items() if noted is not None}

    @property
    def best(self) -> Run | None:
        """The best run so far, the earliest of equals; None before the first score."""
        return self._best

    def ask(
        self,
        seconds_left: float | None = None,
        job: str | None = None,
        *,
        within: Space | None = None,
    ) -> Any:
        """The algorithm to run next, or None when nothing is left.

        It stays pending until `tell`, `fail` or `cancel`.

        Args:
            seconds_left: The default strategy prefers runs that should finish in this time.
            job: A note of who runs it. A shared journal records it with the ask.
            within: Where to make this one pick instead of in the search's space, such as the part
                in which some parameters are settled. The models of the past are not fitted again.
        """
        with self._turn():
            board = self._board if within is None else self._board_within(within)
            algorithm = board.pick(seconds_left)
            if algorithm is None:
                return None
            if self.journal is not None and self.journal.shared:
                noted = {"asked": datetime.now().astimezone().isoformat("T", "seconds"), "job": job}
                self._record(Entry(self.elapsed, Run(algorithm, None, details=noted), "ask"))
            else:
                self._start(Run(algorithm, None))
        return algorithm

    def start(self, algorithm: Any) -> None:
        """Make an algorithm pending without asking for it, as when it is running elsewhere."""
        if (label := self._unfinished(algorithm)) not in self._pending:
            self._start(Run(label, None))

    def tell(self, algorithm: Any, score: float, seconds: float | None = None) -> None:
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

    def fail(self, algorithm: Any, seconds: float | None = None, cause: str = "failed") -> None:
        """Record that a run gave no score. The algorithm is not offered again."""
        self._finish(algorithm, None, seconds, str(cause))

    def cancel(self, algorithm: Any) -> None:
        """Take back a pending ask, so that the algorithm can be offered again."""
        with self._turn():
            if (label := self._unfinished(algorithm)) in self._pending:
                recorded = self._pending[label] is not None
                entry = Entry(self.elapsed, Run(label, None), "cancel")
                (self._record if recorded else self._replay)(entry)

    def reopen(self, algorithm: Any) -> None:
        """Take back a failure, so that the algorithm can be offered again."""
        with self._turn():
            run = self._runs.get(self._choices.label(algorithm))
            if run is None or run.score is not None:
                raise InputError(f"{algorithm!r} has not failed, so there is nothing to reopen")
            self._record(Entry(self.elapsed, Run(run.algorithm, None), "reopen"))

    def change_space(self, space: Space | Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        """Choose from another space from now on. Results, the best and pending asks stay.

        The past is fitted again only for a new parameter or choice, or a very different scale.
        """
        space = Space(space)
        _, choices = choose_among(self.history, None, space, self._seed)
        candidates = tuple(choices.members) if isinstance(choices, Listed) else None
        if self.space is None or not self._tasks.suits(space):
            self._tasks = Tasks(
                self.history, candidates, space, self._cost, self._features, self._seed
            )
        self.space, self._choices, self.candidates = space, choices, candidates
        vars(self).pop("_board", None)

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
        with self._turn(whole_run=True):
            return drive(self, plan, progress)

    def with_strategy(self, strategy: str | Strategy) -> Search:
        """A copy without a journal, which goes on by another strategy.

        The two share the models of the history, so those are fitted once.
        """
        board, other = self._board, copy(self)
        other.strategy, other.journal = resolve(strategy), None
        other._runs, other._pending = self._runs.copy(), self._pending.copy()
        other.reopened = self.reopened.copy()
        other._board = board.with_strategy(other.strategy)
        return other

    def extended_history(self, dataset: Hashable, history: History | None = None) -> History:
        """The search's history, or another, with these runs as a new dataset, failures included."""
        runs = self.runs
        if all(run.score is None for run in runs):
            raise InputError("the search has no score yet, so there is no row to add")
        return (self.history if history is None else history).with_row(
            dataset,
            {run.algorithm: run.score for run in runs},
            {run.algorithm: run.seconds for run in runs},
            [run.algorithm for run in runs if run.score is None],
            self._features,
        )

    def ranking(self, coverage: float = 0.8) -> pd.DataFrame:
        """The algorithms left, the next pick first, with a forecast in the history's units.

        `score` is the predicted score, `low` to `high` holds the true one with probability
        `coverage`, and `seconds` is the predicted time, all for a run that does not fail. What
        cannot be predicted yet is NaN. `past_scores` counts the datasets on which the algorithm
        has a score, and `chance_of_failing` follows its past failures.
        """
        return advice.ranking(self._board, coverage)

    def explain(self) -> str:
        """One line on the next pick: how it did on the past datasets most like the new one."""
        return advice.explain(self._board, self.history)

    def chance_of_better(self) -> float:
        """The probability that an algorithm without a result yet beats the best so far."""
        return self._board.forecaster.chance_of_better(self._board.progress)

    @cached_property
    def _board(self) -> Board:
        """Built when it is needed, and dropped when its columns no longer serve."""
        return self._new_board(self._choices, self._choices)

    def _board_within(self, space: Space) -> Board:
        if self.space is None:
            raise InputError("only a search over a space can ask within another")
        if self._within is None or self._within[0] is not space:
            self._within = space, choose_among(self.history, None, space, self._seed)[1]
        return self._new_board(self._within[1], self._runs | self._pending)

    def _new_board(self, choices: Listed | Open, counted: Container[Any]) -> Board:
        """Of the algorithms tried, those in `counted` are candidates, and the rest outsiders."""
        scored = [run for run in self._runs.values() if run.score is not None]
        scored.sort(key=lambda run: -self.history.sign * (run.score or 0))
        tried, best_first = self._runs | self._pending, [run.algorithm for run in scored]
        pool = dict.fromkeys(choices.pool(best_first, len(tried), self._tasks.promise))
        pool |= dict.fromkeys(algorithm for algorithm in tried if algorithm in counted)
        board = Board(*self._tasks(pool, tried), self.strategy, self.history.sign)
        for run in self._runs.values():
            board.finish(run)
        for algorithm in self._pending:
            board.start(algorithm)
        return board

    def _finish(
        self, algorithm: Any, score: float | None, seconds: float | None, cause: str | None
    ) -> None:
        spent = finite(seconds)
        if seconds is not None and (spent is None or spent < 0):
            raise InputError(f"the seconds of {algorithm!r} must be 0 or more, not {seconds!r}")
        with self._turn():
            self._record(Entry(self.elapsed, Run(self._unfinished(algorithm), score, spent, cause)))

    @contextmanager
    def _turn(self, whole_run: bool = False) -> Iterator[None]:
        """Hold a shared journal, or any for a whole run, and catch up with the other searches."""
        if self.journal is None or not (self.journal.shared or whole_run):
            yield
            return
        with self.journal.locked() as news:
            for entry in news:
                self._replay(entry)
            yield

    def _record(self, entry: Entry) -> None:
        """The disk comes first, so that a failed write changes nothing."""
        if self.journal is not None:
            self.journal.append(entry)
        self._replay(entry)
        if entry.run is not None and entry.run.score is not None:
            self._check_units(entry.run.algorithm, entry.run.score)

    def _replay(self, entry: Entry) -> None:
        self.elapsed = max(self.elapsed, entry.elapsed)
        if entry.run is not None:
            events = {"ask": self._start, "cancel": self._cancel, "reopen": self._forget}
            events.get(entry.event or "", self._remember)(entry.run)

    def _start(self, run: Run) -> None:
        self._pending[run.algorithm] = run.details
        if board := self._board_with(run.algorithm):
            board.start(run.algorithm)

    def _cancel(self, run: Run) -> None:
        if run.algorithm in self._pending:
            del self._pending[run.algorithm]
            if board := self._board_with(run.algorithm):
                board.cancel(run.algorithm)

    def _forget(self, run: Run) -> None:
        self.reopened.add(run.algorithm)
        self._runs.pop(run.algorithm, None)
        vars(self).pop("_board", None)

    def _remember(self, run: Run) -> None:
        self._runs[run.algorithm] = run
        self._pending.pop(run.algorithm, None)
        if run.score is not None and run.algorithm in self._choices:
            best = None if self._best is None else self._best.score
            if best is None or self.history.sign * (run.score - best) > 0:
                self._best = run
        if board := self._board_with(run.algorithm):
            board.finish(run)

    def _board_with(self, algorithm: Hashable) -> Board | None:
        """The board, if one is built. It is dropped if it lacks this one, or is a drawn pool."""
        if "_board" in vars(self) and self.candidates and self._board.models(algorithm):
            return self._board
        vars(self).pop("_board", None)
        return None

    def _unfinished(self, algorithm: Any) -> Any:
        asked = isinstance(algorithm, Configuration) and algorithm in self._pending
        label = algorithm if asked else self._choices.label(algorithm)
        if label in self._runs:
            raise InputError(f"{label!r} already has a result, which cannot change")
        return label
