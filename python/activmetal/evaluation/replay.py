"""Leave-one-out: each dataset in turn is new, and the others are its history."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from activmetal.arrays import Floats, Indices
from activmetal.errors import InputError
from activmetal.evaluation.fold import Fold, Trace
from activmetal.evaluation.result import Evaluation
from activmetal.history import History
from activmetal.strategies import BY_NAME, Strategy, resolve
from activmetal.surrogates.task import Cost
from activmetal.text import nearest

Strategies = Iterable[str | Strategy] | Mapping[str, str | Strategy]
Groups = Sequence[Hashable] | Mapping[Any, Hashable] | Callable[[Any], Hashable]


def leave_one_out(
    history: History,
    strategies: Strategies = tuple(BY_NAME),
    n_jobs: int | None = None,
    *,
    cost: Cost = "evaluations",
    groups: Groups | None = None,
    datasets: Iterable[Hashable] | int | None = None,
    max_evals: int | None = None,
    hide: float = 0.0,
    seed: int = 0,
    progress: bool | None = None,
) -> Evaluation:
    """Search each dataset with each strategy, given only the other datasets.

    Args:
        history: The results to replay.
        strategies: Names or objects, or a mapping from labels to either.
        n_jobs: Parallel jobs, on joblib's current back end; one by default.
        cost: What the searches try to spend little of.
        groups: Related datasets, which are held out together: a group per row, or a mapping or
            function from a dataset's name. Datasets that a mapping omits stand alone.
        datasets: Hold out only these, or this many drawn at random. All still serve as history.
        max_evals: End each search here. Metrics that need a whole search are then left out.
        hide: The share of the history's entries to hide from the searches.
        seed: Fixes the rows drawn, the entries hidden and the strategies' random numbers.
        progress: Whether to show a progress bar; by default, only on a terminal.
    """
    if not isinstance(history, History):
        raise InputError("leave_one_out needs a History: History(scores, direction=...)")
    if cost == "seconds" and max_evals is not None:
        raise InputError("replaying by seconds needs whole searches; leave out max_evals")
    if not 0 <= hide < 1:
        raise InputError(f"hide must be at least 0 and below 1, not {hide!r}")
    if max_evals is not None and max_evals < 1:
        raise InputError(f"max_evals must be at least 1, not {max_evals!r}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed!r}")
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of jobs, or -1 for every core, not 0")
    labelled = _label(strategies)
    group_of = _number_groups(history.scores.index, groups)
    held_out = group_of.iloc[_held_out(history, datasets, seed)]
    visible = _hide(history, hide, seed) if hide else history
    jobs = (
        delayed(_replay)(
            history,
            visible,
            dataset,
            group_of.index[group_of == group],
            labelled,
            cost,
            seed + row,
            max_evals,
        )
        for row, (dataset, group) in enumerate(held_out.items())
    )
    folds = tqdm(
        Parallel(n_jobs, return_as="generator")(jobs),
        total=len(held_out),
        unit="dataset",
        leave=False,
        disable=None if progress is None else not progress,
    )
    traces, bands = zip(*folds, strict=True)
    by_strategy = {label: [fold[label] for fold in traces] for label in labelled}
    return Evaluation(history, held_out, by_strategy, bands, max_evals)


def _replay(
    history: History,
    visible: History,
    dataset: Hashable,
    related: Iterable[Hashable],
    strategies: dict[str, Strategy],
    cost: Cost,
    seed: int,
    max_evals: int | None,
) -> tuple[dict[str, Trace], Floats]:
    fold = Fold(history, dataset, visible.without(related))
    traces = {name: fold.trace(each, cost, seed, max_evals) for name, each in strategies.items()}
    return traces, fold.random[1]


def _label(strategies: Strategies) -> dict[str, Strategy]:
    if isinstance(strategies, Mapping):
        pairs = list(strategies.items())
    else:
        listed = [strategies] if isinstance(strategies, str | Strategy) else strategies
        pairs = [
            (str(s) if isinstance(s, str) or is_dataclass(s) else type(s).__name__, s)
            for s in listed
        ]
    labelled = {label: resolve(strategy) for label, strategy in pairs}
    if not pairs:
        raise InputError("name at least one strategy")
    if len(labelled) < len(pairs):
        raise InputError("two strategies have the same name; pass a mapping from labels to them")
    return labelled


def _number_groups(names: "pd.Index[Any]", groups: Groups | None) -> "pd.Series[int]":
    keys: list[Any]
    if groups is None:
        keys = list(range(len(names)))
    elif isinstance(groups, Mapping | pd.Series):
        _require_datasets(groups.keys(), names)
        keys = [groups.get(name) for name in names]
    else:
        keys = list(map(groups, names) if callable(groups) else groups)
    if len(keys) != len(names):
        raise InputError(f"groups has {len(keys)} entries for {len(names)} datasets")
    numbers, _ = pd.factorize(pd.Series(keys, dtype=object))
    alone = -1 - np.arange(len(names))
    return pd.Series(np.where(numbers < 0, alone, numbers), names).astype(int)


def _held_out(history: History, datasets: Iterable[Hashable] | int | None, seed: int) -> Indices:
    rows = np.flatnonzero(history.scores.count(axis=1) > 1)
    if isinstance(datasets, int):
        rows = np.sort(np.random.default_rng(seed).permutation(rows)[: max(datasets, 0)])
    elif datasets is not None:
        wanted = [datasets] if isinstance(datasets, str) else list(datasets)
        _require_datasets(wanted, history.scores.index)
        rows = rows[history.scores.index[rows].isin(wanted)]
    if not len(rows):
        raise InputError("there is nothing to replay: no chosen dataset has two or more scores")
    return rows


def _require_datasets(wanted: Iterable[Hashable], names: "pd.Index[Any]") -> None:
    for name in wanted:
        if name not in names:
            raise InputError(f"unknown dataset {name!r}; {nearest(name, names)}")


def _hide(history: History, share: float, seed: int) -> History:
    hidden = np.random.default_rng(seed).random(history.scores.shape) < share
    seconds = None if history.seconds is None else history.seconds.mask(hidden)
    return History(history.scores.mask(hidden), history.direction, seconds)
