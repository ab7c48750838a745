"""What is known of a search: the past, and what has been told."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Literal, TypeVar, cast

import numpy as np
import pandas as pd

from activmetal.arrays import Floats, Indices, Mask, row_medians
from activmetal.errors import InputError
from activmetal.history.runs import Runs
from activmetal.surrogates.studies import Filled

Cost = Literal["evaluations", "seconds"]
Built = TypeVar("Built")


@dataclass(frozen=True, eq=False)
class Task:
    """What is known before a search starts. Larger scores are better; NaN is unknown."""

    runs: Runs
    """The past runs."""
    candidates: Mask
    """The columns that the search may pick."""
    cost: Cost = "evaluations"
    seed: int = 0
    costs: Floats | None = None
    """Each column's known cost, which takes the place of its predicted time."""
    outsiders: tuple[int, ...] = ()
    """Columns with a result that are not candidates. They teach, and are never the best."""
    filled: Filled | None = None
    """If the columns have parameters: those, and the models that `runs` were filled in by."""
    features: Floats | None = None
    """Past datasets × features, with NaN holes, if features of the new dataset were given."""
    new_features: Floats | None = None
    _built: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed must be a whole number, 0 or more, not {self.seed!r}")

    @cached_property
    def scores(self) -> Floats:
        """Past datasets × algorithms."""
        return _read_only(self.runs.score_matrix())

    @cached_property
    def seconds(self) -> Floats | None:
        """The same for times, if the history has any."""
        matrix = self.times.seconds_matrix()
        return None if matrix is None else _read_only(matrix)

    @property
    def times(self) -> Runs:
        """The runs that hold the seconds. Filling those in takes a model, so it waits for this."""
        return self.runs if self.filled is None else self.filled.times

    @property
    def doubt(self) -> Floats | None:
        """The share of a study's variance that a filled score leaves unknown; 0 if it is real."""
        return None if self.filled is None else self.filled.doubt

    @cached_property
    def pairs(self) -> Runs:
        """The past runs, one for each dataset and algorithm, in the matrix's order."""
        return self.runs.averaged()

    @cached_property
    def modelled(self) -> Mask:
        """The candidates and the outsiders."""
        columns = self.candidates.copy()
        columns[list(self.outsiders)] = True
        return columns

    @cached_property
    def medians(self) -> Floats:
        """Each column's median; minus infinity for a column without scores."""
        rows, columns = self.runs.shape
        if rows * columns < 8 * len(self.runs):  # Sorting a nearly full matrix is faster.
            return np.nan_to_num(row_medians(self.runs.score_matrix().T), nan=-np.inf)
        pairs = self.runs.averaged()
        medians = pd.Series(pairs.score).groupby(pairs.column).median()
        return np.asarray(medians.reindex(range(columns)).fillna(-np.inf), float)

    @cached_property
    def by_median(self) -> Indices:
        """Columns from the best median to the worst, the earlier of equals first."""
        return np.argsort(-self.medians, kind="stable")

    def shared(self, build: Callable[["Task"], Built]) -> Built:
        """`build(self)`, made once, so that a policy and the forecasts share their models."""
        if build not in self._built:
            self._built[build] = build(self)
        return cast(Built, self._built[build])

    def top(self, priority: Floats, among: Mask) -> int:
        """The column of highest priority. Ties go to the better median, then the earlier one."""
        priority = np.fmax(priority, -np.inf)
        tied = np.flatnonzero(among & (priority == priority[among].max()))
        return int(tied[self.medians[tied].argmax()] if len(tied) > 1 else tied[0])


@dataclass
class Progress:
    """What a search has been told about the new dataset, by column. Strategies only read it."""

    scores: Floats
    """NaN until told, and after a failure."""
    seconds: Floats
    open: Mask
    """Candidates that are not finished, failed or pending."""
    finished: list[int] = field(default_factory=list)
    """Columns that were told or that failed, in that order."""
    pending: list[int] = field(default_factory=list)
    scored: Indices = field(default_factory=lambda: np.empty(0, np.intp))
    """Columns with a score, in the order told."""
    best: int | None = None
    """The candidate with the best score, the earliest of equals."""
    seconds_left: float | None = None

    @classmethod
    def blank(cls, candidates: Mask) -> "Progress":
        """Before the first ask."""
        unknown = np.full(len(candidates), np.nan)
        return cls(scores=unknown, seconds=unknown.copy(), open=candidates.copy())

    def finish(
        self, column: int, score: float | None, seconds: float | None, candidate: bool
    ) -> None:
        """Take in a result. A failure has no score."""
        if column in self.pending:
            self.pending.remove(column)
        self.open[column] = False
        self.finished.append(column)
        self.seconds[column] = np.nan if seconds is None else seconds
        if score is not None:
            self.scores[column] = score
            self.scored = np.concatenate((self.scored, (column,)))
            if candidate and (self.best is None or score > self.scores[self.best]):
                self.best = column


def _read_only(matrix: Floats) -> Floats:
    matrix.flags.writeable = False
    return matrix
