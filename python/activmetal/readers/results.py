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
from activmetal.history.validation import as_frame, matched_seconds
from activmetal.readers import aslib
from activmetal.readers.cells import numbers
from activmetal.readers.files import WORKBOOKS, Source, load, reading
from activmetal.readers.folder import read_files, result_files, stem
from activmetal.readers.logs import read_runs
from activmetal.readers.params import by_name, select
from activmetal.readers.table import Options, Table
from activmetal.readers.wide import as_runs, read_wide

Names = Hashable | Sequence[Hashable]
Description = Source | Mapping[Any, Mapping[str, Any]]


def read_history(
    source: Source | Sequence[str | PathLike[str]],
    direction: Direction | None = None,
    seconds: Source | None = None,
    transpose: bool | None = None,
    *,
    dataset: Names | None = None,
    algorithm: Names | None = None,
    score: Hashable | None = None,
    params: Names | Description | None = None,
    features: Names | Description | None = None,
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
        params: The parameters of a tuning log: columns, a pattern such as "params.*", or a column
            of dictionaries. Or a table with a row per algorithm, as a file or a DataFrame.
        features: What describes the datasets: columns, or a table with a row per dataset.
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
    described = {"params": params, "features": features}
    tables = {key: table for key in described if (table := _as_table(described[key])) is not None}
    options = Options(
        direction=direction and check_direction(direction),
        transpose=transpose,
        dataset=_listed(dataset),
        algorithm=_listed(algorithm),
        score=score,
        params=[] if "params" in tables else _listed(params),
        features=[] if "features" in tables else _listed(features),
        study=stem(Path(source)) if isinstance(source, str | PathLike) else Options.study,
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
    for key, table in tables.items():
        history = _described(history, key, table, options)
    return history


def with_features(history: History, features: Description) -> History:
    """A history from elsewhere, such as Optuna, with the features in a table by dataset."""
    return _described(history, "features", features, Options())


def _as_table(given: Any) -> Any:
    """The table or file that `params` or `features` gives, or None if it names columns."""
    if isinstance(given, list | tuple) and len(given) == 1:
        given = given[0]
    if isinstance(given, str):
        return given if Path(given).suffix and Path(given).expanduser().is_file() else None
    return given if isinstance(given, PathLike | Mapping) or hasattr(given, "columns") else None


def _described(history: History, key: str, source: Any, options: Options) -> History:
    """The history with the params or features in a table of their own."""
    if key == "params" and history.is_log:
        raise InputError("the history has its parameters already; leave out params (--params)")
    if isinstance(source, Mapping):
        return history.with_descriptions(**{key: source})
    kind = "algorithm" if key == "params" else "dataset"
    plain = Options(header=True, decimal=options.decimal, encoding=options.encoding, as_text=True)
    with reading(source):
        table = load(source if isinstance(source, str | PathLike) else as_frame(source, key), plain)
        naming = getattr(options, kind)
        if naming[1:] and len(table.positions(*naming)) == len(naming):
            table = table.with_column("", table.names(*map(table.find, naming)))
        found = by_name(table, getattr(history, f"{kind}s"), kind)
        return history.with_descriptions(**{key: found})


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
    direction, features = options.direction, None
    if scenario:
        runs, direction = aslib.read_scenario(source, options, column)
    elif isinstance(source, list | tuple) and all(isinstance(p, str | PathLike) for p in source):
        runs, features = read_files([Path(path).expanduser() for path in source], options, column)
    elif not isinstance(source, Path | pd.DataFrame):
        raise InputError(f"give a path or a DataFrame, not {type(source).__name__}")
    elif is_saved(str(next(iter((table := load(source, options)).headings), ""))):
        saved = _read_saved(table, options)
        if seconds is None:
            return saved
        if saved.has_params or saved.has_features:
            raise InputError("a saved history with parameters or features holds its own seconds")
        runs, direction = saved.runs, saved.direction
    elif options.score is not None:
        runs, features = read_runs(table, options, column)
    else:
        described = select(table, options.features)
        ignore = [*options.ignore, *(table.headings[i] for i in described)]
        scores = read_wide(table, replace(options, ignore=ignore))
        if described:
            features = by_name(table.where(options.where), scores.index, "dataset", described)
        if seconds is None and not options.repeats and scores.notna().any(axis=None):
            return History(scores, direction, features=features)  # The same runs, found faster.
        runs = as_runs(scores)
    direction = check_direction(direction)
    if runs["score"].isna().all():
        raise InputError("it has no scores; fill some in")
    if seconds is not None and column is None:
        runs = runs.assign(seconds=_read_seconds(seconds, source, options, runs))
    return History.from_runs(runs, direction, features=features or None)


def _read_saved(table: Table, options: Options) -> History:
    if options.transposed or options.score or options.where or options.ignore or options.features:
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
