"""One held-out dataset, searched by replaying its recorded results."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.evaluation import metrics
from activmetal.history import History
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
    """One strategy on one dataset. Larger is better; `best` and `regret` are by evaluation."""

    picks: list[Hashable]
    best: Floats
    regret: Floats
    regret_by_budget: Floats | None
    picks_to_best: float
    aumlc: float


class Fold:
    """The candidates are the held-out row's known entries, and `past` is all a search may see."""

    def __init__(self, history: History, dataset: Hashable, past: History) -> None:
        row = history.scores.index.get_loc(dataset)
        scores = history.scores.to_numpy()[row]
        known = ~np.isnan(scores)
        self.past = past
        self.names = history.scores.columns[known].tolist()
        self.position = {name: index for index, name in enumerate(self.names)}
        self.row: Floats = history.sign * scores[known]
        self.regrets = metrics.regret(self.row, self.row)
        self.seconds: Floats | None = None
        if history.seconds is not None:
            seconds = pd.Series(history.seconds.to_numpy()[row, known])
            if seconds.notna().any():
                self.seconds = seconds.fillna(seconds.median()).to_numpy()

    def replay(self, search: Search) -> Iterator[int]:
        """Answer each ask from the record, and yield the position of the pick."""
        while (name := search.ask()) is not None:
            pick = self.position[name]
            seconds = None if self.seconds is None else self.seconds[pick]
            search.tell(name, self.past.sign * self.row[pick], seconds)
            yield pick

    def trace(self, strategy: Strategy, cost: Cost, seed: int, max_evals: int | None) -> Trace:
        if isinstance(strategy, Random):
            return self._random_trace(seed)
        picks: list[int] = []
        found, top = False, self.row.max()
        for pick in self.replay(Search(self.past, strategy, self.names, cost, seed)):
            picks.append(pick)
            # No later pick can change any curve.
            if (found := self.row[pick] == top) or len(picks) == max_evals:
                break
        best = np.pad(
            np.maximum.accumulate(self.row[picks]), (0, len(self.row) - len(picks)), "edge"
        )
        return Trace(
            [self.names[pick] for pick in picks],
            best,
            metrics.regret(best, self.row),
            self._timed(np.array([picks])),
            len(picks) if found else np.nan,
            metrics.aumlc(best, self.row, self._first_median_pick),
        )

    @cached_property
    def random(self) -> tuple[Floats, Floats]:
        """Random search's expected regret, and its quantiles at `BAND_LEVELS`."""
        search = metrics.RandomSearch(self.row)
        return search.curves(metrics.regret(search.ordered, self.row), BAND_LEVELS)

    def _random_trace(self, seed: int) -> Trace:
        regret, bands = self.random
        best = bands[BAND_LEVELS.index(0.5)]
        timed = None
        if self.seconds is not None:
            orders = np.tile(np.arange(len(self.row)), (RANDOM_ORDERS, 1))
            timed = self._timed(np.random.default_rng(seed).permuted(orders, axis=1))
        picks_to_best = metrics.RandomSearch(self.row).picks_to_best()
        aumlc = metrics.aumlc(best, self.row, self._first_median_pick)
        return Trace([], best, regret, timed, picks_to_best, aumlc)

    @cached_property
    def _first_median_pick(self) -> float:
        return float(self.row[self.position[Search(self.past, "median", self.names).ask()]])

    def _timed(self, orders: np.ndarray) -> Floats | None:
        if self.seconds is None or np.isnan(self.regrets[0]):
            return None
        budgets = BUDGETS * self.seconds.sum()
        curves = [
            metrics.regret_by_budget(self.regrets[o], self.seconds[o], budgets) for o in orders
        ]
        mean: Floats = np.mean(curves, axis=0)
        return mean
