"""Where a table starts, judged from its first rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from activmetal.errors import InputError
from activmetal.readers.cells import is_number, is_text
from activmetal.readers.words import CORNER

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
    filled = {index: count for index, row in enumerate(rows) if (count := _filled(row))}
    if not filled:
        raise InputError("it is empty; give a table of results")
    order = list(filled)
    width = usual_width([rows[index] for index in order])
    # Split at its spaces or commas, a title can be longer than the table's rows.
    fitting = [index for index in order if _extent(rows[index]) <= width + 1]
    most = min(width, max(filled[index] for index in fitting))
    full = [index for index in fitting if filled[index] >= max(min(most, 2), most - 1)]
    top = next((index for index in full if not _is_comment(rows[index])), full[0])

    def below(index: int) -> list[Row]:
        return [rows[other] for other in order if other > index][:GLANCE]

    # A title as wide as the table is told from the header by an empty row or by the corner cell.
    if rows[top][0] != "" and rows[top][0] not in CORNER:
        for index in [index for index in full if index > top][:3]:
            row = rows[index]
            set_off = index - 1 not in filled or row[0] in CORNER
            if set_off and not any(map(is_number, row[:GLANCE])) and _heads(row, below(index)):
                top = index
                break
    margin = min(_indent(row) for row in [rows[top], *below(top)])
    if present is False:
        return Header(None, top, margin)
    if not _is_header(rows[top][margin:], [row[margin:] for row in below(top)]):
        above = [index for index in fitting if index < top][-1:]
        if above and _could_head(rows[above[0]], most):
            top = above[0]
        elif present is None:
            if any(map(is_text, rows[top][:GLANCE])):
                shown = ", ".join(map(str, rows[top][margin : margin + 4]))
                raise InputError(
                    f"the first row ({shown:.60}) could be names or scores; "
                    "say header=True (--header) or header=False (--no-header)"
                )
            return Header(None, top, margin)
    return Header(_names(rows[top], below(top), margin), top + 1, margin)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest length; of equally common ones, the one furthest from the title."""
    return Counter(map(len, reversed(rows))).most_common(1)[0][0]


def as_name(cell: Any) -> str:
    """A spreadsheet keeps the name 31 as the number 31.0."""
    if isinstance(cell, str):
        return cell.strip()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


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
    return names


def _is_header(row: Row, body: list[Row]) -> bool:
    if not any(map(is_number, row[:GLANCE])) or row[0] in CORNER or _heads(row, body):
        return True
    if row[0] == "" and all(cells[0] != "" for cells in body):
        return True
    # An array's columns are numbered 0, 1, 2, ... or 1, 2, 3, ...
    names = [as_name(cell) for cell in row[is_text(row[0]) : _extent(row)]]
    counts = ([str(start + i) for i in range(len(names))] for start in (0, 1))
    return len(names) > 1 and names in counts


def _heads(row: Row, body: list[Row]) -> bool:
    """Whether some text in the row stands above a column of numbers."""
    for column in {*range(len(row))[:GLANCE], *range(len(row))[-GLANCE:]}:
        if is_text(row[column]) and str(row[column]).lower().lstrip("+-") != "inf":
            cells = [cells[column] for cells in body if len(cells) > column]
            if sum(map(is_number, cells)) > sum(map(is_text, cells)):
                return True
    return False


def _could_head(row: Row, width: int) -> bool:
    return _extent(row) >= width - 1 and (_filled(row) > 1 or row[0] == "" or len(row) == width - 1)


def _is_comment(row: Row) -> bool:
    return str(row[0]).startswith("#")


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _indent(row: Row) -> int:
    return next(column for column, cell in enumerate(row) if cell != "")


def _extent(row: Row) -> int:
    return len(row) - _indent(row[::-1])
