"""What a fit ends with: the members that it chooses among its runs, trained on all rows."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from activmetal.history import Configuration
from activmetal.runners.run import Run
from activmetal.sklearn.losses import Array
from activmetal.sklearn.results import cv_results, leaderboard
from activmetal.sklearn.selection import select
from activmetal.sklearn.stretch import Stretch
from activmetal.sklearn.training import refit
from activmetal.sklearn.trials import Trial, Trials


@dataclass(frozen=True)
class Outcome:
    """What a fit found.

    Attributes:
        members: The weight and the trial of each chosen configuration, the heaviest first.
        score: Their validation score together.
        stretch: The calibration of their mean, if it has one.
        costs: The classes' costs, if they were tuned.
        results, board: Every run, as `cv_results_` and as `leaderboard_`.
    """

    members: dict[Hashable, tuple[float, Trial]]
    score: float
    stretch: Stretch | None
    costs: Array | None
    results: dict[str, Any]
    board: pd.DataFrame


def choose(runs: list[Run], trials: Trials, ensemble: bool) -> Outcome:
    """The ensemble of the finished runs, or the single best."""
    names = {
        run.algorithm: f"{run.algorithm['family']}-tuned{number}"
        for number, run in enumerate(runs, 1)
        if isinstance(run.algorithm, Configuration)
    }
    done = {
        names.get(run.algorithm, run.algorithm): trials.done[run.algorithm]
        for run in runs
        if run.algorithm in trials.done
    }
    results = cv_results(
        [replace(run, algorithm=names.get(run.algorithm, run.algorithm)) for run in runs]
    )
    for run, params in zip(runs, results["params"], strict=True):
        params.update(run.algorithm if run.algorithm in names else {})
    board, judge = leaderboard(results, "score"), trials.judge
    weights, score = pd.Series({board.index[0]: 1.0}), board["score"].iloc[0]
    predictions, stretch = done[board.index[0]].predictions, None
    if ensemble and len(done) > 1:
        offered = [trial.predictions for trial in done.values()]
        shares, mixed = select(offered, trials.target, trials.parts)
        if not (judge.foreign or trials.target.absolute):
            stretch = Stretch.of(mixed, trials.target, trials.plan.table.target)
            mixed = stretch(mixed)
        mixed_score = np.mean(judge.scores(mixed))
        if not judge.foreign or mixed_score > score:
            weights, score, predictions = pd.Series(shares, list(done)), mixed_score, mixed
    costs = None
    if judge.tunable:
        costs, decisions = judge.tune(predictions, trials.parts % 2 == 0)
        score = np.mean(judge.scores(predictions, decisions))
    weights = weights[weights > 0].sort_values(ascending=False, kind="stable")
    board["weight"] = weights.reindex(board.index, fill_value=0)
    members = {name: (weight, done[name]) for name, weight in weights.items()}
    return Outcome(members, float(score), stretch, costs, results, board)


def refit_members(
    outcome: Outcome, trials: Trials, deadline: float, threads: int, keep_folds: bool
) -> None:
    """Train each member on all rows, the heaviest first, as far as time allows."""
    table = trials.plan.table
    sizes = np.array([len(rows) for rows in table.training])
    table.training.append(np.arange(len(table)))
    for name, (weight, trial) in outcome.members.items():
        old, new = trial.bag, None
        if time.monotonic() + 0.85 * trials.refit_seconds([trial]) < deadline:
            new = refit(replace(old, effort=replace(old.effort, threads=threads)), table, deadline)
        # The early folds of a time series have seen too little to be worth keeping.
        folds = {at: model for at, model in old.models.items() if sizes[at] > 0.9 * sizes.max()}
        if new is None:
            new = replace(old, models=folds)
        elif keep_folds and old.recipe.learner.erratic:
            new = replace(new, models=folds | new.models)
        outcome.members[name] = weight, replace(trial, bag=new)
