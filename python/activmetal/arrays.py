"""The kinds of array that every layer passes around."""

import numpy as np
import numpy.typing as npt

Floats = npt.NDArray[np.float64]
Mask = npt.NDArray[np.bool_]
Indices = npt.NDArray[np.intp]


def row_medians(values: Floats) -> Floats:
    """As `np.nanmedian(values, axis=1)`, but many times faster, and quiet about empty rows."""
    if not values.size:
        return np.full(len(values), np.nan)
    ordered = np.array(values, order="C")
    ordered.sort(axis=1)
    count = np.count_nonzero(~np.isnan(ordered), axis=1)
    rows = np.arange(len(ordered))
    medians: Floats = ordered[rows, (count - 1) // 2] / 2 + ordered[rows, count // 2] / 2
    return medians
