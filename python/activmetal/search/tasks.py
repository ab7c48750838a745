"""From names and configurations to the arrays that a strategy may see."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.history import Configuration, History
from activmetal.history.descriptions import encoded_features
from activmetal.history.encoding import Encoder
from activmetal.history.runs import Runs
from activmetal.history.space import Space, spanning
from activmetal.runners.run import finite
from activmetal.surrogates.studies import Filled, PastStudies
from activmetal.surrogates.task import Cost, Task

Costs = Cost | Mapping[Any, float] | Callable[[Any], float]


class Tasks:
    """Makes a search's task for any pool of candidates. What the tasks share is computed once."""

    def __init__(
        self,
        history: History,
        candidates: Collection[Any] | None,
        space: Space | None,
        cost: Costs,
        features: Mapping[str, Any] | None,
        seed: int,
    ) -> None:
        self._history, self._candidates, self._space = history, candidates, space
        configured = candidates is None or any(isinstance(c, Configuration) for c in candidates)
        if configured and len(history.arrays) and not history.has_params:
            raise InputError(
                "the history names its algorithms without their parameters; "
                "read it with params, or choose among names"
            )
        if (
            history.is_log
            and not configured
            and not history.algorithms.isin(candidates or ()).any()
        ):
            raise InputError(
                "the history has configurations, and knows none of these names; give a space, or "
                "read it by one parameter, as with history_from_studies(..., param='algorithm')"
            )
        self._by_params = configured or history.has_params
        runs = history.arrays
        runs = runs if history.sign > 0 else replace(runs, score=-runs.score)
        self._price = _price(cost)
        kind: Any = "evaluations" if self._price else cost
        if kind == "seconds" and len(runs) and not history.timed and not self._by_params:
            warnings.warn("cost='seconds' changes nothing: the history has no times", stacklevel=3)
        self._template = Task(runs, np.zeros(0, bool), kind, seed)
        if features is not None:
            past, new = encoded_features(history.features_by_row(), dict(features))
            self._template = replace(self._template, features=past, new_features=new)
        self._costs(list(candidates or ()))

    def suits(self, space: Space) -> bool:
        """Whether what has been computed can serve another space."""
        return self._encoder.suits(space.branches)

    def __call__(self, pool: Collection[Any], tried: Collection[Any]) -> tuple[list[Any], Task]:
        """The columns' names, and the task. Those tried outside the pool are outsiders."""
        before = () if self._by_params else self._history.algorithms.tolist()
        names = list(dict.fromkeys([*before, *pool, *tried]))
        allowed = np.array([name in pool for name in names], bool)
        outsiders = [i for i in np.flatnonzero(~allowed).tolist() if names[i] in tried]
        task = replace(self._template, candidates=allowed, outsiders=tuple(outsiders))
        if self._price:
            costs = np.ones(len(names))
            costs[allowed] = self._costs([name for name in names if name in pool])
            task = replace(task, costs=costs)
        if not self._by_params:
            return names, replace(
                task, runs=replace(task.runs, shape=(task.runs.shape[0], len(names)))
            )
        points = self._encoder([self._history.describe(name) for name in names])
        filled = Filled(self._past, points, self._runs_of(names))
        return names, replace(task, runs=filled.runs, filled=filled)

    def promise(self, configurations: Sequence[Configuration]) -> Floats | None:
        """The past studies' mean warped score at each, less their failures; None without any."""
        past = self._past
        if past.scores is None:
            return None
        coordinates = past.embedding(self._encoder(configurations))
        mean: Floats = past.scores(coordinates).mean(axis=0)
        return mean - np.ptp(mean) * past.failure_rate(coordinates)

    def _runs_of(self, names: list[Any]) -> Runs:
        """The past runs of exactly these algorithms."""
        runs = self._template.runs
        # The names that the history lacks all land in a spare last place.
        position = np.full(runs.shape[1] + 1, -1, np.int32)
        position[[self._past_columns.get(name, -1) for name in names]] = np.arange(len(names))
        column = position[runs.column]
        return replace(runs, shape=(runs.shape[0], len(names)), column=column).take(column >= 0)

    def _costs(self, names: list[Any]) -> Floats:
        costs = np.ones(len(names))
        for index, name in enumerate(names if self._price else ()):
            given = self._price and self._price(name)
            if (price := finite(given)) is None or price < 0:
                raise InputError(f"the cost of {name!r} must be a number, 0 or more, not {given!r}")
            costs[index] = price
        # What is free is worth trying first, but its logarithm has to be finite.
        floored: Floats = np.maximum(costs, 1e-6 * costs[costs > 0].min(initial=1))
        return floored

    @cached_property
    def _encoder(self) -> Encoder:
        described = [self._history.describe(name) for name in self._candidates or ()]
        branches = [spanning(described)] if self._space is None else self._space.branches
        return Encoder(branches, self._history.configurations)

    @cached_property
    def _past(self) -> PastStudies:
        points = self._encoder(self._history.configurations)
        return PastStudies(self._template.runs, points, self._encoder.categorical)

    @cached_property
    def _past_columns(self) -> dict[Any, int]:
        return {name: column for column, name in enumerate(self._history.algorithms.tolist())}


def _price(cost: Any) -> Callable[[Any], Any] | None:
    if isinstance(cost, Mapping | pd.Series):
        return dict(cost.items()).get
    if callable(cost):
        return lambda name: cost(name)
    if cost not in ("evaluations", "seconds"):
        raise InputError(
            f"cost must be 'evaluations', 'seconds' or each candidate's cost, not {cost!r}"
        )
    return None
