"""What the models that version 0.1 saved need in order to predict. Nothing here is fitted any more.

Their pickles name these classes in `columns` and `preprocessing`, and hold their attributes.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from activmetal.errors import InputError
from activmetal.readers.cells import CellError, distinct_cells, number
from activmetal.sklearn.cells import Floats, are_blank, as_text
from activmetal.sklearn.formats import CategoryFormat, DateFormat
from activmetal.sklearn.tables import as_in_training


class _Fitted(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> NoReturn:
        """Refuse. A pipeline takes only steps that have this method."""
        raise InputError("this step of an older model cannot be fitted again; fit the whole model")


class Columns(_Fitted):
    """A table as one matrix of numbers."""

    kinds_: dict[Hashable, str]
    readers_: dict[Hashable, Numbers | Categories | Dates | Text]

    def transform(self, X: Any) -> Floats:
        """The matrix for these rows."""
        table = as_in_training(X, list(self.kinds_), self.readers_)
        return np.column_stack([self._read(name, table[name]) for name in self.readers_])

    def _read(self, name: Hashable, column: pd.Series[Any]) -> Floats:
        values = self.readers_[name](column)
        if self.kinds_[name] in ("number", "date") and column.dtype.kind not in "biuf":
            holes = np.isnan(values.reshape(len(values), -1)[:, 0])
            unread = (texts := as_text(column[holes]))[~are_blank(texts)]
            if len(unread) > np.count_nonzero(~holes):
                raise InputError(
                    f"the column {name!r} has {unread[0]!r}, which is not a {self.kinds_[name]} "
                    "as in training"
                )
        return values


class Numbers:
    """Numbers as in a table of scores, where "3+4" is 3 with a deviation."""

    decimal: str

    def __call__(self, column: pd.Series[Any]) -> Floats:
        """Finite numbers or NaN."""
        codes, cells = distinct_cells(column)
        values = np.array([*map(self._number, cells), np.nan])[codes]
        return np.where(np.isfinite(values), values, np.nan)

    def _number(self, cell: Any) -> float:
        try:
            return number(cell, self.decimal)
        except CellError:
            return np.nan


class Categories:
    """A code for each level."""

    codes: dict[str, int]

    def __call__(self, column: pd.Series[Any]) -> Floats:
        """The codes, or NaN."""
        codes = CategoryFormat(list(self.codes), has_holes=True).read(column).features[""].codes
        return np.where(codes < 0, np.nan, codes)


class Dates:
    """Dates in one pattern."""

    format: str

    def __call__(self, column: pd.Series[Any]) -> Floats:
        """The days since 1970, the month, the weekday and the whole hour."""
        parts = DateFormat(self.format).read(column).features
        return np.column_stack([parts[""], parts[" month"], parts[" weekday"], parts[" hour"] // 1])


class Text:
    """The main directions of the words' TF-IDF weights."""

    words: Any
    topics: Any

    def __call__(self, column: pd.Series[Any]) -> Floats:
        """Each text's place along them."""
        return np.asarray(self.topics.transform(self.words.transform(as_text(column))))


class Spread(_Fitted):
    """One factor for the whole matrix."""

    scale_: float

    def transform(self, X: Floats) -> Floats:
        """The scaled matrix."""
        return X / self.scale_


class FillNearlyEmpty(_Fitted):
    """Zeros for the holes of the columns that were nearly empty."""

    columns_: Any

    def transform(self, X: Floats) -> Floats:
        """The filled matrix."""
        return np.where(np.isnan(X) & self.columns_, 0, X)
