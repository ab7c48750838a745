"""A file's target column: whether it holds classes or quantities, and its clean values."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.sklearn.blends import Task
from activmetal.sklearn.cells import as_numbers, as_text, fold_case, is_blank

FEW_CLASSES = 20
CLASS_NAME = re.compile(r"class|label|categor|species|type|code", re.IGNORECASE)


def read_target(column: pd.Series[Any], task: Task | None) -> tuple[Task, pd.Series[Any]]:
    """The task, guessed if not given, and the target of the rows that have one."""
    texts, numbers = as_text(column), pd.Series(as_numbers(column), column.index)
    words = texts[numbers.isna() & ~is_blank(texts)]
    numbers = numbers.dropna()
    numeric = numbers.nunique() > max(FEW_CLASSES, words.nunique()) or (
        words.empty and len(numbers) > 0
    )
    target: pd.Series[Any]
    if task == "regression" or (task is None and numeric and not _are_codes(numbers, column.name)):
        if len(words):
            raise InputError(
                f"the target {column.name!r} has {words.iloc[0]!r} in data row "
                f"{column.index.get_indexer(words.index[:1])[0] + 1}, which is not a number; "
                "correct it, or use --task classification"
            )
        task, target = "regression", numbers
    elif numeric and words.empty:
        whole = not (numbers % 1).any()
        task, target = "classification", numbers.astype(int) if whole else texts[numbers.index]
    else:
        # Among words, "NA" or "-" may well be a class.
        task, target = "classification", _one_spelling(texts[texts.notna() & (texts != "?")])
        if target.nunique() > max(FEW_CLASSES, len(target) / 2):
            raise InputError(
                f"the target {column.name!r} has {target.nunique()} different values in "
                f"{len(target)} rows, so it is neither a class nor a number"
            )
    if target.nunique() < 2:
        raise InputError(f"the target {column.name!r} needs at least two different values")
    return task, column[target.index] if column.dtype == bool else target


def _are_codes(numbers: pd.Series[float], name: object) -> bool:
    """Whether numbers stand for classes: they repeat, and are few, or named or spread as such."""
    counts = numbers.value_counts()
    if len(counts) <= 2:
        return True
    if (numbers % 1).any() or counts.mean() < 3:
        return False
    if len(counts) <= FEW_CLASSES or CLASS_NAME.search(str(name)):
        return True
    numbered = numbers.min() in (0, 1) and np.ptp(numbers) + 1 == len(counts)
    return bool(numbered and counts.min() >= counts.max() / 2)


def _one_spelling(texts: pd.Series[str]) -> pd.Series[str]:
    """Make "Yes" and "yes" one class, spelled the commoner way."""
    spellings = texts.value_counts().index
    commonest = {fold_case(text): text for text in reversed(spellings)}
    return texts.map({text: commonest[fold_case(text)] for text in spellings})
