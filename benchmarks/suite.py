"""The public histories that the strategy benchmarks replay, from ../shared/data."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import activmetal as am
from activmetal.history.descriptions import configurations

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


def studies():
    """The nine tuning logs: all runs, the runs that count as logged, and the datasets held out."""
    found = {}
    for name, about in index("studies").items():
        runs = _study_file(name, "runs")
        runs["algorithm"] = configurations(runs[about["params"]])
        whole, logged = (
            am.History.from_runs(part[["dataset", "algorithm", "score"]], about["direction"])
            for part in (runs[runs.dataset.isin(about["held_out"])], runs[runs.logged == 1])
        )
        found[name] = whole, logged, about["held_out"]
    return found


def featured():
    """The logs that have features and whose configurations repeat, as matrices."""
    found = {}
    for name in ("metagl", "oboe", "tst_svm"):
        about, runs = index("studies")[name], _study_file(name, "runs")
        runs["algorithm"] = runs.groupby(about["params"], dropna=False).ngroup()
        scores = runs.pivot_table("score", "dataset", "algorithm")
        features = _study_file(name, "features").set_index("dataset")
        found[name] = am.History(scores, about["direction"], features=features)
    return found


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


def _study_file(name, kind):
    file = DATA / "studies" / name / f"{kind}.csv.gz"
    return pd.read_csv(file, dtype={"dataset": str}, keep_default_na=False, na_values=[""])
