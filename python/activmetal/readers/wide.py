"""Tables with a row per dataset and a column per algorithm, or the other way round."""

from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import labels
from activmetal.readers.cells import is_number, is_text, numbers
from activmetal.readers.table import Options, Table, as_name, holds, matches
from activmetal.readers.validation import (
    LONG_HINT,
    refuse_summaries,
    refuse_unknown,
    summaries,
    unless_kept,
)
from activmetal.readers.vocabulary import ALGORITHM, CORNER, COUNTER, DATASET, NOTES, REPEAT


def read_wide(table: Table, options: Options, what: str = "score") -> pd.DataFrame:
    """The scores or times, with datasets as rows. With `options.repeats`, names may recur."""
    table, step = table.where(options.where), -1 if options.transposed else 1
    kinds = ["dataset", "algorithm"][::step]
    named, left = _roles(table, options, kinds[0], what)
    if not left or table.cells.empty:
        raise InputError(f"it has no {what}s; give a row per dataset and a column per algorithm")
    rows: pd.Index[Any] = pd.RangeIndex(len(table.cells))
    if named:
        names = table.names(*named)
        wanted = ~holds(names, *options.ignore)
        table, rows = table.rows(wanted), names.categories.take(names.codes[wanted])
    if what == "score":
        refuse_unknown(options.ignore, table.headings, names.categories if named else ())
    cells = table.cells.iloc[:, left]
    columns = labels(cells.columns)
    _check_names(table, cells, rows, kinds)
    if not rows.is_unique and not options.repeats:
        raise InputError(
            f"the {kinds[0]} {rows[rows.duplicated()][0]!r} appears more than once; rename one, or "
            f"say repeats=True (--repeats) to average such rows as folds or seeds. {LONG_HINT}"
        )

    def place(row: int, column: int) -> str:
        algorithm, dataset = (columns.tolist()[column], rows.tolist()[row])[::step]
        return f"the {what} of {algorithm!r} on {dataset!r}"

    try:
        frame = pd.DataFrame(numbers(cells, table.decimal, place), rows, columns, copy=False)
    except InputError as error:
        raise InputError(
            f"{error}. A column of text goes in ignore= (--ignore), or in {kinds[0]}= "
            f"(--{kinds[0]}) if it is part of the name. {LONG_HINT}"
        ) from None
    if what == "score" and len(frame):
        refuse_summaries(summaries(frame, cells.dtypes.tolist(), options), options, LONG_HINT)
    return frame.T if options.transposed else frame


def as_runs(frame: pd.DataFrame) -> pd.DataFrame:
    """A run for each cell of a wide table."""
    (rows, datasets), (columns, algorithms) = map(pd.factorize, frame.axes)
    dataset = pd.Categorical.from_codes(rows, datasets).repeat(len(columns))
    codes = np.tile(pd.Categorical.from_codes(columns, algorithms).codes, len(rows))
    algorithm = pd.Categorical.from_codes(codes, algorithms)
    runs = {"dataset": dataset, "algorithm": algorithm, "score": frame.to_numpy().ravel()}
    return pd.DataFrame(runs, copy=False)


def _roles(table: Table, options: Options, kind: str, what: str) -> tuple[list[int], list[int]]:
    """The columns that name the rows, and those that hold values."""
    headings = table.headings
    given = [table.find(name) for name in options.algorithm or options.dataset]
    spent = {i for name in [*options.where, *options.ignore] for i in matches(name, headings)}
    for i, heading in enumerate(headings):
        is_note = heading in NOTES and not any(map(is_number, table.sample(i)))
        if is_note or (options.repeats and heading in REPEAT and not str(heading)[-1].isdigit()):
            spent.add(i)
    left = [i for i in range(len(headings)) if i not in spent and i not in given]
    usual, other = (ALGORITHM, DATASET) if options.transposed else (DATASET, ALGORITHM)
    numbered = any(headings[i] in ("", "#") or headings[i] in COUNTER for i in left[:1])
    if numbered and left[1:] and all(as_name(cell).isdigit() for cell in table.sample(left[0])):
        after = table.sample(left[1])
        if given or headings[left[1]] in CORNER or (after and all(map(is_text, after))):
            del left[0]  # It only numbers the rows, as pandas, R and people do.
    named = given or [i for i in left[:1] if headings[i] in CORNER]
    named = named or [i for i in left if headings[i] in usual][:1]
    named = named or [i for i in left[:1] if _holds_names(table, i, kind)]
    left = [i for i in left if i not in named]
    flipped = [headings[i] for i in named if headings[i] in ALGORITHM and not given]
    for name in unless_kept((headings[i] for i in left[:100]), options):
        if name in other or (flipped and name in DATASET):
            raise InputError(
                f"the column {name!r} seems to hold names; if it holds scores, say "
                f"keep=[{name!r}] (--keep). {LONG_HINT}"
            )
    if flipped and options.transpose is None and what != "time":
        raise InputError(
            f"the first column is headed {flipped[0]!r}; say transpose=True (--transpose) if the "
            f"rows are algorithms, or dataset={flipped[0]!r} (--dataset) if they are datasets"
        )
    for column in (i for i in left if headings[i] == ""):
        raise InputError(f"column {column + 1} has values but no heading; name it{_hint(table)}")
    return named, left


def _holds_names(table: Table, column: int, kind: str) -> bool:
    """Whether the first column names the rows. If it holds scores, the rows are numbered."""
    heading, cells = table.headings[column], table.sample(column)
    numeric = [as_name(cell) for cell in cells if is_number(cell)]
    if heading == "" or (cells and sum(map(is_text, cells)) >= len(numeric)):
        return True
    if not numeric or not all(map(str.isdigit, numeric)) or not isinstance(heading, str):
        return False
    if any(map(is_text, cells)) or any(cell[0] == "0" and cell[1:] for cell in numeric):
        return True
    raise InputError(
        f"the whole numbers in the first column could be names or scores; say {kind}={heading!r} "
        f"(--{kind}) if they are names, or else add a column of names. {LONG_HINT}"
    )


def _check_names(table: Table, cells: pd.DataFrame, rows: Any, kinds: list[str]) -> None:
    for i, name in enumerate(rows[:3] if table.header_rows else ()):
        if name in CORNER and not any(map(is_number, cells.iloc[i, :100])):
            raise InputError(f"row {cells.index[i]} seems a heading; remove it{_hint(table)}")
    for row in cells.index[rows == ""]:
        raise InputError(f"row {row} names no {kinds[0]}; fill that in{_hint(table)}")
    for name in cells.columns[cells.columns.duplicated()]:
        raise InputError(
            f"the {kinds[1]} {name!r} appears more than once; rename one{_hint(table)}"
        )


def _hint(table: Table) -> str:
    """A fault in the names may come from a header of several rows."""
    first = table.cells.iloc[:3, 0]
    more = [i + 1 for i, name in enumerate(first) if pd.isna(name) or name == "" or name in CORNER]
    span = [*table.header_rows, *first.index[: max(more, default=0)]]
    if len(span) < 2 or not table.header_rows:
        return ""
    flag = " ".join(map(str, span))
    return f", or say header_rows={span} (--header-rows {flag}) if those rows are headings"
