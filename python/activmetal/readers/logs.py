"""Tuning logs: long tables in which a run's parameters stand for its algorithm."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.readers import vocabulary as known
from activmetal.readers.cells import distinct_cells, is_text
from activmetal.readers.long import FILE, has_text, read_long
from activmetal.readers.params import agreed, select, settings, unnested
from activmetal.readers.table import Options, Table, matches

Features = dict[Hashable, Configuration]

_PARENT, _RUN, _START, _END = "tags.mlflow.parentRunId", "run_id", "start_time", "end_time"


def read_runs(
    table: Table, options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, Features]:
    """The runs of any long table, and the features that its columns give."""
    measured = [options.score, *([] if seconds is None else [seconds])]
    named = [*measured, *options.dataset, *options.where]
    inner = [name for name in named if not matches(name, table.headings)]
    table = unnested(table, [*inner, *options.params, *options.features])
    taken = table.positions(*measured, *options.dataset, *options.ignore)
    described = select(table, options.features, taken)
    options = replace(options, ignore=[*options.ignore, *(table.headings[i] for i in described)])
    if options.params:
        runs = _read_log(table, options, seconds, taken | set(described))
    else:
        runs = read_long(table, options, seconds)
    if not described:
        return runs, {}
    codes, found = settings(table, described, options.features)
    pairs = pd.DataFrame({"name": runs["dataset"], "code": codes[runs.index]}).drop_duplicates()
    return runs, agreed((name, found[code]) for name, code in pairs.to_numpy(object))


def _read_log(
    table: Table, options: Options, seconds: Hashable | None, taken: set[int]
) -> pd.DataFrame:
    headings = table.headings
    free = [i for i in range(len(headings)) if i not in taken]
    # Among "params.*", the dataset is no parameter, and a seed is not to be tuned.
    usual = [i for i in free if headings[i] in known.DATASET and not options.dataset]
    taken = taken | {*usual, *(i for i in free if headings[i] in known.REPEAT)}
    columns = select(table, [*options.algorithm, *options.params], taken)
    free = [i for i in free if i not in columns]
    columns = [i for i in free if not options.algorithm and _tells_models(table, i)] + columns
    if not columns:
        raise InputError(f"params={list(options.params)} leaves no parameter; name their columns")
    codes, found = settings(table, columns, options.params)
    options = replace(options, algorithm=[headings[i] for i in columns])
    if not options.dataset and not set(usual) & set(free):
        table, options = _by_study(table, options, [i for i in free if i not in columns])
    table, parents = _unnested_runs(table, options, codes)
    if seconds is None:
        table, seconds = _timed(table, free)
    runs = read_long(table, options, seconds, np.where(parents, -1, codes))

    # Without a status, as in `cv_results_`, only the missing score tells of a failure.
    stated = any(headings[i] in known.STATUS for i in free)
    runs["failed"] |= np.isinf(runs["score"]) | (runs["score"].isna() & (not stated))
    runs["score"] = runs["score"].mask(runs["failed"])
    tried = runs["failed"] & np.array([*map(bool, found)])[runs["algorithm"]]
    runs = runs[runs["score"].notna() | tried]
    return runs.assign(
        dataset=runs["dataset"].cat.remove_unused_categories(),
        algorithm=np.fromiter(found, object)[runs["algorithm"]],
    )


def _tells_models(table: Table, column: int) -> bool:
    """Whether a column such as `model` says which of several models the parameters are for."""
    heading = table.headings[column]
    return (
        heading in known.ALGORITHM
        and not {"id", "models"} & set(known.words(heading))
        and has_text(table, column)
        and _groups_runs(table, column, least=1)
    )


def _groups_runs(table: Table, column: int, least: int) -> bool:
    """Whether the column varies, with this many runs to a value on average."""
    return 1 < len(distinct_cells(table.cells.iloc[:, column])[1]) <= len(table.cells) / least


def _by_study(table: Table, options: Options, free: list[int]) -> tuple[Table, Options]:
    """With no column headed as datasets are, a file is one study, unless a column hints at more."""
    headings, roles = table.headings, (known.STATUS, known.REPEAT, known.BOOKKEEPING)
    if FILE in headings:
        return table, replace(options, dataset=[FILE])
    grouping = [
        i
        for i in free
        if (has_text(table, i) or {"id", "study"} & set(known.words(headings[i])))
        and not any(headings[i] in role for role in (*roles, known.MEASUREMENT))
        and not matches(headings[i], options.where)
        and _groups_runs(table, i, least=2)
    ]
    names: Any = options.study
    if [headings[i] for i in grouping] == [""]:  # The keys of `pd.concat`.
        names = table.cells.iloc[:, grouping[0]]
    elif listed := [headings[i] for i in grouping]:
        raise InputError(
            f"say which columns name the dataset, with dataset= (--dataset); if all runs are on "
            f"one, say ignore={listed} (--ignore)"
        )
    return table.with_column(FILE, names), replace(options, dataset=[FILE])


def _unnested_runs(table: Table, options: Options, codes: Any) -> tuple[Table, Any]:
    """MLflow's runs take their parents' dataset. Also tells the parents, which sum up a study."""
    cells = table.cells
    if _PARENT not in cells or _RUN not in cells or not cells[_RUN].is_unique:
        return table, False
    parent = pd.Index(cells[_RUN]).get_indexer(pd.Index(cells[_PARENT]))
    for heading in table.headings:
        if heading in known.DATASET or matches(heading, options.dataset):
            own = cells[heading].to_numpy(object, na_value="")
            inherited = np.where((own == "") & (parent >= 0), own[parent], own)
            table = table.with_column(heading, inherited)
    # Children that all have one setting are the folds of a run, rather than the runs of a study.
    kinds = pd.Series(codes).groupby(parent).nunique()
    return table, np.isin(np.arange(len(cells)), kinds.index[kinds > 1])


def _timed(table: Table, free: list[int]) -> tuple[Table, Hashable | None]:
    """The column of durations, if it states their unit. MLflow has their two ends instead."""
    for i in table.positions("duration") & set(free):
        if any(isinstance(cell, pd.Timedelta) or is_text(cell) for cell in table.sample(i)[:30]):
            return table, table.headings[i]
    if not all(end in table.cells and has_text(table, table.find(end)) for end in (_START, _END)):
        return table, None
    start, end = (
        pd.to_datetime(table.cells[name], errors="coerce", utc=True, format="ISO8601")
        for name in (_START, _END)
    )
    taken = (end - start).dt.total_seconds()
    return table.with_column("(seconds)", taken.where(taken >= 0)), "(seconds)"
