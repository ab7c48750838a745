"""Where a table starts and ends, in text or in a sheet.

The header is the first row that spans the table. Whatever is narrower, above it or below the
table, is a title or a note. A first row that could also be results is asked about.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, zip_longest
from statistics import mode
from typing import Any

from activmetal.errors import InputError
from activmetal.readers.cells import is_number, is_text
from activmetal.readers.table import Options, as_name, folded
from activmetal.readers.vocabulary import CORNER

Row = list[Any]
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
    if not set(given := list(options.header_rows)) <= {index + 1 for index in used}:
        raise InputError(f"header_rows={given} must be filled rows, counted from 1")
    width = mode(len(rows[index]) for index in reversed(used))
    top = max(given) - 1 if given else _first_row(rows, used, width)
    row, body = rows[top], [rows[index] for index in used if index > top][:GLANCE]
    margin = min(_filled(cells)[0] for cells in [row, *body])
    inside = [cells[margin:] for cells in [row, *body]]
    if given or options.header or (options.header is None and _is_header(*inside[:2])):
        names = _joined([rows[number - 1] for number in given or [top + 1]])
        names = names[1:] if names[0] == "#" and len(names) == width + 1 else names
        above = [i + 1 for i in used if top - 4 < i <= top and _filled(rows[i])[-1] > margin]
        return _with_corner(names, body, margin), top + 1, given or above
    if options.header is None and any(map(is_text, [*row[:GLANCE], *(r[0] for r in inside[:4])])):
        raise InputError(
            f"row {top + 1} could hold names or scores; say header=True (--header) or "
            "header=False (--no-header), or the header's row in header_rows= (--header-rows)"
        )
    extent = max(_filled(rows[index])[-1] + 1 for index in used if index >= top)
    return [i - margin if margin <= i < extent else "" for i in range(width)], top, []


def body_rows(
    rows: Iterable[Row], headings: list[Any], above: int, options: Options
) -> Iterator[tuple[int, Row]]:
    """The rows below the header, with their numbers, less gaps, notes and repeated headers."""
    width, ignored = len(headings), set(map(folded, options.ignore))
    headed = [i for i, heading in enumerate(headings) if heading != ""] or [0]
    header = [heading if isinstance(heading, str) else None for heading in headings]
    held: list[tuple[int, Row]] | None = (
        None  # Bare names after a gap are notes if nothing follows.
    )
    for number, row in enumerate(rows, start=above + 1):
        count, cells = len(row) - row.count(""), (row + [""] * width)[:width]
        even = len(row) > headed[-1] and count == width - cells.count("")
        if not count:
            held = held or []
        elif even and held is not None and count == 1 < len(headed) and any(row[: headed[0] + 1]):
            held.append((number, cells))
        elif (even and cells != header) or (not even and folded(row[0]) in ignored):
            yield from [*(held or ()), (number, cells)]
            held = None
        elif not (even or str(row[0]).startswith("#") or (len(row) == 1 and is_text(row[0]))):
            way_out = "name each column, and put quotes around a cell that holds the separator"
            if len(row) <= headed[-1]:
                way_out = f"write NA for each missing value, or say ignore=[{row[0]!r}] (--ignore)"
            raise InputError(f"line {number} has {len(row)} cells, not {headed[-1] + 1}; {way_out}")


def _first_row(rows: Sequence[Row], used: list[int], width: int) -> int:
    """The first row that is full but for its corner, or holds scores. A title does neither."""
    fitting = [i for i in used if _filled(rows[i])[-1] < width and str(rows[i][0])[:2] != "# "]
    fitting = fitting or used
    most = max(len(_filled(rows[i])) for i in fitting)
    top, *later = (
        i
        for i in fitting
        if len(_filled(rows[i])) >= max(most - 1, min(most, 2) - (rows[i][0] == ""))
        or (len(rows[i]) == width and _has_fractions(rows[i]))
    )
    if _has_fractions(rows[top]) or all(map(is_number, rows[top][:GLANCE])):
        # NumPy's savetxt writes the header as a comment.
        above = rows[top - 1] if top else []
        marked = above and str(above[0]).partition(" ")[0] == "#"
        return top - 1 if marked and len(above) - (above[0] == "#") == width else top
    # A title may be as wide as the table, so prefer a row that is plainly a header.
    for i, below in pairwise(later[:4] if rows[top][0] not in CORNER and rows[top][0] else ()):
        set_off = rows[i][0] in CORNER or not _filled(rows[i - 1])
        if set_off and not any(map(is_number, rows[i])) and _heads(rows[i], rows[below]):
            return i
    return top


def _is_header(row: Row, below: Row | None = None) -> bool:
    if row[0] in CORNER or (row[0] == "" and (below or row)[0] != ""):
        return True
    if not any(map(is_number, row[:GLANCE])):  # But "iris, NA, NA" is a row without scores.
        return any(map(is_text, row[1:GLANCE])) or len(_filled(row)) == 1
    # An array's columns are numbered 0, 1, 2, ... or 1, 2, 3, ...
    names = [as_name(cell) for cell in row[: _filled(row)[-1] + 1]]
    counted = any(names == [str(start + i) for i in range(len(names))] for start in (0, 1))
    return (counted and len(names) > 1) or (not _has_fractions(row) and _heads(row, below or []))


def _heads(row: Row, below: Row) -> bool:
    """Whether some text stands above a number. The first column's may be a name."""
    return any(is_text(a) and is_number(b) for a, b in zip(row[1:], below[1:], strict=False))


def _joined(rows: list[Row]) -> list[str]:
    """Headings in one row or several. One spans the empty cells to its right, above others."""
    columns = [list(map(as_name, cells)) for cells in zip_longest(*rows, fillvalue="")]
    for left, cells in pairwise(columns[1:]):
        first = next(iter(_filled(cells)), 0)
        cells[:first] = left[:first]
    columns[0] = [name.removeprefix("# ") for name in columns[0] if name][-1:]
    return ["/".join(filter(None, cells)) for cells in columns]


def _with_corner(names: list[str], body: list[Row], margin: int) -> list[str]:
    """R gives the row names no heading, so each row is one cell longer than the header."""
    body = [cells for cells in body if len(_filled(cells)) > 1]
    if not body or len(body[0]) <= len(names) or not names[-1] or not names[margin]:
        return names
    if any(_filled(cells)[-1] == len(names) for cells in body):
        return ["", *names] if names[0] not in CORNER or is_text(body[0][1]) else names
    if names[0] not in CORNER and is_text(body[0][0]) and not any(map(is_text, body[0][1:GLANCE])):
        raise InputError(
            f"each row ends in an empty cell, so {names[0]!r} could head the names or the "
            "first scores; head the names 'dataset', or write NA for the missing scores"
        )
    return names


def _has_fractions(row: Row) -> bool:
    """Names can be 31 or 007, but seldom 0.93."""
    return any(is_number(cell) and not as_name(cell).isdigit() for cell in row[:GLANCE])


def _filled(row: Row) -> list[int]:
    return [column for column, cell in enumerate(row) if cell != ""]
