"""The public histories that the strategy benchmarks replay, from ../shared/data."""

import json
from pathlib import Path

import numpy as np

import activmetal as am

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def suite() -> dict[str, am.History]:
    """The twelve histories that the headline figures are taken on."""
    folder = DATA / "suite"
    return {
        name: am.read_history(
            folder / name / "scores.csv",
            about["direction"],
            seconds=folder / name / "seconds.csv" if about["seconds"] else None,
        )
        for name, about in json.loads((folder / "suite.json").read_text()).items()
    }


def geometric_mean(values, axis=0):
    return np.exp(np.log(values).mean(axis=axis))
