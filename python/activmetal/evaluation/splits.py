"""Which datasets are held out, with which others, and which past runs are hidden."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Indices
from activmetal.errors import InputError
from activmetal.history import History
from activmetal.text import nearest

Groups = Sequence[Hashable] | Mapping[Any, Hashable] | Callable[[Any], Hashable]

CELLS_PER_RUN = 20
SMALL_MATRIX = 100_000


def is_matrix(history: History) -> bool:
    """Whether a number for every pair of names takes memory in proportion to the runs."""
    cells = len(history.datasets) * len(history.algorithms)
    return not history.is_log and cells <= max(SMALL_MATRIX, CELLS_PER_RUN * len(history.arrays))


def groups_of(names: pd.Index[Any], groups: Groups | None) -> pd.Series[Any]:
    """Each dataset's group, or None where it stands alone."""
    keys: list[Any]
    if groups is None:
        keys = [None] * len(names)
    elif isinstance(groups, Mapping | pd.Series):
        keys = [groups.get(name) for name in names]
    else:
        keys = list(map(groups, names) if callable(groups) else groups)
    if len(keys) != len(names):
        raise InputError(f"groups has {len(keys)} entries for {len(names)} datasets")
    return pd.Series(keys, names, object)


def held_out(history: History, datasets: list[Hashable] | int | None, seed: int) -> Indices:
    """The rows with two or more scores: all, the named ones, or so many drawn at random."""
    pairs = history.arrays.averaged()
    rows = np.flatnonzero(np.bincount(pairs.row[~np.isnan(pairs.score)]) > 1)
    if isinstance(datasets, int):
        return np.sort(np.random.default_rng(seed).permutation(rows)[:datasets])
    return rows if datasets is None else rows[history.datasets[rows].isin(datasets)]


def require_datasets(wanted: Iterable[Hashable], histories: Iterable[History]) -> None:
    """Refuse a name that none of the histories has."""
    names = dict.fromkeys(name for history in histories for name in history.datasets)
    for name in wanted:
        if name not in names:
            raise InputError(f"unknown dataset {name!r}; {nearest(name, names)}")


def hiding(history: History, share: float, seed: int) -> History:
    """The history without a random share of its pairs. The repeats of a pair go together."""
    if not share:
        return history
    cells = history.arrays.cells()
    if not is_matrix(history):
        cells = np.unique(cells, return_inverse=True)[1]
    draws = np.random.default_rng(seed).random(cells.max(initial=0) + 1)
    return history.take(draws[cells] >= share)
