"""From a file or a DataFrame to its cells: the one path that every reader takes."""

import bz2
import csv
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from activmetal.errors import InputError
from activmetal.history import MAX_CELLS, check_size
from activmetal.readers.cells import decimal_mark
from activmetal.readers.header import GLANCE, SAMPLE_ROWS
from activmetal.readers.params import unnested
from activmetal.readers.table import Options, Table
from activmetal.readers.text import read_text

Source = str | PathLike[str] | pd.DataFrame

MAX_BYTES = 25 * MAX_CELLS
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")


def load(source: Source, options: Options) -> Table:
    """The cells of a file of any form, or of a DataFrame."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options, native=True)
    path = Path(source).expanduser()
    if path.suffix.lower() in WORKBOOKS:
        from activmetal.readers.workbook import read_workbook  # openpyxl is slow to import.

        return read_workbook(path, options)
    if options.sheet is not None:
        raise InputError("sheet (--sheet) is for .xlsx workbooks; leave it out")
    if path.suffix.lower() in PARQUET:
        return _from_frame(_read_parquet(path), options)
    data = utf8(path, options.encoding)
    if re.match(rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:', data) or ".json" in path.suffixes:
        frame = _read_json(data)
        nested = [name for name in frame if dict in set(map(type, frame[name]))]
        return unnested(_from_frame(frame, options), nested)
    try:
        return read_text(data, options)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"a quote is never closed, or it is not a table ({error})") from None


@contextmanager
def reading(source: object) -> Iterator[None]:
    """Put the file's name before the message of a mistake in it."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | PathLike):
            raise
        raise InputError(f"{source}: {error}") from error.__cause__


def utf8(path: Path, encoding: str | None) -> bytes:
    """A text file's content, unpacked, as UTF-8 without a byte-order mark."""
    size, blocks = path.stat().st_size, []
    with COMPRESSED.get(path.suffix.lower(), open)(path, "rb") as stream:
        try:
            # A plain file comes in one block; a packed one is stopped as soon as it is too long.
            while size <= MAX_BYTES and (block := stream.read(max(size, 1 << 24))):
                blocks.append(block)
                size = sum(map(len, blocks))
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"it is damaged or misnamed ({error}); save it again") from None
    if size > MAX_BYTES:
        raise InputError(f"it is past the limit of {MAX_BYTES:,} bytes; keep less of it")
    data = b"".join(blocks)
    encoding = encoding or json.detect_encoding(data)
    if encoding.startswith("utf-8") and b"\0" in data:
        raise InputError("it is not a text file; save it as .csv, .xlsx or .parquet")
    try:
        plain = encoding == "utf-8" and data.isascii()
        return data if plain else data.decode(encoding).removeprefix("\ufeff").encode()
    except (LookupError, UnicodeError):
        raise InputError(
            f"it is not {encoding} text; save it as UTF-8, or name its encoding, "
            "such as encoding='cp1252' (--encoding cp1252)"
        ) from None


def _read_json(data: bytes) -> pd.DataFrame:
    """A list of objects, an object with one such list, or JSON Lines."""
    try:
        if re.match(rb"\s*\{.*\}\s*\n\s*\{", data):
            runs = [json.loads(line) for line in data.splitlines() if line.strip()]
        else:
            runs = json.loads(data)
    except json.JSONDecodeError as error:
        near = error.doc[max(error.pos - 30, 0) : error.pos + 10]
        raise InputError(f"it is not sound JSON near {near!r} ({error.msg}); mend that") from None
    if isinstance(runs, dict):
        lists = [part for part in runs.values() if _are_objects(part)]
        runs = lists[0] if len(lists) == 1 else [runs]
    if not _are_objects(runs):
        raise InputError("JSON must be a list of objects, or an object on each line")
    # A null among a run's own keys is how a table's empty cell is written.
    frame = pd.DataFrame(runs, dtype=object)
    return frame.where(frame.notna(), np.nan)


def _are_objects(runs: Any) -> bool:
    return isinstance(runs, list) and set(map(type, runs)) == {dict}


def _read_parquet(path: Path) -> pd.DataFrame:
    import pyarrow.parquet as pq

    with path.open("rb") as stream:
        try:
            file = pq.ParquetFile(stream)
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            table = file.read()
            while any(map(pa.types.is_struct, table.schema.types)):
                table = table.flatten()
            return pd.DataFrame(table.to_pandas()).rename(columns=str)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"it is not a sound Parquet file ({error}); save it again") from None


def _from_frame(frame: pd.DataFrame, options: Options, native: bool = False) -> Table:
    check_size(*frame.shape)
    headings: list[Any] = [
        name.strip() if isinstance(name, str) else name for name in frame.columns.tolist()
    ]
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(range(1, len(frame) + 1))
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        for level, name in reversed(list(enumerate(frame.index.names))):
            if name is None or name not in headings:  # With `drop=False`, it is a column too.
                cells.insert(0, f"level {level}", frame.index.get_level_values(level))
                headings.insert(0, "" if name is None else name)
    cells = cells.set_axis(pd.Index(headings, dtype=object, tupleize_cols=False), axis=1)
    sample = cells.iloc[:SAMPLE_ROWS, :GLANCE].to_numpy(object).flat
    return Table(cells, options.decimal or decimal_mark(sample), native=native)
