"""Where a table starts and ends, in text or in a sheet."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers.cells import distinct_cells, is_number, is_text
from activmetal.readers.table import Options, as_name
from activmetal.readers.vocabulary import CORNER

Row = Sequence[Any]
"""Stripped cells; an empty one is ""."""

SAMPLE_ROWS = 300
GLANCE = 30
"""How many cells of a row, or rows of a column, are enough to tell what it holds."""


def find_header(rows: Sequence[Row], options: Options) -> tuple[list[Any], int, list[int]]:
    """Skip titles and comments, and read the header.

    Returns:
        The headings, which are the columns' numbers if there is no header; how many rows stand
        above the body; and the numbers of the rows that may hold headings.
    """
    if not (used := [index for index, row in enumerate(rows) if _filled(row)]):
        raise InputError("it is empty; give a table of results")
    if given := list(options.header_rows):
        if not set(given) <= {index + 1 for index in used}:
            raise InputError(f"header_rows={given} must be filled rows, counted from 1")
        return _joined([rows[number - 1] for number in given]), max(given), given
    width = mode(len(rows[index]) for index in reversed(used))
    top = _first_row(rows, used, width)
    row, body = rows[top], [rows[index] for index in used if index > top][:GLANCE]
    margin = min(_filled(cells)[0] for cells in [row, *body])
    if options.header is None and not _is_header(row[margin:], [r[margin:] for r in body]):
        if any(map(is_text, [*row[:GLANCE], *(cells[margin] for cells in body[:3])])):
            raise InputError(
                f"row {top + 1} could hold names or scores; say header=True (--header) or "
                "header=False (--no-header), or the header's row in header_rows= (--header-rows)"
            )
    elif options.header is not False:
        above = takewhile(lambda i: _filled(rows[i])[-1:] > [margin], reversed(range(top)))
        return _headings(row, body, margin), top + 1, [*sorted(i + 1 for i in above), top + 1]
    extent = max(_filled(rows[index])[-1] + 1 for index in used if index >= top)
    return [i - margin if margin <= i < extent else "" for i in range(width)], top, []


def trimmed(body: pd.DataFrame, headings: list[Any], above: int) -> pd.DataFrame:
    """Put the headings on the body, and drop margins, empty rows, notes and repeated headers."""

    def rows_with(texts: dict[int, str]) -> Any:
        rows = np.arange(len(body))
        for column, text in texts.items():  # Each leaves few rows for the next to look at.
            if not len(rows):
                break
            cells = body.iloc[:, column] if len(rows) == len(body) else body.iloc[rows, column]
            if cells.dtype.kind != "O":
                rows = rows[cells.isna().to_numpy() & (not text)]
            else:
                codes, distinct = distinct_cells(cells)
                rows = rows[np.array([*(as_name(c) == text for c in distinct), not text])[codes]]
        return rows

    kept = [
        i for i, name in enumerate(headings) if name != "" or len(rows_with({i: ""})) < len(body)
    ]
    bare = rows_with(dict.fromkeys(kept[:0:-1], ""))
    empty = rows_with(dict.fromkeys(kept[::-1], ""))
    last = bare[bare == np.arange(len(body) - len(bare), len(body))]
    notes = last[np.logical_or.accumulate(np.isin(last, empty))] if len(bare) < len(body) else []
    again = rows_with({i: headings[i] for i in kept[::-1]})
    body = body.set_axis(pd.Index(headings, dtype=object), axis=1).set_axis(body.index + above + 1)
    if dropped := [*empty, *notes, *again]:
        body = body.drop(body.index[dropped])
    return body if len(kept) == len(headings) else body.iloc[:, kept]


def _first_row(rows: Sequence[Row], used: list[int], width: int) -> int:
    """The first row that is full but for its corner, or holds scores. A title does neither."""
    fitting = [i for i in used if _filled(rows[i])[-1] < width] or used
    most = max(len(_filled(rows[i])) for i in fitting)
    spanning = [
        i
        for i in fitting
        if len(_filled(rows[i])) >= max(most - 1, min(most, 2) - (rows[i][0] == ""))
        or (len(rows[i]) == width and _has_scores(rows[i]))
    ]
    top = next((i for i in spanning if not re.match(r"#( |$)", str(rows[i][0]))), spanning[0])
    if rows[top][0] != "" and rows[top][0] not in CORNER:
        # A title may be as wide as the table, so prefer a row that is plainly a header.
        for i in [i for i in spanning if i > top][:3]:
            set_off = rows[i][0] in CORNER or not _filled(rows[i - 1])
            if set_off and not _has_scores(rows[i]) and _heads(rows[i], rows[i + 1 : i + GLANCE]):
                return i
    # A header may lack its corner, or be a comment, as NumPy's savetxt writes it.
    above = [as_name(cell) for cell in rows[top - 1]] if top else []
    fits = len(above) == width - 1 or (above[:1] == ["#"] and len(above) == width + 1)
    fits |= len(above) == width and above[0].startswith("# ")
    return top - 1 if any(above) and fits and _has_scores(rows[top]) else top


def _is_header(row: Row, body: list[Row]) -> bool:
    if row[0] in CORNER or _heads(row, body) or (row[0] == "" and all(r[0] != "" for r in body)):
        return True
    if not any(map(is_number, row[:GLANCE])):  # But "iris, NA, NA" is a row without scores.
        return any(map(is_text, row[1:GLANCE])) or len(_filled(row)) == 1
    # An array's columns are numbered 0, 1, 2, ... or 1, 2, 3, ...
    names = [as_name(cell) for cell in row[is_text(row[0]) : _filled(row)[-1] + 1]]
    return len(names) > 1 and names in ([str(s + i) for i in range(len(names))] for s in (0, 1))


def _heads(row: Row, body: Sequence[Row]) -> bool:
    """Whether some text in the row stands above numbers. The first column's may be names."""
    for column in {*range(1, len(row))[:GLANCE], *range(1, len(row))[-GLANCE:]}:
        if is_text(row[column]) and str(row[column]).lower().lstrip("+-") != "inf":
            cells = [cells[column] for cells in body if len(cells) > column]
            if sum(map(is_number, cells)) > sum(map(is_text, cells)):
                return True
    return False


def _headings(row: Row, body: list[Row], margin: int) -> list[str]:
    names = [as_name(cell) for cell in row]
    body = [cells for cells in body if len(_filled(cells)) > 1]
    if names[0] == "#" and body and len(names) > max(map(len, body)):
        return names[1:]
    names[0] = names[0].removeprefix("# ")
    if not body or len(body[0]) <= len(names) or not names[margin] or not names[-1]:
        return names
    # R gives the row names no heading. But "dataset" heads names, so not a column of scores.
    first, could_be_score = body[0][margin:], names[margin] not in CORNER
    if any(_filled(cells)[-1] == len(names) for cells in body):
        return ["", *names] if could_be_score or is_text(first[1]) or first[0] == "1" else names
    if could_be_score and is_text(first[0]) and not any(map(is_text, first[1:GLANCE])):
        raise InputError(
            f"each row ends in an empty cell, so {names[margin]!r} could head the names or the "
            "first scores; head the names 'dataset', or write NA for the missing scores"
        )
    return names


def _joined(rows: list[Row]) -> list[str]:
    """Headings in several rows. One spans the empty cells to its right, above other headings."""
    columns = [list(map(as_name, cells)) for cells in zip_longest(*rows, fillvalue="")]
    for left, cells in pairwise(columns[1:]):
        first = next(iter(_filled(cells)), 0)
        cells[:first] = left[:first]
    columns[0] = [name for name in columns[0] if name][-1:]
    return ["/".join(filter(None, cells)) for cells in columns]


def _has_scores(row: Row) -> bool:
    """Whether the row has fractions, or only numbers. Names can be 31 or 007, but seldom 0.93."""
    numbers = [as_name(cell) for cell in row[:GLANCE] if is_number(cell)]
    return bool(numbers) and not (
        all(map(str.isdigit, numbers)) and any(map(is_text, row[:GLANCE]))
    )


def _filled(row: Row) -> list[int]:
    return [column for column, cell in enumerate(row) if cell != ""]
