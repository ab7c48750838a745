"""The time of an ask on a tuning log, and the peak memory. Each case runs in a new process.

The case "gp" times Optuna's GPSampler beside us, in the environment that tuners.py describes.
"""

import argparse
import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

import activmetal as am

NAMES = "abcdef"
SIZES = {"100x50": [50] * 100, "1000x200": [200] * 1000, "100x50+20000": [50] * 100 + [20_000]}


def log_of(sizes):
    rng = np.random.default_rng(0)
    study = np.repeat(np.arange(len(sizes)), sizes)
    points = rng.random((len(study), len(NAMES)))
    peaks = rng.normal(0.3, 0.1, (len(sizes), len(NAMES)))
    runs = {
        "dataset": study,
        "algorithm": [dict(zip(NAMES, point, strict=True)) for point in points.tolist()],
        "score": -np.square(points - peaks[study]).sum(axis=1),
        "seconds": np.exp(3 * points[:, 0]),
    }
    return am.History.from_runs(pd.DataFrame(runs), "maximize")


def objective(config):
    return -sum((value - 0.35) ** 2 for value in config.values())


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), 1000 * (time.perf_counter() - start)


def first_ask(case):
    """The search's imports count; making the history does not."""
    history = log_of(SIZES[case])
    _, milliseconds = timed(lambda: am.Search(history).ask())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"first ask, {case}: {milliseconds / 1000:.2f} s, peak {peak:.0f} MB")


def later_asks():
    search, times = am.Search(log_of(SIZES["100x50"])), []
    for _ in range(200):
        config, milliseconds = timed(search.ask)
        search.tell(config, objective(config))
        times.append(milliseconds)
    print(f"asks 2 to 200: median {np.median(times[1:]):.0f} ms, most {max(times[1:]):.0f} ms")
    return search, times


def beside_gp():
    """Both are asked after the same results."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    search, times = later_asks()
    ranges = dict.fromkeys(NAMES, optuna.distributions.FloatDistribution(0, 1))
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.GPSampler(seed=0))
    for count, run in enumerate(search.runs[:-1], 1):
        params = dict(run.algorithm)
        study.add_trial(optuna.create_trial(params=params, distributions=ranges, value=run.score))
        if count in (14, 19, 49, 99, 199):
            trial, milliseconds = timed(study.ask, ranges)
            study.tell(trial, state=optuna.trial.TrialState.FAIL)
            if count > 14:  # Its first call imports PyTorch.
                print(f"ask {count + 1}: {times[count]:.0f} ms, GPSampler {milliseconds:.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*SIZES, "later"])
    cases = parser.parse_args().cases
    if len(cases) > 1:
        for case in cases:
            subprocess.run([sys.executable, __file__, case], check=True)
    elif cases[0] in SIZES:
        first_ask(cases[0])
    else:
        {"later": later_asks, "gp": beside_gp}[cases[0]]()
