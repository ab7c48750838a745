"""Model files, and their predictions as a table."""

from __future__ import annotations

import shutil
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from activmetal.atomic import exclusive, replacing
from activmetal.errors import InputError
from activmetal.sklearn.columns import ColumnReader
from activmetal.sklearn.identifiers import is_named_as_id
from activmetal.sklearn.tables import as_table, find_column


def save_model(model: Any, path: str | PathLike[str]) -> None:
    """Write a model with joblib. A crash leaves the file as it was."""
    with replacing(Path(path)) as draft:
        joblib.dump(model, draft)


def load_model(path: str | PathLike[str]) -> Any:
    """Read a fitted `ActiveClassifier` or `ActiveRegressor`. It is a pickle, so it can run code.

    Raises:
        InputError: If the file holds no such model.
    """
    try:
        model = joblib.load(path)
    except OSError:
        raise
    except (ImportError, AttributeError) as error:
        raise InputError(f"{path} needs the packages that saved it: {error}") from error
    except Exception as error:  # Bytes that are no pickle fail in any way at all.
        raise InputError(f"{path} is not a model that fit saved, or is damaged") from error
    if not hasattr(model, "column_kinds_"):
        raise InputError(f"{path} holds a {type(model).__name__}, not a model that fit saved")
    return model


@contextmanager
def resumable(path: str | PathLike[str]) -> Iterator[Path]:
    """A `journal_dir` beside a model's file, which outlives the fit only if that is cut short.

    Raises:
        InputError: If another fit of that file is running.
    """
    path = Path(path)
    folder = path.with_name(f"{path.name}.unfinished")
    with exclusive(folder / path.name):
        resumed = any(each.is_dir() for each in folder.iterdir())
        try:
            yield folder
        except InputError:
            if not resumed:  # A mistake in the second call must not cost the first one's runs.
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)


def predict_table(
    model: Any,
    table: Any,
    *,
    keep: Iterable[Hashable] | None = None,
    probabilities: bool = False,
    date: Mapping[Hashable, str | None] | None = None,
) -> pd.DataFrame:
    """A row for each of the table's: its keys, its `prediction` and perhaps its probabilities.

    Args:
        model: A fitted `ActiveClassifier` or `ActiveRegressor`.
        table: The new rows, such as `read_table(path, as_text=True)`.
        keep: The columns to copy. By default, those that identified rows in training, those
            named like an id, and the first one if it is new to the model.
        probabilities: Whether to add a column `probability_CLASS` for each class.
        date: The `strptime` patterns of columns whose dates are not written as in training.

    Raises:
        InputError: If a column is missing or cannot be read, or a regressor is asked for
            probabilities.
    """
    table = as_table(table)
    if probabilities and not hasattr(model, "classes_"):
        raise InputError("the model predicts quantities, so it has no probabilities")
    named = [keep] if isinstance(keep, str) else keep
    keys = _keys(model, table) if named is None else [find_column(n, table.columns) for n in named]
    rows = _with_dates(table, date) if date else table
    results = {"prediction": model.predict(rows)}
    if probabilities:
        chances = zip(model.classes_, model.predict_proba(rows).T, strict=True)
        results |= {f"probability_{label}": column for label, column in chances}
    if taken := [name for name in keys if name in results]:
        raise InputError(f"cannot keep the column {taken[0]!r}, as a result has that name")
    kept: pd.DataFrame = table[list(dict.fromkeys(keys))]
    return kept.assign(**results)


def _with_dates(table: pd.DataFrame, date: Mapping[Hashable, str | None]) -> pd.DataFrame:
    names = [find_column(name, table.columns) for name in date]
    reader = ColumnReader(date=dict(zip(names, date.values(), strict=True)))
    days, table = reader.fit_transform(table[names]), table.copy()
    for name in reader.features_:
        seconds = np.round(days[str(name)].to_numpy() * 86_400)
        table[name] = pd.to_datetime(seconds, unit="s")
    return table


def _keys(model: Any, table: pd.DataFrame) -> list[Hashable]:
    kinds, first = model.column_kinds_, table.columns[0]
    extra = first not in kinds and first not in (getattr(model, "target_name_", None), "prediction")
    return [
        name
        for name in table
        if kinds.get(name) in ("identifier", "leak")
        or is_named_as_id(name)
        or (name == first and extra)
    ]
