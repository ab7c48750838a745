"""Tables in text: delimited, aligned by spaces, or Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_size
from activmetal.readers import saved
from activmetal.readers.cells import decimal_mark, is_text
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, Header, find_header, usual_width
from activmetal.readers.table import KeepsText, Options, Table, tidy

SPACES = " "
ALIGNED = "  "
"""Two spaces or more, so that a name may hold single ones."""
SEPARATORS = ("\t", ";", "|", ",", ALIGNED, SPACES)

# pandas reads these marks at full speed; a column with any other is read cell by cell.
_COMMON_MARKS = ["", "NA", "NaN", "nan", "N/A", "?", "-", "--"]
# Before 3.1, pandas' default could be off in the last digit.
_EXACT: dict[str, Any] = (
    {"float_precision": "round_trip"}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    else {}
)
_RULE = re.compile(r"[-=+:|\s]*-{2}[-=+:|\s]*|[=\s]*={3}[=\s]*")
_MARKDOWN_RULE = re.compile(r"^(?=.*[|+])(?=.*-)[-+:| \t]+\r?$", re.MULTILINE)
_EMPHASIS = re.compile(r"(\*\*\*|\*\*|\*|__|`)(.+)\1")


def read_text(data: bytes, options: Options, keeps_text: KeepsText) -> Table:
    """Read UTF-8. The first lines tell the layout, and then pandas reads them all."""
    lines = _head(data)
    stamp = saved.CORNER.search(lines[0]) if lines else None
    if stamp:
        separator = lines[0][stamp.end() :].lstrip('"')[:1].strip("\r\n") or ","
    else:
        markdown = any("|" in line for line in lines) and _MARKDOWN_RULE.search("".join(lines))
        separator = "|" if markdown else max(SEPARATORS, key=lambda each: _fit(lines, each))
        if markdown or separator == ALIGNED:
            rows = _markdown_rows if markdown else _aligned_rows
            data, separator = _as_tabs(rows(data.decode().splitlines())), "\t"
            lines = _head(data)
    reader = _reader(lines, separator)
    sample, ends = [], [0]
    for row in reader:
        sample.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    header = Header(sample[0], 1, 0) if stamp else find_header(sample, options.header)
    rows_below = sample[header.body :]
    decimal = options.decimal or decimal_mark(cell for row in rows_below for cell in row[:GLANCE])
    if decimal is None and separator == ";":
        decimal = None if any("." in cell for row in rows_below for cell in row) else ","
    width = max(map(len, [header.names or (), *rows_below]))
    check_size(data.count(b"\n") - ends[header.body], width - 1)

    headings = dict(enumerate(header.names or range(-header.margin, width)))
    texts = {
        column
        for column in range(width)
        if keeps_text(column - header.margin, headings.get(column, ""))
    }
    start = sum(len(line.encode()) for line in lines[: ends[header.body]])
    body = _parse(data, start, separator, width, texts, decimal, rows_below)
    table = tidy(body, header, decimal)
    if header.names is None:
        needed = min(
            header.margin + table.cells.shape[1], usual_width([r for r in rows_below if r])
        )
    else:
        needed = max((column + 1 for column, name in headings.items() if name), default=1)
    # pandas fills a short row up from the right, but the gap may be anywhere in it.
    last = body.iloc[:, needed - 1]
    if header.margin + table.cells.shape[1] > needed or last.isna().any():
        misfits = _misfits(data, start, separator, needed)
        return _without_notes(table, misfits, ends[header.body], needed)
    return table


def _parse(
    data: bytes,
    start: int,
    separator: str,
    width: int,
    texts: set[int],
    decimal: str | None,
    sample: list[list[str]],
) -> pd.DataFrame:
    # In a column of words, "NA" and "-" may be words too.
    wordy = {i for row in sample[:GLANCE] for i, cell in enumerate(row[:1000]) if is_text(cell)}
    marks: dict[Any, Any] = dict.fromkeys(range(width), _COMMON_MARKS)
    marks |= {column: [""] for column in wordy | texts}
    stream = io.BytesIO(data)
    stream.seek(start)
    try:
        body: pd.DataFrame = pd.read_csv(
            stream,
            sep=r"\s+" if separator == SPACES else separator,
            names=range(width),
            dtype=dict.fromkeys(texts, object),
            na_values=marks,
            keep_default_na=False,
            decimal="," if decimal == "," else ".",
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
            **_EXACT,
        )
    except pd.errors.ParserError as error:
        if found := re.search(r"line (\d+), saw (\d+)", str(error)):
            line = int(found[1]) + data.count(b"\n", 0, start)
            raise _wrong_length(line, int(found[2]), width) from None
        raise InputError(f"a quote is never closed, or it is not a table ({error})") from None
    return body


def _misfits(
    data: bytes, start: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows that are too short, or have something beyond the last column."""
    stream = io.BytesIO(data)
    stream.seek(start)
    if separator != SPACES and data.find(b'"', start) < 0 and data.find(b"\n", start) >= 0:
        mark = separator.encode()
        if all(line.count(mark) == width - 1 for line in stream):  # Much quicker than parsing.
            return
        stream.seek(start)
    for index, row in enumerate(_reader(io.TextIOWrapper(stream, "utf-8", newline=""), separator)):
        if len(row) < width or "".join(row[width:]).strip():
            yield index, row


def _without_notes(
    table: Table, misfits: Iterable[tuple[int, list[str]]], lines_above: int, width: int
) -> Table:
    notes = []
    for index, row in misfits:
        if index in table.cells.index:
            if len(row) > 1 and not row[0].startswith("#"):
                raise _wrong_length(lines_above + index + 1, len(row), width)
            notes.append(index)
    return replace(table, cells=table.cells.drop(index=notes)) if notes else table


def _wrong_length(line: int, cells: int, width: int) -> InputError:
    way_out = (
        "write NA for each missing value"
        if cells < width
        else "give each column a heading, and put quotes around a cell that holds the separator"
    )
    return InputError(
        f"line {line} has {cells} cells, but the table has {width} columns; {way_out}"
    )


def _head(data: bytes) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""):
        lines.append(line)
        size += len(line)
        if len(lines) >= SAMPLE_ROWS or (len(lines) >= 8 and size > 100_000):
            break
    return lines


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(lines: list[str], separator: str) -> float:
    """How well a separator explains the lines: it should give even rows, full of numbers."""
    lines = [line for line in lines if line.strip() and not _RULE.fullmatch(line)][:GLANCE]
    if separator != SPACES and not any(separator in line for line in lines):
        return 0
    try:
        rows = list(_aligned_rows(lines) if separator == ALIGNED else _reader(lines, separator))
    except csv.Error:  # A whole line as one cell can be past the module's limit.
        return 0
    if not rows or (width := usual_width(rows)) == 1:
        return 0
    even = [row for row in rows if len(row) == width]
    # The header may lack its corner cell; in aligned text, it is then indented.
    above = rows[: rows.index(even[0])]
    cornerless = any(len(row) == width - 1 for row in above) and (
        separator != ALIGNED or any(line.startswith(" ") for line in lines)
    )
    cells = [cell for row in even[1:] or even for cell in row[:GLANCE]]
    numeric = 1 - sum(map(is_text, cells)) / len(cells)
    evenness = (len(even) + cornerless) / len(rows)
    # Prose and stray blanks give even rows by chance far more often than a delimiter does.
    return evenness + numeric + (-0.2 if separator in (ALIGNED, SPACES) else 0.3 * (evenness == 1))


def _aligned_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        yield [] if _RULE.fullmatch(line) else re.split(r"\s{2,}|\t", line.strip())


def _markdown_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        if "|" not in line or _MARKDOWN_RULE.match(line):
            yield []
            continue
        inner = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
        cells = (cell.strip() for cell in re.split(r"(?<!\\)\|", inner))
        bare = (match[2] if (match := _EMPHASIS.fullmatch(cell)) else cell for cell in cells)
        yield [re.sub(r"\\([|*_])", r"\1", cell) for cell in bare]


def _as_tabs(rows: Iterable[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
