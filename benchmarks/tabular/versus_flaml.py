"""Test scores beside FLAML's AutoML, for the same wall-clock time on one thread each.

    pip install 'flaml[automl]'
    python benchmarks/tabular/versus_flaml.py --jobs 2

It needs 28 core-minutes of an idle machine. Finished fits are kept, so it resumes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import pandas as pd
from predictions import CACHE, markdown
from sklearn.metrics import accuracy_score, r2_score
from sources import SET_ASIDE, train_and_test

TASKS = {name: task for task in SET_ASIDE for name in SET_ASIDE[task]}
METRICS = {"classification": ("accuracy", accuracy_score), "regression": ("r2", r2_score)}
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def activmetal(task, seconds):
    from activmetal.sklearn import ActiveClassifier, ActiveRegressor

    model = (ActiveClassifier if task == "classification" else ActiveRegressor)(max_seconds=seconds)
    return model, lambda: model.best_name_


def flaml(task, seconds):
    from flaml import AutoML

    metric = METRICS[task][0]
    model = AutoML(task=task, time_budget=seconds, metric=metric, n_jobs=1, seed=0, verbose=0)
    return model, lambda: model.best_estimator


CONTESTANTS = {"activmetal": activmetal, "FLAML": flaml}


def contest(contestant, name, seconds):
    task = TASKS[name]
    X, X_test, y, y_test = train_and_test(task, name)
    # FLAML takes only these two types for text.
    X, X_test = (
        x.astype(dict.fromkeys(x.select_dtypes(exclude="number"), object)) for x in (X, X_test)
    )
    y, y_test = (each.astype(object if each.dtype == "str" else each.dtype) for each in (y, y_test))
    model, winner = CONTESTANTS[contestant](task, seconds)
    start = time.perf_counter()
    model.fit(X, y)
    spent = time.perf_counter() - start
    score = METRICS[task][1](y_test, model.predict(X_test))
    return {"score": score, "seconds": spent, "winner": winner()}


def result(folder, contestant, name, seconds):
    """Each fit has a process of its own, so that none inherits warm workers."""
    file = folder / f"{contestant}-{name}-{seconds}.json"
    if not file.exists():
        command = [sys.executable, __file__, "--one", contestant, name, str(seconds), str(file)]
        subprocess.run(command, env=os.environ | ONE_THREAD, stdout=sys.stderr, check=True)
    return json.loads(file.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=int, nargs="+", default=[10, 60])
    parser.add_argument("--datasets", nargs="+", choices=list(TASKS), default=list(TASKS))
    parser.add_argument("--name", default="flaml", help="another name starts afresh")
    parser.add_argument("--one", nargs=4, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.one:
        contestant, name, seconds, file = args.one
        with warnings.catch_warnings(action="ignore"):
            Path(file).write_text(json.dumps(contest(contestant, name, int(seconds))))
        return

    folder = CACHE / args.name
    folder.mkdir(parents=True, exist_ok=True)
    fits = list(product(args.seconds, args.datasets, CONTESTANTS))
    with ThreadPoolExecutor(args.jobs) as pool:
        rows = list(pool.map(lambda fit: result(folder, *reversed(fit)), fits))
    results = pd.DataFrame(rows, pd.MultiIndex.from_tuples(fits))

    columns = list(product(args.seconds, CONTESTANTS))
    scores, spent = (results[key].unstack([0, 2])[columns] for key in ("score", "seconds"))
    table = scores.loc[args.datasets].astype(object)
    table.loc["mean"], table.loc["longest fit, seconds"] = scores.mean(), spent.max()
    rivals = scores.to_numpy().reshape(len(scores), -1, 2)[..., ::-1].reshape(scores.shape)
    table.loc["wins"] = [str(count) for count in (scores > rivals).sum()]
    table.columns = [f"{contestant}, {seconds} s" for seconds, contestant in columns]
    print(markdown(table, "Test accuracy or R² (no target)"))


if __name__ == "__main__":
    main()
