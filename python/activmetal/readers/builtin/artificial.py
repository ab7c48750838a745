"""The paper's artificial history."""

import math
from numbers import Integral, Real

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import History, check_size


def make_artificial(
    rows: int = 50, columns: int = 20, rank: int | None = None, decay: float = 1.0, seed: int = 0
) -> History:
    """Draw scores `U Σ Vᵀ`, with random orthogonal `U` and `V`, to be maximized.

    The singular values are `100·exp(−decay·i)` for i = 0 to `rank` − 1, and the rank is full by
    default. The faster they decay, the more a few scores tell about the others.
    """
    for name, value, least in (("rows", rows, 1), ("columns", columns, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    check_size(rows, columns)
    full = min(rows, columns)
    rank = full if rank is None else rank
    if not isinstance(rank, Integral) or not 1 <= rank <= full:
        raise InputError(f"rank must be a whole number from 1 to {full}, not {rank!r}")
    if not isinstance(decay, Real) or not 0 <= decay < math.inf:
        raise InputError(f"decay must be 0 or more, not {decay!r}")
    values = 100 * np.exp(-decay * np.arange(rank))
    values = values[values > 1e-18]  # Smaller ones vanish in rounding, and only cost time.
    generator = np.random.default_rng(seed)
    left, right = (_orthonormal(generator, size, len(values)) for size in (rows, columns))
    return History(numbered((left * values) @ right.T), "maximize")


def numbered(scores: npt.NDArray[np.float64]) -> pd.DataFrame:
    """Name the datasets d00, d01, ... and the algorithms a00, a01, ..."""
    rows, columns = scores.shape
    return pd.DataFrame(
        scores, [f"d{i:02}" for i in range(rows)], [f"a{j:02}" for j in range(columns)]
    )


def _orthonormal(generator: np.random.Generator, size: int, count: int) -> npt.NDArray[np.float64]:
    q, r = np.linalg.qr(generator.normal(size=(size, count)))
    # Fixing the signs makes the draw uniform, and the same with any LAPACK.
    return np.where(r.diagonal() < 0, -q, q)
