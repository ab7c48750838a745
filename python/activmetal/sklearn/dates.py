"""Finding the pattern in which a column's dates are written."""

from __future__ import annotations

import re
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from activmetal.errors import InputError
from activmetal.sklearn.cells import Floats
from activmetal.sklearn.formats import DateFormat, days_since_1970

_DAYS = ["%Y/%m/%d", "%Y/%m", "%m/%Y", "%b/%y", "%b/%Y", "%B/%Y"] + [
    f"{start}/{year}" for start in ("%d/%m", "%m/%d", "%d/%b", "%d/%B") for year in ("%Y", "%y")
]
_YEAR_FIRST = "%y/%m/%d"
_TIMES = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


def date_format(texts: pd.Series[str], share: float) -> DateFormat | None:
    """The format that reads most of these distinct texts, if it reads at least that share.

    Raises:
        InputError: If the day and the month could be either way round.
    """
    examples = texts.iloc[np.unique(np.linspace(0, len(texts) - 1, 3).astype(int))]
    patterns = dict.fromkeys(pattern for text in examples for pattern in _patterns(text))
    days = {each: days_since_1970(DateFormat(each).parse(texts)) for each in patterns}
    read = {pattern: np.isfinite(values).mean() for pattern, values in days.items()}
    if not read or max(read.values()) < share:
        return None
    best = [pattern for pattern in patterns if read[pattern] == max(read.values())]
    # The wrong reading of monthly or daily dates huddles them, with long gaps between.
    gaps = {pattern: _longest_gap(days[pattern]) for pattern in best}
    even = [pattern for pattern in best if gaps[pattern] <= 2 * min(gaps.values())]
    # These orders are rare enough to need the evidence above.
    first, *others = [each for each in even if not each.startswith(("%y", "%m.%d"))] or even
    for other in others:
        if (differ := np.nan_to_num(days[other] - days[first]) != 0).any():
            raise InputError(
                f"has dates such as {texts[differ].iloc[0]!r}, which fit both {first} and {other}; "
                f"say which, as in --date 'NAME={first}' or date={{NAME: {first!r}}}"
            )
    return DateFormat(first)


def _patterns(text: str) -> list[str]:
    """The patterns that read this text."""
    if len(text) > 40 or not re.search(r"\d\d", text):
        return []
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return ["ISO8601"]
    if re.fullmatch(r"\d{4}\W?Q[1-4]|Q[1-4]\W\d{4}", text):
        return [re.sub(r"Q\d", "Q%q", re.sub(r"\d{4}", "%Y", text))]
    if re.fullmatch(r"\d{4}年\d\d?月\d\d?日", text):
        return ["%Y年%m月%d日"]
    with warnings.catch_warnings(action="ignore"):  # It warns whenever it overrules `dayfirst`.
        guesses = [guess_datetime_format(text, dayfirst=each) for each in (False, True)]
    patterns = [each for each in guesses if each and not re.match("%Y.?%d", each)]
    if mark := re.search(r"[-/. ]", text):  # pandas guesses no year of two digits.
        times = _TIMES[1:] if ":" in text else _TIMES[:1]
        days = (day.replace("/", mark[0]) for day in [*_DAYS, _YEAR_FIRST])
        patterns += [day + time for day, time in product(days, times)]
    return [each for each in patterns if pd.notna(pd.to_datetime(text, "coerce", format=each))]


def _longest_gap(days: Floats) -> float:
    """As a share of the whole span."""
    gaps = np.diff(np.unique(days[np.isfinite(days)]))
    return float(gaps.max() / gaps.sum()) if len(gaps) else 1.0
