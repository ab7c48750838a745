"""Test errors beside untuned LightGBM, FLAML and AutoGluon, with one core and one limit for all.

    python -m venv peers
    peers/bin/pip install 'autogluon.tabular[lightgbm,catboost]' xgboost-cpu flaml pyarrow
    python benchmarks/tabular/versus.py --peers peers/bin/python
    python benchmarks/tabular/report.py

It wants two idle cores. Each result is appended to a file at once, and a second run adds the rest.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
from held_out import SETS
from sklearn.model_selection import train_test_split
from sources import CACHE

TABLES = {
    name: (task, source)
    for tasks in SETS.values()
    for task, sources in tasks.items()
    for name, source in sources.items()
}
LIMIT, LONG_LIMIT = 20, 60
START_UP = 6
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

ROUNDS = [
    [[("activmetal", LIMIT)], [("LightGBM", LIMIT), ("FLAML", LIMIT)], [("AutoGluon", LIMIT)]],
    [[("activmetal", 2), ("activmetal", 5), ("activmetal", 10)]],
    [[("AutoGluon", LONG_LIMIT)], [("FLAML", LONG_LIMIT)]],
    [[("activmetal", LONG_LIMIT)]],
]
"""Each round goes through the tables, with a process for each list of fits."""


def prepare(name):
    """Write a table's split where both environments can read it, and name its kind of problem."""
    folder = CACHE / "tables" / name
    if not (folder / "problem").exists():
        task, source = TABLES[name]
        X, y = source.load()
        X = X.rename(columns=str)
        if "date" in X:
            X["date"] = pd.to_datetime(X["date"])
        classes = pd.factorize(y, sort=True)[0] if task == "classification" else None
        table = X.assign(target=y.astype(float) if classes is None else classes)
        folder.mkdir(parents=True, exist_ok=True)
        parts = train_test_split(table, test_size=0.25, random_state=0, stratify=classes)
        for part, rows in zip(["train", "test"], parts, strict=True):
            rows.to_parquet(folder / f"{part}.parquet", index=False)
        kind = "regression" if classes is None else "multiclass" if classes.max() > 1 else "binary"
        (folder / "problem").write_text(kind)
    return folder, (folder / "problem").read_text()


def results_of(tables):
    return CACHE / f"versus-{tables}.jsonl"


def read_results(file):
    lines = file.read_text().splitlines() if file.exists() else []
    return [json.loads(line) for line in lines if line.startswith("{")]


def still_to_run(name, fits, file):
    """Those without a result. A tool that ended well within `LIMIT` has no use for more time."""
    results = [each for each in read_results(file) if each["table"] == name]
    known = {(each["tool"], each["limit"]) for each in results}
    known |= {
        (each["tool"], LONG_LIMIT)
        for each in results
        if each["limit"] == LIMIT and each["seconds"] < 0.7 * LIMIT
    }
    return [fit for fit in fits if fit not in known]


def work(core, jobs, args, end):
    while jobs:
        name, fits = jobs.pop(0)
        fits = still_to_run(name, fits, results_of(args.set))
        if not fits or time.monotonic() + START_UP + sum(limit for _, limit in fits) > end:
            continue
        python = sys.executable if fits[0][0] == "activmetal" else args.peers
        script = Path(__file__).with_name("contestants.py")
        command = ["taskset", "--cpu-list", str(core), python, script, *prepare(name)]
        command += [f"{tool}:{limit}" for tool, limit in fits]
        print(f"core {core}: {name}, {fits}", file=sys.stderr, flush=True)
        left = None if math.isinf(end) else end - time.monotonic()
        with results_of(args.set).open("a") as results:
            try:
                subprocess.run(command, env=os.environ | ONE_THREAD, stdout=results, timeout=left)
            except subprocess.TimeoutExpired:
                return


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has the other tools")
    parser.add_argument("--set", choices=SETS, default="main")
    parser.add_argument("--rounds", type=int, help="1 runs only the comparison at 20 seconds")
    parser.add_argument("--minutes", type=float, default=math.inf, help="when to stop, done or not")
    args = parser.parse_args()
    names = [name for sources in SETS[args.set].values() for name in sources]
    end = time.monotonic() + 60 * args.minutes
    for name in names:
        prepare(name)
    jobs = [(name, fits) for each in ROUNDS[: args.rounds] for name in names for fits in each]
    cores = sorted(os.sched_getaffinity(0))[:2]
    with ThreadPoolExecutor(len(cores)) as pool:
        list(pool.map(lambda core: work(core, jobs, args, end), cores))


if __name__ == "__main__":
    main()
