"""`read_history`: tell the form of the results, and hand them to its reader."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction, History, check_direction
from activmetal.readers import aslib, saved
from activmetal.readers.files import Source, load, reading, sheet_names
from activmetal.readers.folder import read_files, result_files
from activmetal.readers.long import read_long
from activmetal.readers.table import Options, matches
from activmetal.readers.wide import read_wide
from activmetal.readers.words import CORNER

Names = Hashable | Sequence[Hashable]
Parts = tuple[pd.DataFrame, pd.DataFrame | None, Direction | None]
"""Scores, and the seconds and the direction if the source has them."""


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
    sheet: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> History:
    """Read past results.

    Args:
        source: A text, Markdown, xlsx or Parquet file; a folder or a list of them; an ASlib
            scenario; or a DataFrame.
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
        sheet: The sheet of a workbook, if several hold tables.
        header: Whether the first row holds names, if that cannot be told.
        decimal: "." or ",", if that cannot be told.
        encoding: That of a text file that is not Unicode, such as "cp1252".
    """
    options = Options(
        transpose=transpose,
        dataset=_listed(dataset),
        algorithm=_listed(algorithm),
        score=score,
        where=where or {},
        ignore=_listed(ignore),
        keep=_listed(keep),
        sheet=sheet,
        header=header,
        decimal=decimal,
        encoding=encoding,
    )
    _check(options)
    if direction is not None:
        check_direction(direction)
    column = seconds if isinstance(seconds, str) and not Path(seconds).is_file() else None
    with reading(source):
        scores, times, stated = _read(source, options, column)
        if isinstance(scores, History):
            if direction in (None, scores.direction):
                return scores
            stated = scores.direction
        if stated and direction not in (None, stated):
            raise InputError(f"it says to {stated}, not to {direction}; leave the direction out")
        direction = check_direction(direction or stated)
        if seconds is not None and (column is None or times is None):
            times = _read_seconds(seconds, source, options, scores)
        history = History(scores, direction, times)
        if stated is None and history.scores.isna().to_numpy().all():
            raise InputError("it has no scores; fill some in")
        return history


def _read(source: Any, options: Options, seconds: str | None) -> Parts:
    keeps_text = partial(_keeps_text, options)
    if isinstance(source, list | tuple) and all(isinstance(p, str | PathLike) for p in source):
        files = [Path(path).expanduser() for path in source]
        return *read_files(files, options, seconds, keeps_text), None
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if path.name == aslib.RUNS or (path / aslib.RUNS).is_file():
            return aslib.read_scenario(path if path.is_dir() else path.parent, options, seconds)
        if path.is_dir():
            files = result_files(path)
            if [file.name for file in files] in (["scores.csv"], ["scores.csv", "seconds.csv"]):
                scores, times, stated = _read(files[0], options, seconds)
                for file in files[1:]:
                    times = _read_seconds(file, path, options, scores)
                return scores, times, stated
            return *read_files(files, options, seconds, keeps_text), None
    elif not isinstance(source, pd.DataFrame):
        raise InputError(f"give a path or a DataFrame, not {type(source).__name__}")
    table = load(source, options, keeps_text)
    if saved.is_saved(table):
        return saved.read(table, options), None, None  # type: ignore[return-value]
    if options.score is not None:
        return *read_long(table, options, seconds), None
    return read_wide(table, options), None, None


def _read_seconds(seconds: Source, source: Any, options: Options, scores: pd.DataFrame) -> Any:
    """Times from a table of their own: a wide one, laid out like wide scores."""
    if isinstance(seconds, str) and matches(seconds, sheet_names(source)):
        options, seconds = replace(options, sheet=seconds), source
    elif isinstance(seconds, str | PathLike | pd.DataFrame):
        options = replace(options, sheet=None)
    else:
        raise InputError("seconds must be a file, a sheet, a column or a DataFrame")
    if options.score is not None:
        options = Options(decimal=options.decimal, encoding=options.encoding)
    with reading(seconds):
        times = read_wide(load(seconds, options, partial(_keeps_text, options)), options, "time")
    rows = set(times.index)
    flipped = rows.isdisjoint(scores.index) and not rows.isdisjoint(scores.columns)
    return times.T if flipped else times


def _keeps_text(options: Options, position: int, heading: Hashable) -> bool:
    if options.score is None and position == 0:
        return True
    return options.names_rows(heading) or (position < 100 and heading in CORNER)


def _check(options: Options) -> None:
    if not isinstance(options.where, Mapping):
        raise InputError("where must map columns to values, such as {'split': 'test'}")
    if options.score is not None and options.transpose:
        raise InputError("a long table cannot be transposed; swap dataset and algorithm instead")
    if options.score is None and options.dataset and (options.algorithm or options.transpose):
        raise InputError(
            "the rows of a wide table are datasets or algorithms, not both; "
            "for a table with a row per run, name its score= (--score) too"
        )


def _listed(names: Any) -> list[Hashable]:
    if names is None:
        return []
    return list(names) if pd.api.types.is_list_like(names) else [names]
