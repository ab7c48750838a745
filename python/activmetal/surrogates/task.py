"""What is known of a search: the past, and what has been told."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Literal, TypeVar, cast

import numpy as np

from activmetal.arrays import Floats, Indices, Mask, row_medians
from activmetal.errors import InputError

Cost = Literal["evaluations", "seconds"]
Built = TypeVar("Built")


@dataclass(frozen=True, eq=False)
class Task:
    """What is known before a search starts. Larger scores are better; NaN is unknown."""

    scores: Floats
    """Past datasets × algorithms."""
    seconds: Floats | None
    candidates: Mask
    """The columns that the search may pick."""
    cost: Cost = "evaluations"
    seed: int = 0
    _built: dict[object, object] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed must be a whole number, 0 or more, not {self.seed!r}")

    @cached_property
    def medians(self) -> Floats:
        """Each column's median; minus infinity for a column without scores."""
        return np.nan_to_num(row_medians(self.scores.T), nan=-np.inf)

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
        columns = self.by_median[among[self.by_median]]
        return int(columns[np.fmax(priority[columns], -np.inf).argmax()])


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
    seconds_left: float | None = None

    @classmethod
    def blank(cls, candidates: Mask) -> "Progress":
        unknown = np.full(len(candidates), np.nan)
        return cls(scores=unknown, seconds=unknown.copy(), open=candidates.copy())

    @property
    def scored(self) -> Indices:
        """Columns with a score, in the order told."""
        finished = np.array(self.finished, dtype=np.intp)
        return finished[~np.isnan(self.scores[finished])]
