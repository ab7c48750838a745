"""Algorithm 4 of the paper."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Integral

import numpy as np

from activmetal._cofirank import Scores
from activmetal.arrays import Floats, Indices
from activmetal.cofirank import CofiRank
from activmetal.cofirank.options import DEFAULT_REG, require_choice
from activmetal.errors import InputError
from activmetal.strategies.base import Policy
from activmetal.surrogates.task import Progress, Task

FARTHEST = 1e40
"""In deviations. The solver refuses scores whose powers could overflow."""

REFITTED_PER_SCORE = {"squared": 250_000, "ordinal": 1_000, "ndcg": 1_000}
"""How many past scores each loss can refit in a few milliseconds."""

ROUGH_TOL = 2e-3
"""For factors that a row is only folded into. Later rounds mostly fit noise."""


@dataclass(frozen=True)
class UsesCofiRank:
    """The model that the paper's two CofiRank strategies fit to the standardised scores.

    Args:
        loss: "squared", "ordinal" or "ndcg".
        rank: The number of factors.
        reg: λ. By default the paper's 5, or 0.5 for "ndcg".
    """

    loss: str = "squared"
    rank: int = 10
    reg: float | None = None


@dataclass(frozen=True)
class ActiveCofiRank(UsesCofiRank):
    """Pick the best median, then after every score the best prediction of CofiRank.

    Args:
        loss: "squared", "ordinal" or "ndcg".
        rank: The number of factors.
        reg: λ. By default the paper's 5, or 0.5 for "ndcg".
        refit_every: Refit all factors after this many scores, and in between solve for the new
            row alone. The paper has 1. So has the default, up to 250,000 past scores, or 1,000
            with a ranking loss. Beyond that it grows in proportion to the history, whose factors
            one score moves ever less.
    """

    _: KW_ONLY
    refit_every: int | None = None

    def start(self, task: Task) -> Policy:
        """The policy for one search."""
        every = self.refit_every
        if every is not None and not (isinstance(every, Integral) and every >= 1):
            raise InputError(f"refit_every must be a whole number, 1 or more, not {every!r}")
        fit = StackedFit(task, self, every=every)
        priority, seen = task.medians, 0

        def policy(progress: Progress) -> Floats:
            nonlocal priority, seen
            if len(scored := progress.scored) > seen:
                priority, seen = fit.predict(scored, progress.scores[scored]), len(scored)
            return priority

        return policy


class Standardized:
    """A task's past scores, less their mean and over their deviation."""

    def __init__(self, task: Task) -> None:
        runs = task.runs.averaged()
        if not (known := ~np.isnan(runs.score)).all():
            runs = runs.take(known)
        self.rows, self.width = runs.shape
        self.starts = runs.row.searchsorted(np.arange(self.rows + 1, dtype=runs.row.dtype))
        self.columns, self.count = runs.column, len(runs)
        self.mean = float(runs.score.mean()) if self.count else 0.0
        self.values = runs.score - self.mean
        self.deviation = float(np.linalg.norm(self.values)) / math.sqrt(self.count or 1) or 1.0
        self.values /= self.deviation

    def new_row(self, columns: Indices, scores: Floats) -> Floats:
        """These scores on the same scale, and NaN in the other columns."""
        row = np.full(self.width, np.nan)
        row[columns] = ((scores - self.mean) / self.deviation).clip(-FARTHEST, FARTHEST)
        return row

    def alone(self) -> Scores:
        """The solver's matrix."""
        return Scores.from_sparse(self.width, self.starts, self.columns, self.values)

    def stacker(self) -> Callable[[Floats], Scores]:
        """A function from a new row to the solver's matrix with that row beneath it."""
        starts = np.append(self.starts, self.count + self.width)
        columns = np.append(self.columns, np.arange(self.width, dtype=self.columns.dtype))
        values = np.append(self.values, np.empty(self.width))

        def stack(row: Floats) -> Scores:
            values[self.count :] = row
            return Scores.from_sparse(self.width, starts, columns, values)

        return stack


@dataclass(frozen=True)
class _Fitter(UsesCofiRank):
    """Equal options are equal keys, so all who share a task share one fit of its history."""

    def model(self, task: Task) -> CofiRank:
        reg = DEFAULT_REG[self.loss] if self.reg is None else self.reg
        return CofiRank(self.loss, self.rank, reg, seed=task.seed, n_threads=1)

    def __call__(self, task: Task) -> CofiRank:
        return self.model(task).set_params(tol=ROUGH_TOL).fit(task.shared(Standardized).alone())


class StackedFit:
    """CofiRank on the standardised history with the new row beneath it.

    Args:
        task: The history.
        options: The model.
        first: How many scores the first prediction has.
        every: The scores from one refit to the next; by default in proportion to the history.
    """

    def __init__(
        self, task: Task, options: UsesCofiRank, first: int = 1, every: int | None = None
    ) -> None:
        require_choice("loss", options.loss)
        self.task, self.past = task, task.shared(Standardized)
        self.fitter = _Fitter(options.loss, options.rank, options.reg)
        affordable = math.ceil(self.past.count / REFITTED_PER_SCORE[options.loss])
        self.every = max(every or affordable, first)
        self.folds_in = self.every > first and self.past.count > 0
        self.latest: CofiRank | None = None
        self.fitted = 0

    def predict(self, columns: Indices, scores: Floats) -> Floats:
        """The new row, given all its scores so far in the order told."""
        row = self.past.new_row(columns, scores)
        # Every refit that is due, also when several scores arrive at once: a resumed search then
        # takes the same warm starts, and so makes the same picks.
        while self.fitted + self.every <= len(columns):
            self.fitted += self.every
            so_far = row.copy()
            so_far[columns[self.fitted :]] = np.nan
            self._refit(so_far)
        if not self._teaches(row) or (model := self._model()) is None:
            return self.task.medians
        is_fitted = self.fitted == len(columns)
        factors = model.row_factors_[-1] if is_fitted else model.factors_for(row[None])[0][0]
        predicted: Floats = model.col_factors_ @ factors
        return predicted

    @cached_property
    def _stack(self) -> Callable[[Floats], Scores]:
        return self.past.stacker()

    def _teaches(self, row: Floats) -> bool:
        """A ranking loss learns nothing from a row without an order."""
        return self.fitter.loss == "squared" or bool(np.nanmin(row) < np.nanmax(row))

    def _model(self) -> CofiRank | None:
        if self.latest is None and self.folds_in:
            return self.task.shared(self.fitter)
        return self.latest

    def _refit(self, row: Floats) -> None:
        if not self._teaches(row):
            return
        model, init = self.fitter.model(self.task), None
        if (last := self._model()) is not None:
            init = last.row_factors_, last.col_factors_
            if self.folds_in:
                past = last.row_factors_[: self.past.rows]
                init = np.vstack([past, last.factors_for(row[None])[0]]), last.col_factors_
                model.tol = ROUGH_TOL
        self.latest = model.fit(self._stack(row), init)
