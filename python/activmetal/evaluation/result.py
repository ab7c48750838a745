"""What leave-one-out found on one history, as tidy tables."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from activmetal.arrays import Floats
from activmetal.errors import InputError
from activmetal.evaluation.fold import BAND_LEVELS, BUDGETS, Trace, stretched
from activmetal.evaluation.metrics import REGRET_HORIZON, TIME_BUDGETS
from activmetal.evaluation.paired import Paired, PlotKind, number_observations, summarize
from activmetal.evaluation.splits import is_matrix
from activmetal.history import History

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Evaluation(Paired):
    """The result of `leave_one_out` on one history. Scores are in the history's units.

    Attributes:
        history: The one replayed.
        groups: Each held-out dataset's group, or None where it stands alone.
        seeds: Each dataset was searched with each of them. `metrics` has their mean.
        metrics_by_seed: The metrics by strategy, dataset and seed.
        max_evals: Where the searches were ended, or None if they were whole.
        cut_short: Whether they were ended, so that only regret is measured.
        horizon: The evaluations that the `regret` metric averages over.
    """

    def __init__(
        self,
        history: History,
        groups: pd.Series[Any],
        seeds: Sequence[int],
        traces: dict[str, list[Trace]],
        random_bands: Sequence[Floats],
        max_evals: int | None,
    ) -> None:
        self.history, self.groups, self.seeds = history, groups, tuple(seeds)
        self.strategies, self.datasets = tuple(traces), groups.index.rename("dataset")
        self._observation = number_observations(groups.tolist())
        self._traces, self._random_bands = traces, random_bands
        self.max_evals, self.cut_short = max_evals, max_evals is not None
        self._length = max_evals or len(history.algorithms)
        self.horizon = min(self._length, REGRET_HORIZON)
        if not is_matrix(history):  # No dataset has nearly all the algorithms.
            self._length = max(self.horizon, *(bands.shape[1] for bands in random_bands))
        levels = [self.strategies, self.datasets, self.seeds]
        index = pd.MultiIndex.from_product(levels, names=["strategy", "dataset", "seed"])
        self.metrics_by_seed = pd.DataFrame(list(map(self._measure, self._each_trace())), index)
        self.metrics = pd.DataFrame(
            self._over_seeds(self.metrics_by_seed.to_numpy(float)),
            index[:: len(seeds)].droplevel("seed"),
            self.metrics_by_seed.columns,
        )

    def __repr__(self) -> str:
        return f"<Evaluation of {', '.join(self.strategies)} on {len(self.datasets)} datasets>"

    @cached_property
    def curves(self) -> pd.DataFrame:
        """A row per strategy, dataset and evaluation: `algorithm`, `best` and `regret`.

        `algorithm` is empty once the best is found. For `random`, `best` is the exact median
        over all orders and `regret` the exact mean. With several seeds there is a column `seed`.
        """
        traces = self._each_trace()
        picks = np.full((len(traces), self._length), None, dtype=object)
        for row, trace in zip(picks, traces, strict=True):
            row[: len(trace.picks)] = np.fromiter(trace.picks, object)
        return self._tidy(self._evaluations).assign(
            algorithm=picks.ravel(),
            best=self.history.sign * self._stack([trace.best for trace in traces]).ravel(),
            regret=self._stack([trace.regret for trace in traces]).ravel(),
        )

    @cached_property
    def timed_curves(self) -> pd.DataFrame:
        """The `regret` by strategy, dataset and `budget`, a share of the dataset's seconds."""
        self._require_times()
        regrets = np.concatenate([trace.regret_by_budget for trace in self._each_trace()])
        return self._tidy(pd.Index(BUDGETS, name="budget")).assign(regret=regrets)

    @cached_property
    def random_bands(self) -> pd.DataFrame:
        """Quantiles of random search's best score, from bad luck to good, as dataset means."""
        mean = self.history.sign * self._mean(self._random_bands)
        return pd.DataFrame(mean.T, self._evaluations, list(BAND_LEVELS))

    def summary(self) -> pd.DataFrame:
        """Each strategy's mean metrics, and the population deviation of its AUMLC."""
        return summarize(self.metrics)

    def plot(
        self,
        kind: PlotKind = "best",
        axes: Axes | None = None,
        confidence: float | None = None,
        metric: str = "regret",
    ) -> Figure:
        """Draw the mean curves, or the mean ranks.

        Args:
            kind: "best" or "regret" against evaluations, regret against "seconds", or "ranks"
                for a critical-difference diagram.
            axes: Where to draw; by default on a new figure.
            confidence: Of the bands around regret, which have none by default, or of the
                diagram's tests, where it is 0.95 by default.
            metric: What the diagram ranks by.
        """
        if kind != "best":
            return self._plot(kind, axes, confidence, metric)
        from activmetal.plots import curves, figure_of, new_figure  # Matplotlib is slow to load.

        axes = axes or new_figure(6.4, 4.2).add_subplot()
        means = {name: self._mean([t.best for t in each]) for name, each in self._traces.items()}
        lines = self.history.sign * pd.DataFrame(means, self._evaluations)
        curves.draw_best(axes, lines, self.random_bands, self.history.sign)
        return figure_of(axes)

    def _regrets(self, strategy: str) -> Floats:
        return self._over_seeds(self._stack([trace.regret for trace in self._traces[strategy]]))

    def _timed_regrets(self, strategy: str) -> Floats:
        self._require_times()
        return self._over_seeds(np.array([t.regret_by_budget for t in self._traces[strategy]]))

    def _require_times(self) -> None:
        if not self.history.timed:
            raise InputError("regret against seconds needs a history with seconds")
        if self.cut_short:
            raise InputError("regret against seconds needs whole searches; leave out max_evals")

    def _measure(self, trace: Trace) -> dict[str, float]:
        values = {"regret": float(stretched(trace.regret, self.horizon).mean())}
        if self.cut_short:
            return values
        if self.history.timed:
            counted = np.isin(BUDGETS, TIME_BUDGETS)
            values["timed_regret"] = float(trace.regret_by_budget[counted].mean())
        return values | {"evaluations_to_best": trace.picks_to_best, "aumlc": trace.aumlc}

    def _each_trace(self) -> list[Trace]:
        return [trace for each in self._traces.values() for trace in each]

    def _over_seeds(self, rows: Floats) -> Floats:
        """AUMLC's floor moves with what a seed hides, so some seeds may lack a value."""
        means = pd.DataFrame(rows).groupby(np.arange(len(rows)) // len(self.seeds)).mean()
        return np.asarray(means, float)

    def _stack(self, curves: Sequence[Floats]) -> Floats:
        return np.array([stretched(curve, self._length) for curve in curves])

    def _mean(self, curves: Sequence[Floats]) -> Floats:
        total = sum(stretched(curve, self._length) for curve in curves)
        return np.asarray(total / len(curves), float)

    @property
    def _evaluations(self) -> pd.Index[int]:
        return pd.RangeIndex(1, self._length + 1, name="evaluations")

    def _tidy(self, steps: pd.Index[Any]) -> pd.DataFrame:
        seeds = [pd.Index(self.seeds, name="seed")] if len(self.seeds) > 1 else []
        levels = [pd.Index(self.strategies, name="strategy"), self.datasets, *seeds, steps]
        return pd.MultiIndex.from_product(levels).to_frame(index=False)
