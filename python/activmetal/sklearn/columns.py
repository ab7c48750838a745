"""From a user's table to typed columns, whose meaning is fixed in training."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import check_consistent_length

from activmetal.errors import InputError
from activmetal.sklearn.cells import are_blank, as_text
from activmetal.sklearn.evidence import Target
from activmetal.sklearn.formats import (
    CategoryFormat,
    DateFormat,
    Format,
    NumberFormat,
    Reading,
    Unused,
)
from activmetal.sklearn.identifiers import LEAK, SUSPECT, is_named_as_id, judge, may_be_codes
from activmetal.sklearn.kinds import FEW_LEVELS, given_format, guess_format

# Models that version 0.1 saved look for these here.
from activmetal.sklearn.legacy import Categories, Columns, Dates, Numbers, Text
from activmetal.sklearn.tables import as_in_training, as_table, find_column

__all__ = ["Categories", "ColumnReader", "ColumnWarning", "Columns", "Dates", "Numbers", "Text"]

Names = Iterable[Hashable] | None


class ColumnWarning(UserWarning):
    """A column gives the target away, or has cells that cannot be read."""


class ColumnReader(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Read each column of a table as numbers, categories, dates or text, or leave it out.

    `fit` fixes each column's kind and format, so a row's features never depend on other rows.
    `transform` gives a DataFrame of floats, categories and strings. Holes stay holes.

    Args:
        categorical: Columns to read as categories, by name or position.
        numeric: Columns to read as numbers.
        date: Columns to read as dates, or a mapping from them to `strptime` patterns or None.
        text: Columns to read as free text.

    Attributes:
        kinds_: What each column was taken for.
        summary_: A row for each column, with its `kind`, its `format` and any `note`.
        maybe_codes_: The features that hold repeating whole numbers, which may be codes.
    """

    def __init__(
        self,
        *,
        categorical: Names = None,
        numeric: Names = None,
        date: Names | Mapping[Hashable, str | None] = None,
        text: Names = None,
    ) -> None:
        self.categorical = categorical
        self.numeric = numeric
        self.date = date
        self.text = text

    def fit(self, X: Any, y: Any = None, classify: bool | None = None) -> Self:
        """Fix each column's kind and format.

        Args:
            X: An array, or a pandas, Polars or Arrow table, with its rows in their first order.
            y: The target. It only decides whether columns that never repeat are of any use.
            classify: Whether `y` holds classes. By default, labels and two values do.

        Raises:
            InputError: If a column is ambiguous or not of the kind given, or none is of use.
        """
        table = as_table(X)
        check_consistent_length(table, y)
        given, self.decimal_ = self._given(table), table.attrs.get("decimal")
        self.formats_: dict[Hashable, Format] = {}
        for name, column in table.items():
            with _about(name):
                self.formats_[name] = (
                    given_format(column, *given[name], self.decimal_)
                    if name in given
                    else guess_format(column, self.decimal_)
                )
        features = {name: self._preview(name, table) for name in table}
        guessed = {name: features[name] for name in table if name not in given}
        notes = self._find_identifiers(
            table, guessed, None if y is None else Target.of(y, classify)
        )
        self._name_features(features, guessed)
        self.n_features_in_ = table.shape[1]
        self.kinds_ = {name: each.kind for name, each in self.formats_.items()}
        self.summary_ = pd.DataFrame(
            [
                (each.kind, each.description, notes.get(name, ""))
                for name, each in self.formats_.items()
            ],
            pd.Index(list(table), name="column", tupleize_cols=False),
            ["kind", "format", "note"],
        )
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """The features of these rows.

        Raises:
            InputError: If a column is missing, or is written in another way than in training.
        """
        table = as_in_training(X, list(self.formats_), self.features_)
        features: dict[str, Any] = {}
        for name, labels in self.features_.items():
            reading = self._read(name, table)
            _check_cells(name, table[name], reading, self.formats_[name])
            features |= {label: reading.features[ending] for ending, label in labels.items()}
        return pd.DataFrame(features)

    def _given(self, table: pd.DataFrame) -> dict[Hashable, tuple[str, str | None]]:
        """The kind and the date pattern of each column that the user has named."""
        given: dict[Hashable, tuple[str, str | None]] = {}
        for kind, names in self.get_params().items():
            for name in [] if names is None else [names] if np.isscalar(names) else names:
                column = find_column(name, table.columns)
                if column in given and given[column][0] != kind:
                    raise InputError(f"{column!r} cannot be both {given[column][0]} and {kind}")
                given[column] = kind, names[name] if isinstance(names, Mapping) else None
        return given

    def _read(self, name: Hashable, table: pd.DataFrame) -> Reading:
        form, decimal = self.formats_[name], table.attrs.get("decimal")
        if isinstance(form, NumberFormat) and decimal not in (None, self.decimal_):
            form = replace(form, decimal=decimal)  # This file says that it has another mark.
        with _about(name):
            return form.read(table[name])

    def _preview(self, name: Hashable, table: pd.DataFrame) -> dict[str, Any]:
        """The features, without the cost of values that nothing in `fit` looks at."""
        form = self.formats_[name]
        few = isinstance(form, CategoryFormat) and len(form.levels) < len(table) / 20
        return {"": None} if few or form.kind == "text" else self._read(name, table).features

    def _find_identifiers(
        self, table: pd.DataFrame, guessed: dict[Hashable, dict[str, Any]], target: Target | None
    ) -> dict[Hashable, str]:
        """Change the formats of the columns that identify things or rows. Returns the notes."""
        numbers = {
            name: guessed[name][""] for name in guessed if self.formats_[name].kind == "number"
        }
        verdicts = {}
        for name, features in guessed.items():
            if name in numbers and is_named_as_id(name) and may_be_codes(numbers[name]):
                self.formats_[name] = CategoryFormat.of(table[name])
            if target and features.get("") is not None:
                others = (numbers[other] for other in numbers if other != name)
                kind = "number" if name in numbers else self.formats_[name].kind
                verdicts[name] = judge(name, kind, features[""], target, others)
        judged = self.formats_ | {name: form for name, (form, _) in verdicts.items() if form}
        if all(isinstance(form, Unused) for form in judged.values()):
            # With nothing else to learn from, a counter is a time axis or a dose.
            for name in verdicts.keys() & numbers.keys():
                judged[name] = self.formats_[name]
                verdicts[name] = None, SUSPECT if verdicts[name][1] == LEAK else ""
        self.formats_ = judged
        for name, (_, note) in verdicts.items():
            if note in (LEAK, SUSPECT):
                warnings.warn(f"the column {name!r} {note}", ColumnWarning, stacklevel=3)
        return {name: note for name, (_, note) in verdicts.items()}

    def _name_features(
        self, features: dict[Hashable, dict[str, Any]], guessed: Mapping[Hashable, object]
    ) -> None:
        """Give each feature a name of its own. Parts of a date that never vary get none."""
        self.features_: dict[Hashable, dict[str, str]] = {}
        self.maybe_codes_: list[str] = []
        taken = set()
        for name, form in self.formats_.items():
            if isinstance(form, Unused):
                continue
            self.features_[name] = {}
            for ending, values in features[name].items():
                if ending and isinstance(form, DateFormat) and pd.Series(values).nunique() < 2:
                    continue
                label = f"{name}{ending}"
                while label in taken:
                    label += "'"
                taken.add(label)
                self.features_[name][ending] = label
                plain = name in guessed and form.kind == "number" and not ending
                if (plain or form.kind == "date") and may_be_codes(values):
                    self.maybe_codes_.append(label)
        if not self.features_:
            raise InputError("nothing to learn from: each column is constant or an identifier")


def _check_cells(name: Hashable, column: pd.Series[Any], reading: Reading, form: Format) -> None:
    """A stray cell is a hole, but a column in another notation must not become all holes."""
    if isinstance(form, CategoryFormat) and 0 < len(form.levels) <= FEW_LEVELS:
        cells = as_text(column) if reading.features[""].isna().all() else np.empty(0)
        if len(new := np.compress(~are_blank(cells), cells)) > 1:
            problem = f"the column {name!r} has only new levels, such as {new[0]!r}"
            warnings.warn(f"{problem}; training had {form.levels[0]!r}", ColumnWarning, 4)
    if reading.unread is None or not reading.unread.any():
        return
    strays = as_text(column[reading.unread])
    problem = f"the column {name!r} has {strays[0]!r}, which is not a {form.kind} as in training"
    problem += f" ({form.description})" if form.description else ""
    notation = len(set(strays)) > 2 or any(map(str.isdigit, strays[0]))
    if notation and len(strays) > np.count_nonzero(~np.isnan(reading.features[""])):
        advice = f"; give its pattern, as in --date '{name}=%d/%m/%Y'" * (form.kind == "date")
        raise InputError(problem + advice)
    warnings.warn(f"{problem}; {len(strays)} such cells count as missing", ColumnWarning, 4)


@contextmanager
def _about(name: Hashable) -> Iterator[None]:
    """Begin a format's complaint with its column."""
    try:
        yield
    except InputError as error:
        advice = str(error).replace("'NAME=", f"'{name}=").replace("{NAME:", f"{{{name!r}:")
        raise InputError(f"the column {name!r} {advice}") from None
