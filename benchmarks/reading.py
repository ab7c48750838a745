"""Time reading, saving and inspecting large histories. Prints a Markdown table."""

import contextlib
import io
import sys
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

CELLS = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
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


def main(folder: Path) -> None:
    path = folder / "results.csv"
    sparse(path, 9900, 19_800, 19_800)
    sparse(path, 500, 20_000, 100_000)
    print(f"\n| {CELLS:,} cells | Time | `pandas.read_csv` | Ratio | Target | CPU ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    wide(1000).to_csv(path)
    compare("1,000 rows", path)
    wide(100_000, holes=0.3).to_csv(path, na_rep="NA")
    compare("100,000 rows, 30 % `NA`", path)
    wide(10_000, holes=0.3).to_csv(path, sep=";", decimal=",")
    compare("10,000 rows, holes, decimal commas", path, sep=";", decimal=",")
    long().to_csv(path, index=False)
    compare("runs in five folds", path, {"score": "score"})

    history = am.History(wide(1000), "maximize")
    report("leave a row out of 1,000", seconds(partial(history.without, ["d7"])))
    report("save it", seconds(partial(history.save, path), repeats=1))
    compare("it back", path)
    report("`inspect --plot` it", seconds(partial(inspect, path), repeats=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
