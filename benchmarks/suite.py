"""The public histories that the strategy benchmarks replay, from ../shared/data."""

import json
from pathlib import Path

import numpy as np

import activmetal as am

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def shared(collection):
    """The histories that a folder's index lists, each with its times if it has any."""
    folder = DATA / collection
    return {
        name: am.read_history(
            folder / name / "scores.csv",
            about["direction"],
            seconds=next((folder / name).glob("seconds.csv"), None),
        )
        for name, about in json.loads((folder / f"{collection}.json").read_text()).items()
    }


def suite():
    """The twelve histories that the headline figures are taken on."""
    return shared("suite")


def timed():
    """The six with run times."""
    return {name: each for name, each in (suite() | shared("timed")).items() if each.timed}


def shipped():
    """The package's own two."""
    return {name: am.load_history(name) for name in ("classification", "regression")}


def heavy_tailed():
    """Two more to tune on: SAT solvers' run times, and log losses."""
    folder = DATA / "published"
    return {
        "sat16": am.read_history(folder / "SAT16-MAIN"),
        "tabzilla_log_loss": am.read_history(
            folder / "tabzilla" / "tuned_aggregated_results.csv",
            "minimize",
            dataset="dataset_name",
            algorithm="alg_name",
            score="Log Loss__test_mean",
        ),
    }


def geometric_mean(values, axis=0):
    return np.exp(np.log(values).mean(axis=axis))


def print_markdown(frame, digits=4):
    frame = frame.reset_index()
    cells = frame.map(lambda cell: f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell))
    for row in [list(map(str, frame)), ["---"] * frame.shape[1], *cells.to_numpy()]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)
