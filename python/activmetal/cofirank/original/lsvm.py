"""Matrix files: a line per row, of `column:value` pairs with columns counted from 1."""

import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from activmetal.errors import InputError

MAX_COLUMN = 10_000_000
MAX_SCORE = 1e50

NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_PAIRS = re.compile(rf"\s*(?:[0-9]+:{NUMBER}(?:\s+|$))*")


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines of a text file, counted from 1."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        yield from enumerate(file, start=1)


def quoted(text: str) -> str:
    """The start of `text` in quotes, for a message."""
    return repr(text if len(text) <= 60 else f"{text[:60]}...")


def read_lsvm(path: str | Path) -> csr_array:
    """Read a matrix file.

    Returns:
        A sparse matrix that stores the known entries, zeros included.

    Raises:
        InputError: If a line is malformed. The message names it.
    """
    numbers, starts = array("d"), array("q", [0])
    for number, line in numbered_lines(Path(path)):
        good = _PAIRS.match(line)
        if good and good.end() < len(line):
            raise InputError(
                f"{path}, line {number}: {quoted(line[good.end() :].split()[0])} is not a "
                "column:value pair such as 3:0.5; leave an unknown entry out"
            )
        numbers.extend(map(float, line.replace(":", " ").split()))
        starts.append(len(numbers) // 2)
    columns, values = np.frombuffer(numbers).reshape(-1, 2).T

    def refuse(wrong: NDArray[np.bool_], message: str) -> None:
        if wrong.any():
            entry = wrong.argmax()
            line = np.searchsorted(starts, entry, side="right")
            details = message.format(column=columns[entry], value=values[entry])
            raise InputError(f"{path}, line {line}: {details}")

    refuse(columns < 1, "there is no column 0; columns are counted from 1")
    refuse(columns > MAX_COLUMN, f"column {{column:.12g}} is past the limit of {MAX_COLUMN:,}")
    refuse(abs(values) > MAX_SCORE, f"the value {{value:g}} is not within {MAX_SCORE:g} of zero")

    shape = len(starts) - 1, int(columns.max(initial=0))
    matrix = csr_array((values.copy(), columns.astype(np.int64) - 1, np.array(starts)), shape=shape)
    matrix.sort_indices()
    if not matrix.has_canonical_format:
        for row in range(shape[0]):
            for column, count in Counter(columns[starts[row] : starts[row + 1]]).most_common(1):
                if count > 1:
                    raise InputError(f"{path}, line {row + 1}: column {column:.0f} appears twice")
    return matrix


def write_lsvm(path: str | Path, rows: Iterable[NDArray[Any]]) -> None:
    """Write every entry, zeros included, so that a reader may go by position."""
    template = ""
    with Path(path).open("w", encoding="ascii") as file:
        for row in rows:
            template = template or " ".join(f"{j + 1}:%.10g" for j in range(len(row))) + "\n"
            file.write(template % tuple(row.tolist()))
