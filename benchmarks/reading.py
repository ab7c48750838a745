"""Time reading, refusing, saving and inspecting large histories. Prints a Markdown table."""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import activmetal as am
from activmetal.cli import main as command

CELLS = 10_000_000
GENERATOR = np.random.default_rng(0)


def seconds(call: Callable[[], object], repeats: int = 4) -> np.ndarray:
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
        beside = f"{peer[0]:.2f} s | {wall:.2f} × | at most 2 × | {cpu:.2f} ×"
    print(f"| {case} | {ours[0]:.3g} s | {beside} |", flush=True)


def compare(case: str, path: Path, options: dict | None = None, **peer_options: str) -> None:
    peer = seconds(partial(pd.read_csv, path, **peer_options))
    ours = seconds(partial(am.read_history, path, "maximize", **(options or {})))
    report(f"read {case}", ours, peer)


def refuse(path: Path) -> None:
    try:
        am.read_history(path, "maximize", score="score")
    except am.InputError as error:
        if "limit" in str(error):
            return
    raise AssertionError("the table was not refused for its size")


def inspect(path: Path) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        assert command(["inspect", str(path), "--plot", str(path.with_suffix(".png"))]) == 0


def main(folder: Path) -> None:
    path = folder / "results.csv"
    print("| Ten million cells | Time | `pandas.read_csv` | Ratio | Target | CPU ratio |")
    print("| --- | --- | --- | --- | --- | --- |")
    wide(1000).to_csv(path)
    compare("1,000 × 10,000", path)
    wide(100_000, holes=0.3).to_csv(path, na_rep="NA")
    compare("100,000 × 100, 30 % `NA`", path)
    wide(10_000, holes=0.3).to_csv(path, sep=";", decimal=",")
    compare("10,000 × 1,000, holes, decimal commas", path, sep=";", decimal=",")
    long().to_csv(path, index=False)
    compare("2.5 million runs in five folds", path, {"score": "score"})

    names = np.arange(1_000_000).astype(str)
    runs = {"dataset": np.char.add("d", names), "algorithm": np.char.add("a", names), "score": 0.5}
    pd.DataFrame(runs).to_csv(path, index=False)
    report("refuse a million names on each side", seconds(partial(refuse, path), repeats=1))

    history = am.History(wide(1000), "maximize")
    report("leave a row out of 1,000 × 10,000", seconds(partial(history.without, ["d7"])))
    report("save it", seconds(partial(history.save, path), repeats=1))
    compare("it back", path)
    report("`inspect --plot` it", seconds(partial(inspect, path), repeats=1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
