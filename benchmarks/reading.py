"""Time reading, saving and inspecting large histories. Prints a Markdown table."""

import argparse
import contextlib
import io
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import activmetal as am
from activmetal.cli import main as command

CELLS = 10_000_000
CASES = ("memory", "wide", "tall", "commas", "long", "log", "saved", "inspect")
GENERATOR = np.random.default_rng(0)


def seconds(call: Callable[[], object], repeats: int = 3) -> np.ndarray:
    """The least wall-clock time and the least CPU time of a few calls."""
    times = []
    for _ in range(repeats):
        start = np.array([time.perf_counter(), time.process_time()])
        call()
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.min(times, axis=0)


def wide(rows: int, holes: float = 0) -> pd.DataFrame:
    scores = GENERATOR.random((rows, CELLS // rows)).round(6)
    scores[GENERATOR.random(scores.shape) < holes] = np.nan
    return pd.DataFrame(scores).add_prefix("d", axis=0).add_prefix("a").rename_axis("dataset")


def long(datasets: int = 1000, folds: int = 5) -> pd.DataFrame:
    run = np.arange(CELLS // 4)
    names = {"dataset": run // folds % datasets, "algorithm": run // folds // datasets}
    runs = pd.DataFrame({kind: np.char.add(kind[0], n.astype(str)) for kind, n in names.items()})
    return runs.assign(fold=run % folds, score=GENERATOR.random(len(run)).round(6))


def report(case: str, ours: np.ndarray, peer: np.ndarray | None = None) -> None:
    beside = " | | |"
    if peer is not None:
        wall, cpu = ours / peer
        beside = f"{peer[0]:.2f} s | {wall:.2f} × | at most 3 × | {cpu:.2f} ×"
    print(f"| {case} | {ours[0]:.3g} s | {beside} |", flush=True)


def compare(case: str, path: Path, options: dict | None = None, **peer_options: str) -> None:
    peer = seconds(partial(pd.read_csv, path, **peer_options))
    ours = seconds(partial(am.read_history, path, "maximize", **(options or {})))
    report(f"read {case}", ours, peer)


def sparse(path: Path, datasets: int, algorithms: int, runs: int) -> None:
    """The most memory that reading a log with few of its pairs takes, Arrow's included."""
    run = np.arange(runs)
    names = {"dataset": run * datasets // runs, "algorithm": run % algorithms}
    log = pd.DataFrame({kind: np.char.add(kind[0], n.astype(str)) for kind, n in names.items()})
    log.assign(score=GENERATOR.random(runs).round(6)).to_csv(path, index=False)
    tracemalloc.start()
    am.read_history(path, "maximize", score="score")
    peak = tracemalloc.get_traced_memory()[1] + pa.default_memory_pool().max_memory()
    tracemalloc.stop()
    print(f"{runs:,} runs of {datasets:,} × {algorithms:,}: {peak / 1e6:.0f} MB")


def inspect(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        assert command(["inspect", str(path), "--plot", str(path.with_suffix(".png"))]) == 0


def tuning_log(studies: int = 1000, trials: int = 200) -> pd.DataFrame:
    """Six parameters, two of them on branches, and no configuration twice."""
    runs = studies * trials
    poly = GENERATOR.random(runs) < 0.5
    params = {
        "kernel": np.where(poly, "poly", "rbf"),
        "C": 10 ** GENERATOR.uniform(-3, 3, runs),
        "tol": 10 ** GENERATOR.uniform(-5, -1, runs),
        "gamma": np.where(poly, np.nan, GENERATOR.random(runs)),
        "degree": np.where(poly, GENERATOR.integers(2, 6, runs), np.nan),
        "shrinking": GENERATOR.random(runs) < 0.5,
    }
    log = pd.DataFrame(params).add_prefix("params_")
    return log.assign(
        dataset=np.arange(runs) // trials, state="COMPLETE", value=GENERATOR.random(runs)
    )


def measure(case: str, path: Path) -> None:
    match case:
        case "memory":
            sparse(path, 9900, 19_800, 19_800)
            sparse(path, 500, 20_000, 100_000)
        case "wide":
            wide(1000).to_csv(path)
            compare("1,000 rows", path)
        case "tall":
            wide(100_000, holes=0.3).to_csv(path, na_rep="NA")
            compare("100,000 rows, 30 % `NA`", path)
        case "commas":
            wide(10_000, holes=0.3).to_csv(path, sep=";", decimal=",")
            compare("10,000 rows, holes, decimal commas", path, sep=";", decimal=",")
        case "long":
            long().to_csv(path, index=False)
            compare("runs in five folds", path, {"score": "score"})
        case "log":
            tuning_log().to_csv(path, index=False)
            read = partial(am.read_history, path, "maximize", score="value", params="params_*")
            report("read a tuning log of 200,000 runs", seconds(read))
        case "saved":
            history = am.History(wide(1000), "maximize")
            report("leave a row out of 1,000", seconds(partial(history.without, ["d7"])))
            report("save it", seconds(partial(history.save, path), repeats=1))
            compare("it back", path)
        case "inspect":
            am.History(wide(1000), "maximize").save(path)
            report("`inspect --plot` 1,000 rows", seconds(partial(inspect, path), repeats=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    cases = parser.parse_args().cases
    print(f"| {CELLS:,} cells | Time | `pandas.read_csv` | Ratio | Target | CPU ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in cases:
            measure(name, Path(scratch, "results.csv"))
