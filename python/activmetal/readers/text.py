"""Tables in text: delimited, aligned by spaces, or Markdown."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from statistics import mode
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from activmetal.errors import InputError
from activmetal.history import MAX_CELLS, check_size
from activmetal.history.saved import CORNER as STAMP
from activmetal.readers.cells import decimal_mark, is_number
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, Row, body_rows, find_header
from activmetal.readers.table import Options, Table, fits, headed
from activmetal.readers.vocabulary import CORNER

DELIMITERS = "\t;|,"
SPACES, ALIGNED, MARKDOWN = " ", "two spaces or more", "Markdown"

# Arrow reads these marks at full speed; a column with any other is read cell by cell.
_COMMON_MARKS = ["", "NA", "NaN", "nan", "N/A", "null", "None", "?", "-", "--"]
_RULE = re.compile(r"(?=.*[-=]{2}|.*\|)(?=.*[-=])[-=+:|\s]{3,}")
_EMPHASIS = re.compile(r"^(\*\*\*|\*\*|\*|__|`)(.+)\1$")


def read_text(data: bytes, options: Options) -> Table:
    """Read UTF-8. The first lines tell the layout, and then Arrow reads them all."""
    lines = list(islice(_lines(data), SAMPLE_ROWS))
    lines = lines[: max(8, 100_000 // max(map(len, [" ", *lines])))]
    saved = re.match(rf'"?{STAMP.pattern}"?(?P<separator>[{DELIMITERS}]?)', "".join(lines[:1]))
    separator = (saved["separator"] or ",") if saved else _separator(lines)
    sample = list(_split(lines, separator))
    headings, above, header_rows = (sample[0], 1, [1]) if saved else find_header(sample, options)
    if len(data) > MAX_CELLS:
        check_size(data.count(b"\n") - above, len(headings) - 1)
    cells = [cell for row in sample[above:] for cell in row[:GLANCE]]
    decimal = options.decimal or decimal_mark(cells)
    if decimal is None and separator == ";" and not any("." in cell for cell in cells):
        decimal = ","

    # Arrow takes a plain file as it is. Any other is tidied row by row first.
    head, top = "".join(lines), "".join(lines[:above]).encode()
    padding = r"(?m)^ |  |\t| \r?$|^[-=]{3}" if separator == SPACES else r'[\t;|,] +"'
    unclosed = b'"' in data and (data.count(b'"') % 2 or top.count(b'"') % 2)
    if unclosed and len(separator) == 1:
        _refuse_open_quote(data, separator)
    elif len(separator) == 1 and not re.search(padding, head):
        with suppress(pa.ArrowInvalid):
            body = _parse(data, len(top), separator, headings, decimal, options)
            if not _has_gaps(body, headings):
                return Table(headed(body, headings, body.index + above + 1), decimal, header_rows)
    tidy, numbers = csv.writer(buffer := io.StringIO()), []
    rows = islice(_split(_lines(data), separator), above, None)
    for number, row in body_rows(rows, headings, above, options):
        tidy.writerow(row)
        numbers.append(number)
    body = _parse(buffer.getvalue().encode(), 0, ",", headings, decimal, options)
    return Table(headed(body.iloc[: len(numbers)], headings, numbers), decimal, header_rows)


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines evenly. Spaces must also leave as many numbers."""
    if "|" in "".join(lines) and any(_RULE.fullmatch(line) and {*line} & {*"|+"} for line in lines):
        return MARKDOWN
    # Titles and notes are often set off by an empty line.
    blocks = [list(block) for empty, block in groupby(lines, str.isspace) if not empty]
    longest = max(reversed(blocks), key=len, default=[])
    lines = (longest if longest[1:] else lines)[:GLANCE]

    def fit(separator: str) -> tuple[int, int]:
        with suppress(csv.Error):  # A whole line as one cell can be past the module's limit.
            if rows := [row for row in _split(lines, separator) if len(row) > 1]:
                width = mode(map(len, reversed(rows)))
                even = [row for row in rows if len(row) == width]
                numbers = sum(is_number(cell) for row in even for cell in row[:GLANCE])
                return len(even) + (len(rows[0]) == width - 1), numbers  # It may lack its corner.
        return 0, 0

    found = {separator: fit(separator) for separator in [*DELIMITERS, ALIGNED, SPACES]}
    delimiter = max(DELIMITERS, key=lambda mark: found[mark][0])
    spaces = max(ALIGNED, SPACES, key=lambda mark: found[mark][0])
    (even, numbers), (spaced, spaced_numbers) = found[delimiter], found[spaces]
    if spaced > even and spaced_numbers >= max(numbers, 1):
        return spaces
    return delimiter if even else ","


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    if separator == MARKDOWN:
        return map(_markdown_cells, lines)
    if separator in (SPACES, ALIGNED):
        lines = ("" if _RULE.fullmatch(line) else line.strip() for line in lines)
        if separator == ALIGNED:
            return (re.split(r"\s{2,}|\t", line) for line in lines)
        lines = (line.replace("\t", " ") for line in lines)
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return (list(map(str.strip, row)) for row in rows)


def _markdown_cells(line: str) -> Row:
    if "|" not in line or _RULE.fullmatch(line):
        return []
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
    return [re.sub(r"\\([|*_])", r"\1", _EMPHASIS.sub(r"\2", cell.strip())) for cell in cells]


def _refuse_open_quote(data: bytes, separator: str) -> None:
    """An added empty line is a row of its own, unless a quote swallows it. 5" opens none."""
    [(line, last)] = deque(enumerate(_split(chain(_lines(data), ["\n", "\n"]), separator)), 1)
    if last:
        raise InputError(f"a quote in line {line + 1} runs on into other lines; close or remove it")


def _has_gaps(body: pd.DataFrame, headings: list[Any]) -> bool:
    """Whether some row starts as an empty one does, or as the header does."""
    rows: Any = True
    for heading, (_, cells) in zip(headings[:2], body.items(), strict=False):
        rows &= cells.isna() | (cells.dtype.kind == "O" and cells.isin(["", heading]))
    return bool(rows.any())


def _parse(
    data: bytes, start: int, delimiter: str, headings: list[Any], mark: str | None, options: Options
) -> pd.DataFrame:
    """Names and parameters stay text, though they may look like numbers or missing values."""
    names = [*options.dataset, *options.algorithm, *options.where]
    described = [*options.params, *options.features]
    first = next((i for i, heading in enumerate(headings) if heading != ""), 0)
    types = {}
    for i, heading in enumerate(headings):
        if options.as_text or fits(heading, described) or (i <= first and options.score is None):
            types[str(i)] = pa.string()
        elif fits(heading, names) or (i < 100 and heading in CORNER):
            types[str(i)] = pa.dictionary(pa.int32(), pa.string())
    table = arrow_csv.read_csv(
        pa.BufferReader(memoryview(data)[start:] or b"\n"),
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(len(headings)))),
            # Each block costs time in every column, so wide tables need large ones.
            block_size=min(max(1 << 22, 3000 * len(headings)), 1 << 30),
        ),
        arrow_csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=b'"' in data, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            column_types=types, null_values=_COMMON_MARKS, decimal_point=mark or "."
        ),
    )
    return pd.DataFrame(table.to_pandas(date_as_object=False))
