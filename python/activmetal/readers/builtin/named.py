"""How each named history is made from its files."""

from ast import literal_eval
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import History
from activmetal.readers import read_history
from activmetal.readers.builtin.artificial import numbered
from activmetal.readers.builtin.download import fetch
from activmetal.text import nearest

SHIPPED = Path(__file__).parent / "shipped"


def load_history(name: str) -> History:
    """A built-in history, with its labels and direction.

    `artificial`, `statlog`, `openml` and `automl` are the paper's, and `oboe` has seconds too.
    They are downloaded once, or read from the folder in the variable ACTIVMETAL_DATA.
    `classification` and `regression` come with the package.
    """
    if not isinstance(name, str) or name.lower() not in LOADERS:
        raise InputError(f"there is no built-in history {name!r}; {nearest(name, LOADERS)}")
    return LOADERS[name.lower()]()


def _unlabelled(file: str) -> History:
    return History(numbered(np.loadtxt(fetch(file))), "maximize")


def _statlog() -> History:
    datasets = fetch("paper/statlog_feat.name").read_text().split()
    datasets.remove("Shuttle")  # It is listed, but has no row.
    algorithms = fetch("paper/statlog_sample.name").read_text().split()
    errors = np.loadtxt(fetch("paper/statlog.data"))
    return History(pd.DataFrame(np.sqrt(errors), datasets, algorithms), "minimize")


def _openml() -> History:
    return read_history(fetch("paper/openml-ai-accuracy.csv"), "maximize", transpose=True)


def _oboe() -> History:
    raw = read_history(
        fetch("oboe/error_matrix.csv"), "minimize", seconds=fetch("oboe/runtime_matrix.csv")
    )
    assert raw.seconds is not None
    # A dataset that is listed twice would be its own history in leave-one-out.
    scores, seconds = (
        table.rename(index=lambda name: name.lstrip("0"), columns=_oboe_name)
        for table in (raw.scores.drop_duplicates(), raw.seconds)
    )
    return History(scores, "minimize", seconds)


def _oboe_name(text: str) -> str:
    model = literal_eval(text)
    settings = ";".join(f"{key}={value}" for key, value in model["hyperparameters"].items())
    return f"{model['algorithm']}({settings})"


def _shipped(name: str) -> History:
    return read_history(SHIPPED / name / "scores.csv", "maximize", SHIPPED / name / "seconds.csv")


LOADERS: dict[str, Callable[[], History]] = {
    "artificial": partial(_unlabelled, "paper/artificial.data"),
    "statlog": _statlog,
    "openml": _openml,
    "automl": partial(_unlabelled, "paper/AutoML.data"),
    "oboe": _oboe,
    "classification": partial(_shipped, "classification"),
    "regression": partial(_shipped, "regression"),
}
