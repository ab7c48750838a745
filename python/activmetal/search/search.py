"""A search for the best algorithm on one new dataset."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import copy
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import History, Space
from activmetal.journal import Entry, Journal
from activmetal.runners.run import Objective, Run, finite
from activmetal.search import advice
from activmetal.search.board import Board
from activmetal.search.candidates import Listed, Open, choose_among
from activmetal.search.state import State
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
        journal: The journal, or None.
    """

    candidates: tuple[Any, ...] | None
    space: Space | None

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
        self.history, strategy = history, resolve(strategy)
        self._cost, self._features, self._seed = cost, features, seed
        choices = self._choose_among(candidates, space)
        self._state = State(choices, self._new_tasks(), strategy, history.sign)
        self._within: tuple[Space, Listed | Open] | None = None
        self._check_units = advice.UnitCheck(history)
        self.journal = copy(journal) if isinstance(journal, Journal | None) else Journal(journal)
        if self.journal is not None:
            known = dict.fromkeys([*history.algorithms, *(self.candidates or ())])
            for entry in self.journal.open(
                history.direction, self.candidates or (), known, self._state.choices.label
            ):
                self._state.apply(entry)

    @classmethod
    def from_journal(cls, path: str | PathLike[str], shared: bool = True) -> Search:
        """A search that knows only its journal: enough to tell results and to see the state."""
        journal = Journal(path, shared=shared)
        direction, algorithms = journal.outline()
        if not algorithms:
            raise InputError(f"nothing was asked for in {path} yet; use activmetal ask")
        return cls(History([], direction), candidates=algorithms, journal=journal)

    @property
    def strategy(self) -> Strategy:
        """The strategy, as an object."""
        return self._state.strategy

    @property
    def elapsed(self) -> float:
        """The seconds that `run` has spent, also before a resume."""
        return self._state.elapsed

    @property
    def reopened(self) -> set[Any]:
        """The algorithms whose failure was ever taken back."""
        return self._state.reopened

    @property
    def runs(self) -> tuple[Run, ...]:
        """Every finished run, failed ones too, in the order told."""
        return tuple(self._state.runs.values())

    @property
    def pending(self) -> tuple[Any, ...]:
        """Algorithms that were asked for and have no result yet."""
        return tuple(self._state.pending)

    @property
    def asks(self) -> dict[Any, Mapping[str, Any]]:
        """The pending algorithms of a shared journal, with when each was `asked`, and its `job`."""
        return {name: noted for name, noted in self._state.pending.items() if noted is not None}

    @property
    def best(self) -> Run | None:
        """The best run so far, the earliest of equals; None before the first score."""
        return self._state.best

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
            board = self._state.board if within is None else self._board_within(within)
            algorithm = board.pick(seconds_left)
            if algorithm is None:
                return None
            if self.journal is not None and self.journal.shared:
                noted = {"asked": datetime.now().astimezone().isoformat("T", "seconds"), "job": job}
                self._record(Entry(self.elapsed, Run(algorithm, None, details=noted), "ask"))
            else:
                self._state.apply(Entry(self.elapsed, Run(algorithm, None), "ask"))
        return algorithm

    def start(self, algorithm: Any) -> None:
        """Make an algorithm pending without asking for it, as when it is running elsewhere."""
        if (label := self._state.unfinished(algorithm)) not in self._state.pending:
            self._state.apply(Entry(self.elapsed, Run(label, None), "ask"))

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
            if (label := self._state.unfinished(algorithm)) in self._state.pending:
                recorded = self._state.pending[label] is not None
                entry = Entry(self.elapsed, Run(label, None), "cancel")
                (self._record if recorded else self._state.apply)(entry)

    def reopen(self, algorithm: Any) -> None:
        """Take back a failure, so that the algorithm can be offered again."""
        with self._turn():
            run = self._state.runs.get(self._state.choices.label(algorithm))
            if run is None or run.score is not None:
                raise InputError(f"{algorithm!r} has not failed, so there is nothing to reopen")
            self._record(Entry(self.elapsed, Run(run.algorithm, None), "reopen"))

    def change_space(self, space: Space | Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        """Choose from another space from now on. Results, the best and pending asks stay.

        The past is fitted again only for a new parameter or choice, or a very different scale.
        """
        space = Space(space)
        keep = self.space is not None and self._state.tasks.suits(space)
        changed = copy(self)  # A space that is refused must change nothing.
        choices = changed._choose_among(None, space)
        self._state.change(choices, self._state.tasks if keep else changed._new_tasks())
        self.space, self.candidates = changed.space, changed.candidates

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
        other = copy(self)
        other._state, other.journal = self._state.with_strategy(resolve(strategy)), None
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
        return advice.ranking(self._state.board, coverage)

    def explain(self) -> str:
        """One line on the next pick: how it did on the past datasets most like the new one."""
        return advice.explain(self._state.board, self.history)

    def chance_of_better(self) -> float:
        """The probability that an algorithm without a result yet beats the best so far."""
        return self._state.board.forecaster.chance_of_better(self._state.board.progress)

    def _choose_among(self, candidates: Iterable[Any] | None, space: Any) -> Listed | Open:
        self.space, choices = choose_among(self.history, candidates, space, self._seed)
        self.candidates = tuple(choices.members) if isinstance(choices, Listed) else None
        return choices

    def _new_tasks(self) -> Tasks:
        return Tasks(
            self.history, self.candidates, self.space, self._cost, self._features, self._seed
        )

    def _board_within(self, space: Space) -> Board:
        if self.space is None:
            raise InputError("only a search over a space can ask within another")
        if self._within is None or self._within[0] is not space:
            self._within = space, choose_among(self.history, None, space, self._seed)[1]
        return self._state.board_over(self._within[1], self._state.runs | self._state.pending)

    def _finish(
        self, algorithm: Any, score: float | None, seconds: float | None, cause: str | None
    ) -> None:
        spent = finite(seconds)
        if seconds is not None and (spent is None or spent < 0):
            raise InputError(f"the seconds of {algorithm!r} must be 0 or more, not {seconds!r}")
        with self._turn():
            self._record(
                Entry(self.elapsed, Run(self._state.unfinished(algorithm), score, spent, cause))
            )

    def _turn(self, whole_run: bool = False) -> AbstractContextManager[None]:
        """Hold a shared journal, or any for a whole run."""
        if self.journal is None or not (self.journal.shared or whole_run):
            return nullcontext()
        return self._caught_up(self.journal)

    @contextmanager
    def _caught_up(self, journal: Journal) -> Iterator[None]:
        with journal.locked() as news:
            for entry in news:
                self._state.apply(entry)
            yield

    def _record(self, entry: Entry) -> None:
        """The disk comes first, so that a failed write changes nothing."""
        if self.journal is not None:
            self.journal.append(entry)
        self._state.apply(entry)
        if entry.run is not None and entry.run.score is not None:
            self._check_units(entry.run.algorithm, entry.run.score)
