"""The file that `History.save` writes.

Format 1 is a wide table. Its corner cell states the format and the direction, and the times of
an algorithm are in a further column, headed "seconds: " and its name. A name is written as it is
only if a spreadsheet would leave it alone; see `_encode`.
"""

import csv
import os
import re
from ast import literal_eval
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from activmetal.atomic import replacing
from activmetal.errors import InputError
from activmetal.history import Direction, History, check_direction, labels
from activmetal.readers.cells import numbers
from activmetal.readers.table import Options, Table

FORMAT = 1
CORNER = re.compile(r"dataset \(activmetal history (\d+): ([^)]*)\)")
SECONDS = "seconds: "
_SEPARATORS = {".csv": ",", ".csv.gz": ",", ".tsv": "\t", ".tsv.gz": "\t", ".parquet": None}
_CONVERTED = re.compile(
    r"true|false|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d[\d\W]*", re.IGNORECASE
)
"""Words that spreadsheets turn into truth values and dates."""


def write(history: History, path: str | os.PathLike[str]) -> None:
    path = Path(path).expanduser()
    suffix = next((end for end in _SEPARATORS if path.name.lower().endswith(end)), None)
    if suffix is None:
        raise InputError(f"cannot save as {path.name!r}; end the name in {', '.join(_SEPARATORS)}")
    names = [_encode(name) for name in history.scores.columns.tolist()]
    values = history.scores.to_numpy()
    if history.seconds is not None:
        names += [SECONDS + name for name in names]
        values = np.hstack([values, history.seconds])
    frame = pd.DataFrame(values, columns=names, copy=False)
    corner = f"dataset (activmetal history {FORMAT}: {history.direction})"
    frame.insert(0, corner, [_encode(name) for name in history.scores.index.tolist()])
    with replacing(path) as draft:
        if separator := _SEPARATORS[suffix]:
            frame.to_csv(
                draft,
                sep=separator,
                index=False,
                quoting=csv.QUOTE_NONNUMERIC,
                encoding="utf-8-sig",  # Excel needs the mark to show größe.
            )
        else:
            frame.to_parquet(draft, index=False)


def is_saved(table: Table) -> bool:
    return any(CORNER.fullmatch(str(heading)) for heading in table.headings[:1])


def read(table: Table, options: Options) -> tuple[pd.DataFrame, pd.DataFrame | None, Direction]:
    corner, *headings = table.headings
    stamp = CORNER.fullmatch(corner)
    assert stamp is not None
    if int(stamp[1]) > FORMAT:
        raise InputError(f"it is in format {stamp[1]}, of a later release; upgrade activmetal")
    if options.transposed or options.score or options.where or options.ignore:
        raise InputError("a saved history needs no reading options; drop rows with --without")
    if "" in headings:
        raise InputError(f"column {headings.index('') + 2} has values but no heading; name it")
    codes, names = table.names([0], "dataset")
    rows = [_decode(names[code]) for code in codes]
    values = numbers(
        table.cells.iloc[:, 1:],
        table.decimal,
        lambda row, column: f"the cell of {headings[column]!r} on {rows[row]!r}",
    )

    def part(timed: bool) -> pd.DataFrame:
        chosen = [i for i, heading in enumerate(headings) if heading.startswith(SECONDS) == timed]
        columns = [_decode(headings[i].removeprefix(SECONDS)) for i in chosen]
        return pd.DataFrame(values[:, chosen], labels(rows), labels(columns), copy=False)

    seconds = part(timed=True)
    return part(timed=False), seconds if seconds.shape[1] else None, check_direction(stamp[2])


def _encode(name: Any) -> str:
    """Text that starts with a letter as it is; other text after an apostrophe; else a literal.

    So nothing starts a formula, 007 keeps its zeros, and the number 7 differs from the text "7".
    """
    # Where semicolons separate cells, a formula could also start after one.
    if isinstance(name, str) and name.isprintable() and not re.search(r"^$|^ | $|;\W*[-=+@]", name):
        plain = name[0].isalpha() and not name.startswith(SECONDS.strip())
        return name if plain and not _CONVERTED.fullmatch(name) else f"'{name}"
    literal = repr(_builtin(name)).replace(";", r"\x3b")
    with suppress(ValueError, SyntaxError):
        if literal_eval(literal) == name:
            return literal if literal.isdigit() or literal.startswith("(") else f"({literal})"
    raise InputError(f"cannot save the name {name!r}; use text, numbers or tuples of them")


def _builtin(name: Any) -> Any:
    if isinstance(name, tuple):
        return tuple(map(_builtin, name))
    return name.item() if isinstance(name, np.generic) else name


def _decode(text: str) -> Hashable:
    if text.startswith("'"):
        return text[1:]
    if text.isdigit() or text.startswith("("):
        with suppress(ValueError, SyntaxError, TypeError):  # Then it was typed in by hand.
            name: Hashable = literal_eval(text)
            hash(name)
            return name
    return text
