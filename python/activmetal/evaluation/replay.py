"""Leave-one-out: each dataset in turn is new, and the others are its history."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from numbers import Integral
from typing import Any, overload

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm.auto import tqdm

from activmetal.arrays import Floats, Indices
from activmetal.errors import InputError
from activmetal.evaluation import splits
from activmetal.evaluation.comparison import Comparison, Unit, check_unit
from activmetal.evaluation.fold import Fold, HeldOut, Trace
from activmetal.evaluation.paired import number_observations
from activmetal.evaluation.result import Evaluation
from activmetal.history import History
from activmetal.strategies import BY_NAME, Strategy, resolve
from activmetal.surrogates.task import Cost

Strategies = Iterable[str | Strategy] | Mapping[str, str | Strategy]
Histories = Mapping[Any, History] | Sequence[History]
Replayed = tuple[dict[str, Trace], Floats]


@overload
def leave_one_out(
    history: History, strategies: Strategies = ..., n_jobs: int | None = ..., **options: Any
) -> Evaluation: ...
@overload
def leave_one_out(
    history: Histories, strategies: Strategies = ..., n_jobs: int | None = ..., **options: Any
) -> Comparison: ...
def leave_one_out(  # type: ignore[misc]  # The overloads leave the options out.
    history: History | Histories,
    strategies: Strategies = tuple(BY_NAME),
    n_jobs: int | None = None,
    *,
    cost: Cost = "evaluations",
    groups: splits.Groups | None = None,
    datasets: Iterable[Hashable] | int | None = None,
    max_evals: int | None = None,
    hide: float = 0.0,
    past: History | None = None,
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    unit: Unit = "dataset",
    progress: bool | None = None,
) -> Evaluation | Comparison:
    """Search each dataset with each strategy, given only the other datasets.

    A search chooses among the algorithms or configurations that were run on its dataset, and is
    told their recorded scores, failures and times, and the dataset's features.

    Args:
        history: The runs to replay, or a mapping from names to several histories, or a list.
        strategies: Names or objects, or a mapping from labels to either.
        n_jobs: Parallel jobs, on joblib's current back end; one by default.
        cost: What the searches try to spend little of.
        groups: Related datasets, which are held out together: a group per row, or a mapping or
            function from a dataset's name. Datasets that a mapping omits stand alone.
        datasets: Hold out only these, or this many of each history, drawn at random. All still
            serve as history.
        max_evals: End each search here. Metrics that need a whole search are then left out.
        hide: The share of the history's entries to hide from the searches.
        past: What the searches learn from in place of a single `history`, such as a part of its
            runs. The held-out dataset and its group are left out of this too.
        seed: Fixes the entries hidden and the strategies' random numbers. The first seed also
            draws the datasets.
        seeds: How many seeds to search each dataset with, counting up from `seed`, or a list.
        unit: For several histories, what counts as one observation; see `Comparison`.
        progress: Whether to show a progress bar; by default, only on a terminal.

    Returns:
        An `Evaluation` of a single history, or a `Comparison` of a mapping or a list.

    Raises:
        InputError: If an argument is wrong, or a history has no dataset with two scores.
    """
    histories, single = _named(history), isinstance(history, History)
    if cost == "seconds" and max_evals is not None:
        raise InputError("replaying by seconds needs whole searches; leave out max_evals")
    if not 0 <= hide < 1:
        raise InputError(f"hide must be at least 0 and below 1, not {hide!r}")
    if n_jobs == 0:
        raise InputError("n_jobs must be a number of jobs, or -1 for every core, not 0")
    if past is not None and not (
        single and isinstance(past, History) and past.sign == histories[0].sign
    ):
        raise InputError("past must be a History, beside a single one of the same direction")
    check_unit(unit)
    if isinstance(groups, Mapping | pd.Series):
        splits.require_datasets(groups.keys(), histories.values())
    elif len(histories) > 1 and not (groups is None or callable(groups)):
        raise InputError("for several histories, give groups as a mapping or a function")
    limit = None if max_evals is None else _whole("max_evals", max_evals, 1)
    labelled, all_seeds = _label(strategies), _seeds(seed, seeds)
    chosen = _chosen(datasets, histories.values())

    plans = {}
    for name, each in histories.items():
        rows = splits.held_out(each, chosen, all_seeds[0])
        if not len(rows):
            where = "" if single else f" in {name!r}"
            raise InputError(
                f"there is nothing to replay{where}: no chosen dataset has two or more scores"
            )
        cut = limit if limit and limit < len(each.algorithms) else None
        plans[name] = _Plan(each, rows, splits.groups_of(each.datasets, groups), all_seeds, cut)
    # Jobs are counted as they are handed out, since some back ends return only when all are done.
    with tqdm(
        (job for plan in plans.values() for job in plan.jobs(labelled, cost, hide, past)),
        total=len(all_seeds) * sum(len(plan.rows) for plan in plans.values()),
        unit="dataset",
        leave=False,
        disable=None if progress is None else not progress,
    ) as jobs:
        folds = iter(Parallel(None if n_jobs is None else int(n_jobs))(job for job in jobs))
    results = {name: plan.collect(folds) for name, plan in plans.items()}
    return results[0] if single else Comparison(results, unit)


@dataclass(frozen=True)
class _Plan:
    """The folds of one history: each of its held-out rows, with each seed."""

    history: History
    rows: Indices
    groups: pd.Series[Any]
    seeds: list[int]
    max_evals: int | None

    def jobs(
        self, strategies: dict[str, Strategy], cost: Cost, hide: float, past: History | None
    ) -> Iterator[Any]:
        numbers = number_observations(self.groups.tolist())
        for seed in self.seeds:
            visible = splits.hiding(self.history if past is None else past, hide, seed)
            for own_seed, row in enumerate(self.rows.tolist(), seed):
                related = self.history.datasets[numbers == numbers[row]]
                held = HeldOut(self.history, row, own_seed)
                yield delayed(_replay)(
                    held, visible, related, strategies, cost, own_seed, self.max_evals
                )

    def collect(self, folds: Iterator[Replayed]) -> Evaluation:
        by_seed = [[next(folds) for _ in self.rows] for _ in self.seeds]
        ordered = [fold for dataset in zip(*by_seed, strict=True) for fold, _ in dataset]
        traces = {label: [fold[label] for fold in ordered] for label in ordered[0]}
        groups, bands = self.groups.iloc[self.rows], [bands for _, bands in by_seed[0]]
        return Evaluation(self.history, groups, self.seeds, traces, bands, self.max_evals)


def _replay(
    held: HeldOut,
    visible: History,
    related: Iterable[Hashable],
    strategies: dict[str, Strategy],
    cost: Cost,
    seed: int,
    max_evals: int | None,
) -> Replayed:
    past = visible.without([name for name in related if name in visible.datasets])
    fold = Fold(held, past, cost, seed, max_evals)
    return fold.traces(strategies), fold.random[1]


def _named(given: Any) -> dict[Any, History]:
    listed = given if isinstance(given, list | tuple) else [given]
    histories = dict(given if isinstance(given, Mapping) else enumerate(listed))
    if not histories or not all(isinstance(each, History) for each in histories.values()):
        raise InputError(
            "leave_one_out needs a History, History(scores, direction=...), "
            "or a mapping from names to several"
        )
    return histories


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


def _seeds(seed: int, seeds: int | Iterable[int]) -> list[int]:
    first = _whole("the seed", seed, 0)
    if not np.iterable(seeds):
        return list(range(first, first + _whole("the number of seeds", seeds, 1)))
    listed = [_whole("a seed", each, 0) for each in seeds]
    if first or not listed or len(set(listed)) < len(listed):
        raise InputError("a list of seeds takes the place of seed, and has each seed once")
    return listed


def _chosen(datasets: Any, histories: Iterable[History]) -> list[Hashable] | int | None:
    if datasets is None:
        return None
    if not np.iterable(datasets):
        return _whole("the number of datasets", datasets, 1)
    names = [datasets] if isinstance(datasets, str) else list(datasets)
    splits.require_datasets(names, histories)
    return names


def _whole(what: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number, at least {least}, not {value!r}")
    return int(value)
