"""The file that `History.save` writes.

Its corner cell states the format and the direction. Format 1 is a wide table, in which the times
of an algorithm are in a further column. Format 2 has a row per run; a row with nothing but a name
stands for a dataset or an algorithm, and fixes its place in the order. A configuration is a JSON
object, and so are the features or parameters beside a name.
"""

from __future__ import annotations

import codecs
import json
import re
from ast import literal_eval
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from activmetal.arrays import Floats
from activmetal.atomic import replacing
from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.history.descriptions import Descriptions
from activmetal.history.runs import Runs
from activmetal.history.validation import Direction, builtin, check_direction, labels

NEWEST_FORMAT = 2
CORNER = re.compile(r"dataset \(activmetal history (\d+): ([^)]*)\)")
SECONDS = "seconds: "
_SEPARATORS = {".csv": ",", ".csv.gz": ",", ".tsv": "\t", ".tsv.gz": "\t", ".parquet": None}
_CONVERTED = re.compile(
    r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d[\d\W]*", re.IGNORECASE
)
"""Words that spreadsheets turn into truth values and dates."""


Text = Callable[[int], list[str]]
"""From a column's position to its cells as written."""
Numbers = Callable[[list[int]], Floats]
"""From columns' positions to their cells as numbers."""


class Axis(NamedTuple):
    """The datasets with their features, or the algorithms with their parameters."""

    names: list[Any]
    described: Descriptions

    def cells(self) -> list[str]:
        """The names as they are written."""
        return [_encode(name) for name in self.names]

    def descriptions(self) -> list[str | None]:
        """What is written beside each name."""
        return [
            _encode(self.described[name]) if name in self.described else None for name in self.names
        ]


def is_saved(first_heading: object) -> bool:
    """Whether a table with this corner cell is a saved history."""
    return CORNER.fullmatch(str(first_heading)) is not None


def stamp(corner: str) -> tuple[int, Direction]:
    """The format and the direction that a corner cell states."""
    version, direction = CORNER.findall(corner)[0]
    if int(version) > NEWEST_FORMAT:
        raise InputError(f"it is in format {version}, of a later release; upgrade activmetal")
    return int(version), check_direction(direction)


def write(path: Path, direction: Direction, rows: Axis, columns: Axis, runs: Runs) -> None:
    """Replace the file in one step, in the oldest format that holds these runs."""
    suffix = next((end for end in _SEPARATORS if path.name.lower().endswith(end)), None)
    if suffix is None:
        raise InputError(f"cannot save as {path.name!r}; end the name in {', '.join(_SEPARATORS)}")
    plain = not rows.described and not columns.described
    plain = plain and not any(isinstance(name, Configuration) for name in columns.names)
    version, layout = (1, _wide) if plain and _fits_a_matrix(runs) else (2, _long)
    first, rest = layout(rows, columns, runs)
    table = pa.table({f"dataset (activmetal history {version}: {direction})": first, **rest})
    compression = "gzip" if suffix.endswith(".gz") else None
    with replacing(path) as draft, pa.output_stream(draft, compression) as stream:
        if separator := _SEPARATORS[suffix]:
            stream.write(codecs.BOM_UTF8)  # Excel needs the mark to show größe.
            csv.write_csv(table, stream, csv.WriteOptions(delimiter=separator))
        else:
            parquet.write_table(table, stream)


def read_wide(headings: list[str], text: Text, numbers: Numbers) -> tuple[Any, Any]:
    """Format 1: the scores, and the seconds or None."""
    if "" in headings:
        raise InputError(f"column {headings.index('') + 1} has values but no heading; name it")
    rows = labels(_decode(cell) if cell else None for cell in text(0))

    def part(timed: bool) -> pd.DataFrame:
        chosen = [i for i, name in enumerate(headings) if i and name.startswith(SECONDS) == timed]
        columns = labels(_decode(headings[i].removeprefix(SECONDS)) for i in chosen)
        return pd.DataFrame(numbers(chosen), rows, columns, copy=False)

    seconds = part(timed=True)
    return part(timed=False), seconds if seconds.shape[1] else None


def read_long(
    headings: list[str], text: Text, numbers: Numbers
) -> tuple[pd.DataFrame, Descriptions, Descriptions]:
    """Format 2: the table of runs, the algorithms' parameters and the datasets' features."""
    needed, optional = {"algorithm", "score", "failed"}, {"seconds", "params", "features"}
    if odd := sorted(needed ^ (set(headings[1:]) - optional)):
        raise InputError(f"its column {odd[0]!r} was added or removed; undo that")
    values = [name for name in ("score", "seconds", "failed") if name in headings]
    runs = pd.DataFrame(numbers([headings.index(name) for name in values]), columns=values)

    def axis(kind: str, position: int, heading: str) -> Descriptions:
        names = text(position)
        codes, cells = pd.factorize(np.array([name or None for name in names], object))
        runs[kind] = pd.Categorical.from_codes(codes, labels(map(_decode, cells)))
        beside = text(headings.index(heading)) if heading in headings else []
        described: dict[Hashable, Any] = {
            _decode(names[i]): _decode(c) for i, c in enumerate(beside) if c
        }
        if not all(isinstance(row, Configuration) for row in described.values()):
            raise InputError(f"a cell of its column {heading!r} is not a JSON object; mend it")
        return described

    features = axis("dataset", 0, "features")
    return runs, axis("algorithm", headings.index("algorithm"), "params"), features


def _fits_a_matrix(runs: Runs) -> bool:
    """A wide table has no place for failures or repeats, and may be nearly all holes."""
    sparse = runs.shape[0] * runs.shape[1] > max(1_000_000, 10 * len(runs))
    return not sparse and not runs.failed.any() and len(runs.averaged()) == len(runs)


def _wide(rows: Axis, columns: Axis, runs: Runs) -> tuple[Any, dict[str, Any]]:
    matrices = {"": runs.score_matrix(), SECONDS: runs.seconds_matrix()}
    return pa.array(rows.cells(), pa.string()), {
        prefix + name: pa.array(values, from_pandas=True)
        for prefix, matrix in matrices.items()
        if matrix is not None
        for name, values in zip(columns.cells(), matrix.T, strict=True)
    }


def _long(rows: Axis, columns: Axis, runs: Runs) -> tuple[Any, dict[str, Any]]:
    def listed(axis: Axis, used: Any) -> Any:
        """Names need no rows of their own if the runs bring them all up in order."""
        every = np.arange(len(axis.names))
        return every if axis.described or not np.array_equal(pd.unique(used), every) else every[:0]

    def stacked(*parts: Any) -> Any:
        """A number stands for so many empty cells."""
        cells = [np.full(part, np.nan) if isinstance(part, int) else part for part in parts]
        return pa.array(np.concatenate(cells), from_pandas=True)

    def texts(cells: list[Any], *parts: Any) -> Any:
        return pa.array(cells, pa.large_string()).take(stacked(*parts).cast(pa.int32()))

    datasets, algorithms = listed(rows, runs.row), listed(columns, runs.column)
    before, between = len(datasets), len(algorithms)
    table = {"algorithm": texts(columns.cells(), before, algorithms, runs.column)}
    for name, values in (("score", runs.score), ("seconds", runs.seconds), ("failed", runs.failed)):
        if values is not None:
            table[name] = stacked(before + between, values)
    if columns.described:
        table["params"] = texts(columns.descriptions(), before, algorithms, len(runs))
    if rows.described:
        table["features"] = texts(rows.descriptions(), datasets, between + len(runs))
    return texts(rows.cells(), datasets, between, runs.row), table


def _encode(name: Any) -> str:
    """Text that starts with a letter as it is; other text after an apostrophe; else a literal.

    So nothing starts a formula, 007 keeps its zeros, and the number 7 differs from the text "7".
    """
    # Where semicolons separate cells, a formula could also start after one.
    if isinstance(name, Configuration):
        return json.dumps(name.stored()).replace(";", r"\u003b")
    if isinstance(name, str) and name.isprintable() and not re.search(r"^$|^ | $|;\W*[-=+@]", name):
        plain = name[0].isalpha() and not name.startswith(SECONDS.strip())
        return name if plain and not _CONVERTED.fullmatch(name) else f"'{name}"
    literal = repr(builtin(name)).replace(";", r"\x3b")
    with suppress(ValueError, SyntaxError):
        if literal_eval(literal) == name:
            return literal if literal.isdigit() or literal.startswith("(") else f"({literal})"
    raise InputError(f"cannot save the name {name!r}; use text, numbers or tuples of them")


def _decode(text: str) -> Hashable:
    if text.startswith("'"):
        return text[1:]
    if text.startswith('{"') or text == "{}":
        with suppress(ValueError, KeyError, TypeError):
            return Configuration.from_stored(json.loads(text))
    if text.isdigit() or text.startswith("("):
        with suppress(ValueError, SyntaxError, TypeError):  # Then it was typed in by hand.
            name: Hashable = literal_eval(text)
            hash(name)
            return name
    return text
