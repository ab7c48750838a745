"""What a history holds, and its flaws. Memory follows the number of runs."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from activmetal.arrays import Floats, Indices
from activmetal.history import History, Space
from activmetal.history.runs import Runs
from activmetal.surrogates.task import Task


def scored_pairs(history: History) -> Runs:
    """A run for each pair that has a score, in the matrix's order."""
    pairs = history.arrays.averaged()
    holes = np.isnan(pairs.score)
    return pairs.take(~holes) if holes.any() else pairs


def contents(history: History) -> dict[str, Any]:
    """The facts that `Inspection` lists, which need no replay."""
    runs, pairs = history.arrays, scored_pairs(history)
    datasets, algorithms = history.datasets, history.algorithms
    by_dataset = _sparse(pairs)
    by_algorithm = by_dataset.tocsc()
    sizes, counts = np.diff(by_dataset.indptr), np.diff(by_algorithm.indptr)
    lowest, highest = (_of_rows(end, pairs, by_dataset.indptr) for end in (np.fmin, np.fmax))
    signed = pairs if history.sign > 0 else replace(pairs, score=-pairs.score)
    task = Task(signed, counts > 0)
    failures = pd.Series(np.bincount(runs.column[runs.failed], minlength=len(algorithms)))
    most_failed = failures[failures > 0].nlargest(3)
    return {
        "datasets": datasets,
        "algorithms": algorithms,
        "direction": history.direction,
        "runs": len(runs),
        "scores": len(pairs),
        "holes": len(datasets) * len(algorithms) - len(pairs),
        "lowest": np.fmin.reduce(lowest, initial=np.nan),
        "highest": np.fmax.reduce(highest, initial=np.nan),
        "scores_with_seconds": None if pairs.seconds is None else int((pairs.seconds >= 0).sum()),
        "failures": int(failures.sum()),
        "most_failures": list(zip(algorithms[most_failed.index], most_failed, strict=True)),
        "shared": float(counts[counts > 1].sum() / max(len(pairs), 1)),
        "space": Space.spanned_by(history).describe() if history.has_params else None,
        "features": {} if (table := history.features) is None else table.count().to_dict(),
        "best_medians": algorithms[task.by_median[: min(3, np.count_nonzero(counts))]],
        "empty_datasets": datasets[sizes == 0],
        "empty_algorithms": algorithms[counts == 0],
        "constant_datasets": datasets[(lowest == highest) & (sizes > 1)],
        "duplicate_datasets": _duplicates(by_dataset, datasets),
        "duplicate_algorithms": _duplicates(by_algorithm, algorithms),
    }


def duplicate_datasets(history: History) -> list[list[Any]]:
    """The groups of datasets that have the same scores and holes, and more than one score."""
    return _duplicates(_sparse(scored_pairs(history)), history.datasets)


def singular_values(history: History) -> Floats:
    """Of the scores, standardised as for the paper's fits, with column means in the holes."""
    values = history.scores.dropna(how="all").dropna(how="all", axis=1).to_numpy()
    if not values.size:
        return np.empty(0)
    values = values / (np.nanmax(np.abs(values)) or 1)  # Squares of huge scores would overflow.
    low, high = np.nanpercentile(values, [2, 98])
    if high > low:  # One wild score would make any history look as if its rank were 1.
        values = values.clip(low - 3 * (high - low), high + 3 * (high - low))
    values = (values - np.nanmean(values)) / (np.nanstd(values) or 1)
    filled = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    return np.asarray(np.linalg.svd(filled, compute_uv=False), dtype=float)


def _sparse(pairs: Runs) -> csr_array:
    starts = pairs.row.searchsorted(np.arange(pairs.shape[0] + 1, dtype=np.int32))
    return csr_array((pairs.score, pairs.column, starts.astype(np.int32)), pairs.shape)


def _of_rows(reduction: np.ufunc, pairs: Runs, starts: Indices) -> Floats:
    values, filled = np.full(pairs.shape[0], np.nan), np.diff(starts) > 0
    values[filled] = reduction.reduceat(pairs.score, starts[:-1][filled])
    return values


def _duplicates(matrix: Any, names: "pd.Index[Any]") -> list[list[Any]]:
    """Among the rows of a CSR matrix, or the columns of a CSC one."""
    groups: dict[bytes, list[Any]] = {}
    for name, (start, end) in zip(names.tolist(), pairwise(matrix.indptr.tolist()), strict=True):
        if end - start > 1:
            # Adding 0 makes 0 and -0 equal in bytes too.
            line = matrix.indices[start:end].tobytes() + (matrix.data[start:end] + 0.0).tobytes()
            groups.setdefault(line, []).append(name)
    return [group for group in groups.values() if len(group) > 1]
