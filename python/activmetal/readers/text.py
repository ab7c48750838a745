"""Tables in text: delimited, aligned by spaces, or Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from itertools import chain, groupby, islice
from statistics import mode
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from activmetal.errors import InputError
from activmetal.history import check_size
from activmetal.history.saved import CORNER as STAMP
from activmetal.readers.cells import decimal_mark, is_number
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, find_header, trimmed
from activmetal.readers.table import Options, Table, folded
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
    sample = [[cell.strip() for cell in row] for row in _split(lines, separator)]
    headings, above, header_rows = (sample[0], 1, [1]) if saved else find_header(sample, options)
    check_size(data.count(b"\n") - above, len(headings) - 1)
    cells = [cell for row in sample[above:] for cell in row[:GLANCE]]
    decimal = options.decimal or decimal_mark(cells)
    if decimal is None and separator == ";" and not any("." in cell for cell in cells):
        decimal = ","

    body = None
    # Arrow takes the text as it is, unless it is padded, or a quote may swallow the rest.
    head, top = "".join(lines), "".join(lines[:above])
    padded = re.search(
        r"(?m)^ |  |\t| \r?$|^[-=]{3}" if separator == SPACES else r'[\t;|,] +"', head
    )
    unclosed = b'"' in data and (data.count(b'"') % 2 or top.count('"') % 2)
    if len(separator) == 1 and not padded and not unclosed:
        with suppress(pa.ArrowInvalid):
            body = _parse(data, len(top.encode()), separator, headings, decimal, options)
    if body is None:
        evened = io.StringIO()
        csv.writer(evened).writerows(_even_rows(data, separator, above, headings, options))
        body = _parse(evened.getvalue().encode(), 0, ",", headings, decimal, options)
    return Table(trimmed(body, headings, above), decimal, header_rows)


def _separator(lines: list[str]) -> str:
    """The separator that splits most lines evenly. Spaces must also leave as many numbers."""
    if "|" in "".join(lines) and any(_RULE.fullmatch(line) and {*line} & {*"|+"} for line in lines):
        return MARKDOWN
    # Titles and notes are often set off by an empty line.
    blocks = [list(block) for empty, block in groupby(lines, str.isspace) if not empty]
    longest = max(reversed(blocks), key=len, default=[])
    lines = (longest if len(longest) > 1 else list(chain(*blocks)))[:GLANCE]

    @cache
    def fit(separator: str) -> tuple[int, int]:
        with suppress(csv.Error):  # A whole line as one cell can be past the module's limit.
            if rows := [row for row in _split(lines, separator) if len(row) > 1]:
                width = mode(map(len, reversed(rows)))
                even = [row for row in rows if len(row) == width]
                return len(even), sum(is_number(cell) for row in even for cell in row[:GLANCE])
        return 0, 0

    delimiter = max(DELIMITERS, key=lambda mark: fit(mark)[0])
    # An aligned header may leave the space above the names blank, and so be one cell short.
    names = re.match(r"\s*\S*", "".join(lines[-1:]))
    short = names is not None and any(line[: names.end()].isspace() for line in lines[:2])
    aligned = fit(ALIGNED)[0]
    spaces = ALIGNED if aligned and aligned + short >= fit(SPACES)[0] else SPACES
    (even, numbers), (spaced, spaced_numbers) = fit(delimiter), fit(spaces)
    if spaced > even and spaced_numbers >= max(numbers, 1):
        return spaces
    return delimiter if even else ","


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == MARKDOWN:
        return map(_markdown_cells, lines)
    if separator in (SPACES, ALIGNED):
        lines = ("" if _RULE.fullmatch(line) else line.strip() for line in lines)
        if separator == ALIGNED:
            return (re.split(r"\s{2,}|\t", line) for line in lines)
        lines = (line.replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _markdown_cells(line: str) -> list[str]:
    if "|" not in line or _RULE.fullmatch(line):
        return []
    cells = re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))
    return [re.sub(r"\\([|*_])", r"\1", _EMPHASIS.sub(r"\2", cell.strip())) for cell in cells]


def _even_rows(
    data: bytes, separator: str, above: int, headings: list[Any], options: Options
) -> Iterator[list[str]]:
    """Rows of one length, without notes. A short row is refused: its gap may be anywhere."""
    width, ignored = len(headings), set(map(folded, options.ignore))
    needed = max((i + 1 for i, heading in enumerate(headings) if heading != ""), default=width)
    # The empty line at the end is a row of its own, unless an open quote swallows it.
    rows = enumerate(_split(chain(_lines(data), ["\n"]), separator), start=1)
    for line, row in islice(rows, above, None):
        text = "".join(row).strip()
        fits = len(row) >= needed and not "".join(row[width:]).strip()
        if fits or not text or folded(row[0]) in ignored:
            yield (row + [""] * width)[:width]
        elif "\n" in text or (len(row) == 1 and row[0].count("\n")):
            break
        elif text.startswith("#") or (len(row) == 1 and not is_number(text)):
            yield [""] * width
        else:
            way_out = "name each column, and put quotes around a cell that holds the separator"
            if len(row) < needed:
                way_out = f"write NA for each missing value, or say ignore=[{row[0]!r}] (--ignore)"
            raise InputError(f"line {line} has {len(row)} cells, not {needed}; {way_out}")
    if "".join(row):
        raise InputError(f"a quote in line {line} runs on into other lines; close or remove it")


def _parse(
    data: bytes, start: int, delimiter: str, headings: list[Any], mark: str | None, options: Options
) -> pd.DataFrame:
    """Names stay text, though they may look like numbers or missing values."""
    named = set(map(folded, [*options.dataset, *options.algorithm, *options.where]))
    described = [folded(name) for name in [*options.params, *options.features]]
    first = next((i for i, heading in enumerate(headings) if heading != ""), 0)
    types = {
        str(i): pa.string() if options.as_text else pa.dictionary(pa.int32(), pa.string())
        for i, heading in enumerate(headings)
        if options.as_text
        or (i <= first and options.score is None)
        or folded(heading) in named
        or any(fnmatchcase(folded(heading), p) for n in described for p in (n, f"{n}.*"))
        or (i < 100 and heading in CORNER)
    }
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
