"""Tables in text: delimited, aligned by spaces, or Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from activmetal.errors import InputError
from activmetal.history import check_size, saved
from activmetal.readers.cells import decimal_mark, is_number, is_text
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, Header, find_header, usual_width
from activmetal.readers.table import KeepsText, Options, Table, tidy

SPACES = " "
ALIGNED = "  "
"""Two spaces or more, so that a name may hold single ones."""
SEPARATORS = ("\t", ";", "|", ",", ALIGNED, SPACES)

# Arrow reads these marks at full speed; a column with any other is read cell by cell.
_COMMON_MARKS = ["", "NA", "NaN", "nan", "N/A", "?", "-", "--"]
_RULE = re.compile(r"[-=]{2}[-=+:|\s]{3,}")
_MARKDOWN_RULE = re.compile(r"^(?=.*[|+])(?=.*-)[-+:| \t]+\r?$", re.MULTILINE)
_DECIMAL_COMMA = re.compile(r"^(?!.*,(?!\d))[^,]*[ \t;|]-?\d+,\d+(?:[ \t;|]|\s*$)")
"""A line such as "iris 0,95", whose comma is more likely to be in a number than between two."""
_EMPHASIS = re.compile(r"(\*\*\*|\*\*|\*|__|`)(.+)\1")


def read_text(data: bytes, options: Options, keeps_text: KeepsText) -> Table:
    """Read UTF-8. The first lines tell the layout, and then Arrow reads them all."""
    lines = _head(data)
    stamp = saved.CORNER.search(lines[0]) if lines else None
    if stamp:
        after = lines[0][stamp.end() :].lstrip('"')[:1]
        separator = after if after in SEPARATORS else ","
    elif any("|" in line for line in lines) and _MARKDOWN_RULE.search("".join(lines)):
        data, separator = _as_tabs(_markdown_rows(_lines(data))), "\t"
    elif (separator := max(SEPARATORS, key=lambda each: _fit(lines, each))) == ALIGNED:
        data, separator = _as_tabs(_aligned_rows(_lines(data))), "\t"

    lines = _head(data)
    reader = _reader(lines, separator)
    sample, ends = [], [0]
    for row in reader:
        sample.append([cell.strip() for cell in row])
        ends.append(reader.line_num)
    header = Header(sample[0], 1, 0) if stamp else find_header(sample, options.header)
    above, rows = ends[header.body], [row for row in sample[header.body :] if any(row)]
    headings = header.names or [""] * usual_width(rows or [[]])
    width = len(headings)
    check_size(data.count(b"\n") - above, width - 1)
    decimal = options.decimal or decimal_mark(cell for row in rows for cell in row[:GLANCE])
    if decimal is None and separator == ";" and not any("." in c for row in rows for c in row):
        decimal = ","
    texts = [i for i, heading in enumerate(headings) if keeps_text(i - header.margin, heading)]

    body = memoryview(data)[sum(len(line.encode()) for line in lines[:above]) :]
    quoted = b'"' in data
    if _is_strict(data, lines[above:], separator, quoted):
        with suppress(pa.ArrowInvalid):
            return tidy(_parse(body, separator, width, texts, decimal, quoted), header, decimal)
    evened = _as_tabs(_even_rows(data, separator, above, headings))
    return tidy(_parse(evened, "\t", width, texts, decimal, quoted=True), header, decimal)


def _is_strict(data: bytes, lines: list[str], separator: str, quoted: bool) -> bool:
    """Whether Arrow will split the cells as a person would, or else fail."""
    if separator == SPACES and any(re.search(r"^ |  |\t| \r?$", line) for line in lines):
        return False
    padded = separator != SPACES and f'{separator} "' in "".join(lines)
    return not quoted or not (padded or data.count(b'"') % 2)


def _parse(
    body: bytes | memoryview,
    separator: str,
    width: int,
    texts: list[int],
    decimal: str | None,
    quoted: bool,
) -> pd.DataFrame:
    table = arrow_csv.read_csv(
        pa.BufferReader(body or b"\n"),
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(width))),
            # Each block costs time in every column, so wide tables need large ones.
            block_size=min(max(1 << 22, 3000 * width), 1 << 30),
        ),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            column_types={str(i): pa.dictionary(pa.int32(), pa.string()) for i in texts},
            null_values=_COMMON_MARKS,
            decimal_point=decimal or ".",
        ),
    )
    return pd.DataFrame(table.to_pandas(date_as_object=False))


def _even_rows(data: bytes, separator: str, skip: int, headings: list[str]) -> Iterator[list[str]]:
    """Rows of one length, without notes. A short row is refused: its gap may be anywhere."""
    width = len(headings)
    needed = max((i + 1 for i, heading in enumerate(headings) if heading), default=width)
    # The empty line at the end is a row of its own, unless an open quote swallows it.
    reader = _reader(chain(islice(_lines(data), skip, None), ["\n"]), separator)
    row, line, start = [], skip, skip
    for row in reader:
        start, line = line + 1, skip + reader.line_num
        if len(row) >= needed and not "".join(row[width:]).strip():
            yield row[:width] + [""] * (width - len(row))
        elif not "".join(row).strip():
            yield []
        elif (len(row) > 1 or is_number(row[0])) and not row[0].startswith("#") and line == start:
            way_out = (
                "write NA for each missing value"
                if len(row) < needed
                else "name each column, and put quotes around a cell that holds the separator"
            )
            raise InputError(
                f"line {line} has {len(row)} cells, but the table has {needed} columns; {way_out}"
            )
        elif line > start:
            break
    if row:
        raise InputError(f"a quote in line {start} runs on into other lines; close or remove it")


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _head(data: bytes) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in islice(_lines(data), SAMPLE_ROWS):
        lines.append(line)
        size += len(line)
        if len(lines) >= 8 and size > 100_000:
            break
    return lines


def _reader(lines: Iterable[str], separator: str) -> Any:
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _fit(lines: list[str], separator: str) -> float:
    """How well a separator explains the lines: it should give even rows, full of numbers."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if len(filled) > 2 and filled[1] - filled[0] > filled[2] - filled[1]:
        lines = lines[filled[1] :]  # The first is set off as a title.
    lines = [line for line in lines if line.strip() and not _RULE.fullmatch(line.strip())][:GLANCE]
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
    if separator == "," and 2 * sum(bool(_DECIMAL_COMMA.search(line)) for line in lines) >= len(
        even
    ):
        # Only a header with commas of its own says otherwise.
        numeric = 0 if any(re.search(r"\S,[^\d ]", line) for line in lines) else -0.5
    # Prose and stray blanks give even rows by chance far more often than a delimiter does.
    return evenness + numeric + (-0.2 if separator == SPACES else 0.3 * (evenness == 1))


def _aligned_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        yield [] if _RULE.fullmatch(line.strip()) else re.split(r"\s{2,}|\t", line.strip())


def _markdown_rows(lines: Iterable[str]) -> Iterator[list[str]]:
    for line in lines:
        if "|" not in line or _MARKDOWN_RULE.match(line.strip()):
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
