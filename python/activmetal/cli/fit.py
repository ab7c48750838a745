"""Find the best scikit-learn model for a table, and save it.

Use the model with joblib.load(FILE).predict(frame).
"""

from __future__ import annotations

import argparse
import os
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.cli.output import print_json, print_table
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SECONDS = 60
SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, help="a table with a header and a row per example")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--task", choices=["classification", "regression"], help="by default, told from the target")
    add(
        "--ignore",
        nargs="+",
        action="extend",
        default=[],
        metavar="COLUMN",
        help="columns to leave out",
    )
    add("--groups", metavar="COLUMN", help="rows with the same value here stay in one fold")
    add("--scoring", metavar="NAME", help="a scikit-learn scorer (default: accuracy or r2)")
    add("--max-seconds", type=float, metavar="S", help=f"with neither limit, {DEFAULT_SECONDS}")
    add("--max-evals", type=int, metavar="N", help="how many configurations to try")
    add("--jobs", type=int, metavar="N", help="configurations to try at once; -1 for all cores")
    add("--seed", type=int, default=0, help="seeds the folds and the models (default: 0)")
    add("-o", "--output", type=Path, metavar="FILE", help="default: DATA.joblib, in this folder")
    add("--overwrite", action="store_true", help="replace the model file if it exists")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if it is unclear")
    add("--encoding", metavar="NAME", help="the text encoding, if it is not UTF-8")


def run(args: argparse.Namespace) -> None:
    start = time.monotonic()
    output = _output(args)
    try:
        from activmetal.sklearn import ActiveClassifier, ActiveRegressor
    except ImportError as error:
        raise InputError(str(error)) from error
    from activmetal.readers import read_table
    from activmetal.sklearn.target import read_target

    table = read_table(
        args.data,
        ignore=args.ignore,
        sheet=args.sheet,
        decimal=args.decimal,
        encoding=args.encoding,
    )
    name = _column(table, args.target)
    task, y = read_target(table[name], args.task)
    groups = None if args.groups is None else _column(table, args.groups)
    X = table.loc[y.index, [column for column in table if column not in (name, groups)]]
    if len(X) < len(table):
        _say(f"left out {len(table) - len(X)} of {len(table)} rows, which have no {name!r}")
    about = f", {y.nunique()} classes" if task == "classification" else ""
    _say(f"{task} of {name!r}{about}, {len(X)} rows" + ("" if args.task else " (see --task)"))

    seconds = (
        DEFAULT_SECONDS if args.max_evals is None and args.max_seconds is None else args.max_seconds
    )
    model = (ActiveClassifier if task == "classification" else ActiveRegressor)(
        max_evals=args.max_evals,
        max_seconds=seconds,
        scoring=args.scoring,
        n_jobs=args.jobs,
        random_state=args.seed,
        verbose=1,
    )
    grouping = None if groups is None else table.loc[y.index, groups]
    with _resumable(output) as folder:
        model.set_params(journal_dir=folder)
        model.fit(X, y, grouping, seconds_spent=time.monotonic() - start)
        _save(model.set_params(journal_dir=None, verbose=0), output)

    result = {
        "task": task,
        "target": name,
        "scoring": args.scoring or ("accuracy" if task == "classification" else "r2"),
        "best": model.best_name_,
        "score": model.best_score_,
        "model": str(output),
        "rows": len(X),
        "rows_used": model.n_samples_fit_,
        "folds": model.n_splits_,
        "seconds": time.monotonic() - start,
        "columns": model.column_kinds_,
        "leaderboard": model.leaderboard_,
    }
    print_json(result) if args.json else _print(result)


def _output(args: argparse.Namespace) -> Path:
    """Where the model goes. Whatever would keep it from being saved is found before the search."""
    output: Path = args.output or Path(Path(args.data.name.removesuffix(".gz")).stem + ".joblib")
    if output.is_dir():
        raise InputError(f"{output} is a folder; give --output a file name")
    if output.exists():
        if output.samefile(args.data):
            raise InputError(f"{output} is the data; choose another --output")
        if not args.overwrite:
            raise InputError(f"{output} exists; choose another --output, or add --overwrite")
    folder = next(parent for parent in output.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in {folder}; choose another --output")
    return output


@contextmanager
def _resumable(output: Path) -> Iterator[Path]:
    """A folder for the search's results, which outlives it only if it is cut short."""
    folder = output.with_name(f"{output.name}.unfinished")
    try:
        yield folder
    except KeyboardInterrupt:
        _say(f"the same command resumes from {folder}")
        raise
    except InputError:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)


def _column(table: pd.DataFrame, name: str) -> str:
    from activmetal.readers.table import Table

    return str(table.columns[Table(table).find(name)])


def _save(model: Any, output: Path) -> None:
    import joblib

    from activmetal.atomic import replacing

    with replacing(output) as draft:
        joblib.dump(model, draft)


def _say(note: str) -> None:
    print(plain(note), file=sys.stderr)


def _print(result: dict[str, Any]) -> None:
    board, scoring = result["leaderboard"], result["scoring"]
    scored = board[board["failure"].isna()].drop(columns="failure")
    print_table(scored[:SHOWN].round({"seconds": 2}).rename(columns={"score": scoring}))
    print()
    kinds = defaultdict(list)
    for column, kind in result["columns"].items():
        kinds[kind].append(column)
    for kind, names in kinds.items():
        unused = ", left out" if kind in ("identifier", "constant") else ""
        more = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
        print(plain(f"{kind} columns{unused}: {', '.join(names[:SHOWN])}{more}"))
    if result["rows_used"] < result["rows"]:
        print("used {rows_used} of {rows} rows; more seconds allow more".format_map(result))
    failed = len(board) - len(scored)
    ending = f"; {failed} failed or ran too long" if failed else ""
    print(f"tried {len(board)} configurations in {result['seconds']:.1f} s{ending}")
    print(plain("saved {best} ({scoring} {score:.6g}) to {model}".format_map(result)))
