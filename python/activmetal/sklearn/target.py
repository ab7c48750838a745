"""A file's target column: whether it holds classes or quantities, and its clean values."""

from __future__ import annotations

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn.metrics import get_scorer_names

from activmetal.errors import InputError
from activmetal.readers.cells import decimal_mark
from activmetal.sklearn.cells import are_blank, as_text, distinct_texts, fold_case, typed_numbers
from activmetal.sklearn.formats import NumberFormat
from activmetal.sklearn.kinds import are_padded

Task = Literal["classification", "regression"]

FEW_CLASSES = 20
_CLASS_NAME = re.compile(r"(\w+ )?(class|label|category|species|type)( id| code| no)?|code")
_TRUTH = {"true", "false"}
_COUNT_NAME = re.compile(r"\b(n|num|number|count|total|per)\b")
_REGRESSION_SCORER = re.compile(r"error|r2|variance|deviance")


def read_target(
    column: pd.Series[Any], task: Task | None = None, scoring: Any = None
) -> tuple[Task, pd.Series[Any]]:
    """The task, and the target of the rows that have one.

    Args:
        column: The cells, as text or typed.
        task: By default, the one that `scoring` measures, or else that the cells suggest.
        scoring: The name of a scikit-learn scorer.

    Raises:
        InputError: If the cells do not suit the task.
    """
    numbers = exact_numbers(column)
    words, numbers = _texts(column[numbers.isna()]), numbers.dropna()
    words = words[~are_blank(words)]
    if _end_with_total(numbers.to_numpy()):
        raise InputError(f"the last {column.name!r} is the total of the others; remove that row")
    numeric = numbers.nunique() > max(FEW_CLASSES, words.nunique()) or (
        words.empty and len(numbers) > 0
    )
    padded = numeric and column.dtype.kind not in "biuf" and are_padded(distinct_texts(column)[1])
    if task is None and numeric:
        codes = padded or _are_codes(numbers, column.name)
        if isinstance(scoring, str) and scoring in get_scorer_names():
            repeating = codes or not (numbers % 1).any()
            codes = repeating and not _REGRESSION_SCORER.search(scoring)
        task = "classification" if codes else "regression"
    target: pd.Series[Any]
    if task == "regression":
        if len(words):
            raise InputError(
                f"the target {column.name!r} has {words.iloc[0]!r} in data row "
                f"{column.index.get_indexer(words.index[:1])[0] + 1}, which is not a number like "
                "the others; correct it, or use --task classification"
            )
        target = numbers
    elif numeric and words.empty:
        target = (
            _texts(column[numbers.index]) if padded or (numbers % 1).any() else numbers.astype(int)
        )
    else:
        # Among words, "NA" or "-" may well be a class.
        target = _one_spelling(_texts(column).mask(lambda texts: texts.isin(["", "?"])).dropna())
    if task != "regression":
        if target.nunique() > max(FEW_CLASSES, len(target) / 2):
            raise InputError(
                f"the target {column.name!r} has {target.nunique()} different values in "
                f"{len(target)} rows, so it is "
                + ("no class; use --task regression" if numeric else "neither a class nor a number")
            )
        if {text.lower() for text in _texts(column[target.index].drop_duplicates())} == _TRUTH:
            target = target.astype(bool)
    if target.nunique() < 2:
        raise InputError(f"the target {column.name!r} needs at least two different values")
    return task or "classification", pd.Series(target, name=column.name)


def exact_numbers(column: pd.Series[Any]) -> pd.Series[float]:
    """The cells that are numbers in the commonest unit, with no remark such as "<". Others NaN."""
    form, mark = NumberFormat(), column.attrs.get("decimal")
    if (column := typed_numbers(column, mark or ".")).dtype.kind not in "biuf":
        texts = distinct_texts(column)[1][:1000]
        mark = decimal_mark(texts) or mark
        if not mark and len(unclear := texts[texts.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")]):
            raise InputError(
                f"the column {column.name!r} has {unclear.iloc[0]!r}; "
                "say whether decimal=',' or decimal='.' (--decimal) marks fractions"
            )
        form = NumberFormat.of(column, mark or ".")
    features = form.read(column).features
    numbers = pd.Series(features[""], column.index)
    if any(form.units) and numbers.nunique() <= FEW_CLASSES:  # Such as "1st" and "36 months".
        return numbers * np.nan
    return numbers.where(features[" remark"] == "") if form.remarks else numbers


def _texts(column: pd.Series[Any]) -> pd.Series[str]:
    return pd.Series(as_text(column), column.index, object)


def _end_with_total(numbers: Any) -> bool:
    """Whether the last is the sum of the rest, and too far out to be that by chance."""
    rest = numbers[:-1]
    far = len(rest) > 1 and abs(numbers[-1]) > 3 * np.abs(rest).max()
    return bool(far and np.isclose(numbers[-1], rest.sum(), rtol=1e-3))


def _are_codes(numbers: pd.Series[float], name: object) -> bool:
    """Whether numbers stand for classes: they repeat, and are few, or named or spread as such."""
    counts = numbers.value_counts()
    if len(counts) <= 2:
        return True
    if (numbers % 1).any() or counts.mean() < 3:
        return False
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))).lower()
    if len(counts) <= FEW_CLASSES / 2 or (
        _CLASS_NAME.fullmatch(words) and not _COUNT_NAME.search(words)
    ):
        return True
    numbered = numbers.min() in (0, 1) and np.ptp(numbers) + 1 == len(counts)
    return bool(numbered and (len(counts) <= FEW_CLASSES or counts.min() >= counts.max() / 2))


def _one_spelling(texts: pd.Series[str]) -> pd.Series[str]:
    """Make "Yes" and "yes" one class, spelled the commoner way."""
    spellings = texts.value_counts().index
    commonest = {fold_case(text): text for text in reversed(spellings)}
    return texts.map({text: commonest[fold_case(text)] for text in spellings})
