"""Past runs, with their names and direction."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import saved
from activmetal.history.runs import Runs
from activmetal.history.table import from_table, to_table
from activmetal.history.validation import (
    Direction,
    check_direction,
    checked_matrix,
    labels,
    matched_seconds,
)
from activmetal.text import nearest


class History:
    """Past runs: each has a dataset, an algorithm, and a score or a failure, and perhaps a time.

    A history is checked once and holds its own copy of the data. Its methods return new ones.
    This constructor takes a matrix; `from_runs` takes a row per run.

    Args:
        scores: A row per dataset and a column per algorithm, NaN where a pair has no score. The
            rows and columns of an array are labelled 0, 1, ...
        direction: "maximize" if larger scores are better, "minimize" if smaller ones are.
        seconds: How long each run took. A DataFrame is matched to the scores by name; an array
            has no names, so it must have their shape.

    Attributes:
        direction: "maximize" or "minimize".
        datasets: The datasets' names.
        algorithms: The algorithms' names.
        arrays: The runs, with positions among those names.

    Raises:
        InputError: If the direction is missing, a name repeats, or a value is not a finite number.
    """

    def __init__(
        self,
        scores: pd.DataFrame | npt.ArrayLike,
        direction: Direction | None = None,
        seconds: pd.DataFrame | npt.ArrayLike | None = None,
    ) -> None:
        self.direction = check_direction(direction)
        matrix = checked_matrix(scores, "score")
        times = None if seconds is None else matched_seconds(seconds, matrix).to_numpy()
        self.datasets, self.algorithms = matrix.axes
        self.arrays = Runs.from_matrices(matrix.to_numpy(), times)

    @classmethod
    def from_runs(cls, runs: pd.DataFrame, direction: Direction | None = None) -> History:
        """A history from a table such as `runs` shows. A pair may have several runs.

        Args:
            runs: The columns `dataset`, `algorithm` and `score`, and perhaps `seconds` and
                `failed`. The categories of a categorical column give the names and their order.
            direction: "maximize" or "minimize".
        """
        history = cls([], direction)
        history.datasets, history.algorithms, history.arrays = from_table(runs)
        return history

    @classmethod
    def from_saved(cls, headings: list[str], text: saved.Text, numbers: saved.Numbers) -> History:
        """A history from the cells of a file that `save` wrote. `read_history` calls this."""
        version, direction = saved.stamp(headings[0])
        if version > 1:
            return cls.from_runs(saved.read_long(headings, text, numbers), direction)
        scores, seconds = saved.read_wide(headings, text, numbers)
        return cls(scores, direction, seconds)

    @property
    def runs(self) -> pd.DataFrame:
        """A row per run: `dataset`, `algorithm`, `score`, `seconds` and `failed`."""
        return to_table(self.datasets, self.algorithms, self.arrays)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Datasets × algorithms: the mean score of each pair's runs, NaN if none has one."""
        return pd.DataFrame(self.arrays.score_matrix(), self.datasets, self.algorithms, copy=False)

    @cached_property
    def seconds(self) -> pd.DataFrame | None:
        """The same for the times of the runs that did not fail, or None if there are no times."""
        matrix = self.arrays.seconds_matrix()
        if matrix is None:
            return None
        return pd.DataFrame(matrix, self.datasets, self.algorithms, copy=False)

    @property
    def timed(self) -> bool:
        """Whether the history has run times."""
        return self.arrays.seconds is not None

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that larger is better."""
        return 1 if self.direction == "maximize" else -1

    def without(self, datasets: Iterable[Hashable] | Hashable) -> History:
        """The history with the named datasets left out."""
        keep = np.ones(len(self.datasets), dtype=bool)
        several = isinstance(datasets, Iterable) and not isinstance(datasets, str)
        names: Any = datasets if several else [datasets]
        for name in names:
            if name not in self.datasets:
                raise InputError(f"unknown dataset {name!r}; {nearest(name, self.datasets)}")
            keep[self.datasets.get_loc(name)] = False
        if keep.all():
            return self
        rest = copy.copy(self)
        rest.datasets, rest.arrays = self.datasets[keep], self.arrays.select(keep)
        return rest

    def with_row(
        self,
        name: Hashable,
        scores: Mapping[Any, float | None],
        seconds: Mapping[Any, float | None] | None = None,
        failed: Iterable[Hashable] = (),
    ) -> History:
        """The history with one more dataset. Algorithms that it lacks are added.

        Args:
            name: The new dataset's.
            scores: By algorithm; None or NaN stands for no value.
            seconds: The same for times.
            failed: The algorithms that failed.
        """
        if name in self.datasets:
            raise InputError(
                f"the history already has a dataset {name!r}; "
                "choose another name, or leave the old row out first"
            )
        scores, seconds = dict(scores), {} if seconds is None else dict(seconds)
        failed = dict.fromkeys(failed)
        tried = list(scores | seconds | failed)
        new = pd.DataFrame(
            [(name, a, scores.get(a), seconds.get(a), a in failed) for a in tried],
            columns=["dataset", "algorithm", "score", "seconds", "failed"],
            dtype=object,
        )
        grown = copy.copy(self)
        grown.datasets = labels([*self.datasets, name])
        grown.algorithms = labels(dict.fromkeys([*self.algorithms, *tried]))
        grown.arrays = self.arrays.joined(from_table(new, grown.datasets, grown.algorithms)[2])
        return grown

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole history to one file, which `read_history` reads back.

        The name ends in .csv, .tsv, either with .gz, or .parquet. Whatever happens, the file is
        either the old one or the whole new one.
        """
        file = Path(path).expanduser()
        saved.write(file, self.direction, self.datasets, self.algorithms, self.arrays)

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own views."""
        return {key: value for key, value in vars(self).items() if key not in ("scores", "seconds")}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return (
            self.direction == other.direction
            and list(self.datasets) == list(other.datasets)
            and list(self.algorithms) == list(other.algorithms)
            and self.arrays.same_as(other.arrays)
        )

    def __repr__(self) -> str:
        rows, columns = self.arrays.shape
        timed = ", with seconds" if self.timed else ""
        return f"<History of {rows} datasets × {columns} algorithms, {self.direction}{timed}>"
