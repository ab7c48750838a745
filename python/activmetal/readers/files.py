"""From a file or a DataFrame to a table: the one path that every reader takes."""

import bz2
import csv
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from activmetal.errors import InputError
from activmetal.history import MAX_CELLS, check_size
from activmetal.readers.table import KeepsText, Options, Table, usual_decimal
from activmetal.readers.text import read_text

Source = str | PathLike[str] | pd.DataFrame

MAX_BYTES = 25 * MAX_CELLS
COMPRESSED: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".md", *WORKBOOKS, *PARQUET)


def load(source: Source, options: Options, keeps_text: KeepsText) -> Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options, native=True)
    path = Path(source).expanduser()
    if path.suffix.lower() in WORKBOOKS:
        from activmetal.readers.workbook import read_workbook  # openpyxl is slow to import.

        return read_workbook(path, options)
    if options.sheet is not None:
        raise InputError("sheet (--sheet) is for .xlsx workbooks; leave it out")
    if path.suffix.lower() in PARQUET:
        return _from_parquet(path, options)
    try:
        return read_text(utf8(path, options.encoding), options, keeps_text)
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
    try:
        if encoding != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}; try 'cp1252' or 'utf-16'") from None
    except UnicodeError:
        if b"\0" not in data:
            raise InputError(
                f"it is not {encoding} text; save it as UTF-8, or name its encoding, "
                "such as encoding='cp1252' (--encoding cp1252)"
            ) from None
    if b"\0" in data:
        raise InputError("it is not a text file; save it as .csv, .xlsx or .parquet")
    return data


def sheet_names(source: object) -> list[str]:
    if not isinstance(source, str | PathLike) or Path(source).suffix.lower() not in WORKBOOKS:
        return []
    from activmetal.readers import workbook

    return workbook.sheet_names(Path(source).expanduser())


def _from_frame(frame: pd.DataFrame, options: Options, native: bool) -> Table:
    check_size(*frame.shape)
    headings = [name.strip() if isinstance(name, str) else name for name in frame.columns.tolist()]
    cells = frame.set_axis(range(frame.shape[1]), axis=1)
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        levels: list[Any] = ["" if name is None else name for name in frame.index.names]
        # As in `set_index(name, drop=False)`, a level may be a column too.
        cells = cells.rename_axis([f"level {i}" for i in range(len(levels))]).reset_index()
        fresh = [name == "" or name not in headings for name in levels]
        cells = cells.iloc[:, fresh + [True] * len(headings)]
        headings = [name for name, new in zip(levels, fresh, strict=True) if new] + headings
    cells = cells.set_axis(pd.Index(headings, dtype=object, tupleize_cols=False), axis=1)
    return Table(cells, usual_decimal(cells, options), native=native)


def _from_parquet(path: Path, options: Options) -> Table:
    import pyarrow.parquet as pq

    with path.open("rb") as stream:
        try:
            file = pq.ParquetFile(stream)
            check_size(file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().to_pandas()
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"it is not a sound Parquet file ({error}); save it again") from None
    return _from_frame(frame.rename(columns=str), options, native=False)
