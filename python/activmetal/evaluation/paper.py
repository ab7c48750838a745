"""The experiment of Sun-Hosoya, Guyon and Sebag (2018)."""

from collections.abc import Iterable, Mapping

import pandas as pd

from activmetal.evaluation.result import Evaluation
from activmetal.strategies import ActiveCofiRank, Landmarks, Strategy

HISTORIES = ("artificial", "statlog", "openml", "automl")

PUBLISHED = {
    "cofirank": ((0.91, 0.03), (0.802, 0.117), (0.96, 0.04), (0.84, 0.11)),
    "random": ((0.81, 0.05), (0.77, 0.05), (0.95, 0.03), (0.79, 0.07)),
    "median": ((0.7, 0.2), (0.798, 0.102), (0.95, 0.04), (0.82, 0.12)),
    "landmarks": ((0.88, 0.04), (0.795, 0.099), (0.92, 0.08), (0.83, 0.11)),
}
"""The paper's Table 2: the mean and deviation of AUMLC on each of `HISTORIES`."""


def strategies(losses: Iterable[str] = ()) -> dict[str, str | Strategy]:
    """The paper's four, then its two CofiRank strategies with each further loss."""
    chosen: dict[str, str | Strategy] = {name: name for name in PUBLISHED}
    for loss in losses:
        chosen[f"cofirank, {loss}"] = ActiveCofiRank(loss)
        chosen[f"landmarks, {loss}"] = Landmarks(loss)
    return chosen


def table(results: Mapping[str, Evaluation]) -> pd.DataFrame:
    """Measured AUMLC beside the published one, by strategy and history."""
    measured = pd.concat(
        {name: result.summary() for name, result in results.items()}, names=["history"]
    )
    published = pd.DataFrame(
        [
            (name, strategy, *cell)
            for strategy, row in PUBLISHED.items()
            for name, cell in zip(HISTORIES, row, strict=True)
        ],
        columns=["history", "strategy", "published", "published_std"],
    )
    return measured[["aumlc", "aumlc_std"]].join(published.set_index(["history", "strategy"]))
