"""The evaluations of several histories, pooled."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.evaluation.fold import BUDGETS, stretched
from activmetal.evaluation.paired import (
    CONFIDENCE,
    Paired,
    PlotKind,
    number_observations,
    summarize,
)
from activmetal.evaluation.result import Evaluation
from activmetal.evaluation.statistics import geometric_mean
from activmetal.history import labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Unit = Literal["dataset", "history"]


class Comparison(Paired, Mapping[Any, Evaluation]):
    """The result of `leave_one_out` on several histories: a mapping from names to evaluations.

    No metric has a unit or a direction of its history's, so all of them pool. If a search was cut
    short, only `regret` does.

    Args:
        evaluations: Of the same strategies, by the name of the history.
        unit: What counts as one observation. With "dataset", a held-out dataset or a group does,
            and findings hold for new datasets like those of these histories. A group may span
            histories. With "history", each history's mean does, and findings hold for new
            histories; it takes six to reach p < 0.05.

    Raises:
        InputError: If there is no evaluation, or their strategies differ.
    """

    def __init__(self, evaluations: Mapping[Any, Evaluation], unit: Unit = "dataset") -> None:
        self.unit = check_unit(unit)
        self._evaluations: dict[Any, Evaluation] = dict(evaluations)
        results = list(self.values())
        if not results or not all(isinstance(each, Evaluation) for each in results):
            raise InputError("a comparison needs a mapping from names to evaluations")
        self.strategies = results[0].strategies
        for name, each in self.items():
            if set(each.strategies) != set(self.strategies):
                raise InputError(
                    f"{name!r} was replayed with {each.strategies}, and the first history with "
                    f"{self.strategies}; pool only evaluations of the same strategies"
                )
        counts = [len(each.datasets) for each in results]
        self._history = np.arange(len(results)).repeat(counts)
        levels = self._names[self._history], labels(d for each in results for d in each.datasets)
        self.datasets = pd.MultiIndex.from_arrays(levels, names=["history", "dataset"])
        groups = [group for each in results for group in each.groups]
        self._observation = self._history if unit == "history" else number_observations(groups)

        parts = [each.metrics.loc[[name]] for name in self.strategies for each in results]
        metrics = pd.concat(parts, ignore_index=True)
        if any(each.cut_short for each in results):
            metrics = metrics[["regret"]]
        self.metrics = metrics.set_axis(
            pd.MultiIndex.from_tuples(
                [(name, *dataset) for name in self.strategies for dataset in self.datasets],
                names=["strategy", "history", "dataset"],
            )
        )

    def __getitem__(self, name: Hashable) -> Evaluation:
        return self._evaluations[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._evaluations)

    def __len__(self) -> int:
        return len(self._evaluations)

    def __repr__(self) -> str:
        return f"<Comparison of {', '.join(self.strategies)} on {len(self)} histories>"

    @property
    def curves(self) -> pd.DataFrame:
        """Each evaluation's `curves`, after a column `history`."""
        tables = [each.curves for each in self.values()]
        stacked = pd.concat(tables, ignore_index=True)
        stacked.insert(0, "history", self._names.repeat([len(table) for table in tables]))
        return stacked

    def summary(self, metric: str = "regret") -> pd.DataFrame:
        """Each strategy's mean metrics over the datasets or histories, and its mean `rank`.

        Args:
            metric: What the ranks go by.
        """
        metrics = self.metrics
        if self.unit == "history":
            metrics = metrics.groupby(["strategy", "history"], sort=False).mean()
        return summarize(metrics).join(self.ranks(metric))

    def by_history(self, metric: str = "regret") -> pd.DataFrame:
        """Histories × strategies: the mean of a metric, above a row for its geometric mean."""
        table = self._history_means(self._values(metric)).set_axis(list(self.strategies), axis=1)
        table = table.set_axis(self._names).dropna(how="all")
        overall = geometric_mean(table).to_frame("geometric mean").T
        return pd.concat([table, overall]).rename_axis("history")

    def observations(self, metric: str = "regret") -> pd.DataFrame:
        """The table that ranks and tests are made from: observations × strategies."""
        table = super().observations(metric)
        return table.droplevel("dataset") if self.unit == "history" else table

    def tables(self, metric: str = "regret") -> dict[str, pd.DataFrame]:
        """What a paper reports: `summary`, `by_history`, `differences` and `tests`."""
        return {
            "summary": self.summary(metric),
            "by_history": self.by_history(metric),
            "differences": self.compare(metric=metric),
            "tests": self.tests(metric=metric),
        }

    def plot(
        self,
        kind: PlotKind = "regret",
        axes: Axes | None = None,
        confidence: float | None = CONFIDENCE,
        metric: str = "regret",
    ) -> Figure:
        """Draw the mean curves with their confidence bands, or the mean ranks.

        Args:
            kind: "regret" against evaluations, regret against "seconds", or "ranks" for a
                critical-difference diagram.
            axes: Where to draw; by default on a new figure.
            confidence: Of the bands, or of the diagram's tests. With None there are no bands.
            metric: What the diagram ranks by.
        """
        if kind == "best":
            raise InputError("scores of several histories do not pool; plot one, or 'regret'")
        return self._plot(kind, axes, confidence, metric)

    @property
    def _names(self) -> pd.Index[Any]:
        return labels(self)

    def _history_means(self, values: Floats) -> pd.DataFrame:
        return pd.DataFrame(values).groupby(self._history).mean()

    def _interval(self, values: Floats, confidence: float) -> tuple[Floats, Floats, Floats]:
        if self.unit == "history":
            # One row keeps each history's mean, so that large and small ones weigh the same.
            means, values = self._history_means(values), np.full(values.shape, np.nan)
            values[self._history.searchsorted(means.index)] = means
        return super()._interval(values, confidence)

    def _regrets(self, strategy: str) -> Floats:
        parts = [each._regrets(strategy) for each in self.values()]
        # A whole search stays at its last regret, but one that was cut short might have gone on.
        limits = [each.max_evals for each in self.values() if each.max_evals]
        length = min([max(part.shape[1] for part in parts), *limits])
        return np.vstack([stretched(part, length) for part in parts])

    def _timed_regrets(self, strategy: str) -> Floats:
        if not any(each.history.timed for each in self.values()):
            raise InputError("regret against seconds needs a history with seconds")
        return np.vstack(
            [
                each._timed_regrets(strategy)
                if each.history.timed
                else np.full((len(each.datasets), len(BUDGETS)), np.nan)
                for each in self.values()
            ]
        )


def check_unit(unit: Unit) -> Unit:
    """The unit, if it is one."""
    if unit not in ("dataset", "history"):
        raise InputError(f"unit must be 'dataset' or 'history', not {unit!r}")
    return unit
