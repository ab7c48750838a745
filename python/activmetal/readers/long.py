"""Tables with a row per run."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_size
from activmetal.readers.cells import distinct_cells, numbers
from activmetal.readers.impostors import refuse_respelled, refuse_summaries
from activmetal.readers.table import Options, Table, folded, matches
from activmetal.readers.words import (
    ALGORITHM,
    BOOKKEEPING,
    DATASET,
    METRIC,
    REPEAT,
    SETTING,
    SUMMARY,
    Vocabulary,
    words,
)
from activmetal.text import nearest

Codes = npt.NDArray[np.intp]


def read_long(
    table: Table, options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The scores and the seconds, each averaged over repeated runs."""
    table = table.where(options.where)
    if table.cells.empty:
        raise InputError("it has no runs; give a row for each")
    measured = {"score": table.find(options.score)}
    if seconds is not None:
        measured["time"] = table.find(seconds)
    naming = {
        "dataset": _naming_columns(table, options.dataset, DATASET, "dataset"),
        "algorithm": _naming_columns(table, options.algorithm, ALGORITHM, "algorithm"),
    }
    keys = [*naming["dataset"], *naming["algorithm"]]
    if len({*keys, measured["score"]}) <= len(keys):
        raise InputError("dataset, algorithm and score must be different columns")
    coded = _coded(table, naming)
    if (wanted := _not_ignored(table, coded, options.ignore)) is not None:
        table = replace(table, cells=table.cells[wanted])
        coded = _coded(table, naming)
    (rows, datasets), (columns, algorithms), *_ = coded
    check_size(len(datasets), len(algorithms))
    for names in (datasets, algorithms):
        refuse_respelled(names, options.keep)
    folds = [name for _, names in coded[2:] for name in names]
    refuse_summaries((n for n in datasets + algorithms + folds if n in SUMMARY), options.keep)
    pairs = rows * len(algorithms) + columns
    used = {*keys, *measured.values()}
    _refuse_unlike_repeats(table, pairs, used, options.ignore)

    def averaged(what: str) -> pd.DataFrame:
        def place(row: int, _: int = 0) -> str:
            return f"the {what} of {algorithms[columns[row]]!r} on {datasets[rows[row]]!r}"

        values = numbers(table.cells.iloc[:, [measured[what]]], table.decimal, place)[:, 0]
        # An average would hide these from History's checks.
        wrong = np.isinf(values) | ((values < 0) & (what == "time"))
        if wrong.any():
            row = int(wrong.argmax())
            need = "a finite number" if np.isinf(values[row]) else "a time that is not negative"
            raise InputError(f"{place(row)} is {values[row]}; give {need}, or leave the cell empty")
        shape, known = (len(datasets), len(algorithms)), ~np.isnan(values)
        cells, values = (pairs, values) if known.all() else (pairs[known], values[known])
        sums = np.bincount(cells, values, shape[0] * shape[1]).astype(float, copy=False)
        with np.errstate(invalid="ignore"):  # 0 / 0 is a hole.
            grid = np.divide(sums, np.bincount(cells, minlength=len(sums)), out=sums).reshape(shape)
        labels = (pd.Index(names, tupleize_cols=False) for names in (datasets, algorithms))
        return pd.DataFrame(grid, next(labels), next(labels), copy=False)

    return averaged("score"), None if seconds is None else averaged("time")


def _naming_columns(
    table: Table, given: Sequence[Hashable], usual: Vocabulary, kind: str
) -> list[int]:
    if given:
        return [table.find(name) for name in given]
    found = [column for column, heading in enumerate(table.headings) if heading in usual]
    if len(found) != 1:
        hint = nearest(kind, table.headings)
        raise InputError(f"say which columns name the {kind}, with {kind}= (--{kind}); {hint}")
    return found


def _coded(table: Table, naming: dict[str, list[int]]) -> list[tuple[Codes, list[Any]]]:
    """The datasets, the algorithms, and any folds that go by words, since one may be "mean"."""
    coded = [table.names(columns, kind) for kind, columns in naming.items()]
    for column, heading in enumerate(table.headings):
        cells = table.cells.iloc[:, column]
        if heading in REPEAT and cells.dtype.kind == "O":
            coded.append(distinct_cells(cells))
    return coded


def _not_ignored(
    table: Table, coded: list[tuple[Codes, list[Any]]], ignore: Sequence[Hashable]
) -> npt.NDArray[np.bool_] | None:
    wanted = np.ones(len(table.cells), dtype=bool)
    for name in ignore:
        hits = [np.isin(codes, matches(name, names)) for codes, names in coded]
        if not np.any(hits) and not matches(name, table.headings):
            hint = nearest(name, [*table.headings, *coded[0][1][:5000], *coded[1][1][:5000]])
            raise InputError(f"there is no column, dataset or algorithm {name!r} to ignore; {hint}")
        wanted &= ~np.any(hits, axis=0)
    return None if wanted.all() else wanted


def _refuse_unlike_repeats(
    table: Table, pairs: Codes, used: set[int], ignore: Sequence[Hashable]
) -> None:
    """Folds and seeds may be averaged; other settings, other metrics or train with test may not."""
    folds, others = [], {}
    for column, heading in enumerate(table.headings):
        if column in used or folded(heading) in map(folded, ignore) or heading in BOOKKEEPING:
            continue
        cells = table.cells.iloc[:, column]
        numeric = cells.dtype.kind in "iuf"
        if heading in REPEAT and (numeric or "train" not in map(folded, distinct_cells(cells)[1])):
            folds.append(cells)
        elif not (numeric and heading in METRIC):
            others[heading] = cells
    if not others:
        return
    runs, count = _refined(pairs, np.zeros_like(pairs))
    for cells in folds:
        codes, values = distinct_cells(cells)
        if len(values) < len(pairs):  # A run's own id tells every row apart, and explains nothing.
            runs, count = _refined(runs, codes)
    for heading, cells in others.items():
        if count == len(pairs):
            return
        codes, values = distinct_cells(cells)
        # A setting recurs from one dataset to the next; a measurement or an id seldom does.
        setting = 2 * len(values) <= len(pairs) or not SETTING.isdisjoint(words(heading))
        if setting and _refined(runs, codes)[1] > count:
            raise InputError(
                f"runs of one algorithm on one dataset differ in {heading!r}; add that column to "
                "algorithm= (--algorithm), choose rows with where= (--where), or average over it "
                f"with ignore=[{heading!r}] (--ignore)"
            )


def _refined(groups: Codes, codes: Codes) -> tuple[Codes, int]:
    """The groups split by the codes, and how many there then are."""
    refined, distinct = pd.factorize(groups * (codes.max(initial=0) + 2) + codes + 1)
    return refined, len(distinct)
