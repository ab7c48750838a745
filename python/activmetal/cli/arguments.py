"""The arguments that name a history, which every command shares."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.errors import InputError
from activmetal.text import nearest

if TYPE_CHECKING:
    from activmetal.history import History

# Each is a keyword of `read_history`.
READING_OPTIONS = (
    *("seconds", "transpose", "dataset", "algorithm", "score", "params", "features", "where"),
    *("ignore", "keep", "repeats", "sheet", "header", "header_rows", "decimal", "encoding"),
)


def add_history_arguments(parser: argparse.ArgumentParser, required: bool = True) -> None:
    """Add HISTORY, and the options for reading it."""
    parser.add_argument(
        "history",
        metavar="HISTORY",
        nargs="+" if required else "*",
        help="results files, a folder, or one of artificial, statlog, openml, automl, oboe, "
        "classification and regression",
    )
    group = parser.add_argument_group("reading the history")
    directions = group.add_mutually_exclusive_group()
    for direction, better in (("maximize", "larger"), ("minimize", "smaller")):
        directions.add_argument(
            f"--{direction}",
            dest="direction",
            action="store_const",
            const=direction,
            help=f"{better} scores are better",
        )

    def add_names(flag: str, metavar: str, about: str) -> None:
        group.add_argument(flag, metavar=metavar, nargs="+", action="extend", help=about)

    add = group.add_argument
    add(
        "--seconds",
        metavar="SOURCE",
        help="the run times: a file, a sheet or, with --score, a column",
    )
    add("--transpose", action="store_const", const=True, help="the rows are algorithms")
    add_names("--dataset", "COLUMN", "the columns that name a dataset")
    add_names("--algorithm", "COLUMN", "the columns that name an algorithm")
    add("--score", metavar="COLUMN", help="the column of scores, in a table with a row per run")
    add_names(
        "--params",
        "COLUMN",
        "a tuning log's parameters: columns, a pattern such as 'params.*', or a file by algorithm",
    )
    add_names("--features", "COLUMN", "what describes the datasets: columns, or a file by dataset")
    add(
        "--where",
        metavar="COLUMN=VALUE",
        type=_condition,
        action="append",
        help="read only the rows that hold this value",
    )
    add_names("--ignore", "NAME", "columns or rows that hold no scores")
    add_names("--keep", "NAME", "columns or rows that hold scores, though they look like summaries")
    add_names("--without", "DATASET", "leave these datasets out")
    add("--repeats", action="store_const", const=True, help="average wide rows of one name")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row has names")
    add("--header-rows", metavar="N", type=int, nargs="+", help="the rows that hold the headings")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add("--encoding", metavar="NAME", help="of a text file that is not Unicode, such as cp1252")


def history_from(args: argparse.Namespace) -> History:
    """The history that the arguments name."""
    history = _load(args)
    return history.without(as_labels(args.without or (), history.datasets))


def as_labels(names: Iterable[str], labels: Iterable[Any]) -> list[Any]:
    """Arguments are text, but the rows and columns of a file without names are numbers."""
    by_text = {str(label): label for label in labels}
    return [by_text.get(name, name) for name in names]


def is_built_in(name: str) -> bool:
    """A folder may share a built-in's name, as one of results does; ./NAME reads that folder."""
    from activmetal.readers.builtin.named import LOADERS

    return name.lower() in LOADERS and not Path(name).is_file()


def _load(args: argparse.Namespace) -> History:
    from activmetal.readers import read_history
    from activmetal.readers.builtin import load_history, make_artificial
    from activmetal.readers.builtin.named import LOADERS

    name, *more = args.history or [None]
    options = {key: value for key in READING_OPTIONS if (value := getattr(args, key)) is not None}
    if name is not None and not more and (storage := _optuna_storage(name)):
        return _from_optuna(storage, options, args.direction)
    if name is not None and (more or not is_built_in(name)):
        if name.isalnum() and not more and not Path(name).exists():
            raise InputError(f"no file or built-in history {name!r}; {nearest(name, LOADERS)}")
        if "where" in options:
            options["where"] = dict(options["where"])
        return read_history(args.history if more else name, args.direction, **options)
    if options:
        raise InputError(f"--{next(iter(options))} is for reading a file, not a built-in history")
    history = make_artificial() if name is None else load_history(name)
    if args.direction not in (None, history.direction):
        raise InputError(f"this history is to {history.direction}; leave out --{args.direction}")
    return history


def _optuna_storage(name: str) -> str | None:
    """The URL of the Optuna database that HISTORY names, if it names one."""
    if re.match(r"(sqlite|postgresql|mysql|mariadb)(\+\w+)?://", name):
        return name
    if (path := Path(name).expanduser()).is_file():
        with path.open("rb") as file:
            if file.read(15) == b"SQLite format 3":
                return f"sqlite:///{path}"
    return None


def _from_optuna(storage: str, options: dict[str, Any], direction: str | None) -> History:
    from activmetal.readers import with_features

    try:
        from activmetal.optuna import history_from_studies
    except ImportError as error:
        raise InputError(str(error)) from None
    features = options.pop("features", None)
    if options:
        raise InputError(f"--{next(iter(options))} is for reading a file, not an Optuna database")
    history = history_from_studies(storage)
    if direction not in (None, history.direction):
        raise InputError(f"these studies are to {history.direction}; leave out --{direction}")
    return with_features(history, features[0]) if features else history


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"write COLUMN=VALUE, not {text!r}")
    return column, value
