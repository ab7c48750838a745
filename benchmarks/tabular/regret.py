"""How soon the shipped histories find a good configuration, on datasets that they lack.

    python benchmarks/tabular/regret.py

The first run cross-validates the whole catalogue on each dataset, in about eight CPU minutes. Later
runs replay those tables in seconds. No figure depends on wall-clock time.
"""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
from predictions import CACHE, METRICS, Problem, cross_validate, markdown, tabulate
from scipy.special import comb
from sources import SET_ASIDE, train_and_test
from threadpoolctl import threadpool_limits

from activmetal import Search
from activmetal.sklearn.columns import Columns
from activmetal.sklearn.experience import history_for

EVALS, CLOSE, MOST_ROWS, RANDOM_DRAWS = 10, 0.05, 2500, 10


def regrets(scores):
    """0 for the best configuration, and 1 for the median one or worse."""
    return ((scores.max() - scores) / (scores.max() - scores.median())).clip(upper=1).fillna(1)


def expected_of_random(regret):
    """The k-th best is the best of a draw when all the others come from below it."""
    below = np.arange(len(regret))[::-1]
    return comb(below, EVALS - 1) @ np.sort(regret) / comb(len(regret), EVALS)


def picks(history, table, **options):
    search = Search(history, **options)
    while (name := search.ask()) is not None:
        score, seconds = table.loc[name]
        search.fail(name) if np.isnan(score) else search.tell(name, score, seconds)
    return [run.algorithm for run in search.runs]


def time_share(order, table):
    """The share of all the seconds that has been spent when the regret is first small."""
    spent = table["seconds"].fillna(0)[order].cumsum()
    return spent[regrets(table["score"])[order] <= CLOSE].iloc[0] / spent.iloc[-1]


@joblib.Memory(CACHE, verbose=0).cache
def test_score(task, name, configuration):
    X, X_test, y, y_test = train_and_test(task, name)
    X, y = X[:MOST_ROWS], y[:MOST_ROWS]
    problem = Problem.of(task, X, y)
    labels = np.searchsorted(np.unique(y), y_test) if task == "classification" else y_test
    matrix = np.vstack([problem.matrix, Columns().fit(X).transform(X_test)])
    problem = replace(problem, matrix=matrix)
    predictions = problem.predict(configuration, np.arange(len(X)), np.arange(len(X), len(matrix)))
    return METRICS[task]["scores"](np.asarray(labels), predictions)


def measure(task, name):
    X, _, y, _ = train_and_test(task, name)
    problem = Problem.of(task, X[:MOST_ROWS], y[:MOST_ROWS])
    folds = problem.folds()
    results = cross_validate(f"set-aside-{name}", problem, folds)
    table = tabulate(problem, folds, results, METRICS[task]["scores"])
    classes = y.nunique() if task == "classification" else 0
    history = history_for(task, None, len(folds[0][0]), len(folds), classes)
    regret, ours = regrets(table["score"]), picks(history, table)[:EVALS]
    draws = [np.random.default_rng(seed).permutation(table.index) for seed in range(200)]

    def tested(names):
        return test_score(task, name, table["score"][names].idxmax())

    return {
        "regret": regret[ours].min(),
        "regret, random": expected_of_random(regret),
        "time share": time_share(picks(history, table, cost="seconds"), table),
        "time share, random": np.mean([time_share(draw, table) for draw in draws]),
        "test": tested(ours),
        "test, random": np.mean([tested(draw[:EVALS]) for draw in draws[:RANDOM_DRAWS]]),
        "test, exhaustive": tested(table.index),
    }


def main():
    with threadpool_limits(1):
        rows = {name: measure(task, name) for task in SET_ASIDE for name in SET_ASIDE[task]}
    table = pd.DataFrame(rows).T
    mean, median = table.mean(), table.median()
    print(markdown(pd.concat([table, pd.DataFrame({"mean": mean, "median": median}).T]), "Dataset"))
    figures = {
        f"Regret after {EVALS} evaluations, over that of random search": (
            mean["regret"] / mean["regret, random"],
            "at most 0.5",
        ),
        f"Share of the exhaustive time to regret {CLOSE}, mean": (mean["time share"], "0.1"),
        f"Share of the exhaustive time to regret {CLOSE}, median": (median["time share"], "0.1"),
    }
    print(markdown(pd.DataFrame(figures, index=["Measured", "Target"]).T, "Figure"))


if __name__ == "__main__":
    main()
