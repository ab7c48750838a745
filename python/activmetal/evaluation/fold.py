"""One held-out dataset, searched by replaying its recorded runs."""

import warnings
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.evaluation import metrics
from activmetal.history import History
from activmetal.history.descriptions import comparable_features
from activmetal.search import Search
from activmetal.strategies import Random, Strategy
from activmetal.surrogates.task import Cost

BAND_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
BUDGETS = np.union1d(
    metrics.TIME_BUDGETS, [0.001, 0.002, 0.003, 0.007, 0.015, 0.03, 0.07, 0.15, 0.3, 0.5]
)
RANDOM_ORDERS = 200


@dataclass(frozen=True)
class Trace:
    """One search of one dataset. Larger is better.

    `best` and `regret` are by evaluation, and end where they can no longer change. A search that
    was cut short has only those.
    """

    picks: list[Hashable]
    best: Floats
    regret: Floats
    regret_by_budget: Floats
    picks_to_best: float = np.nan
    aumlc: float = np.nan


class HeldOut:
    """A dataset's runs, as the candidates of a search and the answers to its asks.

    Attributes:
        names: The algorithms that have a score or failed.
        failed: Which of them failed.
        row: Their scores, larger being better. A failure gains nothing, so it has the worst.
        scores: The same without the failures.
        seconds: Their times, with the median for those unknown, or None.
        features: The dataset's.
    """

    def __init__(self, history: History, position: int, seed: int) -> None:
        runs = history.arrays.take(np.flatnonzero(history.arrays.row == position))
        pairs = runs.averaged()
        known = np.flatnonzero(pairs.failed | ~np.isnan(pairs.score))
        if history.is_log:  # A tuner's later trials are better, so their order is a hint.
            known = np.random.default_rng(seed).permutation(known)
        self.names = history.algorithms[pairs.column[known]].tolist()
        self.failed = pairs.failed[known]
        self.scores: Floats = history.sign * pairs.score[known][~self.failed]
        self.row = np.where(self.failed, self.scores.min(), history.sign * pairs.score[known])
        self.features = history.features_by_row()[position] if history.has_features else {}
        self.seconds: Floats | None = None
        spent = replace(runs, failed=np.zeros(len(runs), bool)).averaged().seconds
        if spent is not None and pairs.seconds is not None:
            seconds = pd.Series(np.where(pairs.failed, spent, pairs.seconds)[known])
            if seconds.notna().any():
                self.seconds = np.asarray(seconds.fillna(seconds.median()), float)

    def search(self, past: History, cost: Cost = "evaluations", seed: int = 0) -> Search:
        """A search among the candidates, which knows `past` and the dataset's features."""
        features = self.features and comparable_features(past.features_by_row(), self.features)
        return Search(past, "auto", self.names, cost, seed, features=features or None)

    def replay(self, search: Search) -> Iterator[int]:
        """Answer each ask from the record, and yield the position of the pick."""
        while (name := search.ask()) is not None:
            pick = self._position[name]
            seconds = None if self.seconds is None else self.seconds[pick]
            if self.failed[pick]:
                search.fail(name, seconds)
            else:
                search.tell(name, search.history.sign * self.row[pick], seconds)
            yield pick

    @cached_property
    def _position(self) -> dict[Any, int]:
        return {name: index for index, name in enumerate(self.names)}


class Fold:
    """The searches of a held-out dataset. They see only `past`, and share their models of it."""

    def __init__(
        self, held: HeldOut, past: History, cost: Cost, seed: int, max_evals: int | None
    ) -> None:
        self.held, self.seed, self.max_evals = held, seed, max_evals
        self.unstarted = held.search(past, cost, seed)
        self.regrets = metrics.regret(held.row, held.scores)

    def traces(self, strategies: Mapping[str, Strategy]) -> dict[str, Trace]:
        """A search by each strategy. That of `random` is worked out over all orders."""
        with warnings.catch_warnings():
            # The record is what it is: nobody typed a score in the wrong units.
            warnings.filterwarnings("ignore", ".*in the same units")
            return {
                name: self._random_trace() if isinstance(each, Random) else self._trace(each)
                for name, each in strategies.items()
            }

    @cached_property
    def random(self) -> tuple[Floats, Floats]:
        """Random search's expected regret, and its quantiles at `BAND_LEVELS`."""
        search = metrics.RandomSearch(self.held.row)
        regrets = metrics.regret(search.ordered, self.held.scores)
        return search.curves(regrets, BAND_LEVELS, self.max_evals)

    def _trace(self, strategy: Strategy) -> Trace:
        picks: list[int] = []
        row, top = self.held.row, self.held.row.max()
        for pick in self.held.replay(self.unstarted.with_strategy(strategy)):
            picks.append(pick)
            if row[pick] == top or len(picks) == self.max_evals:  # No later pick can matter.
                break
        best = np.maximum.accumulate(row[picks])
        names, regret = [self.held.names[i] for i in picks], metrics.regret(best, self.held.scores)
        if self.max_evals is not None:
            return Trace(names, best, regret, self._timed([]))
        return Trace(names, best, regret, self._timed([picks]), len(picks), self._aumlc(best))

    def _random_trace(self) -> Trace:
        regret, bands = self.random
        best = bands[BAND_LEVELS.index(0.5)]
        if self.max_evals is not None:
            return Trace([], best, regret, self._timed([]))
        count = 0 if self.held.seconds is None else RANDOM_ORDERS
        orders = np.tile(np.arange(len(best)), (count, 1))
        timed = self._timed(np.random.default_rng(self.seed).permuted(orders, axis=1))
        picks_to_best = metrics.RandomSearch(self.held.row).picks_to_best()
        return Trace([], best, regret, timed, picks_to_best, self._aumlc(best))

    def _aumlc(self, best: Floats) -> float:
        whole = stretched(best, len(self.held.row))
        return metrics.aumlc(whole, self.held.scores, self._first_median_pick)

    @cached_property
    def _first_median_pick(self) -> float:
        return float(self.held.row[next(self.held.replay(self.unstarted.with_strategy("median")))])

    def _timed(self, orders: Any) -> Floats:
        """The mean over these orders of the regret by budget; NaN where that is undefined."""
        seconds = self.held.seconds
        if seconds is None or np.isnan(self.regrets[0]) or not len(orders):
            return np.full(len(BUDGETS), np.nan)
        budgets = BUDGETS * seconds.sum()
        curves = [metrics.regret_by_budget(self.regrets[o], seconds[o], budgets) for o in orders]
        mean: Floats = np.mean(curves, axis=0)
        return mean


def stretched(curves: Floats, length: int) -> Floats:
    """Curves along the last axis, cut to a length or held at their last value until then."""
    return curves[..., np.minimum(np.arange(length), curves.shape[-1] - 1)]
