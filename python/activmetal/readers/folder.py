"""Results spread over several files: a file per algorithm, or parts of one table."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_size, check_unique
from activmetal.readers.files import COMPRESSED, SUFFIXES, load, reading
from activmetal.readers.impostors import refuse_respelled, refuse_summaries
from activmetal.readers.long import read_long
from activmetal.readers.table import KeepsText, Options, Table, folded, matches
from activmetal.readers.wide import read_wide
from activmetal.readers.words import ALGORITHM, DATASET, METRIC, REPEAT, SUMMARY
from activmetal.text import nearest

_NOT_RESULTS = ("readme", "license", "licence", "notes", "changelog")


def result_files(folder: Path) -> list[Path]:
    files = [
        path
        for path in sorted(folder.iterdir())
        if _unpacked(path).suffix.lower() in SUFFIXES
        and path.is_file()
        and not path.name.startswith((".", "~$"))  # Hidden, or Excel's lock.
        and _unpacked(path).stem.lower() not in _NOT_RESULTS
    ]
    if not files:
        raise InputError("the folder has no tables; give a file per algorithm, such as svm.csv")
    return files


def read_files(
    files: Sequence[Path], options: Options, seconds: Hashable | None, keeps_text: KeepsText
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if not files:
        raise InputError("the list of files is empty; name at least one")
    tables, cells = {}, 0
    names = _names(files)
    for path, name in zip(files, names, strict=True):
        if folded(name) not in map(folded, options.ignore):
            with reading(path.name):
                tables[path] = name, load(path, options, keeps_text)
            cells += tables[path][1].cells.size
            check_size(cells, 1)
    if not tables:
        raise InputError("every file is ignored; leave at least one")
    options = replace(options, ignore=[n for n in options.ignore if not matches(n, names)])
    if options.score is not None:
        return _joined_runs(list(tables.values()), options, seconds)
    return _joined_blocks(tables, options), None


def _joined_runs(
    tables: list[tuple[str, Table]], options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Long tables. The name that their columns lack is the file's."""
    first = tables[0][1]
    for name, table in tables:
        with reading(name):
            table.find(options.score)
            check_unique(table.cells.columns.map(folded), "column")
    spelling = {folded(heading): heading for _, table in tables for heading in table.headings}
    cells = pd.concat(
        table.cells.rename(columns=lambda heading: spelling[folded(heading)]).assign(
            **{"(file)": name}
        )
        for name, table in tables
    )
    if not options.algorithm and not any(heading in ALGORITHM for heading in first.headings):
        options = replace(options, algorithm=["(file)"])
    elif not options.dataset and not any(heading in DATASET for heading in first.headings):
        options = replace(options, dataset=["(file)"])
    marks = {table.decimal for _, table in tables} - {None}
    joined = Table(cells, marks.pop() if len(marks) == 1 else None)
    return read_long(joined, options, seconds)


def _joined_blocks(tables: dict[Path, tuple[str, Table]], options: Options) -> pd.DataFrame:
    """Wide tables: each is one algorithm's folds, or a block of the whole."""
    blocks, seen, transposed = {}, set(), options.transposed
    for path, (name, table) in tables.items():
        with reading(path.name):
            blocks[name] = read_wide(table, options, partial=True)
            if isinstance(blocks[name].axes[transposed], pd.RangeIndex):
                raise InputError("its rows have no names to match other files by; add some")
        seen |= {*map(folded, table.headings), *map(folded, table.cells.iloc[:, 0])}
    for ignored in options.ignore:
        if folded(ignored) not in seen:
            raise InputError(
                f"there is nothing named {ignored!r} to ignore; {nearest(ignored, seen)}"
            )
    check_unique(pd.Index([name for name, _ in tables.values()]), "file name")
    for axis in (0, 1):
        refuse_respelled((n for block in blocks.values() for n in block.axes[axis]), options.keep)
    inside = [block.T if transposed else block for block in blocks.values()]
    if all(_is_one_algorithm(block) for block in inside):
        refuse_summaries((name for name in blocks if name in SUMMARY), options.keep)
        check_size(len(set().union(*(block.index for block in inside))), len(blocks))
        means = pd.concat([block.mean(axis=1) for block in inside], axis=1, keys=blocks, sort=False)
        return means.T if transposed else means
    rows, columns = (
        pd.Index([name for block in blocks.values() for name in block.axes[axis]])
        for axis in (0, 1)
    )
    if not rows.is_unique and not columns.is_unique:
        raise InputError(
            f"several files have {columns[columns.duplicated()][0]!r} and "
            f"{rows[rows.duplicated()][0]!r}; if each file is an algorithm, name the column of "
            "scores with score= (--score), or else read one file, with its times in seconds="
        )
    check_size(rows.nunique(), columns.nunique())
    return pd.concat(blocks.values(), axis="index" if rows.is_unique else "columns", sort=False)


def _is_one_algorithm(block: pd.DataFrame) -> bool:
    return block.shape[1] == 1 or all(str(name).isdigit() or name in REPEAT for name in block)


def _names(files: Sequence[Path]) -> list[str]:
    """The files' names, without a metric that ends them all, as in svm_rmse.csv."""
    stems = [_unpacked(path).stem for path in files]
    names, _, endings = zip(*(stem.rpartition("_") for stem in stems), strict=True)
    return list(names) if all(names) and len(set(endings)) == 1 and endings[0] in METRIC else stems


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
