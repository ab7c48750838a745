"""Predict the rows of a table with a model that fit saved.

A model file can run code when it is loaded, so use only those that you trust.
"""

import argparse
import sys
from pathlib import Path

from activmetal.cli.output import print_json, write_csv
from activmetal.cli.tabular import (
    add_reading,
    check_output,
    date_patterns,
    require_scikit_learn,
    table_from,
)
from activmetal.errors import InputError
from activmetal.text import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add = parser.add_argument
    add("model", type=Path, help="the file that fit saved")
    add("data", type=Path, help="a table with the columns that the model uses, in any order")
    add("--probabilities", action="store_true", help="add a column for each class")
    add(
        "--keep",
        nargs="*",
        action="extend",
        metavar="COLUMN",
        help="columns to copy beside the predictions (default: those that identify the rows)",
    )
    add(
        "--date",
        nargs="+",
        action="extend",
        metavar="COLUMN=PATTERN",
        help="dates that are not written as in training, as in 'day=%%d/%%m/%%Y'",
    )
    add("-o", "--output", type=Path, metavar="FILE", help="a CSV file (default: standard output)")
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    """Print or save the predictions."""
    if args.output:
        if args.json:
            raise InputError("--output writes CSV; for a JSON file, use --json > FILE")
        check_output(args.output, args.overwrite, data=args.data, model=args.model)
    require_scikit_learn()
    from activmetal.sklearn import load_model, predict_table

    model, table = load_model(args.model), table_from(args)
    results = predict_table(
        model,
        table,
        keep=args.keep,
        probabilities=args.probabilities,
        date=date_patterns(args.date),
    )
    if results.index.name is not None:
        results = results.reset_index(allow_duplicates=True)
    if args.json:
        print_json(results.to_dict("records"))
        return
    write_csv(results, args.output or sys.stdout)
    if args.output:
        print(plain(f"saved {len(results)} predictions to {args.output}"), file=sys.stderr)
