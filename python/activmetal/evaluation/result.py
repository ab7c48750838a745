"""What leave-one-out found, as tidy tables."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.evaluation.fold import BAND_LEVELS, BUDGETS, Trace
from activmetal.evaluation.metrics import REGRET_HORIZON, TIME_BUDGETS, paired_interval
from activmetal.history import History
from activmetal.text import nearest

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PlotKind = Literal["best", "regret", "seconds"]


class Evaluation:
    """The result of `leave_one_out`. Scores are in the history's units."""

    def __init__(
        self,
        history: History,
        groups: pd.Series[int],
        traces: dict[str, list[Trace]],
        bands: Sequence[Floats],
        max_evals: int | None,
    ) -> None:
        self.history = history
        self.strategies = tuple(traces)
        self.datasets = groups.index.rename("dataset")
        self._groups = groups.to_numpy()
        self._traces = traces
        self._bands = bands
        self._length = min(history.scores.shape[1], max_evals or history.scores.shape[1])
        self.cut_short = self._length < history.scores.shape[1]
        self.horizon = min(self._length, REGRET_HORIZON)
        """The evaluations that the `regret` metric averages over."""

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per strategy, dataset and evaluation: `algorithm`, `best` and `regret`.

        `algorithm` is empty once the best is found. For `random`, `best` is the exact median
        over all orders and `regret` the exact mean.
        """
        traces = [trace for each in self._traces.values() for trace in each]
        picks = np.full((len(traces), self._length), None, dtype=object)
        for row, trace in zip(picks, traces, strict=True):
            row[: len(trace.picks)] = np.fromiter(trace.picks, object)
        return self._tidy(pd.Index(range(1, self._length + 1), name="evaluations")).assign(
            algorithm=picks.ravel(),
            best=self.history.sign * np.concatenate([self._fit(trace.best) for trace in traces]),
            regret=np.concatenate([self._fit(trace.regret) for trace in traces]),
        )

    @cached_property
    def timed_curves(self) -> pd.DataFrame:
        """The `regret` by strategy, dataset and `budget`, a share of the dataset's seconds."""
        if self.history.seconds is None:
            raise InputError("regret against seconds needs a history with seconds")
        if self.cut_short:
            raise InputError("regret against seconds needs whole searches; leave out max_evals")
        regrets = [_by_budget(trace) for each in self._traces.values() for trace in each]
        return self._tidy(pd.Index(BUDGETS, name="budget")).assign(regret=np.concatenate(regrets))

    @cached_property
    def random_bands(self) -> pd.DataFrame:
        """Quantiles of random search's best score, from bad luck to good, as dataset means."""
        mean = np.mean([[self._fit(curve) for curve in bands] for bands in self._bands], axis=0)
        index = pd.Index(range(1, self._length + 1), name="evaluations")
        return pd.DataFrame(self.history.sign * mean.T, index, list(BAND_LEVELS))

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """Each metric by strategy and dataset; NaN where it is undefined for a dataset."""
        rows = [self._measure(trace) for each in self._traces.values() for trace in each]
        index = pd.MultiIndex.from_product(
            [self.strategies, self.datasets], names=["strategy", "dataset"]
        )
        return pd.DataFrame(rows, index)

    def summary(self) -> pd.DataFrame:
        """Each strategy's mean metrics, and the population deviation of its AUMLC."""
        by_strategy = self.metrics.groupby("strategy", sort=False)
        table = by_strategy.mean()
        if "aumlc" in table:
            table["aumlc_std"] = by_strategy["aumlc"].std(ddof=0)
        return table

    def compare(
        self, baseline: str | None = None, metric: str = "regret", confidence: float = 0.95
    ) -> pd.DataFrame:
        """Each other strategy's metric minus the baseline's, paired by dataset.

        The baseline is the first strategy by default. `low` and `high` bound the mean `difference`.
        """
        baseline = self.strategies[0] if baseline is None else baseline
        if baseline not in self.strategies:
            raise InputError(
                f"{baseline!r} was not evaluated; {nearest(baseline, self.strategies)}"
            )
        if metric not in self.metrics:
            raise InputError(f"unknown metric {metric!r}; {nearest(metric, self.metrics)}")
        if not 0 < confidence < 1:
            raise InputError(f"confidence must be between 0 and 1, not {confidence!r}")
        by_dataset = self.metrics[metric].to_numpy().reshape(len(self.strategies), -1)
        values = dict(zip(self.strategies, by_dataset, strict=True))
        reference = values.pop(baseline)
        return pd.DataFrame(
            [
                paired_interval(each - reference, self._groups, confidence)
                for each in values.values()
            ],
            pd.Index(list(values), name="strategy"),
            ["difference", "low", "high"],
        )

    def plot(self, kind: PlotKind = "best", axes: Axes | None = None) -> Figure:
        """Draw the mean best score or regret against evaluations, or regret against seconds."""
        from activmetal.plots import curves, new_figure  # Matplotlib is slow to load.

        axes = axes or new_figure(6.4, 4.2).add_subplot()
        if kind == "best":
            curves.draw_best(axes, self.curves, self.random_bands, self.history.sign)
        elif kind == "regret":
            curves.draw_regret(axes, self.curves)
        elif kind == "seconds":
            curves.draw_timed_regret(axes, self.timed_curves)
        else:
            raise InputError(f"kind must be 'best', 'regret' or 'seconds', not {kind!r}")
        figure = axes.get_figure(root=True)
        assert figure is not None
        return figure

    def _measure(self, trace: Trace) -> dict[str, float]:
        values = {"regret": float(self._fit(trace.regret)[: self.horizon].mean())}
        if self.cut_short:
            return values
        if self.history.seconds is not None:
            values["timed_regret"] = float(_by_budget(trace)[np.isin(BUDGETS, TIME_BUDGETS)].mean())
        return values | {"evaluations_to_best": trace.picks_to_best, "aumlc": trace.aumlc}

    def _fit(self, curve: Floats) -> Floats:
        """A dataset with fewer candidates than the others stays at its last value."""
        return curve[np.minimum(np.arange(self._length), len(curve) - 1)]

    def _tidy(self, steps: pd.Index) -> pd.DataFrame:
        levels = [pd.Index(self.strategies, name="strategy"), self.datasets, steps]
        return pd.MultiIndex.from_product(levels).to_frame(index=False)


def _by_budget(trace: Trace) -> Floats:
    return (
        np.full(len(BUDGETS), np.nan) if trace.regret_by_budget is None else trace.regret_by_budget
    )
