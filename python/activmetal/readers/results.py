"""`read_history`: tell the form of the results, and hand them to its reader."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction, History, check_direction
from activmetal.history.saved import is_saved
from activmetal.history.validation import matched_seconds
from activmetal.readers import aslib
from activmetal.readers.cells import numbers
from activmetal.readers.files import WORKBOOKS, Source, load, reading
from activmetal.readers.folder import read_files, result_files
from activmetal.readers.long import read_long
from activmetal.readers.table import Options, Table
from activmetal.readers.wide import as_runs, read_wide

Names = Hashable | Sequence[Hashable]


def read_history(
    source: Source | Sequence[str | PathLike[str]],
    direction: Direction | None = None,
    seconds: Source | None = None,
    transpose: bool | None = None,
    *,
    dataset: Names | None = None,
    algorithm: Names | None = None,
    score: Hashable | None = None,
    where: Mapping[Any, Any] | None = None,
    ignore: Names | None = None,
    keep: Names | None = None,
    repeats: bool = False,
    sheet: str | None = None,
    header: bool | None = None,
    header_rows: int | Sequence[int] | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> History:
    """Read past results.

    Args:
        source: A text, Markdown, JSON, xlsx or Parquet file; a folder or a list of them; an
            ASlib scenario; or a DataFrame.
        direction: "maximize" or "minimize". Only saved histories and ASlib state their own.
        seconds: The run times: a file, a DataFrame, another sheet, or a long table's column.
        transpose: Whether the rows of a wide table are algorithms.
        dataset: The column, or columns, that name a dataset.
        algorithm: The column, or columns, that name an algorithm.
        score: The column of scores in a long table, which has a row per run. Repeated runs
            are averaged.
        where: Read only the rows that hold these values, such as `{"split": "test"}`.
        ignore: Columns and rows that hold no scores.
        keep: Columns and rows that hold scores, though they look like summaries.
        repeats: Whether wide rows with one name are folds or seeds, and so to be averaged.
        sheet: The sheet of a workbook, if several hold tables.
        header: Whether the first row holds names, if that cannot be told.
        header_rows: The rows that hold the headings, counted from 1. Several are joined by "/".
        decimal: "." or ",", if that cannot be told.
        encoding: That of a text file that is not Unicode, such as "cp1252".

    Raises:
        InputError: If the source could be read in two ways, or not at all. The message names
            the cause and the way out.
    """
    options = Options(
        direction=direction and check_direction(direction),
        transpose=transpose,
        dataset=_listed(dataset),
        algorithm=_listed(algorithm),
        score=score,
        where=where or {},
        ignore=_listed(ignore),
        keep=_listed(keep),
        repeats=repeats,
        sheet=sheet,
        header=header,
        header_rows=_listed(header_rows),
        decimal=decimal,
        encoding=encoding,
    )
    with reading(source):
        history = _read(source, options, seconds)
        if direction not in (None, stated := history.direction):
            raise InputError(f"it says to {stated}, not to {direction}; leave the direction out")
    return history


def _read(source: Any, options: Options, seconds: Source | None) -> History:
    if isinstance(source, str | PathLike):
        source = Path(source).expanduser()
        if source.name == aslib.RUNS:
            source = source.parent
        elif source.is_dir() and not (source / aslib.RUNS).is_file():
            source = result_files(source)
            if [path.name for path in source] in (["scores.csv"], ["scores.csv", "seconds.csv"]):
                source, *timed = source
                seconds = timed[0] if timed and seconds is None else seconds
    scenario = isinstance(source, Path) and source.is_dir()
    in_column = isinstance(seconds, str) and (scenario or options.score is not None)
    column = str(seconds) if in_column and not Path(str(seconds)).is_file() else None
    direction = options.direction
    if scenario:
        runs, direction = aslib.read_scenario(source, options, column)
    elif isinstance(source, list | tuple) and all(isinstance(p, str | PathLike) for p in source):
        runs = read_files([Path(path).expanduser() for path in source], options, column)
    elif not isinstance(source, Path | pd.DataFrame):
        raise InputError(f"give a path or a DataFrame, not {type(source).__name__}")
    elif is_saved(str(next(iter((table := load(source, options)).headings), ""))):
        saved = _read_saved(table, options)
        if seconds is None:
            return saved
        runs, direction = saved.runs, saved.direction
    elif options.score is not None:
        runs = read_long(table, options, column)
    else:
        scores = read_wide(table, options)
        if seconds is None and not options.repeats and scores.notna().any(axis=None):
            return History(scores, direction)  # The same runs, found faster.
        runs = as_runs(scores)
    direction = check_direction(direction)
    if runs["score"].isna().all():
        raise InputError("it has no scores; fill some in")
    if seconds is not None and column is None:
        runs = runs.assign(seconds=_read_seconds(seconds, source, options, runs))
    return History.from_runs(runs, direction)


def _read_saved(table: Table, options: Options) -> History:
    if options.transposed or options.score or options.where or options.ignore:
        raise InputError("a saved history needs no reading options; drop rows with --without")

    def values(columns: list[int]) -> Any:
        cells = table.cells.iloc[:, columns]
        return numbers(
            cells, table.decimal, lambda i, j: f"{cells.columns[j]!r} in row {cells.index[i]}"
        )

    return History.from_saved(table.headings, lambda i: list(map(str, table.names(i))), values)


def _read_seconds(seconds: Any, source: Any, options: Options, runs: pd.DataFrame) -> Any:
    """The time of each run, from a wide table of their own."""
    if not isinstance(seconds, str | PathLike | pd.DataFrame):
        raise InputError("seconds must be a file, a sheet, a column or a DataFrame")
    if options.score is not None:
        options = Options(decimal=options.decimal, encoding=options.encoding)
    in_book = isinstance(source, Path) and source.suffix.lower() in WORKBOOKS
    if in_book and isinstance(seconds, str) and not Path(seconds).expanduser().is_file():
        options, seconds = replace(options, sheet=seconds), source
    else:
        options = replace(options, sheet=None)
    with reading(seconds):
        times = read_wide(load(seconds, options), options, "time")
    rows, columns = (pd.Categorical(runs[kind]) for kind in ("dataset", "algorithm"))
    if not times.index.isin(rows.categories).any() and times.index.isin(columns.categories).any():
        times = times.T
    if options.repeats:
        times = times.groupby(level=0).mean().T.groupby(level=0).mean().T
    names = pd.DataFrame(np.nan, rows.categories, columns.categories)
    return matched_seconds(times, names).to_numpy()[rows.codes, columns.codes]


def _listed(names: Any) -> list[Any]:
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]
