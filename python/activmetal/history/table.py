"""A table of runs as users see it, with names, to and from arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.configuration import as_label
from activmetal.errors import InputError
from activmetal.history.runs import Positions, Runs
from activmetal.history.validation import as_frame, checked_values, labels


def from_table(
    table: Any, datasets: pd.Index[Any] | None = None, algorithms: pd.Index[Any] | None = None
) -> tuple[pd.Index[Any], pd.Index[Any], Runs]:
    """The names, unless they are given, and the runs that have a score, a time or a failure."""
    frame = as_frame(table, "run")
    if lacking := [name for name in ("dataset", "algorithm", "score") if name not in frame]:
        raise InputError(f"the runs have no column {lacking[0]!r}; rename one, or use read_history")
    row, datasets = _positions(frame["dataset"], datasets)
    column, algorithms = _positions(frame["algorithm"], algorithms)

    def values(heading: str, what: str) -> Floats:
        if heading not in frame:
            return np.full(len(frame), np.nan)
        pair = frame[["dataset", "algorithm"]]
        return checked_values(frame[[heading]], what, lambda run, _: pair.iloc[run])[:, 0]

    failed = values("failed", "failure") > 0
    score, seconds = np.where(failed, np.nan, values("score", "score")), values("seconds", "time")
    known = failed | ~np.isnan(score) | ~np.isnan(seconds)
    for kind, positions in (("dataset", row), ("algorithm", column)):
        if (unnamed := known & (positions < 0)).any():
            raise InputError(f"run number {unnamed.argmax() + 1} has no {kind}; name it")
    times = None if np.isnan(seconds).all() else seconds
    runs = Runs((len(datasets), len(algorithms)), row, column, score, times, failed)
    return datasets, algorithms, runs.take(known)


def to_table(datasets: pd.Index[Any], algorithms: pd.Index[Any], runs: Runs) -> pd.DataFrame:
    """A row per run."""
    return pd.DataFrame(
        {
            "dataset": datasets[runs.row],
            "algorithm": algorithms[runs.column],
            "score": runs.score,
            "seconds": np.nan if runs.seconds is None else runs.seconds,
            "failed": runs.failed,
        }
    )


def _positions(
    cells: pd.Series[Any], names: pd.Index[Any] | None
) -> tuple[Positions, pd.Index[Any]]:
    if names is not None:
        return names.get_indexer(labels(cells)).astype(np.int32), names
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return np.asarray(cells.cat.codes, np.int32), labels(cells.cat.categories)
    if cells.dtype == object:  # A dictionary is far quicker than pandas with configurations.
        seen: dict[Any, int] = {}
        known = zip(map(as_label, cells.tolist()), cells.notna().tolist(), strict=True)
        listed = [seen.setdefault(name, len(seen)) if named else -1 for name, named in known]
        return np.array(listed, np.int32), labels(seen)
    codes, found = pd.factorize(cells)
    return codes.astype(np.int32), labels(found)
