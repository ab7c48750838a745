"""Where a table starts, judged from its first rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from activmetal.errors import InputError
from activmetal.readers.cells import is_number, is_text
from activmetal.readers.words import CORNER
from activmetal.text import plain

Row = Sequence[Any]
"""Stripped cells; an empty one is ""."""

SAMPLE_ROWS = 300
GLANCE = 30
"""How many cells of a row, or rows of a column, are enough to tell what it holds."""


@dataclass(frozen=True)
class Header:
    names: list[str] | None
    """A name for each column, "" where it has none. None if the table has no header."""
    body: int
    """The first row below the header."""
    margin: int
    """How many empty columns stand left of the table."""


def find_header(rows: Sequence[Row], present: bool | None) -> Header:
    """Skip titles and comments, and read the header, if it is `present` or seems to be."""
    used = [index for index, row in enumerate(rows) if _filled(row)]
    if not used:
        raise InputError("it is empty; give a table of results")
    width = usual_width([rows[index] for index in used])
    # Split at its spaces or commas, a title can be longer than the table's rows.
    fitting = [index for index in used if _extent(rows[index]) <= width + 1]
    most = min(width, max(_filled(rows[index]) for index in fitting))
    top = _first_row(rows, [index for index in fitting if _spans(rows[index], width, most)], width)
    row, body = rows[top], _below(rows, top)
    margin = min(map(_indent, [row, *body]))
    if present is False:
        return Header(None, top, margin)
    if not _is_header(row[margin:], [cells[margin:] for cells in body]):
        above = [index for index in fitting if index < top]
        if above and _is_data(row) and _could_head(rows[above[-1]], most):
            top = above[-1]
        elif present is None:
            if not any(map(is_text, [*row[:GLANCE], *(cells[margin] for cells in body[:3])])):
                return Header(None, top, margin)
            shown = plain(", ".join(map(str, row[margin : margin + 4])))
            raise InputError(
                f"the first row ({shown:.60}) could be names or scores; "
                "say header=True (--header) or header=False (--no-header)"
            )
    return Header(_names(rows[top], _below(rows, top), margin), top + 1, margin)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest length; of equally common ones, the one furthest from the title."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def as_name(cell: Any) -> str:
    """A spreadsheet keeps the name 31 as the number 31.0."""
    if isinstance(cell, str):
        return cell.strip()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _spans(row: Row, width: int, most: int) -> bool:
    """Whether the row is filled but for a corner cell, or holds scores. A title does neither."""
    filled = _filled(row)
    if filled >= most - 1 and filled + (row[0] == "") >= min(most, 2):
        return True
    return len(row) == width and any(map(is_number, row[:GLANCE])) and _is_data(row)


def _first_row(rows: Sequence[Row], spanning: list[int], width: int) -> int:
    plausible = (i for i in spanning if _extent(rows[i]) <= width and str(rows[i][0])[:1] != "#")
    top = next(plausible, spanning[0])
    if rows[top][0] != "" and rows[top][0] not in CORNER:
        # A title may be as wide as the table. It takes two signs to prefer a later row to it.
        for index in [index for index in spanning if index > top][:3]:
            row = rows[index]
            signs = not _filled(rows[index - 1]), row[0] in CORNER, _heads(row, _below(rows, index))
            if sum(signs) >= 2 and not _is_data(row):
                return index
    return top


def _below(rows: Sequence[Row], index: int) -> list[Row]:
    return list(islice(filter(_filled, rows[index + 1 :]), GLANCE))


def _names(row: Row, body: list[Row], margin: int) -> list[str]:
    names = [as_name(cell) for cell in row]
    if names[0] == "#" and body and len(names) > max(map(len, body)):
        return names[1:]  # As NumPy's savetxt writes a header.
    names[0] = names[0].removeprefix("# ")
    table = [cells for cells in body if _filled(cells) > 1]
    longer = all(len(cells) > len(row) for cells in table)
    if longer and names[margin] and any(_extent(cells) == _extent(row) + 1 for cells in table):
        # R gives the row names no heading. But "dataset" heads names, so not a column of scores.
        first = table[0][margin:]
        if names[margin] not in CORNER or is_text(first[1]) or first[0] == "1":
            return ["", *names]
    elif longer and table and names[margin] and names[margin] not in CORNER and names[-1]:
        first = table[0][margin:]
        if is_text(first[0]) and not any(map(is_text, first[1:GLANCE])):
            raise InputError(
                f"each row ends in an empty cell, so {names[margin]!r} could head the names or the "
                "first scores; head the names 'dataset', or write NA for the missing scores"
            )
    return names


def _is_header(row: Row, body: list[Row]) -> bool:
    if row[0] in CORNER or _heads(row, body):
        return True
    if not any(map(is_number, row[:GLANCE])):  # But "iris, NA, NA" is a row without scores.
        return any(map(is_text, row[1:GLANCE])) or _filled(row) == 1 or row[0] == ""
    if row[0] == "" and all(cells[0] != "" for cells in body):
        return True
    # An array's columns are numbered 0, 1, 2, ... or 1, 2, 3, ...
    names = [as_name(cell) for cell in row[is_text(row[0]) : _extent(row)]]
    counts = ([str(start + i) for i in range(len(names))] for start in (0, 1))
    return len(names) > 1 and names in counts


def _is_data(row: Row) -> bool:
    """Whether the row has fractions, or only numbers. Names can be 31 or 007, but seldom 0.93."""
    numbers = [as_name(cell) for cell in row[:GLANCE] if is_number(cell)]
    return not all(map(str.isdigit, numbers)) or not any(map(is_text, row[:GLANCE]))


def _heads(row: Row, body: list[Row]) -> bool:
    """Whether some text in the row stands above numbers. The first column's may be names."""
    for column in {*range(1, len(row))[:GLANCE], *range(1, len(row))[-GLANCE:]}:
        if is_text(row[column]) and str(row[column]).lower().lstrip("+-") != "inf":
            cells = [cells[column] for cells in body if len(cells) > column]
            if sum(map(is_number, cells)) > sum(map(is_text, cells)):
                return True
    return False


def _could_head(row: Row, width: int) -> bool:
    return _extent(row) >= width - 1 and (_filled(row) > 1 or row[0] == "" or len(row) == width - 1)


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _indent(row: Row) -> int:
    return next(column for column, cell in enumerate(row) if cell != "")


def _extent(row: Row) -> int:
    return len(row) - _indent(row[::-1])
