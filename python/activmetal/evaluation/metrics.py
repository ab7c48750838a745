"""How good a search was on one held-out row. Larger scores are better.

`row` holds the row's known scores, and `best` the best score after each pick.
"""

import numpy as np
import numpy.typing as npt

from activmetal.arrays import Floats

REGRET_HORIZON = 20
TIME_BUDGETS = np.array([0.005, 0.01, 0.02, 0.05, 0.1, 0.2])
"""The shares of a row's total seconds that timed regret averages over."""
NEGLIGIBLE = 1e-20


def aumlc(best: Floats, row: Floats, first_median_pick: float) -> float:
    """The area under a whole meta-learning curve; NaN if the row's maximum is its floor."""
    floor = min(float(np.median(row)), first_median_pick)
    if row.max() == floor:
        return np.nan
    return float(np.trapezoid(best - floor) / (len(best) * (row.max() - floor)))


def regret(scores: Floats, row: Floats) -> Floats:
    """0 at the row's maximum, 1 at its median and below; NaN if those two are equal."""
    span = row.max() - np.median(row)
    capped: Floats = np.minimum(1, (row.max() - scores) / (span or np.nan))
    return capped


def regret_by_budget(regrets: Floats, seconds: Floats, budgets: Floats) -> Floats:
    """For runs made in this order, the least regret among those finished within each budget."""
    least = np.minimum.accumulate(np.append(1.0, regrets))
    return least[np.searchsorted(np.cumsum(seconds), budgets, side="right")]


class RandomSearch:
    """The exact distribution of the best of t uniform picks, for t = 1, 2, ..."""

    def __init__(self, row: Floats) -> None:
        self.ordered = np.sort(row)

    def curves(
        self, values: Floats, levels: npt.ArrayLike, picks: int | None = None
    ) -> tuple[Floats, Floats]:
        """The mean of `values` (one per sorted score) at the best pick, and score quantiles."""
        n = len(self.ordered)
        picks = min(n, picks or n)
        # A hair lower, so that rounding cannot push an exact half to the upper value.
        levels = np.asarray(levels) - 1e-12
        means, positions = np.empty(picks), np.empty((len(levels), picks), dtype=np.intp)
        at_most, count = np.ones(n), np.arange(1.0, n + 1)
        steps = np.append(np.diff(values), 0.0)
        for t in range(picks):
            # The chance that all t + 1 picks are among the `count` lowest scores.
            at_most *= np.maximum(count - t, 0) / (n - t)
            means[t] = values[-1] - at_most @ steps
            positions[:, t] = n - len(at_most) + at_most.searchsorted(levels)
            # Chances only fall. Dropping the negligible ones turns n² steps into n log n.
            first = at_most.searchsorted(NEGLIGIBLE)
            at_most, count, steps = at_most[first:], count[first:], steps[first:]
        return means, self.ordered[positions]

    def picks_to_best(self) -> float:
        """The expected number of picks until the first of the best scores."""
        winners = np.count_nonzero(self.ordered == self.ordered[-1])
        return float((len(self.ordered) + 1) / (winners + 1))
