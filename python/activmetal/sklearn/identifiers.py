"""What to do with a column that may only identify its rows. A name alone never decides."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from activmetal.sklearn.cells import Floats
from activmetal.sklearn.evidence import Target, is_ordered
from activmetal.sklearn.formats import Format, TextFormat, Unused

LEAK = (
    "only counts rows that are sorted by the target, so it is left out; "
    "if it is a real cause, name it in --numeric or numeric="
)
SUSPECT = (
    "puts the target in perfect order; if the rows got it after they were sorted, the score "
    "shows no skill, so leave the column out (--ignore)"
)
USELESS = "never repeats, and has no relation to the target"

LEAST_ROWS = 20
_ID_NAME = re.compile(r"(?i:^(index|key|row)$|(^|[\W_])((uu)?id|no\.?)$)|[a-z]I[dD]$")

Verdict = tuple[Format | None, str]
"""Another format for a column, if it needs one, and a note."""


def judge(
    name: Hashable, kind: str, values: Any, target: Target, others: Iterable[Floats]
) -> Verdict:
    """The verdict on a column of that kind, beside the `others` that hold numbers."""
    if kind == "category":
        return _judge_words(name, values, target)
    if kind not in ("number", "date") or (kind == "number" and not _are_whole(values)):
        return None, ""
    known = values[~np.isnan(values)]
    distinct = len(pd.unique(known))
    if distinct < max(LEAST_ROWS, len(known) / 5):
        return None, ""
    counter = _is_counter(name, values)
    # So many whole numbers so close together are never all different by chance.
    if not counter and not distinct == len(known) > np.ptp(known) / 2:
        return None, ""
    if target.is_sorted_by(values):
        return (Unused("leak"), LEAK) if counter and kind == "number" else (None, SUSPECT)
    numbers_rows = counter and kind == "number" and distinct == len(known)
    if numbers_rows and not target.depends_on_number(values, list(others)):
        return Unused("identifier"), USELESS
    return None, ""


def is_named_as_id(name: Hashable) -> bool:
    """Whether a name is like "id", "store_id", "StoreID" or "invoice no"."""
    return _ID_NAME.search(str(name).strip()) is not None


def may_be_codes(values: Floats) -> bool:
    """Whether these are whole numbers that repeat, of more than two values."""
    if not _are_whole(values):
        return False
    known = values[~np.isnan(values)]
    return 2 < len(pd.unique(known)) <= len(known) / 2


def _judge_words(name: Hashable, words: pd.Categorical, target: Target) -> Verdict:
    """Levels that never come back can only teach through their letters."""
    levels = words.categories.tolist()
    if len(levels) < max(LEAST_ROWS, 0.95 * np.count_nonzero(words.codes >= 0)):
        return None, ""
    # In a counter, "A9" comes before "A10".
    counting = np.argsort(np.argsort([len(level) for level in levels], kind="stable"))
    for places in (counting, np.arange(len(levels))):
        key = np.append(places, np.nan)[words.codes]
        if _is_counter(name, key) and target.is_sorted_by(key):
            return Unused("leak"), LEAK
    if target.depends_on_characters(np.array([*levels, ""], object)[words.codes]):
        return TextFormat(), ""
    return Unused("identifier"), USELESS


def _is_counter(name: Hashable, key: Floats) -> bool:
    return is_ordered(key) or is_named_as_id(name)


def _are_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()
