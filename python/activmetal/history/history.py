"""Past runs, with their names and direction."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.arrays import Mask
from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.history import saved
from activmetal.history.descriptions import (
    checked_features,
    checked_params,
    to_frame,
    without_holes,
)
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

Table = pd.DataFrame | Mapping[Any, Any]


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
        params: A table with a row for each algorithm and a column for each parameter, empty where
            it is inactive. With it, a search can judge configurations that were never run.
        features: A table with a row per dataset, of numbers and categories. It may have holes.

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
        params: Table | None = None,
        features: Table | None = None,
    ) -> None:
        self.direction = check_direction(direction)
        matrix = checked_matrix(scores, "score")
        times = None if seconds is None else matched_seconds(seconds, matrix).to_numpy()
        self.datasets, self.algorithms = matrix.axes
        self.arrays = Runs.from_matrices(matrix.to_numpy(), times)
        self._describe(params, features)

    @classmethod
    def from_runs(
        cls,
        runs: pd.DataFrame,
        direction: Direction | None = None,
        params: Table | None = None,
        features: Table | None = None,
    ) -> History:
        """A history from a table such as `runs` shows. A pair may have several runs.

        Args:
            runs: The columns `dataset`, `algorithm` and `score`, and perhaps `seconds` and
                `failed`. The categories of a categorical column give the names and their order.
                In a tuning log, each algorithm is a dictionary of its parameters.
            direction: "maximize" or "minimize".
            params: As for the constructor.
            features: As for the constructor.
        """
        history = cls([], direction)
        history.datasets, history.algorithms, history.arrays = from_table(runs)
        history._describe(params, features)
        return history

    @classmethod
    def from_saved(cls, headings: list[str], text: saved.Text, numbers: saved.Numbers) -> History:
        """A history from the cells of a file that `save` wrote. `read_history` calls this."""
        version, direction = saved.stamp(headings[0])
        if version > 1:
            runs, params, features = saved.read_long(headings, text, numbers)
            history = cls.from_runs(runs, direction, features=features)
            history._params = params
            return history
        scores, seconds = saved.read_wide(headings, text, numbers)
        return cls(scores, direction, seconds)

    @property
    def runs(self) -> pd.DataFrame:
        """A row per run: `dataset`, `algorithm`, `score`, `seconds` and `failed`.

        Each parameter has a further column, such as `params.C`.
        """
        table = to_table(self.datasets, self.algorithms, self.arrays)
        if (params := self.params) is None:
            return table
        return table.join(
            params.add_prefix("params.").take(self.arrays.column).set_axis(table.index)
        )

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
    def params(self) -> pd.DataFrame | None:
        """Algorithms × parameters, NaN where inactive; None if there are no parameters."""
        return to_frame(self.configurations, self.algorithms) if self.has_params else None

    @property
    def features(self) -> pd.DataFrame | None:
        """Datasets × features, NaN where unknown; None if there are no features."""
        return to_frame(self.features_by_row(), self.datasets) if self._features else None

    @cached_property
    def configurations(self) -> list[Configuration]:
        """Each algorithm's parameters."""
        return [self.describe(algorithm) for algorithm in self.algorithms.tolist()]

    @cached_property
    def is_log(self) -> bool:
        """Whether the algorithms are configurations rather than names."""
        return not self._params and any(isinstance(a, Configuration) for a in self.algorithms)

    @property
    def has_params(self) -> bool:
        """Whether the algorithms are configurations, or names that `params` describes."""
        return bool(self._params) or self.is_log

    @property
    def has_features(self) -> bool:
        """Whether any dataset has a feature."""
        return bool(self._features)

    @property
    def timed(self) -> bool:
        """Whether the history has run times."""
        return self.arrays.seconds is not None

    @property
    def sign(self) -> int:
        """What to multiply a score by, so that larger is better."""
        return 1 if self.direction == "maximize" else -1

    def describe(self, algorithm: Hashable) -> Configuration:
        """An algorithm's parameters. A name that `params` lacks has none."""
        if isinstance(algorithm, Configuration):
            return algorithm
        return self._params.get(algorithm, Configuration())

    def features_by_row(self) -> list[Configuration]:
        """Each dataset's features, without the holes."""
        return [self._features.get(name, Configuration()) for name in self.datasets]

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
        rest._features = {
            name: row for name, row in self._features.items() if name in rest.datasets
        }
        if self.is_log:  # What only those datasets tried goes with them.
            used = np.bincount(rest.arrays.column, minlength=len(self.algorithms)) > 0
            rest.algorithms = self.algorithms[used]
            rest.arrays = rest.arrays.select(np.ones(len(rest.datasets), bool), used)
        return rest

    def take(self, runs: Mask) -> History:
        """The history with only some runs, given a truth value for each. All names stay."""
        rest = copy.copy(self)
        rest.arrays = self.arrays.take(np.asarray(runs))
        return rest

    def compact(self) -> History:
        """The history without the datasets and algorithms that have no run."""
        runs, rest = self.arrays, copy.copy(self)
        rows = np.bincount(runs.row, minlength=runs.shape[0]) > 0
        columns = np.bincount(runs.column, minlength=runs.shape[1]) > 0
        rest.algorithms = self.algorithms[columns]
        rest.arrays = runs.select(np.ones_like(rows), columns)
        rest._params = {name: row for name, row in self._params.items() if name in rest.algorithms}
        return rest.without(self.datasets[~rows])

    def with_row(
        self,
        name: Hashable,
        scores: Mapping[Any, float | None],
        seconds: Mapping[Any, float | None] | None = None,
        failed: Iterable[Hashable] = (),
        features: Mapping[str, Any] | None = None,
    ) -> History:
        """The history with one more dataset. Algorithms that it lacks are added.

        Args:
            name: The new dataset's.
            scores: By algorithm; None or NaN stands for no value.
            seconds: The same for times.
            failed: The algorithms that failed.
            features: The new dataset's.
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
        if features is not None and (known := without_holes(features)):
            grown._features = self._features | {name: known}
        return grown

    def with_descriptions(
        self, params: Table | None = None, features: Table | None = None
    ) -> History:
        """The history with these parameters or features, as for the constructor."""
        described = copy.copy(self)
        described._describe(
            self._params or None if params is None else params,
            self._features or None if features is None else features,
        )
        return described

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole history to one file, which `read_history` reads back.

        The name ends in .csv, .tsv, either with .gz, or .parquet. Whatever happens, the file is
        either the old one or the whole new one.
        """
        file = Path(path).expanduser()
        rows = saved.Axis(self.datasets.tolist(), self._features)
        columns = saved.Axis(self.algorithms.tolist(), self._params)
        saved.write(file, self.direction, rows, columns, self.arrays)

    def _describe(self, params: Table | None, features: Table | None) -> None:
        self._params = checked_params(params, self.algorithms)
        self._features = checked_features(features, self.datasets)
        if never_run := [name for name in self._params if name not in self.algorithms]:
            self.algorithms = labels([*self.algorithms, *never_run])
            self.arrays = replace(self.arrays, shape=(len(self.datasets), len(self.algorithms)))

    def __getstate__(self) -> dict[str, Any]:
        """A copy makes its own views."""
        return {key: value for key, value in vars(self).items() if not hasattr(History, key)}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return NotImplemented
        return (
            self.direction == other.direction
            and list(self.datasets) == list(other.datasets)
            and list(self.algorithms) == list(other.algorithms)
            and (self._params, self._features) == (other._params, other._features)
            and self.arrays.same_as(other.arrays)
        )

    def __repr__(self) -> str:
        rows, columns = self.arrays.shape
        timed = ", with seconds" if self.timed else ""
        if self.is_log:
            return (
                f"<History of {len(self.arrays)} runs on {rows} datasets, {self.direction}{timed}>"
            )
        return f"<History of {rows} datasets × {columns} algorithms, {self.direction}{timed}>"
