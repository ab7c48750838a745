"""The cells that every form of file is read into, and the options that guide the reading."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import Direction, labels
from activmetal.readers.cells import distinct_cells
from activmetal.text import nearest


@dataclass(frozen=True)
class Options:
    """The keywords of `read_history` and `read_table`."""

    direction: Direction | None = None
    transpose: bool | None = None
    dataset: Sequence[Hashable] = ()
    algorithm: Sequence[Hashable] = ()
    score: Hashable | None = None
    params: Sequence[Hashable] = ()
    features: Sequence[Hashable] = ()
    study: str = "study"
    """The dataset of a log that names none."""
    where: Mapping[Any, Any] = field(default_factory=dict)
    ignore: Sequence[Hashable] = ()
    keep: Sequence[Hashable] = ()
    repeats: bool = False
    sheet: str | None = None
    header: bool | None = None
    header_rows: Sequence[int] = ()
    decimal: str | None = None
    encoding: str | None = None
    as_text: bool = False

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if not isinstance(self.where, Mapping):
            raise InputError("where must map columns to values, such as {'split': 'test'}")
        if self.score is not None and self.transpose:
            raise InputError("a long table cannot be transposed; swap dataset and algorithm")
        if self.score is None and (self.params or (self.dataset and self.transposed)):
            raise InputError("for a table with a row per run, name its score= (--score) too")

    @property
    def transposed(self) -> bool:
        """Whether the rows of a wide table are algorithms."""
        return bool(self.transpose or self.algorithm)


@dataclass(frozen=True)
class Table:
    """Cells under their headings, indexed by the numbers of their rows in the file.

    A column that is not plainly numbers is still as typed. Without a header, the columns are
    numbered from 0.
    """

    cells: pd.DataFrame
    decimal: str | None = None
    header_rows: Sequence[int] = ()
    """The rows that hold headings, or may."""
    native: bool = False
    """Whether the names are a caller's own objects, rather than a file's text."""
    exact: Collection[Hashable] = ()
    """The columns that were spread out of dictionaries, and so kept their values' types."""

    @property
    def headings(self) -> list[Any]:
        """The heading of each column, "" where it has none."""
        return list(self.cells.columns.tolist())

    def find(self, name: Hashable) -> int:
        """The position of the one column with this heading, in any letter case."""
        if not (found := matches(name, self.headings)):
            raise InputError(f"there is no column {name!r}; {nearest(name, self.headings)}")
        if len(found) > 1:
            raise InputError(f"the column {name!r} appears more than once; rename or remove one")
        return found[0]

    def positions(self, *names: Hashable) -> set[int]:
        """The positions of all columns with one of these headings."""
        return {i for name in names for i in matches(name, self.headings)}

    def with_column(self, heading: str, cells: Any) -> "Table":
        """The table with a further column, or with new cells in one."""
        return replace(self, cells=self.cells.assign(**{heading: cells}))

    def sample(self, column: int) -> list[Any]:
        """The first filled cells of a column."""
        cells = self.cells.iloc[:1000, column].dropna().tolist()
        return [cell for cell in cells if not isinstance(cell, str) or cell]

    def names(self, *columns: int) -> pd.Categorical:
        """Each row's name, "" if it has none. Several columns are joined by slashes."""
        column = self.cells.iloc[:, columns[0]]
        if isinstance(column.dtype, pd.StringDtype) and not columns[1:]:  # The same, but at once.
            return pd.Categorical.from_codes(*pd.factorize(column.fillna("").str.strip()))
        codes, cells = distinct_cells(column)
        other = (lambda cell: cell) if self.native else as_name
        names = [cell.strip() if type(cell) is str else other(cell) for cell in cells]
        if (codes < 0).any():
            codes, names = np.where(codes < 0, len(names), codes), [*names, ""]
        if columns[1:]:
            rest = self.names(*columns[1:])
            parts = rest.categories.tolist()
            codes, pairs = pd.factorize(codes * len(parts) + rest.codes)
            names = [f"{names[p // len(parts)]}/{parts[p % len(parts)]}".rstrip("/") for p in pairs]
        unique = labels(names)
        if not unique.is_unique:  # "iris " is "iris".
            merged, unique = pd.factorize(unique)
            codes = merged[codes]
        return pd.Categorical.from_codes(codes, unique)

    def rows(self, wanted: npt.NDArray[np.bool_]) -> "Table":
        """The table with only these rows."""
        return self if wanted.all() else replace(self, cells=self.cells[wanted])

    def where(self, conditions: Mapping[Any, Any]) -> "Table":
        """The table with only the rows that hold these values."""
        return self.rows(self.meets(conditions))

    def meets(self, conditions: Mapping[Any, Any]) -> npt.NDArray[np.bool_]:
        """Which rows hold these values."""
        wanted = np.ones(len(self.cells), bool)
        for heading, value in conditions.items():
            names = self.names(self.find(heading))
            if not (found := wanted & holds(names, value)).any():
                hint = nearest(value, names[wanted].unique())
                raise InputError(f"no row has {heading}={value!r}; {hint}")
            wanted = found
        return wanted


def headed(body: pd.DataFrame, headings: list[Any], numbers: Any) -> pd.DataFrame:
    """The body with its headings and the numbers of its rows, and without empty margins."""
    body = body.set_axis(pd.Index(headings, dtype=object), axis=1).set_axis(numbers)
    kept = [
        name != "" or any(map(as_name, distinct_cells(body.iloc[:, i])[1]))
        for i, name in enumerate(headings)
    ]
    return body if all(kept) else body.iloc[:, kept]


def combined(groups: Any, *columns: Any) -> npt.NDArray[np.intp]:
    """A code for each row, the same where all of these codes are."""
    for codes in columns:
        groups = pd.factorize(np.int64(codes.max(initial=0) + 2) * groups + codes + 1)[0]
    return np.asarray(groups)


def as_name(cell: Any) -> str:
    """A cell as text. A spreadsheet keeps the name 31 as the number 31.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()


def folded(name: object) -> str:
    """A name without its letter case."""
    return str(name).strip().casefold()


def matches(name: object, known: Iterable[Any]) -> list[int]:
    """The positions of a name: as written if it is there, or else in any letter case."""
    texts = [str(each) for each in known]
    exact = [position for position, text in enumerate(texts) if text == str(name)]
    return exact or [i for i, text in enumerate(texts) if folded(text) == folded(name)]


def fits(heading: object, names: Iterable[Any]) -> bool:
    """Whether a heading is one of these names, fits one as a pattern, or is nested under one."""
    text, patterns = folded(heading), map(folded, names)
    return any(text == p or fnmatchcase(text, p) or fnmatchcase(text, f"{p}.*") for p in patterns)


def holds(names: pd.Categorical, *wanted: object) -> npt.NDArray[np.bool_]:
    """Which rows have one of these names."""
    found = np.zeros(len(names.categories), bool)
    for name in wanted:
        found[matches(name, names.categories.tolist())] = True
    return found[names.codes] if found.any() else np.zeros(len(names), bool)
