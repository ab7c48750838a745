"""A table from a file, split into what an estimator's `fit` takes."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.sklearn.cells import Floats, as_text
from activmetal.sklearn.formats import CategoryFormat
from activmetal.sklearn.tables import as_table, find_column
from activmetal.sklearn.target import Task, exact_numbers, read_target


@dataclass(frozen=True)
class Examples:
    """The rows of a table that have a target.

    Attributes:
        task: "classification" or "regression".
        X: The columns to learn from.
        y: The target, named after its column.
        groups: Each row's group, or None where it has none.
        weights: Each row's weight.
    """

    task: Task
    X: pd.DataFrame
    y: pd.Series[Any]
    groups: pd.Series[Any] | None = None
    weights: Floats | None = None

    @classmethod
    def from_table(
        cls,
        table: Any,
        target: Hashable,
        *,
        task: Task | None = None,
        scoring: Any = None,
        groups: Hashable | None = None,
        weights: Hashable | None = None,
    ) -> Self:
        """Take the named columns out of a table, and clean them.

        Args:
            table: Such as `read_table(path, as_text=True)`.
            target: The column to predict.
            task: By default, the one that `scoring` measures, or else that the target suggests.
            scoring: The name of a scikit-learn scorer.
            groups: A column whose equal values are to stay in one fold.
            weights: A column of numbers from 0 up.

        Raises:
            InputError: If a column is missing, or has a cell that does not suit its role.
        """
        table = as_table(table).reset_index(drop=True)
        given = {"target": target, "groups": groups, "weights": weights}
        names = {role: find_column(n, table.columns) for role, n in given.items() if n is not None}
        if len(set(names.values())) < len(names):
            raise InputError(f"{' and '.join(names)} must be different columns")
        if len(names) == table.shape[1]:
            raise InputError(f"there is no column to predict {names['target']!r} from")
        task, y = read_target(table[names["target"]], task, scoring)
        rows = table if len(y) == len(table) else table.loc[y.index]
        return cls(
            task,
            rows.drop(columns=list(names.values())),
            y,
            None if groups is None else _groups(rows[names["groups"]]),
            None if weights is None else _weights(rows[names["weights"]]),
        )

    def label(self, text: str) -> Any:
        """The class that a user means by typing this, such as True for "true" or 1 for "1.0".

        Raises:
            InputError: If there is none, or there are not two classes.
        """
        classes = self.y.drop_duplicates()
        if self.task != "classification" or len(classes) != 2:
            raise InputError(f"a positive label needs two classes, but {self.y.name!r} has more")
        typed = {"1": "True", "0": "False"}.get(text, text) if self.y.dtype == bool else text
        levels = CategoryFormat.of(classes)
        *codes, meant = levels.read(pd.Series([*as_text(classes), typed])).features[""].codes
        if meant < 0:
            first, second = classes.tolist()
            raise InputError(f"there is no class {text!r}; choose {first!r} or {second!r}")
        return classes.tolist()[codes.index(meant)]


def _groups(column: pd.Series[Any]) -> pd.Series[Any]:
    return pd.Series(CategoryFormat.of(column).read(column).features[""], column.index, object)


def _weights(column: pd.Series[Any]) -> Floats:
    weights = np.asarray(exact_numbers(column), np.float64)
    if (wrong := ~(weights >= 0)).any():
        raise InputError(
            f"the weight {column.name!r} is {as_text(column[wrong])[0]!r} in data row "
            f"{column.index[wrong][0] + 1}; give a number from 0 up"
        )
    return weights
