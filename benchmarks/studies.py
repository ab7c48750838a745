"""regret@20 on nine tuning logs, each dataset held out in turn, beside the peers.

The peers' results are cached, and need the environment that tuners.py describes.
Each of their proposals is moved to the nearest candidate not yet tried.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from logs import ABOUT, Log, regrets
from scipy import stats
from tuners import CACHE, PEERS, Problem, cached, history_of, scores_of

import activmetal as am

TRIALS = 20
LISTED = [name for name in PEERS if name != "GPSampler"]


def nearest_untried(domain, configs, scores):
    points, tried = domain.encode(configs), np.zeros(len(configs), bool)

    def objective(config):
        distances = np.square(points - domain.encode([config])).sum(axis=1)
        pick = np.where(tried, np.inf, distances).argmin()
        tried[pick] = True
        return scores[pick]

    return objective


def of_peer(log, tuner):
    past = {dataset: log.study(dataset, logged=True) for dataset in log.runs.dataset.unique()}
    found = {}
    for seed, dataset in enumerate(log.held_out):
        configs, scores = log.study(dataset)
        problem = Problem(log.domain, nearest_untried(log.domain, configs, scores), configs, seed)
        others = [study for name, study in past.items() if name != dataset]
        found[dataset] = scores_of(tuner, problem, others, TRIALS)["scores"]
    return found


def of_ours(log, datasets):
    past = {dataset: log.study(dataset, logged=True) for dataset in log.runs.dataset.unique()}
    found = {}
    for dataset in datasets:
        history = history_of([study for name, study in past.items() if name != dataset])
        configs, scores = log.study(dataset)
        truth = dict(zip(map(am.Configuration, configs), scores, strict=True))
        search = am.Search(history, candidates=configs)
        found[dataset] = []
        for _ in range(TRIALS):
            config = search.ask()
            search.tell(config, truth[config])
            found[dataset].append(truth[config])
    return found


def mean_regret(log, found):
    curves = []
    for dataset, scores in found.items():
        every = log.runs.score[log.runs.dataset == dataset]
        if every.max() > every.median():
            curves.append(regrets(scores, every.max(), every.median()))
    return np.mean(curves)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, default=CACHE)
    parser.add_argument("--tuners", nargs="+", default=[*LISTED, "activmetal"])
    parser.add_argument(
        "--others", action="store_true", help="hold out the datasets not listed; activmetal only"
    )
    args = parser.parse_args()
    table = {}
    for log in map(Log, ABOUT):
        others = [name for name in log.runs.dataset.unique() if name not in log.held_out]
        if args.others and not others:
            continue
        table[log.name] = row = {}
        for name in ["activmetal"] if args.others else args.tuners:
            if name in PEERS:
                file = args.cache / "studies" / log.name / f"{name}.json"
                found = cached(file, partial(of_peer, log, PEERS[name]))
            else:
                found = of_ours(log, others if args.others else log.held_out)
            row[name] = mean_regret(log, found)
    table = pd.DataFrame(table).T.rename_axis("log")
    table.loc["geometric mean"] = stats.gmean(table)
    print(am.format_table(table, "markdown", decimals=3))
