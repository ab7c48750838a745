"""Turning a user's matrix into the solver's. Neither pandas nor SciPy is imported for it."""

import sys
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from activmetal._cofirank import Scores
from activmetal.errors import InputError
from activmetal.text import nearest


class Labels(NamedTuple):
    """The two indexes of a DataFrame."""

    rows: Any
    columns: Any


def is_pandas(value: object, kind: str) -> bool:
    """Whether `value` is of the pandas class named `kind`."""
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def is_sparse(value: object) -> bool:
    """Whether `value` is a SciPy sparse matrix or array."""
    issparse = getattr(sys.modules.get("scipy.sparse"), "issparse", None)
    return bool(issparse and issparse(value))


def as_numbers(values: Any, name: str) -> NDArray[Any]:
    """An array of floats, with NaN for whatever is missing or masked. Floats are not copied."""
    if type(values) is np.ndarray and values.dtype.char in "df":
        return values
    try:
        if is_pandas(values, "DataFrame") or is_pandas(values, "Series"):
            missing = values.isna().to_numpy() if values.to_numpy().dtype == object else False
            values = np.ma.masked_array(values.to_numpy(), missing)
        array = np.ma.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"found {array.dtype.name}")
        if np.ma.is_masked(array):
            return np.where(array.mask, np.nan, array.data).astype(float, copy=False)
        return np.asarray(array.data, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be real numbers, with NaN where unknown ({error})") from None


def as_scores(matrix: Any) -> Scores:
    """The known entries: those that are not NaN and, in a sparse matrix, are stored."""
    if isinstance(matrix, Scores):
        return matrix
    if not is_sparse(matrix):
        matrix = as_numbers(matrix, "scores")
    if matrix.ndim != 2:
        raise InputError(f"scores must have rows and columns, not the shape {matrix.shape}")
    if isinstance(matrix, np.ndarray):
        return Scores.from_dense(matrix)
    Scores.from_dense(np.empty((matrix.shape[0], 0)))  # refuses a shape too large to convert
    rows = matrix.tocsr()
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    if matrix.format in ("coo", "csr", "csc") and rows.nnz < matrix.nnz:
        raise InputError("the sparse matrix stores an entry twice; keep one score for each")
    values = as_numbers(rows.data, "scores")
    return Scores.from_sparse(rows.shape[1], rows.indptr, rows.indices, values)


def by_columns(frame: Any, columns: Any) -> Any:
    """A DataFrame with exactly the fitted columns, matched by name. Absent ones are unknown."""
    if frame.columns.equals(columns):
        return frame
    if not (frame.columns.is_unique and columns.is_unique):
        raise InputError("columns with the same name cannot be matched; rename them")
    for name in frame.columns.difference(columns, sort=False):
        raise InputError(f"the model has no column {name!r}; {nearest(name, columns)}")
    return frame.reindex(columns=columns)
