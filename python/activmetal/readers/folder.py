"""Results spread over several files: a file per algorithm, or parts of one table."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from activmetal.errors import InputError
from activmetal.history import check_size, check_unique
from activmetal.readers.files import COMPRESSED, PARQUET, WORKBOOKS, load, reading
from activmetal.readers.logs import Features, read_runs
from activmetal.readers.long import FILE
from activmetal.readers.params import unnested
from activmetal.readers.table import Options, Table, folded, matches
from activmetal.readers.validation import refuse_respelled, refuse_summaries, refuse_unknown
from activmetal.readers.vocabulary import ALGORITHM, DATASET, METRIC, REPEAT, SUMMARY
from activmetal.readers.wide import as_runs, read_wide

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".md", *WORKBOOKS, *PARQUET)
_JSON = (".json", ".jsonl", ".ndjson")
_NOT_RESULTS = ("readme", "license", "licence", "notes", "changelog")


def result_files(folder: Path) -> list[Path]:
    """The tables in a folder. JSON beside other tables is taken to describe them."""
    files = [
        path
        for path in sorted(folder.iterdir())
        if path.is_file()
        and not path.name.startswith((".", "~$"))  # Hidden, or Excel's lock.
        and stem(path).lower() not in _NOT_RESULTS
    ]
    for suffixes in (_TABLES, _JSON):
        if found := [path for path in files if _unpacked(path).suffix.lower() in suffixes]:
            return found
    raise InputError("the folder has no tables; give a file per algorithm, such as svm.csv")


def read_files(
    files: Sequence[Path], options: Options, seconds: Hashable | None
) -> tuple[pd.DataFrame, Features]:
    """The runs of all the files, and the features that their columns give."""
    names, tables = _names(files), {}
    check_unique(pd.Index(names), "file")
    for path, name in zip(files, names, strict=True):
        if not matches(name, options.ignore):
            with reading(path):
                tables[name] = table = load(path, options)
                if options.score is not None:
                    tables[name] = table = unnested(table, [options.score])
                    table.find(options.score)
                    check_unique(table.cells.columns.map(folded), "column")
            check_size(sum(table.cells.size for table in tables.values()), 1)
    if not tables:
        raise InputError("there is no file to read; name one that is not ignored")
    options = replace(options, ignore=[n for n in options.ignore if not matches(n, names)])
    if options.score is None:
        if options.features:
            raise InputError("with several wide tables, give the features in a file of their own")
        return _join_wide(tables, options), {}
    spelling = {folded(name): name for table in tables.values() for name in table.headings}
    cells = pd.concat(
        table.cells.rename(columns=lambda heading: spelling[folded(heading)]).assign(**{FILE: name})
        for name, table in tables.items()
    )
    # The name that the columns lack is the file's.
    if not (options.algorithm or options.params or any(name in ALGORITHM for name in cells)):
        options = replace(options, algorithm=[FILE])
    elif not (options.dataset or options.params or any(name in DATASET for name in cells)):
        options = replace(options, dataset=[FILE])
    marks = {table.decimal for table in tables.values()} - {None}
    exact = {name for table in tables.values() for name in table.exact}
    joined = Table(cells, marks.pop() if len(marks) == 1 else None, exact=exact)
    return read_runs(joined, options, seconds)


def _join_wide(tables: dict[str, Table], options: Options) -> pd.DataFrame:
    """Each table is one algorithm's folds, or a block of the whole."""
    blocks = {}
    for name, table in tables.items():
        with reading(name):
            here = [n for n in options.ignore if matches(n, _all_names(table))]
            blocks[name] = read_wide(table, replace(options, ignore=here))
            if isinstance(blocks[name].axes[options.transposed], pd.RangeIndex):
                raise InputError("its rows have no names to match other files by; add some")
    refuse_unknown(options.ignore, *map(_all_names, tables.values()))
    inner: Any = 0 if options.transposed else 1
    axes = [block.axes[inner] for block in blocks.values()]
    if all(len(axis) == 1 or all(str(n).isdigit() or n in REPEAT for n in axis) for axis in axes):
        refuse_summaries((name for name in blocks if name in SUMMARY), options)
        blocks = {n: b.set_axis([n] * b.shape[inner], axis=inner) for n, b in blocks.items()}
    runs = pd.concat(map(as_runs, blocks.values()), keys=blocks, names=[FILE])
    pairs = runs[["dataset", "algorithm"]].reset_index(FILE).drop_duplicates().drop(columns=FILE)
    if not options.repeats:
        for dataset, algorithm in pairs[pairs.duplicated()].to_numpy():
            raise InputError(
                f"several files have {algorithm!r} and {dataset!r}; if each file is an algorithm, "
                "name the column of scores with score= (--score); if they are folds or seeds, say "
                "repeats=True (--repeats); or else read one file, with its times in seconds="
            )
    for kind in pairs:
        codes, names = pd.factorize(runs[kind].to_numpy(object))
        refuse_respelled(names, options)
        runs[kind] = pd.Categorical.from_codes(codes, pd.Index(names.tolist()))
    return runs.reset_index(drop=True)


def _all_names(table: Table) -> list[Hashable]:
    return [*table.headings, *table.names(0).categories]


def _names(files: Sequence[Path]) -> list[str]:
    """What tells the files apart: svm of svm_rmse.csv beside knn_rmse.csv, or of svm/all.csv."""
    stems = list(map(stem, files))
    if len(set(stems)) < len(stems):
        paths = [_unpacked(path).absolute().with_suffix("").parts for path in files]
        shared = set.intersection(*map(set, paths))
        return [
            "/".join(part for part in parts if part not in shared) or parts[-1] for parts in paths
        ]
    endings = {name.rpartition("_")[2] if "_" in name[1:] else "" for name in stems}
    metric = len(endings) == 1 and endings.pop() in METRIC
    return [name.rpartition("_")[0] for name in stems] if metric else stems


def stem(path: Path) -> str:
    """A file's name without its endings, such as .csv.gz."""
    return _unpacked(path).stem if path.name else ""


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
