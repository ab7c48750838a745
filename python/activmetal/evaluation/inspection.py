"""Judging a history: its flaws, its structure, and whether it helps a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.evaluation import leave_one_out
from activmetal.evaluation.metrics import REGRET_HORIZON
from activmetal.history import History

# Beyond these sizes, a sample tells as much and keeps the answer to seconds.
SAMPLE_SHAPE = (500, 700)
MAX_HELD_OUT = 100


@dataclass(frozen=True)
class Trial:
    """The default strategy against random search, by leave-one-out."""

    datasets: int
    evaluations: int
    regret: float
    random_regret: float
    low: float
    high: float
    """With `low`, the 95 % interval of `regret - random_regret`."""

    @property
    def verdict(self) -> str:
        return "better" if self.high < 0 else "worse" if self.low > 0 else "unclear"


def duplicates(scores: pd.DataFrame) -> list[list[Any]]:
    """The groups of rows that have the same scores and holes, and more than one score."""
    groups: dict[bytes, list[Any]] = {}
    for name, row in zip(scores.index.tolist(), scores.to_numpy(), strict=True):
        holes = np.isnan(row)
        if len(row) - holes.sum() > 1:
            # Adding 0 and filling the holes makes equal rows equal in bytes too.
            groups.setdefault(np.where(holes, np.inf, row + 0.0).tobytes(), []).append(name)
    return [names for names in groups.values() if len(names) > 1]


def sample(history: History, seed: int = 0) -> History:
    """The rows and columns that have scores, or a random part of them if they are many."""
    generator = np.random.default_rng(seed)
    known = history.scores.notna().to_numpy()
    rows, columns = (
        np.sort(generator.permutation(np.flatnonzero(known.any(axis=axis)))[:limit])
        for axis, limit in zip((1, 0), SAMPLE_SHAPE, strict=True)
    )
    scores = history.scores.iloc[rows, columns]
    return History(scores.dropna(how="all").dropna(how="all", axis=1), history.direction)


def singular_values(history: History) -> Floats:
    """Of the scores, standardised as for the paper's fits, with column means in the holes."""
    if history.scores.empty:
        return np.empty(0)
    values = history.scores.to_numpy()
    values = values / (np.nanmax(np.abs(values)) or 1)  # Squares of huge scores would overflow.
    low, high = np.nanpercentile(values, [2, 98])
    if high > low:  # One wild score would make any history look as if its rank were 1.
        values = values.clip(low - 3 * (high - low), high + 3 * (high - low))
    values = (values - np.nanmean(values)) / (np.nanstd(values) or 1)
    filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    return np.asarray(np.linalg.svd(filled, compute_uv=False), dtype=float)


def against_random(history: History, seed: int = 0) -> Trial | None:
    """None if fewer than three datasets have an algorithm that stands out."""
    # A dataset's twin would give the answer away.
    history = history.without(name for _, *twins in duplicates(history.scores) for name in twins)
    scores = history.sign * history.scores
    usable = scores.index[scores.max(axis=1) > scores.median(axis=1)]
    if len(usable) < 3:
        return None
    held_out = usable[np.random.default_rng(seed).permutation(len(usable))[:MAX_HELD_OUT]]
    result = leave_one_out(
        history, ["random", "auto"], datasets=held_out, max_evals=REGRET_HORIZON, seed=seed
    )
    random_regret, regret = result.summary()["regret"]
    _, low, high = result.compare().iloc[0]
    return Trial(len(held_out), result.horizon, regret, random_regret, low, high)
