"""What follows from a metric for each strategy and dataset, in one history or several."""

from __future__ import annotations

from abc import ABC, abstractmethod
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Floats, Indices
from activmetal.errors import InputError
from activmetal.evaluation import statistics
from activmetal.evaluation.fold import BUDGETS
from activmetal.text import nearest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PlotKind = Literal["best", "regret", "seconds", "ranks"]
CONFIDENCE = 0.95


class Paired(ABC):
    """Strategies that searched the same datasets.

    One observation is a held-out dataset, or a group of related ones. Seeds are averaged first,
    so they make an observation less noisy and never add one.

    Attributes:
        strategies: Their labels. The first is the default baseline.
        datasets: Those held out.
        metrics: Each metric by strategy and dataset; NaN where it is undefined for a dataset.
    """

    strategies: tuple[str, ...]
    datasets: pd.Index[Any]
    metrics: pd.DataFrame
    _observation: Indices
    """For each dataset, the number of the observation that it belongs to."""

    def observations(self, metric: str = "regret") -> pd.DataFrame:
        """The table that ranks and tests are made from: observations × strategies.

        A group has the mean of its datasets, under the name of the first.
        """
        values = pd.DataFrame(self._values(metric), columns=pd.Index(self.strategies))
        _, first = np.unique(self._observation, return_index=True)
        means = values.groupby(self._observation).mean().set_axis(self.datasets[first])
        return means.rename_axis(columns="strategy").dropna()

    def ranks(self, metric: str = "regret") -> pd.Series[float]:
        """Each strategy's mean rank over the observations. 1 is best, and ties share a rank."""
        return statistics.mean_ranks(self._losses(metric))

    def tests(self, baseline: str | None = None, metric: str = "regret") -> pd.DataFrame:
        """Two-sided Wilcoxon signed-rank tests over the observations, with Holm's correction.

        Args:
            baseline: Test only the others against this one. By default, every pair is tested.
            metric: A column of `metrics`.

        Returns:
            By `strategy` and the one it is tested `against`: the observations that it `wins`,
            `ties` and `losses`, the test's `p`, and `p_holm`, which is corrected over these rows.
        """
        pairs = [(later, first) for first, later in combinations(self.strategies, 2)]
        if baseline is not None:
            pairs = [(name, baseline) for name in self._others(baseline)]
        return statistics.wilcoxon_holm(self._losses(metric), pairs)

    def compare(
        self, baseline: str | None = None, metric: str = "regret", confidence: float = CONFIDENCE
    ) -> pd.DataFrame:
        """Each other strategy's metric minus the baseline's, paired by dataset.

        Args:
            baseline: By default, the first strategy.
            metric: A column of `metrics`.
            confidence: Of each interval on its own.

        Returns:
            By strategy: the mean `difference`, and its Student interval from `low` to `high`.
        """
        baseline = self.strategies[0] if baseline is None else baseline
        others, place = self._others(baseline), self.strategies.index(baseline)
        values = self._values(metric)
        differences = np.delete(values, place, axis=1) - values[:, [place]]
        return pd.DataFrame(
            np.transpose(self._interval(differences, confidence)),
            pd.Index(others, name="strategy"),
            ["difference", "low", "high"],
        )

    def bands(
        self, kind: Literal["regret", "seconds"] = "regret", confidence: float = CONFIDENCE
    ) -> pd.DataFrame:
        """Each strategy's mean regret curve, with a Student interval at each point.

        Args:
            kind: "regret" for curves by `evaluations`, or "seconds" for curves by `budget`.
            confidence: Of each point's interval on its own.

        Returns:
            By strategy and step: `mean`, `low` and `high`.
        """
        if kind not in ("regret", "seconds"):
            raise InputError(f"kind must be 'regret' or 'seconds', not {kind!r}")
        tables = {}
        for name in self.strategies:
            curves = self._regrets(name) if kind == "regret" else self._timed_regrets(name)
            steps = pd.RangeIndex(1, curves.shape[1] + 1, name="evaluations")
            tables[name] = pd.DataFrame(
                np.transpose(self._interval(curves, confidence)).clip(0, 1),
                steps if kind == "regret" else pd.Index(BUDGETS, name="budget"),
                ["mean", "low", "high"],
            )
        return pd.concat(tables, names=["strategy"])

    @abstractmethod
    def _regrets(self, strategy: str) -> Floats:
        """Datasets × evaluations."""

    @abstractmethod
    def _timed_regrets(self, strategy: str) -> Floats:
        """Datasets × budgets."""

    def _plot(
        self, kind: PlotKind, axes: Axes | None, confidence: float | None, metric: str
    ) -> Figure:
        from activmetal.plots import curves, figure_of, new_figure, ranks  # Slow to load.

        if kind == "ranks":
            level = 1 - _checked(confidence or CONFIDENCE)
            means, tests = self.ranks(metric), self.tests(metric=metric)
            if means.isna().any():
                raise InputError(f"no dataset has a {metric}, so there are no ranks to draw")
            ordered = list(means.sort_values(kind="stable").index)
            alike = statistics.cliques(ordered, tests.index[tests["p_holm"] <= level])
            axes = axes or new_figure(7.2, ranks.height(len(means), len(alike))).add_subplot()
            title = f"mean rank by {metric}, over {len(self.observations(metric))} observations"
            note = f"a bar joins those not told apart by Wilcoxon tests (Holm, level {level:.2g})"
            ranks.draw_ranks(axes, means, alike, title, note)
        elif kind in ("regret", "seconds"):
            axes = axes or new_figure(6.4, 4.2).add_subplot()
            curves.draw_regret(axes, self.bands(kind, confidence or CONFIDENCE), confidence)
        else:
            raise InputError(f"kind must be 'best', 'regret', 'seconds' or 'ranks', not {kind!r}")
        return figure_of(axes)

    def _interval(self, values: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
        return statistics.mean_interval(values, self._observation, _checked(confidence))

    def _values(self, metric: str) -> Floats:
        """Datasets × strategies."""
        if metric not in self.metrics:
            raise InputError(f"unknown metric {metric!r}; {nearest(metric, self.metrics)}")
        return self.metrics[metric].to_numpy(float).reshape(len(self.strategies), -1).T

    def _losses(self, metric: str) -> pd.DataFrame:
        return self.observations(metric) * (-1 if metric == "aumlc" else 1)

    def _others(self, baseline: str) -> list[str]:
        if baseline not in self.strategies:
            raise InputError(
                f"{baseline!r} was not evaluated; {nearest(baseline, self.strategies)}"
            )
        return [name for name in self.strategies if name != baseline]


def number_observations(groups: list[Any]) -> Indices:
    """Equal groups share a number, and a dataset whose group is None or NaN has its own."""
    numbers, _ = pd.factorize(pd.Series(groups, dtype=object))
    return pd.factorize(np.where(numbers < 0, -1 - np.arange(len(groups)), numbers))[0]


def summarize(metrics: pd.DataFrame) -> pd.DataFrame:
    """Each strategy's mean metrics, and the population deviation of its AUMLC."""
    by_strategy = metrics.groupby("strategy", sort=False)
    table = by_strategy.mean()
    if "aumlc" in table:
        table["aumlc_std"] = by_strategy["aumlc"].std(ddof=0)
    return table


def _checked(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise InputError(f"confidence must be between 0 and 1, not {confidence!r}")
    return confidence
