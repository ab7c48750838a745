"""How a column is read. Each format is fixed in training, and reads every cell on its own."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.sklearn.cells import (
    Floats,
    are_blank,
    as_text,
    distinct_texts,
    fold_case,
    fold_cases,
    measure,
    plain_numbers,
    typed_numbers,
)

MOST_UNITS = 6
MOST_REMARKS = 20
CLOCK = re.compile(r"(\d{1,3}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?\s*(?:([ap])\.?m\.?)?", re.I)
_HOLES = {"", "?", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N"}
"""Fewer than among numbers: "None", "NA" and "-" are common categories."""


@dataclass
class Reading:
    """A column's features by the ending of their names, and the rows that could not be read."""

    features: dict[str, Any]
    unread: npt.NDArray[np.bool_] | None = None


@dataclass
class Unused:
    """A column that is left out. `kind` says why."""

    kind: str
    description: ClassVar = "left out"

    def read(self, column: pd.Series[Any]) -> Reading:
        """No features."""
        return Reading({})


@dataclass
class NumberFormat:
    """Numbers, with a feature for each unit, and a category for remarks such as "<" or "trace"."""

    decimal: str = "."
    units: list[str] = field(default_factory=lambda: [""])
    remarks: list[str] = field(default_factory=list)
    kind: ClassVar = "number"

    @classmethod
    def of(cls, column: pd.Series[Any], decimal: str) -> Self:
        """The format with the column's commonest units and remarks."""
        codes, texts = distinct_texts(column)
        values, units, remarks = _measures(texts, decimal)
        used = pd.Series(units[~np.isnan(values)], dtype=object).value_counts()[:MOST_UNITS]
        said = pd.Series(remarks[codes[(remarks != "")[codes]]], dtype=object).value_counts()
        return cls(decimal, used.index.tolist() or [""], said.index[:MOST_REMARKS].tolist())

    @property
    def description(self) -> str:
        """The format in a few words."""
        parts = ["decimal comma"] if self.decimal == "," else []
        if any(self.units):
            parts.append("in " + " or ".join(unit or "no unit" for unit in self.units))
        if self.remarks:
            parts.append("also " + ", ".join(map(repr, self.remarks[:3])))
        return "; ".join(parts)

    def read(self, column: pd.Series[Any]) -> Reading:
        """Finite numbers or NaN. A bare number is in the commonest unit."""
        column, decimal = typed_numbers(column, self.decimal), self.decimal
        if column.dtype.kind in "biufm":
            numbers = column.dt.total_seconds() if column.dtype.kind == "m" else column
            values = numbers.to_numpy(float, na_value=np.nan)
            values = np.where(np.isfinite(values), values, np.nan)
            if len(self.units) == 1 and not self.remarks:
                return Reading({"": values})
            column, decimal = pd.Series(values), "."
        codes, texts = distinct_texts(column)
        values, units, remarks = _measures(texts, decimal)
        if "" not in self.units:
            units[units == ""] = self.units[0]
        features: dict[str, Any] = {
            f" {unit}" if rank else "": np.where(units == unit, values, np.nan)[codes]
            for rank, unit in enumerate(self.units)
        }
        known = pd.Index(["", *self.remarks], dtype=object).get_indexer(
            pd.Index(remarks, dtype=object)
        )
        if self.remarks:
            features[" remark"] = _categorical(known[codes], ["", *self.remarks])
        unread = np.where(
            np.isnan(values), known < 0, ~pd.Index(units, dtype=object).isin(self.units)
        )
        return Reading(features, unread[codes])


@dataclass
class CategoryFormat:
    """Levels, in any case, and whether codes such as "01" arrive as text or as numbers."""

    levels: list[str]
    has_holes: bool = False
    kind: ClassVar = "category"

    @classmethod
    def of(cls, column: pd.Series[Any]) -> Self:
        """The format with the column's levels."""
        texts = distinct_texts(column)[1]
        holes = texts.isin(_HOLES)
        levels = fold_cases(texts[~holes]).drop_duplicates().sort_values()
        return cls(levels.tolist(), bool(holes.any()))

    @property
    def description(self) -> str:
        """The format in a few words."""
        return f"{len(self.levels)} levels"

    def read(self, column: pd.Series[Any]) -> Reading:
        """A category, which is NaN for a hole or a new level."""
        codes, texts = distinct_texts(column)
        keys = pd.Index(fold_cases(texts), dtype=object)
        found = pd.Index(self.levels, dtype=object).get_indexer(keys)
        retyped = column.dtype.kind in "iuf"
        if retyped or (found < 0).any():
            self._match_numbers(texts, found, retyped)
        if not self.has_holes and (holes := texts.isin(_HOLES).to_numpy(bool)).any():
            # Readers of files take a level such as "NA" or "None" for a hole.
            marks = np.flatnonzero(are_blank(self.levels))
            found[holes] = marks[0] if len(marks) == 1 else -1
        return Reading({"": _categorical(found[codes], self.levels)})

    def _match_numbers(self, texts: pd.Series[str], found: Any, retyped: bool) -> None:
        """Find the level "01" for 1, which is what a spreadsheet or a reader makes of it."""
        levels = pd.Series(self.levels, dtype=texts.dtype)
        values = pd.Series(_bare_numbers(levels)).dropna()
        cells, shared = _bare_numbers(texts), values.duplicated(keep=False)
        if retyped and (unclear := values[shared & values.isin(cells)]).size:
            alike = " or ".join(map(repr, levels[unclear.index[unclear == unclear.iloc[0]]]))
            raise InputError(
                f"has the number {unclear.iloc[0]:g}, which may be {alike}; "
                "give it as text, as read_table(..., as_text=True) does"
            )
        single = values[~shared]
        by_value = np.append(single.index, -1)[pd.Index(single).get_indexer(pd.Index(cells))]
        found[found < 0] = by_value[found < 0]


@dataclass
class DateFormat:
    """Dates in one `strptime` pattern. Typed dates and ISO 8601 are always understood."""

    pattern: str = "ISO8601"
    kind: ClassVar = "date"

    @property
    def description(self) -> str:
        """The format in a few words."""
        return self.pattern

    def parse(self, texts: pd.Series[str]) -> pd.Series[pd.Timestamp]:
        """The moments in UTC, or NaT where a text does not have the pattern."""
        pattern, cells = self.pattern, texts.astype(object)
        if "Q%q" in pattern:  # `strptime` knows no quarters, so they become their first months.
            pattern = pattern.replace("Q%q", "Q%m")
            cells = cells.str.replace(r"Q([1-4])", lambda q: f"Q{3 * int(q[1]) - 2}", regex=True)
        dates = pd.to_datetime(cells, format=pattern, errors="coerce", utc=True)
        return dates.mask(texts.isin(["now", "today"])).dt.as_unit("us")

    def read(self, column: pd.Series[Any]) -> Reading:
        """The days since 1970, and the parts of the calendar and of the clock."""
        if column.dtype.kind == "M":
            codes, unread = np.arange(len(column)), None
            dates = pd.to_datetime(column, utc=True)
        else:
            codes, texts = distinct_texts(column)
            dates = self.parse(texts)
            iso = dates.isna() & texts.str.match(r"\d{4}-\d\d-\d\d").astype(bool)
            dates = dates.where(~iso, DateFormat().parse(texts[iso]))
            unread = dates.isna().to_numpy(copy=True)
            unread[unread] = ~are_blank(texts[unread])
        parts = {
            "": days_since_1970(dates),
            " year": dates.dt.year,
            " day of year": dates.dt.day_of_year,
            " month": dates.dt.month,
            " day": dates.dt.day,
            " weekday": dates.dt.day_of_week,
            " hour": dates.dt.hour + dates.dt.minute / 60,
        }
        features = {ending: np.asarray(part, float)[codes] for ending, part in parts.items()}
        return Reading(features, None if unread is None else unread[codes])


@dataclass
class TimeFormat:
    """Times of day and durations, such as "08:15:30" and "8:15 pm"."""

    kind: ClassVar = "time"
    description: ClassVar = "hours:minutes[:seconds]"

    def read(self, column: pd.Series[Any]) -> Reading:
        """The hours, with their fraction."""
        if column.dtype.kind == "m":
            return Reading({"": column.dt.total_seconds().to_numpy(float) / 3600})
        codes, texts = distinct_texts(column)
        hours = np.array([_hours(text) for text in texts.tolist()])
        return Reading({"": hours[codes]}, (np.isnan(hours) & ~are_blank(texts))[codes])


@dataclass
class TextFormat:
    """Free text."""

    kind: ClassVar = "text"
    description: ClassVar = ""

    def read(self, column: pd.Series[Any]) -> Reading:
        """Strings, which are empty for a hole."""
        texts = pd.Series(as_text(column), dtype=object)
        return Reading({"": texts.mask(texts.isin({*_HOLES, "NA"}), "")})


Format = Unused | NumberFormat | CategoryFormat | DateFormat | TimeFormat | TextFormat


def days_since_1970(dates: pd.Series[pd.Timestamp]) -> Floats:
    """Moments as numbers, NaN for NaT."""
    since = dates.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "D"), float)


def _measures(texts: pd.Series[str], decimal: str) -> tuple[Floats, Any, Any]:
    """Each text's value, unit and remark. A text without a number is all remark."""
    values = plain_numbers(texts, decimal)
    units, remarks = np.full((2, len(texts)), "", dtype=object)
    others = np.flatnonzero(np.isnan(values))
    others = others[~are_blank(texts.iloc[others].tolist())]
    for at, text in zip(others, texts.iloc[others].tolist(), strict=True):
        if found := measure(text, decimal):
            values[at], units[at], remarks[at] = found
        elif (word := text.lower()) in ("true", "false"):
            values[at] = word == "true"
        elif word.lstrip("+-") not in ("inf", "infinity"):
            remarks[at] = fold_case(text)
    return values, units, remarks


def _bare_numbers(texts: pd.Series[str]) -> Floats:
    """The number that a reader of files would make of each text, or NaN."""
    numeric = texts.str.fullmatch(r"(?i)[^a-z]*\d(e.?\d+)?[^a-z]*|true|false").to_numpy(bool)
    found, units, remarks = _measures(texts[numeric], ".")
    values = np.full(len(texts), np.nan)
    # From 2**53 up, different codes become the same float.
    values[numeric] = np.where(
        (units == "") & (remarks == "") & (abs(found) < 2**53), found, np.nan
    )
    return values


def _hours(text: str) -> float:
    if not (match := CLOCK.fullmatch(text)):
        return np.nan
    hours, minutes, seconds, half = match.groups()
    whole = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
    return whole + int(minutes) / 60 + float(seconds or 0) / 3600


def _categorical(codes: Any, levels: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, pd.Index(levels, dtype=object))
