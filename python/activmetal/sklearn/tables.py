"""Whatever holds a user's table, as a pandas DataFrame."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils import check_array

from activmetal.errors import InputError
from activmetal.text import nearest


def as_table(X: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table with its column names, or an array with columns 0, 1, ...

    Raises:
        InputError: If it is empty, or two columns share a name.
    """
    if not isinstance(X, pd.DataFrame):
        if not hasattr(X, "__arrow_c_stream__") or len(getattr(X, "shape", "rc")) != 2:
            return pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
        arrow = X.to_arrow() if hasattr(X, "to_arrow") else pa.table(X)
        X = arrow.to_pandas(date_as_object=False)
    if X.empty:
        raise InputError(f"X has {len(X)} rows and {X.shape[1]} columns; it needs some of each")
    if X.columns.has_duplicates:
        raise InputError(f"two columns are named {X.columns[X.columns.duplicated()][0]!r}")
    table: pd.DataFrame = X
    return table


def as_in_training(X: Any, names: Sequence[Hashable], needed: Collection[Hashable]) -> pd.DataFrame:
    """New rows under the column names of training.

    Columns go by name where both tables have names, so there may be others, in any order and
    case. Otherwise they go by position.

    Raises:
        InputError: If one of the `needed` columns is missing.
    """
    table = as_table(X)
    if _are_positions(names) or _are_positions(table.columns):
        if table.shape[1] != len(names):
            raise InputError(
                f"X has {table.shape[1]} features, but ColumnReader is expecting {len(names)} "
                "features as input"
            )
        if set(table.columns) != set(names):
            return table.set_axis(pd.Index(names, tupleize_cols=False), axis=1)
    absent = [name for name in needed if name not in table]
    if not absent:
        return table
    spare = [name for name in table if name not in names]
    found = {name: alike[0] for name in absent if len(alike := _alike(name, spare)) == 1}
    if not (missing := [name for name in absent if name not in found]):
        return table.rename(columns={other: name for name, other in found.items()})
    hint = nearest(missing[0], spare)
    listed = ", ".join(map(repr, missing[:20])) + ", ..." * (len(missing) > 20)
    raise InputError(
        (f"the columns {listed} are" if missing[1:] else f"the column {listed} is")
        + " missing"
        + (f"; {hint}" if hint.startswith("did you") else "")
    )


def find_column(name: Hashable, names: Collection[Hashable]) -> Hashable:
    """The column that a user means by a name, in any case, or by a position.

    Raises:
        InputError: If there is none.
    """
    if name in names:
        return name
    if isinstance(name, int | np.integer) and 0 <= name < len(names):
        return list(names)[name]
    if len(alike := _alike(name, names)) != 1:
        raise InputError(f"there is no column {name!r}; {nearest(name, names)}")
    return alike[0]


def _alike(name: Hashable, names: Collection[Hashable]) -> list[Hashable]:
    folded = str(name).strip().casefold()
    return [each for each in names if str(each).strip().casefold() == folded]


def _are_positions(names: Collection[Hashable]) -> bool:
    return set(names) == set(range(len(names)))
