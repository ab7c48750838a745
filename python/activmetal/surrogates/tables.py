"""Runs as dense tables whose size follows the number of runs, and what is done with such tables."""

import numpy as np
import numpy.typing as npt

from activmetal.arrays import Floats, Indices, Mask
from activmetal.history.runs import Runs

Compact = npt.NDArray[np.float32]

BLOCK_CELLS = 250_000
FREE_CELLS = 4_000_000
CELLS_PER_RUN = 32
"""A table may have this many cells for each run, or `FREE_CELLS` if that is more."""
RANK = 10


def lay_out(pairs: Runs, values: Floats, rescale: bool = True) -> tuple[Indices, Floats]:
    """Arrange a value for each pair as datasets × algorithms, with NaN in the holes.

    If the table would be too large, only the fullest datasets get a row. The others lend their
    values to the holes of those rows, so that what is known of an algorithm is not lost.

    Args:
        pairs: At most one run for each dataset and algorithm, in the matrix's order.
        values: NaN where a pair has none.
        rescale: Whether lent values take on the mean and deviation of the row that they join.

    Returns:
        The dataset of each row, and the table.
    """
    height, width = pairs.shape
    row, column = pairs.row, pairs.column
    most = max(1, max(FREE_CELLS, CELLS_PER_RUN * len(pairs)) // max(width, 1))
    if len(pairs) == height * width:
        return np.arange(height), values.reshape(pairs.shape).copy()
    if height <= most:
        table = np.full(pairs.shape, np.nan)
        table.ravel()[pairs.cells()] = values
        return np.arange(height), table
    known = ~np.isnan(values)
    row, column, values = row[known], column[known], values[known]
    counts = np.bincount(row, minlength=height)
    by_size = np.argsort(-counts, kind="stable")
    most = max(1, min(most, int(np.count_nonzero(counts))))
    place = np.argsort(by_size)[row]
    slot, own = place % most, place < most
    lent = values
    if rescale:
        mean = np.bincount(row, values, height) / counts.clip(1)
        lent = values - mean[row]
        deviation = np.sqrt(np.bincount(row, lent**2, height) / counts.clip(1))
        lent /= np.where(deviation > 0, deviation, np.nan)[row]
        lent = mean[by_size[slot]] + deviation[by_size[slot]] * lent
    table = np.full((most, width), np.nan)
    table[slot, column] = lent
    table[slot[own], column[own]] = values[own]
    return by_size[:most], table


def blocks(table: npt.NDArray[np.generic]) -> list[slice]:
    """Runs of rows, small enough that temporary copies stay in the processor's cache."""
    step = max(1, BLOCK_CELLS // max(table.shape[1], 1))
    return [slice(start, start + step) for start in range(0, len(table), step)]


def varied(table: Floats | Compact) -> Mask:
    """The rows with two different values."""
    lowest = np.fmin.reduce(table, axis=1, initial=np.inf)
    rows: Mask = np.fmax.reduce(table, axis=1, initial=-np.inf) > lowest
    return rows


def complete(residuals: Compact, holes: Mask) -> Compact:
    """Put a low-rank estimate in the holes, which hold 0, by soft-thresholded power steps."""
    height, width = residuals.shape
    # Half the largest singular value that pure noise would have.
    threshold = 0.5 * np.linalg.norm(residuals) * (height**-0.5 + width**-0.5)
    if not holes.any() or not threshold:
        return residuals
    right = np.random.default_rng(0).standard_normal((width, RANK), np.float32)
    right = residuals.T @ (residuals @ right / np.float32(threshold))
    for _ in range(2 + round(8 * np.count_nonzero(holes) / holes.size)):
        basis = np.linalg.qr(residuals @ right)[0]
        right = residuals.T @ basis
        squares, turn = np.linalg.eigh(right.T @ right)
        kept = 1 - threshold / np.sqrt(np.maximum(squares, threshold**2))
        left = (basis @ (turn * kept) @ turn.T).astype(np.float32)
        for block in blocks(residuals):
            residuals[block] += holes[block] * (left[block] @ right.T - residuals[block])
    return residuals
