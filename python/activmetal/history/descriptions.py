"""Tables that describe algorithms by their parameters, and datasets by their features."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.configuration import Configuration, is_number
from activmetal.errors import InputError
from activmetal.history.validation import as_frame, check_unique, checked_names, labels
from activmetal.text import nearest

Descriptions = dict[Hashable, Configuration]
"""By name. A dataset's features are held as an algorithm's parameters are."""


def configurations(table: pd.DataFrame) -> list[Configuration]:
    """One for each row. An empty cell is an inactive parameter.

    A table turns whole numbers into floats to make room for its holes, which is undone here.
    """
    check_unique(table.columns, "parameter")
    columns = []
    for _, column in table.items():
        known = column.dropna() if column.dtype.kind == "f" and column.hasnans else None
        whole = known is not None and ((known % 1 == 0) & (known.abs() < 2**53)).all()
        columns.append((column.astype("Int64") if whole else column).tolist())
    names = [str(name) for name in table.columns]
    rows: Iterable[Any] = zip(*columns, strict=True) if columns else [()] * len(table)
    return [Configuration(zip(names, row, strict=True)) for row in rows]


def described(table: Any, kind: str) -> Descriptions:
    """From a table with a row per name, or a mapping from names to dictionaries."""
    if table is None:
        return {}
    if isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
        return {name: Configuration(row) for name, row in table.items()}
    frame = as_frame(table, "parameter" if kind == "algorithm" else "feature")
    return dict(zip(checked_names(frame.index, kind), configurations(frame), strict=True))


def checked_params(table: Any, algorithms: pd.Index[Any]) -> Descriptions:
    """Parameters for every named algorithm, and perhaps for some that were never run."""
    params = described(table, "algorithm")
    for name in algorithms if table is not None else ():
        if name not in params and not isinstance(name, Configuration):
            raise InputError(
                f"params has no row for the algorithm {name!r}; {nearest(name, params)}"
            )
    return params


def checked_features(table: Any, datasets: pd.Index[Any]) -> Descriptions:
    """Features for some of the datasets. None is a hole."""
    if not (given := described(table, "dataset")):
        return {}
    by_text = {str(name): row for name, row in given.items()}  # A file may hold 31 as "31".
    rows = {name: given.get(name, by_text.get(str(name))) for name in datasets}
    if rows and not any(row is not None for row in rows.values()):
        raise InputError(
            f"the features are of datasets such as {next(iter(given))!r}, and the history has "
            f"{next(iter(rows))!r}; index the features by the datasets' names"
        )
    kept = {name: without_holes(row) for name, row in rows.items() if row}
    return {name: row for name, row in kept.items() if row}


def without_holes(features: Mapping[str, Any]) -> Configuration:
    """A dataset's features, less those that are None, NaN or infinite."""
    known = Configuration(features).items()
    return Configuration(
        (name, value)
        for name, value in known
        if value is not None and (is_number(value) or not isinstance(value, float))
    )


def to_frame(rows: Iterable[Mapping[str, Any]], names: Iterable[Hashable]) -> pd.DataFrame:
    """A column per parameter or feature, NaN where it is absent. Values keep their types."""
    frame = pd.DataFrame(list(map(dict, rows)), labels(names), dtype=object)
    plain = [name for name, column in frame.items() if len(set(map(type, column))) == 1]
    return frame.assign(**{str(name): frame[name].infer_objects() for name in plain})


def comparable_features(past: list[Configuration], new: Mapping[str, Any]) -> dict[str, Any]:
    """The features of a dataset that `encoded_features` can set beside the past ones."""
    return {
        name: value
        for name, value in new.items()
        if any(name in row and (is_number(value) or not is_number(row[name])) for row in past)
    }


def encoded_features(past: list[Configuration], new: Mapping[str, Any]) -> tuple[Floats, Floats]:
    """The features known of the new dataset, as numbers: for the past ones, and for it.

    A category becomes one column, which says whether a dataset shares the new one's.
    """
    known = dict.fromkeys(name for row in past for name in row)
    columns = []
    for name, value in without_holes(new).items():
        if name not in known:
            raise InputError(f"the history has no feature {name!r}; {nearest(name, known)}")
        cells = [*(row.get(name) for row in past), value]
        if not all(cell is None or is_number(cell) for cell in cells[:-1]):
            cells = [None if cell is None else str(cell) == str(value) for cell in cells]
        elif not is_number(value):
            raise InputError(f"the feature {name!r} must be a number, not {value!r}")
        columns.append(cells)
    table = np.array(columns, float).reshape(len(columns), len(past) + 1).T
    return table[:-1], table[-1]
