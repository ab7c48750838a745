"""What `fit` and `predict` share: reading the table, and guarding the file that they write."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Hashable, Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from activmetal.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options for a file that does not say how to read it."""
    add = parser.add_argument_group("reading the table").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark, if it is unclear")
    add("--encoding", metavar="NAME", help="the text encoding, if it is not UTF-8")


def table_from(args: argparse.Namespace, ignore: Iterable[str] = ()) -> pd.DataFrame:
    """The cells as they are written, since the model decides what they mean."""
    from activmetal.readers import read_table

    return read_table(
        args.data,
        ignore=ignore,
        sheet=args.sheet,
        decimal=args.decimal,
        encoding=args.encoding,
        as_text=True,
    )


def date_patterns(given: Iterable[str] | None) -> dict[Hashable, str | None] | None:
    """The values of `--date`, which are NAME or NAME=PATTERN."""
    parts = ([*re.split("=(?=.*%)", each, maxsplit=1), None] for each in given or ())
    return {name: pattern for name, pattern, *_ in parts} or None


def require_scikit_learn() -> None:
    """Say what to install, as an error of the user's."""
    try:
        import_module("activmetal.sklearn")
    except ImportError as error:
        raise InputError(str(error)) from error


def check_output(output: Path, overwrite: bool, **inputs: Path) -> None:
    """Find whatever would keep the result from being saved, before the work is done."""
    if output.is_dir():
        raise InputError(f"{output} is a folder; give --output a file name")
    if output.exists():
        for role, path in inputs.items():
            if output.samefile(path):
                raise InputError(f"{output} is the {role}; choose another --output")
        if not overwrite:
            raise InputError(f"{output} exists; choose another --output, or add --overwrite")
    folder = next(parent for parent in output.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in {folder}; choose another --output")
