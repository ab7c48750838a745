"""Find the best model for a table, and save it.

Use the model with `activmetal predict`, or with joblib.load(FILE).predict(frame).
"""

from __future__ import annotations

import argparse
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.cli.output import print_json, print_table
from activmetal.cli.tabular import (
    add_reading,
    check_output,
    date_patterns,
    require_scikit_learn,
    table_from,
)
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.sklearn import Examples

DEFAULT_SECONDS = 60
SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add = parser.add_argument
    add("data", type=Path, help="a table with a header and a row per example")
    add("--target", required=True, metavar="COLUMN", help="the column to predict")
    add("--task", choices=["classification", "regression"], help="by default, told from the target")
    add("--scoring", metavar="NAME", help="a scikit-learn scorer (default: accuracy or r2)")
    add("--positive", metavar="LABEL", help="the class that f1, precision and recall are about")
    add("--max-seconds", type=float, metavar="S", help=f"with neither limit, {DEFAULT_SECONDS}")
    add("--max-evals", type=int, metavar="N", help="how many configurations to try")
    add("--single", action="store_true", help="keep the best configuration, not an ensemble")
    add("--jobs", type=int, metavar="N", help="threads to use; -1 for all cores")
    add("--seed", type=int, default=0, help="seeds the folds and the models (default: 0)")
    add("-o", "--output", type=Path, metavar="FILE", help="default: DATA.joblib, in this folder")
    add("--overwrite", action="store_true", help="replace the model file if it exists")

    add = parser.add_argument_group("columns").add_argument
    add("--groups", metavar="COLUMN", help="rows with the same value here stay in one fold")
    add("--weights", metavar="COLUMN", help="how much each row counts, in fitting and scoring")
    for option, about in {
        "--ignore": "columns to leave out",
        "--categorical": "columns to read as categories",
        "--numeric": "columns to read as numbers",
        "--date": "columns to read as dates; give a pattern as in 'day=%%d/%%m/%%Y'",
        "--text": "columns to read as free text",
    }.items():
        add(option, nargs="+", action="extend", metavar="COLUMN", help=about)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    """Search, save the model, and print how good it is."""
    start = time.monotonic()
    output = args.output or Path(Path(args.data.name.removesuffix(".gz")).stem + ".joblib")
    check_output(output, args.overwrite, data=args.data)
    require_scikit_learn()
    from activmetal.sklearn import resumable, save_model

    examples = _examples(args)
    model = _model(args, examples)
    with resumable(output) as folder:
        check_output(output, args.overwrite)  # Another fit may have ended since.
        _say("each run shows its skill: the share of a constant prediction's loss that it removes")
        try:
            model.set_params(journal_dir=folder, verbose=1).fit(
                examples.X,
                examples.y,
                examples.groups,
                sample_weight=examples.weights,
                seconds_spent=time.monotonic() - start,
            )
            model.target_name_ = examples.y.name
            save_model(model.set_params(journal_dir=None, verbose=0), output)
        except KeyboardInterrupt:
            _say(f"the same command resumes from {folder}")
            raise

    columns = model.columns_
    result = {
        "task": examples.task,
        "target": examples.y.name,
        "scoring": args.scoring or ("accuracy" if examples.task == "classification" else "r2"),
        "best": model.best_name_,
        "score": model.best_score_,
        "baseline": model.baseline_score_,
        "ensemble": model.ensemble_,
        "positive": getattr(model, "pos_label_", None),
        "threshold": getattr(model, "threshold_", None),
        "model": str(output),
        "rows": len(examples.X),
        "rows_used": model.n_samples_fit_,
        "folds": model.n_splits_,
        "seconds": time.monotonic() - start,
        "columns": model.column_kinds_,
        "formats": {name: form for name, form in columns["format"].items() if form},
        "notes": {name: note for name, note in columns["note"].items() if note},
        "leaderboard": model.leaderboard_,
    }
    print_json(result) if args.json else _print(result)


def _examples(args: argparse.Namespace) -> Examples:
    from activmetal.sklearn import Examples

    table = table_from(args, args.ignore or ())
    roles = {role: getattr(args, role) for role in ("task", "scoring", "groups", "weights")}
    examples = Examples.from_table(table, args.target, **roles)
    y = examples.y
    if len(y) < len(table):
        _say(f"left out {len(table) - len(y)} of {len(table)} rows, which have no {y.name!r}")
    classes = f", {y.nunique()} classes" if examples.task == "classification" else ""
    _say(
        f"{examples.task} of {y.name!r}{classes}, {len(y)} rows" + " (see --task)" * (not args.task)
    )
    return examples


def _model(args: argparse.Namespace, examples: Examples) -> Any:
    from activmetal.sklearn import ActiveClassifier, ActiveRegressor

    unlimited = args.max_evals is None and args.max_seconds is None
    return (ActiveClassifier if examples.task == "classification" else ActiveRegressor)(
        max_evals=args.max_evals,
        max_seconds=DEFAULT_SECONDS if unlimited else args.max_seconds,
        scoring=args.scoring,
        ensemble=not args.single,
        categorical=args.categorical,
        numeric=args.numeric,
        date=date_patterns(args.date),
        text=args.text,
        n_jobs=args.jobs,
        random_state=args.seed,
        **({} if args.positive is None else {"pos_label": examples.label(args.positive)}),
    )


def _say(note: str) -> None:
    print(plain(note), file=sys.stderr)


def _print(result: dict[str, Any]) -> None:
    board = result["leaderboard"]
    scored = board[board["failure"].isna()].dropna(axis=1, how="all")
    print_table(scored[:SHOWN].round({"seconds": 2}).rename(columns={"score": result["scoring"]}))
    print()
    for line in [*_column_lines(result), *_search_lines(result, len(board) - len(scored))]:
        print(plain(line))


def _column_lines(result: dict[str, Any]) -> list[str]:
    """A line for each kind. Of many columns, those with a format come first."""
    kinds, formats = defaultdict(list), result["formats"]
    for name in sorted(result["columns"], key=lambda name: name not in formats):
        kind = result["columns"][name]
        if formats.get(name) == "left out":
            kinds[f"{kind} columns, left out"].append(name)
        else:
            kinds[f"{kind} columns"].append(
                f"{name} ({formats[name]})" if name in formats else name
            )
    lines = [
        f"{kind}: {', '.join(names[:SHOWN])}"
        + f" and {len(names) - SHOWN} more" * (len(names) > SHOWN)
        for kind, names in kinds.items()
    ]
    doubts = [name for name in result["notes"] if formats.get(name) != "left out"]
    return lines + [f"beware: {name} {result['notes'][name]}" for name in doubts]


def _search_lines(result: dict[str, Any], failed: int) -> list[str]:
    lines, members = [], result["ensemble"]
    if result["rows_used"] < result["rows"]:
        lines.append("used {rows_used} of {rows} rows; more seconds allow more".format_map(result))
    ending = f"; {failed} failed or ran too long" if failed else ""
    runs = len(result["leaderboard"])
    lines.append(
        f"tried {runs} configuration{'s' * (runs > 1)} in {result['seconds']:.1f} s{ending}"
    )
    if len(members) > 1:
        lines.append(
            "ensemble: " + ", ".join(f"{share:.0%} {name}" for name, share in members.items())
        )
    if result["positive"] is not None:
        tuned = result["threshold"] is not None
        lines.append(
            f"positive class: {result['positive']}"
            + (f", predicted above a probability of {result['threshold']:.3g}" if tuned else "")
        )
    gain = "" if result["score"] > result["baseline"] else ", so the model is no better"
    lines.append(
        "validation {scoring} {score:.4g}; a constant prediction scores {baseline:.4g}".format_map(
            result
        )
        + gain
    )
    saved = f"an ensemble of {len(members)}" if len(members) > 1 else next(iter(members))
    return [*lines, f"saved {saved} to {result['model']}"]
