"""Scenarios of ASlib, the algorithm selection library (Bischl et al., 2016)."""

import io
import re
from collections.abc import Hashable
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction
from activmetal.readers.cells import numbers
from activmetal.readers.files import utf8
from activmetal.readers.long import read_long
from activmetal.readers.table import Options, Table, matches
from activmetal.text import nearest

RUNS = "algorithm_runs.arff"


def read_scenario(
    folder: Path, options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, pd.DataFrame | None, Direction]:
    """The scores, seconds and direction of the first measure, or of the one in `options.score`."""
    measure, kind, maximize, cutoff = _description(folder / "description.txt", options.score)
    table = _read_arff(folder / RUNS, options.encoding)
    runs = table.cells
    column = runs.iloc[:, [table.find(measure)]]
    values = pd.Series(numbers(column, ".", lambda row, _: f"{measure} of run {row + 1}")[:, 0])
    finished = runs.iloc[:, table.find("runstatus")].str.strip().str.lower() == "ok"
    scores = values.where(finished)
    if kind == "runtime" and not maximize:
        # A quick crash is no quick solution, and a hole would hide that the solver is too slow.
        longest = cutoff or values.max()
        scores = values.where(finished, values.clip(lower=longest).fillna(longest))
        seconds = seconds or measure
    runs = runs.assign(**{"counted score": scores})
    options = replace(
        options,
        dataset=["instance_id"],
        algorithm=["algorithm"],
        score="counted score",
        ignore=[*options.ignore, *runs.columns.drop(["instance_id", "algorithm"], errors="ignore")],
    )
    return *read_long(Table(runs, "."), options, seconds), "maximize" if maximize else "minimize"


def _description(path: Path, measure: Hashable | None) -> tuple[str, str, bool, float | None]:
    import yaml

    try:
        about = yaml.safe_load(path.read_bytes())
        measures, kinds, maximize = (
            about[key] if isinstance(about[key], list) else [about[key]]
            for key in ("performance_measures", "performance_type", "maximize")
        )
        if not (found := [0] if measure is None else matches(measure, measures)):
            raise InputError(f"there is no measure {measure!r}; {nearest(measure, measures)}")
        cutoff: Any = about.get("algorithm_cutoff_time")
        return (
            measures[found[0]],
            kinds[found[0]],
            {"true": True, "false": False}[str(maximize[found[0]]).lower()],
            cutoff if isinstance(cutoff, int | float) else None,
        )
    except (yaml.YAMLError, LookupError, TypeError):
        raise InputError(
            f"{path.name} must be YAML with performance_measures, performance_type and maximize"
        ) from None


def _read_arff(path: Path, encoding: str | None) -> Table:
    # SciPy's reader refuses the string attributes that every scenario has.
    text = re.sub(r"(?m)^\s*%.*\n?", "", utf8(path, encoding).decode())
    head, *body = re.split(r"(?im)^\s*@data\s*$", text, maxsplit=1)
    attributes = re.findall(r"""(?im)^\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", head)
    names = [name.strip("'\"") for name in attributes]
    try:
        runs = pd.read_csv(
            io.StringIO(body[0]),
            header=None,
            dtype=object,
            na_filter=False,
            quotechar="'" if re.search(r"(?m)(^|,)\s*'", body[0]) else '"',
            escapechar="\\",
            skipinitialspace=True,
        )
        whole = runs.shape[1] == len(names) and runs.iloc[:, -1].fillna("").ne("").all()
    except (IndexError, ValueError):
        whole = False
    if not whole:
        raise InputError(
            f"{path.name} must be ARFF, with a value for each @ATTRIBUTE in every line after @DATA"
        )
    return Table(runs.set_axis(names, axis=1))
