"""From a user's table to a matrix of numbers, without looking at the target."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype
from pandas.tseries.api import guess_datetime_format
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer

from activmetal.errors import InputError
from activmetal.readers.cells import CellError, decimal_mark, distinct_cells, is_missing, number
from activmetal.text import nearest

Matrix = npt.NDArray[np.float64]

ID_NAME = re.compile(
    r"(?i:^$|^unnamed|^(index|key|no\.?|row.?(name|number)?s?)$|(^|[\W_])(uu)?id$)|[a-z]I[dD]$"
)
TIME_NAME = re.compile(r"year|month|week|day|date|time|^age$|^t$", re.IGNORECASE)
NEARLY_ALL = 0.95
SAMPLED_ROWS = 5000
TEXT_TOPICS = 64


class Columns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Read each column of a DataFrame as numbers, categories, dates or text, or leave it out.

    Categories only get a code here, and holes stay NaN. Whatever learns from the target or fills
    a hole belongs to a configuration, and so is fitted inside the folds.

    Attributes:
        kinds_: What each column was taken for.
        categorical_: Which columns of the output hold codes.
    """

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        readers = {name: _reader_for(str(name), column) for name, column in X.items()}
        if not any(reader.width for reader in readers.values()):
            # A lone column that counts the rows is a time axis.
            readers |= {name: Numbers() for name in X.select_dtypes("number")}
        self.kinds_ = {name: reader.kind for name, reader in readers.items()}
        self.readers_ = {name: reader for name, reader in readers.items() if reader.width}
        if not self.readers_:
            raise InputError("nothing to learn from: each column is constant or an identifier")
        self.categorical_ = np.repeat(
            [isinstance(reader, Categories) for reader in readers.values()],
            [reader.width for reader in readers.values()],
        )
        return self

    def transform(self, X: pd.DataFrame) -> Matrix:
        return np.column_stack([self._read(name, X) for name in self.readers_])

    def _read(self, name: Hashable, table: pd.DataFrame) -> Matrix:
        if name not in table:
            raise InputError(f"the column {name!r} is missing; {nearest(name, table)}")
        reader, column = self.readers_[name], table[name]
        values = reader(column)
        if isinstance(reader, Numbers | Dates):
            # A stray cell is a hole, but a column in another notation must not become all holes.
            holes = np.isnan(values.reshape(len(values), -1)[:, 0])
            unread = as_text(column[holes])
            unread = unread[~is_blank(unread)]
            if not is_numeric_dtype(column) and len(unread) > np.count_nonzero(~holes):
                raise InputError(
                    f"the column {name!r} has {unread.iloc[0]!r}, which is not a {reader.kind} "
                    "as they were written in training"
                )
        return values


@dataclass
class Unused:
    kind: str
    width = 0

    def __call__(self, column: pd.Series[Any]) -> Matrix:
        return np.empty((len(column), 0))


@dataclass
class Numbers:
    decimal: str = "."
    kind, width = "number", 1

    def __call__(self, column: pd.Series[Any]) -> Matrix:
        return as_numbers(column, self.decimal)


class Categories:
    kind, width = "category", 1

    def __init__(self, column: pd.Series[Any]) -> None:
        levels = sorted(as_text(column).dropna().unique())
        self.codes = {key: code for code, key in enumerate(dict.fromkeys(map(fold_case, levels)))}

    def __call__(self, column: pd.Series[Any]) -> Matrix:
        positions, texts = pd.factorize(as_text(column))
        codes = [self.codes.get(fold_case(text), np.nan) for text in texts]
        return np.array([*codes, np.nan])[positions]


@dataclass
class Dates:
    format: str
    kind, width = "date", 4

    def __call__(self, column: pd.Series[Any]) -> Matrix:
        if not is_datetime64_any_dtype(column):
            column = as_text(column)
        dates = pd.to_datetime(column, format=self.format, errors="coerce", utc=True)
        days = (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)
        parts = [days, dates.dt.month, dates.dt.day_of_week, dates.dt.hour]
        return np.column_stack([np.asarray(part, float) for part in parts])


class Text:
    """The main directions of the words' TF-IDF weights."""

    kind = "text"

    def __init__(self, texts: pd.Series[str]) -> None:
        self.words = TfidfVectorizer(
            token_pattern=r"\w+|[^\w\s]", sublinear_tf=True, max_features=20_000
        )
        weights = self.words.fit_transform(texts)
        self.width = max(1, min(TEXT_TOPICS, len(texts) // 20, weights.shape[1] - 1))
        self.topics = TruncatedSVD(self.width, random_state=0).fit(weights)

    def __call__(self, column: pd.Series[Any]) -> Matrix:
        codes, texts = pd.factorize(as_text(column).fillna(""))
        return np.asarray(self.topics.transform(self.words.transform(texts)))[codes]


Reader = Unused | Numbers | Categories | Dates | Text


def _reader_for(name: str, column: pd.Series[Any]) -> Reader:
    if column.dtype.kind in "biufmM":
        if column.isna().all() or (column.notna().all() and column.min() == column.max()):
            return Unused("constant")
        if column.dtype.kind == "M":
            return Dates("ISO8601")
        return _reader_for_numbers(name, column, Numbers())
    codes, cells = distinct_cells(column)
    if codes.min() == codes.max():
        return Unused("constant")
    filled = column[codes >= 0]
    sample = as_text(filled.sample(min(len(filled), SAMPLED_ROWS), random_state=0))
    sample = sample[~is_blank(sample)]
    if isinstance(column.dtype, pd.CategoricalDtype) or sample.empty:
        return Categories(column)
    if _reads(numbers := Numbers(decimal_mark(sample) or "."), sample):
        return _reader_for_numbers(name, column, numbers)
    if dates := _reader_for_dates(sample):
        return dates
    distinct = sample.nunique()
    if distinct > max(20, len(sample) / 4) and sample.str.count(r"\S+").mean() >= 2.5:
        return Text(sample)
    if len(cells) > max(20, NEARLY_ALL * len(filled)):
        return Unused("identifier")
    return Categories(column)


def _reader_for_numbers(name: str, column: pd.Series[Any], numbers: Numbers) -> Reader:
    """An identifier must go: in a file sorted by the target, it would give the answer away."""
    values = numbers(column)
    values = values[~np.isnan(values)]
    if len(values) < 20 or (values % 1).any():
        return numbers
    distinct = np.unique(values)
    if ID_NAME.search(name.strip()):
        if len(distinct) > NEARLY_ALL * len(values):
            return Unused("identifier")
        return Categories(column)
    # So many whole numbers so close together are never all different by chance.
    counts_rows = len(distinct) == len(values) > np.ptp(distinct) / 2
    return Unused("identifier") if counts_rows and not TIME_NAME.search(name) else numbers


def _reader_for_dates(sample: pd.Series[str]) -> Dates | None:
    with warnings.catch_warnings(action="ignore"):  # It warns whenever it overrules `dayfirst`.
        guesses = [guess_datetime_format(sample.iloc[0], dayfirst=each) for each in (False, True)]
    readers = [Dates(guess) for guess in guesses if guess]
    if readers:
        readers.insert(0, Dates("ISO8601"))
    best = max(readers, key=lambda reader: np.isfinite(reader(sample)).sum(), default=None)
    return best if best and _reads(best, sample) else None


def _reads(reader: Reader, sample: pd.Series[str]) -> bool:
    return bool(np.isfinite(reader(sample)).mean() >= NEARLY_ALL)


def as_text(column: pd.Series[Any]) -> pd.Series[str]:
    """Trimmed text or None, so that 1, 1.0 and " 1" are the same."""
    codes, cells = distinct_cells(column)
    whole = (int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in cells)
    texts = np.array([*(str(cell).strip() or None for cell in whole), None], dtype=object)
    return pd.Series(texts[codes], index=column.index, dtype=object)


def as_numbers(column: pd.Series[Any], decimal: str = ".") -> npt.NDArray[np.float64]:
    """Finite numbers or NaN. Amounts such as "$1,200" and "12%" count as numbers."""
    if is_numeric_dtype(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        codes, cells = distinct_cells(column)
        values = np.array([*(_number(cell, decimal) for cell in cells), np.nan])[codes]
    return np.where(np.isfinite(values), values, np.nan)


def is_blank(texts: pd.Series[str]) -> npt.NDArray[np.bool_]:
    """Whether each cell is empty, or holds a mark such as "?" or "n/a"."""
    codes, cells = distinct_cells(texts)
    return np.array([*map(is_missing, cells), True])[codes]


def fold_case(text: str) -> str:
    """One spelling of a word. A short code keeps its case: "Aa" and "aa" are two genotypes."""
    text = unicodedata.normalize("NFKC", text)
    folded = text.casefold()
    return folded if len(text) > 2 or folded == "no" else text


def _number(cell: Any, decimal: str) -> float:
    try:
        return number(cell, decimal)
    except CellError:
        return np.nan
