"""Whether a history helps: a replay of bounded size, with the history and without it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from activmetal.arrays import Floats, Indices
from activmetal.evaluation.contents import duplicate_datasets, scored_pairs
from activmetal.evaluation.metrics import REGRET_HORIZON
from activmetal.evaluation.paired import CONFIDENCE
from activmetal.evaluation.replay import leave_one_out
from activmetal.evaluation.statistics import mean_interval
from activmetal.history import History
from activmetal.history.runs import Positions

# Beyond these sizes, a sample tells as much and keeps the answer to seconds.
SAMPLE_SHAPE, MAX_HELD_OUT = (500, 700), 100
# With parameters, each fold fits a surrogate to every run.
MODELLED_RUNS, MODELLED_PER_DATASET, MODELLED_HELD_OUT = 4000, 100, 20


@dataclass(frozen=True)
class Trial:
    """The default strategy against a baseline, by leave-one-out.

    Attributes:
        datasets: How many were held out.
        evaluations: How many the regret is the mean over.
        regret: That of the default strategy with the history.
        baseline_regret: That of the baseline.
        low: The lower end of the 95 % interval of their difference.
        high: Its upper end.
    """

    datasets: int
    evaluations: int
    regret: float
    baseline_regret: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """One of "better", "worse" and "unclear"."""
        return "better" if self.high < 0 else "worse" if self.low > 0 else "unclear"


def sample(history: History, seed: int = 0) -> History:
    """The runs with a score or a failure or, if they are many, those of the fullest part."""
    runs, generator = history.arrays, np.random.default_rng(seed)
    kept = runs.failed | ~np.isnan(runs.score)

    def fullest(places: Positions, size: int) -> tuple[Indices, Indices]:
        counts = np.bincount(places[kept], minlength=size)
        shuffled = generator.permutation(np.flatnonzero(counts))
        return shuffled[np.argsort(-counts[shuffled], kind="stable")], counts

    rows, sizes = fullest(runs.row, runs.shape[0])
    if history.has_params:
        rows = rows[sizes[rows].clip(max=MODELLED_PER_DATASET).cumsum() <= MODELLED_RUNS]
    kept &= np.isin(runs.row, rows[: SAMPLE_SHAPE[0]], kind="table")
    if history.has_params:
        drawn = generator.permutation(np.flatnonzero(kept))
        place = pd.Series(drawn).groupby(runs.row[drawn]).cumcount().to_numpy()
        kept[drawn[place >= MODELLED_PER_DATASET]] = False
    else:
        columns, _ = fullest(runs.column, runs.shape[1])
        kept &= np.isin(runs.column, columns[: SAMPLE_SHAPE[1]], kind="table")
    return history.take(kept).compact()


def trials(history: History, seed: int = 0) -> tuple[Trial | None, Trial | None]:
    """Against random search, and against the same search without a history.

    Both are None if fewer than three datasets have an algorithm that stands out. So is the
    second without parameters: a search among bare names without a history is random search.
    """
    # A dataset's twin would give the answer away.
    history = history.without(name for _, *twins in duplicate_datasets(history) for name in twins)
    pairs = scored_pairs(history)
    scores = pd.Series(history.sign * pairs.score).groupby(pairs.row)
    stands_out = scores.max() > scores.median()
    usable = history.datasets[stands_out.index[stands_out]]
    if len(usable) < 3:
        return None, None
    most = MODELLED_HELD_OUT if history.has_params else MAX_HELD_OUT
    held_out = usable[np.random.default_rng(seed).permutation(len(usable))[:most]]
    replay = partial(leave_one_out, history, datasets=held_out, max_evals=REGRET_HORIZON, seed=seed)
    result = replay(["random", "auto"])
    random, regret = result.observations().to_numpy().T

    def against(baseline: Floats) -> Trial:
        gaps = (regret - baseline)[:, None]
        _, (low,), (high,) = mean_interval(gaps, np.arange(len(gaps)), CONFIDENCE)
        means = float(regret.mean()), float(baseline.mean())
        return Trial(len(gaps), result.horizon, *means, float(low), float(high))

    if not history.has_params:
        return against(random), None
    alone = replay(["auto"], past=history.without(history.datasets))
    return against(random), against(alone.observations()["auto"].to_numpy())
