"""The one-line change, end to end: `ActiveSampler` in place of `TPESampler` in Optuna's own loop.

    python benchmarks/optuna_sampler.py regret
    python benchmarks/optuna_sampler.py overhead

The objectives are made up and define-by-run. Each dataset draws its own optima and its own
differences between branches, so the best branch is not always the same.
"""

import argparse
import math
import time

import numpy as np
import optuna
import pandas as pd
from optuna.samplers import RandomSampler, TPESampler

from activmetal.optuna import ActiveSampler, history_from_studies

PAST_STUDIES, PAST_TRIALS, TRIALS, STEPS = 8, 40, 50, 9


def share(trial, name, low, high):
    """A log-scaled parameter, as its place from 0 to 1."""
    return math.log(trial.suggest_float(name, low, high, log=True) / low) / math.log(high / low)


def models(trial, z):
    """A choice of four models, one with a further choice."""
    model = trial.suggest_categorical("model", ["svm", "forest", "boosting", "knn"])
    if model == "svm":
        c = share(trial, "C", 1e-3, 1e3) - 0.7 - z[0]
        if trial.suggest_categorical("kernel", ["rbf", "poly"]) == "poly":
            return 0.2 + z[1] + c**2 + 0.05 * abs(trial.suggest_int("degree", 2, 5) - 3)
        gamma = share(trial, "gamma", 1e-5, 10) - 0.4 - z[2]
        return 0.05 + z[1] + 2 * (c + gamma) ** 2 + gamma**2
    if model == "forest":
        features = trial.suggest_float("features", 0.05, 1, step=0.05) - 0.4 - z[3]
        return 0.15 + z[4] + 0.3 * features**2 + trial.suggest_int("leaf", 1, 50, log=True) / 200
    if model == "boosting":
        rate = share(trial, "rate", 1e-3, 1) - 0.6 - z[5]
        return z[6] + 3 * rate**2 + (trial.suggest_int("depth", 1, 12) / 12 - 0.5 - z[7]) ** 2
    return 0.3 + z[8] + trial.suggest_int("k", 1, 49, step=2) / 200


def network(trial, z):
    """A width for each of up to four layers, and an optimiser with parameters of its own."""
    layers = trial.suggest_int("layers", 1, 4)
    widths = [trial.suggest_int(f"width{i}", 8, 512, log=True) for i in range(layers)]
    loss = 0.05 * (layers - 2.7 - 5 * z[0]) ** 2 + np.mean((np.log2(widths) / 9 - 0.8 - z[1]) ** 2)
    rate = share(trial, "rate", 1e-5, 1)
    if trial.suggest_categorical("optimiser", ["adam", "sgd"]) == "sgd":
        momentum = trial.suggest_float("momentum", 0, 1)
        loss += 0.1 + z[2] + 3 * (rate + 0.2 * momentum - 0.85 - z[3]) ** 2 + 0.1 * (1 - momentum)
    else:
        loss += 3 * (rate - 0.4 - z[3]) ** 2
    return loss + (trial.suggest_float("dropout", 0, 0.8) - 0.2 - z[4]) ** 2


def conditions(trial, z):
    """Parameters that hang on a threshold, and on two choices at once."""
    rate, decay = share(trial, "rate", 1e-4, 1), share(trial, "decay", 1e-6, 1)
    loss = 2 * (rate - 0.7 - z[0]) ** 2 + (decay - 0.3 - z[1]) ** 2
    if rate > 0.6:
        loss += 0.5 * (trial.suggest_float("warmup", 0, 1) - 0.3 - z[2]) ** 2
    solver = trial.suggest_categorical("solver", ["a", "b", "c"])
    penalty = trial.suggest_categorical("penalty", ["l1", "l2", "both"])
    if solver == "c" and penalty == "both":
        return loss + (trial.suggest_float("ratio", 0, 1) - 0.6 - z[3]) ** 2
    return loss + 0.1 + z[4 + "abc".index(solver)] / 2 + 0.05 * (penalty == "l1")


def pruned(trial, z):
    """The network, with a learning curve and the median pruner."""
    loss = network(trial, z)
    for step in range(STEPS):
        trial.report(loss + 1 / (1 + step), step)
        if trial.should_prune():
            raise optuna.TrialPruned
    return loss


def tune(objective, dataset, sampler, trials):
    z = np.random.default_rng(dataset).normal(0, 0.1, 9)
    study = optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: objective(trial, z), trials)
    return study


def losses(study):
    complete = optuna.trial.TrialState.COMPLETE
    return np.array([trial.value if trial.state == complete else np.inf for trial in study.trials])


def regret(arguments):
    """The regret is 1 at the median of random trials, and 0 at the best that any trial reached."""
    for objective in (models, network, conditions, pruned):
        if arguments.only not in (None, objective.__name__):
            continue
        past = [tune(objective, i, TPESampler(seed=i), PAST_TRIALS) for i in range(PAST_STUDIES)]
        history, curves = history_from_studies(past), {}
        for dataset in range(100, 100 + arguments.datasets):
            samplers = {
                "TPESampler()": TPESampler(seed=dataset),
                "ActiveSampler(history)": ActiveSampler(history, seed=dataset),
                "ActiveSampler()": ActiveSampler(seed=dataset),
            }
            found = {n: losses(tune(objective, dataset, s, TRIALS)) for n, s in samplers.items()}
            whole = network if objective is pruned else objective
            random = losses(tune(whole, dataset, RandomSampler(dataset), 300))
            best = min(each.min() for each in (random, *found.values()))
            for name, each in found.items():
                curve = (np.minimum.accumulate(each) - best) / (np.median(random) - best)
                curves.setdefault(name, []).append(np.minimum(curve, 1))
        means = pd.DataFrame({name: np.mean(each, axis=0) for name, each in curves.items()})
        table = {"first 20": means[:20].mean()} | {t: means.loc[t - 1] for t in (1, 10, 20, TRIALS)}
        print(objective.__name__, pd.DataFrame(table).round(3), sep="\n", flush=True)


def overhead(_):
    """The time of a whole trial, with all its suggestions and an objective that takes none."""
    history = history_from_studies([tune(network, i, RandomSampler(i), 50) for i in range(100)])
    for name, sampler in {"TPE": TPESampler(seed=0), "ours": ActiveSampler(history)}.items():
        start = time.perf_counter()
        times = [1000 * t.duration.total_seconds() for t in tune(network, 100, sampler, 200).trials]
        print(
            f"{name}: first {times[0]:.0f} ms; later median {np.median(times[1:]):.0f} ms, "
            f"longest {max(times[1:]):.0f} ms; last 20 {np.mean(times[-20:]):.0f} ms; "
            f"all {time.perf_counter() - start:.1f} s"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=["regret", "overhead"])
    parser.add_argument("--datasets", type=int, default=10)
    parser.add_argument("--only", help="one objective")
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    arguments = parser.parse_args()
    {"regret": regret, "overhead": overhead}[arguments.measure](arguments)
