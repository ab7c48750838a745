"""What a search knows: its results and pending asks, and the board that follows from them."""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping
from copy import copy
from typing import Any

from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.journal import Entry
from activmetal.runners.run import Run
from activmetal.search.board import Board
from activmetal.search.candidates import Listed, Open
from activmetal.search.tasks import Tasks
from activmetal.strategies import Strategy


class State:
    """It changes only by the entries applied to it, so a journal's entries rebuild it.

    Attributes:
        runs: The results by algorithm, in the order told.
        pending: The asks without a result, each with what a shared journal noted of it.
        best: The best run of a candidate.
        reopened: The algorithms whose failure was ever taken back.
        elapsed: The seconds that runs of the loop have spent.
    """

    def __init__(self, choices: Listed | Open, tasks: Tasks, strategy: Strategy, sign: int) -> None:
        self.choices, self.tasks, self.strategy, self._sign = choices, tasks, strategy, sign
        self.runs: dict[Hashable, Run] = {}
        self.pending: dict[Hashable, Mapping[str, Any] | None] = {}
        self.best: Run | None = None
        self.reopened: set[Any] = set()
        self.elapsed = 0.0
        self._board: Board | None = None

    @property
    def board(self) -> Board:
        """Built when it is needed, and dropped when its columns no longer serve."""
        if self._board is None:
            self._board = self.board_over(self.choices, self.choices)
        return self._board

    def board_over(self, choices: Listed | Open, counted: Container[Any]) -> Board:
        """Of the algorithms tried, those in `counted` are candidates, and the rest outsiders."""
        scored = [run for run in self.runs.values() if run.score is not None]
        scored.sort(key=lambda run: -self._sign * (run.score or 0))
        tried, best_first = self.runs | self.pending, [run.algorithm for run in scored]
        pool = dict.fromkeys(choices.pool(best_first, len(tried), self.tasks.promise))
        pool |= dict.fromkeys(algorithm for algorithm in tried if algorithm in counted)
        board = Board(*self.tasks(pool, tried), self.strategy, self._sign)
        for run in self.runs.values():
            board.finish(run)
        for algorithm in self.pending:
            board.start(algorithm)
        return board

    def change(self, choices: Listed | Open, tasks: Tasks) -> None:
        """Choose among others from now on."""
        self.choices, self.tasks, self._board = choices, tasks, None

    def with_strategy(self, strategy: Strategy) -> State:
        """A copy that shares the models of the history."""
        other = copy(self)
        other.runs, other.pending = self.runs.copy(), self.pending.copy()
        other.reopened, other.strategy = self.reopened.copy(), strategy
        other._board = self.board.with_strategy(strategy)
        return other

    def unfinished(self, algorithm: Any) -> Any:
        """The search's own form of an algorithm, which must have no result yet."""
        asked = isinstance(algorithm, Configuration) and algorithm in self.pending
        label = algorithm if asked else self.choices.label(algorithm)
        if label in self.runs:
            raise InputError(f"{label!r} already has a result, which cannot change")
        return label

    def apply(self, entry: Entry) -> None:
        """Take in a result or an event."""
        elapsed, run, event = entry
        self.elapsed = max(self.elapsed, elapsed)
        if run is None:
            return
        if event is None:
            self._finish(run)
        elif event == "ask":
            self.pending[run.algorithm] = run.details
            if board := self._board_with(run.algorithm):
                board.start(run.algorithm)
        elif event == "reopen":
            self.reopened.add(run.algorithm)
            self.runs.pop(run.algorithm, None)
            self._board = None
        elif run.algorithm in self.pending:
            del self.pending[run.algorithm]
            if board := self._board_with(run.algorithm):
                board.cancel(run.algorithm)

    def _finish(self, run: Run) -> None:
        self.runs[run.algorithm] = run
        self.pending.pop(run.algorithm, None)
        if run.score is not None and run.algorithm in self.choices:
            best = None if self.best is None else self.best.score
            if best is None or self._sign * (run.score - best) > 0:
                self.best = run
        if board := self._board_with(run.algorithm):
            board.finish(run)

    def _board_with(self, algorithm: Hashable) -> Board | None:
        """The board, if one is built. It is dropped if it lacks this one, or is a drawn pool."""
        if self._board and not (isinstance(self.choices, Listed) and self._board.models(algorithm)):
            self._board = None
        return self._board
