"""Telling a column's kind and format from its cells."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers.cells import decimal_mark
from activmetal.sklearn.cells import (
    are_blank,
    distinct_texts,
    measure,
    plain_numbers,
    typed_numbers,
)
from activmetal.sklearn.dates import date_format
from activmetal.sklearn.formats import (
    CLOCK,
    MOST_UNITS,
    CategoryFormat,
    DateFormat,
    Format,
    NumberFormat,
    TextFormat,
    TimeFormat,
    Unused,
)

FEW_LEVELS = 20
MOST = 0.9
SAMPLED = 1000

# Chinese, Japanese and Thai put no spaces between words, so each character counts.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\s\u0e00-\u0e7f\u3040-\u9fff]+")


def guess_format(column: pd.Series[Any], decimal: str | None) -> Format:
    """The format that the cells suggest. `decimal` is the mark of their file, if it is known."""
    typed = typed_numbers(column, decimal or ".")
    if typed.dtype.kind in "biufmM" and (typed is column or typed.notna().any()):
        # A hole counts as a value. Most columns show a second one in their first rows.
        if all(len(typed.iloc[:rows].unique()) == 1 for rows in (SAMPLED, None)):
            return Unused("constant")
        return DateFormat() if typed.dtype.kind == "M" else NumberFormat(decimal or ".")
    codes, texts = distinct_texts(column)
    if len(texts) == 1:
        return Unused("constant")
    sample = _sample(texts)
    if isinstance(column.dtype, pd.CategoricalDtype) or sample.empty:
        return CategoryFormat.of(column)
    if np.mean([CLOCK.fullmatch(text) is not None for text in sample]) >= MOST:
        return TimeFormat()
    mark = decimal_mark(sample) or decimal or "."
    if _are_numbers(sample, mark) and not are_padded(texts):
        return NumberFormat.of(column, mark)
    if np.isnan(plain_numbers(sample, mark)).all() and (dates := date_format(sample, MOST)):
        return dates
    filled = np.bincount(codes)[(texts != "").to_numpy(bool)].sum()
    words = np.mean([len(_WORD.findall(text[:200])) for text in sample])
    if words >= 2.5 and len(texts) > max(FEW_LEVELS, min(filled / 4, SAMPLED)):
        return TextFormat()
    return CategoryFormat.of(column)


def given_format(
    column: pd.Series[Any], kind: str, pattern: str | None, decimal: str | None
) -> Format:
    """The format of the kind that the user asked for.

    Raises:
        InputError: If the cells are not of that kind.
    """
    if kind == "categorical":
        return CategoryFormat.of(column)
    if kind == "text":
        return TextFormat()
    if column.dtype.kind in ("M" if kind == "date" else "biufm"):
        return DateFormat(pattern or "ISO8601") if kind == "date" else NumberFormat()
    sample = _sample(distinct_texts(column)[1])
    if sample.empty:
        return Unused("constant")
    if kind == "numeric":
        mark = decimal_mark(sample) or decimal or "."
        if any(measure(text, mark) for text in sample):
            return NumberFormat.of(column, mark)
        raise InputError(f"has no numbers, only cells such as {sample.iloc[0]!r}")
    if pattern:
        try:
            unread = sample[DateFormat(pattern).parse(sample).isna()]
        except (ValueError, re.error) as error:
            raise InputError(f"cannot have the date pattern {pattern!r}: {error}") from None
        if len(unread) > max(1, (1 - MOST) * len(sample)) or len(unread) == len(sample):
            raise InputError(f"has {unread.iloc[0]!r}, which does not fit {pattern}")
        return DateFormat(pattern)
    if all(map(CLOCK.fullmatch, sample)):
        return TimeFormat()
    if dates := date_format(sample, 0.5):
        return dates
    raise InputError(
        f"has {sample.iloc[0]!r}, which is in no known date format; "
        "give its pattern, as in --date 'NAME=%Y%m%d' or date={NAME: '%Y%m%d'}"
    )


def _sample(texts: pd.Series[str]) -> pd.Series[str]:
    """Some of the distinct texts that are not blank."""
    texts = texts.sample(min(len(texts), SAMPLED), random_state=0).sort_index()
    return texts[~are_blank(texts.tolist())]


def are_padded(texts: pd.Series[str]) -> bool:
    """Whether these are codes such as "01": nobody pads a quantity with zeros."""
    return bool(texts.str.fullmatch(r"0\d+").any() and not texts.str.contains(r"\d[.,]\d").any())


def _are_numbers(texts: pd.Series[str], decimal: str) -> bool:
    if np.isfinite(plain_numbers(texts, decimal)).all():
        return True
    found = [each for text in texts if (each := measure(text, decimal))]
    units, fractions = {each.unit for each in found}, sum(each.value % 1 != 0 for each in found)
    exact = sum(not each.bound for each in found)
    if len(found) == len(texts) and len(units) == 1 and exact > len(found) / 2:
        return True
    if not fractions and units & {"A", "a"}:  # Codes, such as the seats 12A and 12B.
        return False
    # A few mixed cells, such as 1, 2 and "many", lose nothing as levels.
    varied = exact > FEW_LEVELS or fractions >= 3
    return varied and len(found) >= 0.75 * len(texts) and len(units) <= MOST_UNITS
