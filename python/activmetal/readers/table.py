"""The table that every form of file is read into, and the options that guide the reading."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.readers.cells import decimal_mark, distinct_cells, is_numeric
from activmetal.readers.header import GLANCE, SAMPLE_ROWS, Header, as_name
from activmetal.text import nearest, plain


@dataclass(frozen=True)
class Options:
    """The keywords of `read_history`."""

    transpose: bool | None = None
    dataset: Sequence[Hashable] = ()
    algorithm: Sequence[Hashable] = ()
    score: Hashable | None = None
    where: Mapping[Any, Any] = field(default_factory=dict)
    ignore: Sequence[Hashable] = ()
    keep: Sequence[Hashable] = ()
    sheet: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")

    @property
    def transposed(self) -> bool:
        """Whether the rows of a wide table are algorithms."""
        return bool(self.transpose or self.algorithm)

    def names_rows(self, heading: Hashable) -> bool:
        """Whether the column is one that must stay text, though it may look like numbers."""
        return folded(heading) in map(folded, [*self.dataset, *self.algorithm, *self.where])


KeepsText = Callable[[int, Hashable], bool]
"""Whether the column with this position and heading is to be read as text."""


@dataclass(frozen=True)
class Table:
    """Cells under their headings. A column that is not plainly numbers is still as typed."""

    cells: pd.DataFrame
    decimal: str | None = None
    headed: bool = True
    """Without a header, the columns are numbered from 0."""
    native: bool = False
    """Whether the names are a caller's own objects, rather than a file's text."""

    @property
    def headings(self) -> list[Any]:
        return list(self.cells.columns.tolist())

    def find(self, name: Hashable) -> int:
        """The position of the one column with this heading, in any letter case."""
        found = matches(name, self.headings)
        if not found:
            raise InputError(f"there is no column {name!r}; {nearest(name, self.headings)}")
        if len(found) > 1:
            raise InputError(f"the column {name!r} appears more than once; rename or remove one")
        return found[0]

    def names(self, columns: Sequence[int], kind: str) -> tuple[npt.NDArray[np.intp], list[Any]]:
        """A code for each row, and the distinct names. Several columns are joined by slashes."""
        codes, names = self._texts(columns[0])
        for column in columns[1:]:
            more, parts = self._texts(column)
            codes, pairs = pd.factorize(codes * len(parts) + more)
            names = [f"{names[pair // len(parts)]}/{parts[pair % len(parts)]}" for pair in pairs]
        if len(columns) > 1:
            names = [name.rstrip("/") for name in names]
        if "" in names:
            row = self.cells.iloc[int(np.argmax(codes == names.index("")))]
            shown = plain(", ".join(str(cell) for cell in row.iloc[:5].dropna() if cell != ""))
            raise InputError(
                f"the row ({shown:.60}) names no {kind}; fill that in or remove the row"
            )
        return codes, names

    def where(self, conditions: Mapping[Any, Any]) -> "Table":
        table = self
        for heading, value in conditions.items():
            codes, texts = table._texts(table.find(heading))
            if not (found := matches(value, texts)):
                raise InputError(f"no row has {heading}={value!r}; {nearest(value, texts)}")
            table = replace(table, cells=table.cells[np.isin(codes, found)])
        return table

    def _texts(self, column: int) -> tuple[npt.NDArray[np.intp], list[Any]]:
        codes, distinct = distinct_cells(self.cells.iloc[:, column])
        names = [
            n.strip() if isinstance(n, str) else n if self.native else as_name(n) for n in distinct
        ]
        if (codes < 0).any():
            names.append("")
        if names == distinct:
            return codes, names
        merged, unique = pd.factorize(pd.Series(names, dtype=object))  # "iris " is "iris".
        return merged[codes], unique.tolist()


def folded(name: object) -> str:
    return str(name).strip().casefold()


def matches(name: object, known: Iterable[Any]) -> list[int]:
    """The positions of a name: as written if it is there, or else in any letter case."""
    texts = [str(each) for each in known]
    exact = [position for position, text in enumerate(texts) if text == str(name)]
    return exact or [
        position for position, text in enumerate(texts) if folded(text) == folded(name)
    ]


def usual_decimal(cells: pd.DataFrame, options: Options) -> str | None:
    return options.decimal or decimal_mark(cells.iloc[:SAMPLE_ROWS, :GLANCE].to_numpy(object).flat)


def tidy(body: pd.DataFrame, header: Header, decimal: str | None) -> Table:
    """Put the header on the body, and drop what is there only for the eye."""
    names = header.names or []
    names = [*names, *[""] * (body.shape[1] - len(names))][header.margin :]
    body = body.iloc[:, header.margin :]
    wanted = [bool(name) or not _blank(body.iloc[:, i]).all() for i, name in enumerate(names)]
    if header.names is None:  # An empty column between others keeps its number.
        wanted = np.logical_or.accumulate(wanted[::-1])[::-1].tolist()
    if not any(wanted):
        raise InputError("it has no values; give a table of results")
    if not all(wanted):
        body, names = body.iloc[:, wanted], [n for n, w in zip(names, wanted, strict=True) if w]
    labels = pd.RangeIndex(len(names)) if header.names is None else pd.Index(names, dtype=object)
    body = body.set_axis(labels, axis=1)
    clutter = _clutter(body)
    return Table(body[~clutter] if clutter.any() else body, decimal, header.names is not None)


def _clutter(body: pd.DataFrame) -> npt.NDArray[np.bool_]:
    """Empty rows, notes below the table, and headers repeated by joining files."""
    if body.shape[1] == 1:
        return _blank(body.iloc[:, 0])
    typed = is_numeric(body)
    # Each column rules out most rows, so the later ones have few to look at.
    bare = np.arange(len(body))
    for column in sorted(range(1, body.shape[1]), key=lambda column: not typed[column]):
        if not len(bare):
            break
        cells = body.iloc[:, column]
        bare = bare[_blank(cells if len(bare) == len(body) else cells.iloc[bare])]
    clutter = np.zeros(len(body), dtype=bool)
    clutter[bare] = _blank(body.iloc[bare, 0])
    last = bare[bare == np.arange(len(body) - len(bare), len(body))]
    if len(last) < len(body):
        clutter[last] = np.logical_or.accumulate(clutter[last])
    named = np.flatnonzero(body.columns != "")
    if len(named) and not typed[named].any():
        clutter |= np.all(
            [_holds(body.iloc[:, i], body.columns[i]) for i in named[:GLANCE]], axis=0
        )
    return clutter


def _blank(column: "pd.Series[Any]") -> npt.NDArray[np.bool_]:
    empty = column.isna().to_numpy(copy=True)
    return empty if column.dtype.kind in "biuf" else empty | _holds(column, "")


def _holds(column: "pd.Series[Any]", text: str) -> npt.NDArray[np.bool_]:
    codes, distinct = distinct_cells(column)
    found = [isinstance(cell, str) and cell.strip() == text for cell in distinct]
    return np.array([*found, False])[codes]
