"""Choose constants for the default strategy, and measure that choice on held-out histories.

Settings are drawn from wide ranges and replayed on every history. The choice is the centre of the
best quarter, so that no lucky setting wins. Each history is then searched with the choice made
without it. Takes about 20 CPU minutes.
"""

import argparse
from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.stats import qmc
from suite import geometric_mean, heavy_tailed, print_markdown, suite

import activmetal as am
from activmetal.strategies import Auto
from activmetal.strategies.auto import Constants

RANGES = {
    "order": (0.5, 4.0),
    "level": (0.4, 2.5),
    "sharpness": (1.0, 4.0),
    "need": (0.8, 4.0),
    "novelty": (0.2, 1.2),
    "lead": (0.15, 1.5),
    "growth": (0.05, 0.6),
}
MOST_ROWS = 160


def constants_at(point):
    """A point of the cube [-1, 1]^7, spread over the ranges on a log scale."""
    low, high = np.log(list(RANGES.values())).T
    values = np.exp(low + (point + 1) / 2 * (high - low)).round(2)
    return Constants(**dict(zip(RANGES, values.tolist(), strict=True)))


def replay(history, settings, metric, **options):
    strategies = {str(number): Auto(each) for number, each in enumerate(settings)}
    return am.leave_one_out(history, strategies, **options).summary()[metric].to_numpy()


def choose(points, regrets):
    best = np.argsort(geometric_mean(regrets.to_numpy(), axis=1))[: len(points) // 4]
    return constants_at(points[best].mean(axis=0))


def tune_gain(histories, headline, jobs):
    points = 2 * qmc.Sobol(len(RANGES), rng=0).random(128) - 1
    settings = [constants_at(point) for point in points]
    options = {"max_evals": 20, "n_jobs": jobs}
    regrets = pd.DataFrame()
    for name, history in histories.items():
        regrets[name] = replay(history, settings, "regret", datasets=MOST_ROWS, **options)
    held_out = {}
    for name in headline:
        chosen = choose(points, regrets.drop(columns=name))
        held_out[name] = replay(histories[name], [chosen], "regret", **options)[0]
    report("regret@20", held_out)
    return choose(points, regrets)


def report(metric, held_out):
    column = pd.Series(held_out, name=f"{metric}, tuned without it").rename_axis("history")
    column["geometric mean"] = geometric_mean(column)
    print_markdown(column.to_frame())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    jobs = parser.parse_args().jobs
    headline = suite()
    constants = tune_gain(headline | heavy_tailed(), headline, jobs)
    print("Chosen on all histories:", asdict(constants))
