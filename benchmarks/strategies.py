"""The default strategy against the baselines: by evaluations, by seconds, and with holes.

Prints the tables of docs/benchmarks.md and draws its figures. Takes about five CPU minutes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from suite import geometric_mean, heavy_tailed, print_markdown, suite

import activmetal as am
from activmetal import plots
from activmetal.plots.curves import draw_lines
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
RIVALS = ["cofirank", "range portfolio", "portfolio"]


class CheapestFirst:
    def start(self, task):
        priority = -pd.DataFrame(task.seconds).median().to_numpy()
        return lambda progress: priority


def table_of(results, metric="regret"):
    table = pd.DataFrame({name: result.summary()[metric] for name, result in results.items()}).T
    table.loc["geometric mean"] = geometric_mean(table)
    return table.rename_axis("history")


def mean_curves(result):
    return result.curves.pivot_table("regret", "evaluations", "strategy", sort=False)


def evaluations_to_match(result):
    """As a share of each baseline's min(20, columns / 2), or of the fewer that it needs itself."""
    curves = mean_curves(result)
    goals = curves.loc[min(20, result.history.scores.shape[1] // 2)]

    def needed(name, goal):
        reached = curves.index[curves[name] <= goal + 1e-12]
        return reached[0] if len(reached) else np.nan

    return {
        name: (needed("auto", goal), needed(name, goal))
        for name, goal in goals.drop("auto").items()
    }


def by_evaluations(histories, jobs):
    results = {
        name: am.leave_one_out(history, STRATEGIES, jobs, max_evals=40)
        for name, history in histories.items()
    }
    table = table_of(results)
    table["auto / best rival"] = table["auto"] / table[RIVALS].min(axis=1)
    print("regret@20. Target: 0.087, goal 0.076; no ratio above 1.1.\n")
    print_markdown(table)
    return results


def print_matches(results):
    pairs = pd.DataFrame({name: evaluations_to_match(each) for name, each in results.items()}).T
    table = pairs.map(lambda pair: f"{pair[0]} / {pair[1]}").astype(object)
    table.loc["geometric mean"] = geometric_mean(pairs.map(lambda pair: pair[0] / pair[1]))
    print("Evaluations to the baseline's regret: auto's / its own. Goal: 0.5 of the portfolio.\n")
    print_markdown(table.rename_axis("history"), 2)


def by_seconds(histories, jobs):
    strategies = {name: name for name in ("random", "cofirank", "portfolio")}
    strategies |= {"cheapest first": CheapestFirst(), "auto": "auto"}
    results = {
        name: am.leave_one_out(history, strategies, jobs, cost="seconds")
        for name, history in histories.items()
        if history.seconds is not None
    }
    print("Timed regret. Target: 0.110, goal 0.093.\n")
    print_markdown(table_of(results, "timed_regret"), 3)
    return results


def with_holes(histories, complete, jobs):
    rows = {0: table_of(complete).iloc[-1]}
    for percent in (50, 80):
        results = {
            name: am.leave_one_out(history, STRATEGIES, jobs, max_evals=20, hide=percent / 100)
            for name, history in histories.items()
        }
        rows[percent] = table_of(results).iloc[-1]
    table = pd.DataFrame(rows).T.rename_axis("% hidden")
    print("regret@20 with part of each history hidden. Target: auto is lowest.\n")
    print_markdown(table)
    figure = plots.new_figure(6.0, 3.8)
    axes = figure.add_subplot(xlabel="% of the history hidden", ylabel="regret@20, 12 histories")
    draw_lines(axes, table, marker="o")
    axes.set(xscale="linear", xticks=list(rows), xlim=(-3, 112), ylim=(0, None))
    plots.save(figure, FIGURES / "holes.png")


def draw_headline(evaluated, timed):
    figure = plots.new_figure(10.4, 3.8)
    left, right = figure.subplots(1, 2)
    horizon = pd.RangeIndex(1, 21)
    curves = [mean_curves(result).reindex(horizon).ffill() for result in evaluated.values()]
    draw_lines(left, (sum(curves) / len(curves)).drop(columns="range portfolio"))
    left.set(
        xlabel="evaluations", ylabel="mean regret", title="12 public histories", ylim=(0, None)
    )
    curves = [
        r.timed_curves.pivot_table("regret", "budget", "strategy", sort=False)
        for r in timed.values()
    ]
    mean = sum(curves) / len(curves)
    draw_lines(right, mean.set_axis(100 * mean.index))
    right.set(
        xlabel="% of the seconds that all runs take", title="the 2 with run times", ylim=(0, None)
    )
    plots.save(figure, FIGURES / "regret.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    jobs = parser.parse_args().jobs
    histories = suite()
    evaluated = by_evaluations(histories, jobs)
    print_matches(evaluated)
    draw_headline(evaluated, by_seconds(histories, jobs))
    with_holes(histories, evaluated, jobs)
    print("Outside the suite. No constant was chosen on the last two.\n")
    others = heavy_tailed() | {
        name: am.load_history(name) for name in ("classification", "regression")
    }
    by_evaluations(others, jobs)
    by_seconds(others, jobs)
