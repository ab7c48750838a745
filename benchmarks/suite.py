"""The public histories that the strategy benchmarks replay, from ../shared/data."""

import json
from pathlib import Path

import numpy as np

import activmetal as am

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def index(collection):
    """What a folder's index says of each of its histories."""
    return json.loads((DATA / collection / f"{collection}.json").read_text())


def one_of(collection, name):
    """A history of a folder, with its times if it has any."""
    folder, direction = DATA / collection / name, index(collection)[name]["direction"]
    seconds = next(folder.glob("seconds.csv"), None)
    return am.read_history(folder / "scores.csv", direction, seconds=seconds)


def shared(collection):
    """All the histories that a folder's index lists."""
    return {name: one_of(collection, name) for name in index(collection)}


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


def print_markdown(frame, digits=4, bold=None):
    print(am.format_table(frame, "markdown", digits, bold), flush=True)
