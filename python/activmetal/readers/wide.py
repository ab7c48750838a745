"""Tables with a row per dataset and a column per algorithm, or the other way round."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_unique
from activmetal.readers.cells import is_missing, is_number, is_text, numbers
from activmetal.readers.header import as_name
from activmetal.readers.impostors import LONG_HINT, refuse_impostors, refuse_long
from activmetal.readers.table import Options, Table, folded, matches
from activmetal.readers.words import ALGORITHM, CORNER, DATASET, NOTES, words
from activmetal.text import nearest


def read_wide(
    table: Table, options: Options, what: str = "score", partial: bool = False
) -> pd.DataFrame:
    """The values, a row per dataset.

    Times are matched to scores by name later, so they need fewer checks. A `partial` table is one
    of several, and need not hold every name that is to be ignored.
    """
    table = table.where(options.where)
    transposed = options.transposed
    row_kind, column_kind = ("algorithm", "dataset") if transposed else ("dataset", "algorithm")
    headings = table.headings
    spent = {table.find(name) for name in options.where}
    spent |= {column for name in options.ignore for column in matches(name, headings)}
    spent |= {
        column
        for column, heading in enumerate(headings)
        if heading in NOTES and not any(map(is_number, _glance(table, column)))
    }
    named = [table.find(name) for name in options.algorithm or options.dataset]
    left = [
        column for column in range(len(headings)) if column not in spent and column not in named
    ]
    if left and _is_row_counter(table, left, bool(named)):
        del left[0]
    if not named and left and headings[left[0]] not in CORNER:
        usual = ALGORITHM if transposed else DATASET
        left.sort(key=lambda column: headings[column] not in usual)  # Names need not come first.
    if not named and left and _holds_names(table, left, row_kind):
        named = [left.pop(0)]
        corner = headings[named[0]]
        if options.transpose is None and corner in ALGORITHM and what == "score":
            refuse_long([headings[column] for column in left], options.keep, DATASET)
            raise InputError(
                f"the first column is headed {corner!r}; say transpose=True (--transpose) if the "
                f"rows are algorithms, or dataset={corner!r} (--dataset) if they are datasets"
            )
    if not left or table.cells.empty:
        raise InputError(f"it has no {what}s; give a row per dataset and a column per algorithm")
    columns = pd.Index([headings[column] for column in left], tupleize_cols=False)
    if "" in columns:
        column = left[columns.tolist().index("")]
        raise InputError(f"column {column + 1} has values but no heading; name it")
    refuse_long(columns, options.keep, DATASET if transposed else ALGORITHM)
    rows: pd.Index[Any] = pd.RangeIndex(len(table.cells))
    if named:
        codes, names = table.names(named, row_kind)
        rows = pd.Index(names, tupleize_cols=False)[codes]
    wanted = _not_ignored(rows, headings, options.ignore, strict=what == "score" and not partial)
    cells = table.cells.iloc[:, left]
    if not wanted.all():
        cells, rows = cells[wanted], rows[wanted]
    check_unique(columns, column_kind)
    try:
        check_unique(rows, row_kind)
    except InputError as error:
        raise InputError(f"{error}. {LONG_HINT}") from None
    _refuse_words(cells, row_kind)

    def place(row: int, column: int) -> str:
        pair = columns.tolist()[column], rows.tolist()[row]
        algorithm, dataset = pair[::-1] if transposed else pair
        return f"the {what} of {algorithm!r} on {dataset!r}"

    frame = pd.DataFrame(numbers(cells, table.decimal, place), rows, columns, copy=False)
    if what == "score":
        refuse_impostors(frame, options.keep)
    return frame.T if transposed else frame


def _is_row_counter(table: Table, columns: list[int], named: bool) -> bool:
    """Whether the first column only numbers the rows, as pandas, R and people do."""
    if words(table.headings[columns[0]]) not in (
        (),
        ("unnamed", "0"),
        ("index",),
        ("no",),
        ("nr",),
    ):
        return False
    if len(columns) < 2 or not all(str(cell).isdigit() for cell in _glance(table, columns[0])):
        return False
    after = _glance(table, columns[1])
    wordy = bool(after) and all(map(is_text, after))
    return named or wordy or table.headings[columns[1]] in CORNER


def _holds_names(table: Table, columns: list[int], kind: str) -> bool:
    """Whether the first column names the rows. If it holds scores, the rows are numbered."""
    heading, cells = table.headings[columns[0]], _glance(table, columns[0])
    numeric = [cell for cell in cells if is_number(cell)]
    if not table.headed:
        return sum(map(is_text, cells)) > len(numeric)
    if heading in CORNER or not numeric:
        return heading in CORNER or bool(cells)
    if heading == "" or sum(map(is_text, cells)) >= len(numeric):
        return True
    if not all(as_name(cell).lstrip("-").isdigit() for cell in numeric):
        return False
    if table.native and not isinstance(heading, str):
        return False
    padded = any(isinstance(cell, str) and len(cell) > 1 and cell[0] == "0" for cell in numeric)
    if padded or any(map(is_text, cells)):
        return True
    raise InputError(
        f"the whole numbers in the first column could be names or scores; say {kind}={heading!r} "
        f"(--{kind}) if they are names, or else add a column of names. {LONG_HINT}"
    )


def _glance(table: Table, column: int) -> list[Any]:
    return [cell for cell in table.cells.iloc[:1000, column].dropna().tolist() if cell != ""]


def _not_ignored(
    rows: "pd.Index[Any]", headings: list[Any], ignore: Sequence[Hashable], strict: bool
) -> npt.NDArray[np.bool_]:
    wanted = np.ones(len(rows), dtype=bool)
    for name in ignore:
        found = matches(name, rows)
        wanted[found] = False
        if strict and not found and folded(name) not in map(folded, headings):
            hint = nearest(name, [*headings, *rows[:10_000]])
            raise InputError(f"there is no column or row {name!r} to ignore; {hint}")
    return wanted


def _refuse_words(cells: pd.DataFrame, row_kind: str) -> None:
    """A whole column of words is no slip in one cell, and has other ways out."""
    dtypes = cells.dtypes.tolist()
    truth_only = all(dtype.kind == "b" for dtype in dtypes)
    for position, dtype in enumerate(dtypes):
        if dtype.kind not in "iuf":
            first = [cell for cell in cells.iloc[:30, position].tolist() if not is_missing(cell)]
            flags = dtype.kind == "b" and not truth_only
            if flags or (len(first) > 1 and all(map(is_text, first)) and dtype.kind != "m"):
                raise InputError(
                    f"the column {cells.columns[position]!r} holds text, such as {first[0]!r:.40}; "
                    f"leave it out with ignore= (--ignore), or list it in {row_kind}= "
                    f"(--{row_kind}) if it is part of the name. {LONG_HINT}"
                )
