"""Optuna's TPE, FLAML's portfolio and Syne Tune's ZeroShot, through the same replay as ours.

Run it in an environment of its own:
    pip install . optuna 'flaml[automl]' syne-tune huggingface_hub
It holds out at most 40 seeded datasets of each history, and takes about eight CPU minutes.
"""

import argparse
import contextlib
import io
import logging

import numpy as np
import pandas as pd
from strategies import FIGURES
from suite import print_markdown, suite

import activmetal as am
from activmetal import plots
from activmetal.evaluation.statistics import mean_interval

MOST_ROWS = 40


def filled(task):
    """The candidates' scores. Both portfolios fail on holes, so those get the column's median."""
    frame = pd.DataFrame(task.scores).loc[:, task.candidates]
    return frame.fillna(frame.median()).fillna(frame.min(axis=None))


def only(column, task):
    return (np.arange(len(task.candidates)) == column).astype(float)


class OptunaTPE:
    """One categorical parameter. A repeated choice is answered from memory and costs nothing."""

    def start(self, task):
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        study = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.TPESampler(seed=task.seed)
        )
        choices = np.flatnonzero(task.candidates).tolist()
        waiting = []

        def policy(progress):
            for _ in range(20):
                for trial in waiting:
                    study.tell(trial, progress.scores[trial.params["algorithm"]])
                waiting[:] = [study.ask()]
                column = waiting[0].suggest_categorical("algorithm", choices)
                if progress.open[column]:
                    return only(column, task)
            return np.random.default_rng(task.seed).random(len(task.candidates))

        return policy


class FlamlPortfolio:
    """On regrets scaled by each row's range. When its list ends, the best medians follow."""

    def start(self, task):
        from flaml.default.greedy import construct_portfolio

        gaps = (scores := filled(task)).rsub(scores.max(axis=1), axis=0)
        regrets = gaps.div(gaps.max(axis=1), axis=0).dropna()
        # It fails when fewer than two are left, so add hopeless ones.
        regrets = regrets.reindex(columns=[*regrets, -1, -2], fill_value=2.0)
        with contextlib.redirect_stdout(io.StringIO()):
            order = construct_portfolio(regrets.T, None, regret_bound=0.01)
        order = [column for column in order if column >= 0]
        priority = np.zeros(len(task.candidates))
        priority[order] = np.arange(len(order), 0, -1)
        return lambda progress: priority


class SyneTuneZeroShot:
    def start(self, task):
        from syne_tune.config_space import choice
        from syne_tune.optimizer.schedulers.transfer_learning import zero_shot

        logging.getLogger(zero_shot.__name__).setLevel(logging.ERROR)
        scores = filled(task)
        space = {"algorithm": choice(scores.columns.tolist())}
        settings = pd.DataFrame({"algorithm": scores.columns})
        evaluations = {
            str(index): zero_shot.TransferLearningTaskEvaluations(
                space, settings, ["score"], row.reshape(-1, 1, 1, 1)
            )
            for index, row in enumerate(scores.to_numpy())
        }
        searcher = zero_shot.ZeroShotTransfer(
            space, "score", evaluations, do_minimize=False, random_seed=task.seed
        )
        return lambda progress: only(searcher.get_config()["algorithm"], task)


PEERS = {
    "Optuna TPE": OptunaTPE(),
    "FLAML portfolio": FlamlPortfolio(),
    "Syne Tune ZeroShot": SyneTuneZeroShot(),
}


def draw(differences):
    figure = plots.new_figure(10.4, 3.9)
    figure.supxlabel(
        "the peer's regret@20 minus ours, with the paired 95 % interval", size="medium"
    )
    for peer, axes in zip(PEERS, figure.subplots(1, len(PEERS), sharey=True), strict=True):
        rows = differences.xs(peer, level="strategy")[::-1]
        axes.errorbar(rows.difference, rows.index, xerr=rows.high - rows.difference, fmt="o", ms=4)
        axes.axvline(0, color="grey", lw=1)
        axes.set_title(peer)
        axes.spines[["top", "right"]].set_visible(False)
    plots.save(figure, FIGURES / "peers.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    jobs = parser.parse_args().jobs
    strategies = {"auto": "auto", **PEERS}
    results = am.leave_one_out(suite(), strategies, jobs, datasets=MOST_ROWS, max_evals=20)
    print_markdown(results.by_history(), 3)
    means = am.Comparison(results, "history").observations()
    logs = np.log(means[list(PEERS)].div(means["auto"], axis=0)).to_numpy()
    ratios = np.exp(mean_interval(logs, np.arange(len(logs)), 0.95)).T
    for peer, (ratio, low, high) in zip(PEERS, ratios, strict=True):
        print(f"{peer}: {ratio:.2f} times our regret ({low:.2f} to {high:.2f}, paired by history)")
    differences = pd.concat(
        {name: result.compare("auto") for name, result in results.items()}, names=["history"]
    )
    print_markdown(differences, 3)
    draw(differences)
