"""The columns, or the tables, that give algorithms their parameters and datasets their features."""

import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.configuration import Configuration
from activmetal.errors import InputError
from activmetal.readers.cells import is_missing
from activmetal.readers.table import Table, as_name, combined, fits, folded, matches
from activmetal.readers.values import column_values, dictionary
from activmetal.text import nearest

_PREFIX = r"(params?|parameters|hyperparameters|hparams|config|features|tags|user_attrs)[._/:]"


def unnested(table: Table, names: Iterable[Any]) -> Table:
    """Spread the columns of dictionaries that these names refer to: `params` gives `params.C`."""
    wanted = {folded(name).partition(".")[0] for name in names}
    for position, heading in reversed(list(enumerate(table.headings))):
        if folded(heading) not in wanted or _is_one_value(heading):
            continue
        if not any(dictionary(cell) is not None for cell in table.sample(position)[:30]):
            continue
        cells = table.cells.iloc[:, position].tolist()
        read = {text: dictionary(text) for text in {c for c in cells if isinstance(c, str)}}
        rows = [read[cell] if isinstance(cell, str) else dictionary(cell) for cell in cells]
        for row, cell, number in zip(rows, cells, table.cells.index, strict=True):
            if row is None and not is_missing(cell):
                raise InputError(f"{heading!r} in row {number} is no dictionary: {cell!r:.60}")
        flat = [dict(_flattened(row or {}, heading)) for row in rows]
        inner = pd.DataFrame(flat, table.cells.index, dtype=object)
        inner = inner.drop(columns=table.headings, errors="ignore")
        parts = [table.cells.iloc[:, :position], inner, table.cells.iloc[:, position + 1 :]]
        # MLflow's dictionaries hold nothing but text, whose types are still to be found.
        typed = any(not isinstance(value, str) for row in flat for value in row.values())
        exact = {*table.exact, *(inner.columns if typed else ())}
        table = replace(table, cells=pd.concat(parts, axis=1), exact=exact)
    return table


def _flattened(row: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, Mapping) and value and not _is_one_value(key):
            yield from _flattened(value, f"{prefix}.{key}")
        else:
            yield f"{prefix}.{key}", value


def _is_one_value(name: Any) -> bool:
    """Its keys are classes, not further parameters."""
    return str(name).endswith("class_weight")


def select(table: Table, names: Sequence[Any], taken: Collection[int] = ()) -> list[int]:
    """The columns with these names. A pattern or a dictionary passes over those `taken`."""
    headings, found = table.headings, []
    for name in names:
        if matches(name, headings):
            found.append(table.find(name))
            continue
        if not (fitting := [i for i, heading in enumerate(headings) if fits(heading, [name])]):
            raise InputError(f"there is no column or file {name!r}; {nearest(name, headings)}")
        found += [i for i in fitting if i not in taken]
    return list(dict.fromkeys(found))


def settings(
    table: Table, columns: list[int], given: Sequence[Any] = ()
) -> tuple[npt.NDArray[np.intp], list[Configuration]]:
    """A code for each row, and the different settings of these columns, under their plain names.

    If one name was `given` for them, as that of a column of dictionaries, it is no part of theirs.
    """
    headings = [table.headings[i] for i in columns]
    own = re.escape(str(given[0]).removesuffix(".*")) + r"\.|" if len(given) == 1 else ""
    names = [re.sub(rf"(?i)^({own}{_PREFIX})(?=.)", "", str(heading)) for heading in headings]
    for heading, name in zip(headings, names, strict=True):
        if (other := headings[names.index(name)]) != heading:
            raise InputError(f"{other!r} and {heading!r} both hold {name!r}; leave one out")
    read = [
        column_values(table.cells.iloc[:, i], table.decimal, heading in table.exact)
        for i, heading in zip(columns, headings, strict=True)
    ]
    rows = combined(np.zeros(len(table.cells), int), *(codes for codes, _ in read))
    first = np.unique(rows, return_index=True)[1]
    cells = [np.fromiter(values, object)[codes[first]].tolist() for codes, values in read]
    found = Configuration.from_columns(dict(zip(names, cells, strict=True))) or [Configuration()]
    seen: dict[Configuration, int] = {}  # 0.10 is 0.1.
    merged = [seen.setdefault(each, len(seen)) for each in found]
    return np.array(merged, np.intp)[rows], list(seen)


def by_name(
    table: Table, names: Iterable[Hashable], kind: str, columns: list[int] | None = None
) -> dict[Hashable, Configuration]:
    """A table with a row per name. The names are in the column that holds the most of them."""
    known = {as_name(name): name for name in names}
    others = [i for i in range(len(table.headings)) if i not in (columns or ())]
    keys = {i: [as_name(name) for name in table.names(i)] for i in others[:30]}
    keys[-1] = [str(row) for row in range(len(table.cells))] if table.native else []
    key = max(keys, key=lambda i: len(known.keys() & keys[i]))
    if not known.keys() & keys[key]:
        raise InputError(f"no column names the {kind}s, such as {next(iter(known))!r}; add one")
    if columns is None:
        table = unnested(table, [table.headings[i] for i in others if i > key])
        columns = [i for i, heading in enumerate(table.headings) if i != key and heading != ""]
    codes, found = settings(table, columns)
    return agreed(
        (known.get(name, name), found[code])
        for name, code in zip(keys[key], codes, strict=True)
        if name
    )


def agreed(rows: Iterable[tuple[Hashable, Configuration]]) -> dict[Hashable, Configuration]:
    """One description for each name. Its rows may fill each other's holes, but not disagree."""
    merged: dict[Hashable, dict[str, Any]] = {}
    for name, row in rows:
        so_far = merged.setdefault(name, {})
        for key, value in row.items():
            if (other := so_far.setdefault(key, value)) != value:
                raise InputError(f"{name!r} has both {other!r} and {value!r} as {key!r}; keep one")
    return {name: Configuration(row) for name, row in merged.items()}
