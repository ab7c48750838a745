"""The default strategy against the baselines: by evaluations, by seconds, with holes, by features.

Prints the tables of docs/benchmarks/strategies.md and draws its figure. All parts together take
about ten CPU minutes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from suite import featured, heavy_tailed, print_markdown, shipped, suite, timed

import activmetal as am
from activmetal import plots
from activmetal.strategies import Portfolio

FIGURES = Path(__file__).resolve().parents[1] / "docs" / "figures"
STRATEGIES = {
    "random": "random",
    "median": "median",
    "cofirank": "cofirank",
    "range portfolio": Portfolio("range"),
    "portfolio": "portfolio",
    "auto": "auto",
}


class CheapestFirst:
    def start(self, task):
        priority = -pd.DataFrame(task.seconds).median().to_numpy()
        return lambda progress: priority


def cheap_are_good(history):
    """The same scores, with the columns of times dealt out so that better means quicker."""
    by_score = (history.sign * history.scores).rank(axis=1, pct=True).mean().rank(method="first")
    by_time = np.argsort(-history.seconds.rank(axis=1, pct=True).mean().to_numpy())
    seconds = history.seconds.to_numpy()[:, by_time[by_score.to_numpy(int) - 1]]
    return am.History(history.scores, history.direction, seconds)


def evaluations(strategies, jobs):
    result = am.leave_one_out(suite(), strategies, jobs, max_evals=20, unit="history")
    print_markdown(result.by_history(), 3)
    if len(strategies) > 1:
        print_markdown(result.tests(baseline="auto"))
        plots.save(result.plot(), FIGURES / "regret.png")


def others(strategies, jobs):
    result = am.leave_one_out(heavy_tailed() | shipped(), strategies, jobs, max_evals=20)
    print_markdown(result.by_history(), 3)


def seconds(strategies, jobs):
    strategies = {"cheapest first": CheapestFirst()} | strategies
    small = {name: each for name, each in (timed() | shipped()).items() if len(each.datasets) <= 50}
    dealt = {f"{name}, cheap are good": cheap_are_good(each) for name, each in small.items()}
    for histories in (timed(), shipped() | dealt):
        result = am.leave_one_out(histories, strategies, jobs, cost="seconds")
        print_markdown(result.by_history("timed_regret"), 3)


def holes(strategies, jobs):
    rows = {
        share: am.leave_one_out(suite(), strategies, jobs, max_evals=20, hide=share).by_history()
        for share in (0.5, 0.8)
    }
    print_markdown(pd.concat(rows, names=["hidden"]).xs("geometric mean", level=1), 3)


def features(strategies, jobs):
    rows = {}
    for name, history in featured().items():
        plain = am.History(history.scores, history.direction)
        for label, each in (("without", plain), ("with", history)):
            result = am.leave_one_out(each, ["auto"], jobs, max_evals=20)
            first = result.curves.query("evaluations == 1").regret.mean()
            rows[name, label] = {"first pick": first, "regret@20": result.summary().regret.item()}
    print_markdown(pd.DataFrame(rows).T.rename_axis(["log", "features"]), 3)


PARTS = {part.__name__: part for part in (evaluations, others, seconds, holes, features)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--strategies", nargs="+", choices=STRATEGIES, default=STRATEGIES)
    parser.add_argument("--jobs", type=int, default=-1)
    args = parser.parse_args()
    for part in args.parts:
        print(f"## {part}\n")
        PARTS[part]({name: STRATEGIES[name] for name in args.strategies}, args.jobs)
