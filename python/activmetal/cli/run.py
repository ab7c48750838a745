"""Run a program on each pick, and report the best.

The program gets the name in place of {algorithm}, and prints the score as its last line. Example:
activmetal run past.csv --maximize --max-evals 10 -- python train.py {algorithm}
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.cli.arguments import add_history_arguments, as_labels, history_from
from activmetal.cli.output import print_json, print_table
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.search import Search

LIMITS = ("max_evals", "max_seconds", "timeout", "stop_below", "max_streak")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.usage = "%(prog)s HISTORY [options] -- COMMAND ..."
    add_history_arguments(parser)
    parser.set_defaults(command=[])  # The parser fills in what follows --.
    add = parser.add_argument_group("limits, counted across resumes").add_argument
    add("--max-evals", type=int, metavar="N", help="how many algorithms to run (default: all)")
    add("--max-seconds", type=float, metavar="S", help="end then, and kill the runs still going")
    add("--timeout", type=float, metavar="S", help="a run that takes longer is killed, and fails")
    add("--stop-below", type=float, metavar="P", help="end once a better one is this unlikely")
    add(
        "--max-streak",
        type=int,
        default=5,
        metavar="N",
        help="quick failures in a row (default: 5)",
    )
    add = parser.add_argument_group("searching").add_argument
    add("--jobs", type=int, metavar="N", help="runs at once; -1 for every core (default: 1)")
    add("--strategy", default="auto", metavar="NAME", help="default: auto")
    add("--candidates", nargs="+", action="extend", metavar="NAME", help="default: the history's")
    add(
        "--cost",
        choices=("evaluations", "seconds"),
        help="what to spend little of (default: seconds under --max-seconds, if they are known)",
    )
    add("--seed", type=int, default=0, help="for strategies that draw at random (default: 0)")
    add("--quiet", action="store_true", help="show no progress")
    group = parser.add_argument_group("keeping results")
    add = group.add_mutually_exclusive_group().add_argument
    add("--journal", type=Path, metavar="FILE", help="keep them here, and resume if it exists")
    add("--resume", nargs="?", const=True, metavar="FILE", help="default: this command's latest")
    add("--fresh", action="store_true", help="start over, though a search was left unfinished")
    add = group.add_argument
    add("--add-row", metavar="DATASET", help="add the results to a history under this name")
    add("--save-to", type=Path, metavar="FILE", help="that history; a new file starts as HISTORY")


def run(args: argparse.Namespace) -> None:
    """Search, and print the runs."""
    from activmetal.runners.command import check
    from activmetal.search import Search
    from activmetal.search.command import command_journal, output_folder, run_command
    from activmetal.search.rows import add_row

    command = args.command
    history = history_from(args)
    names = as_labels(args.candidates, history.algorithms) if args.candidates else None
    check(command, names or history.algorithms)
    if (args.add_row is None) != (args.save_to is None):
        raise InputError("--add-row DATASET and --save-to FILE go together; give both")
    cost: Any = args.cost or ("seconds" if args.max_seconds and history.timed else "evaluations")
    journal = command_journal(command, args.journal, args.resume, args.fresh)
    search = Search(history, args.strategy, names, cost, args.seed, journal)
    if args.save_to is not None:
        add_row(search, args.add_row, args.save_to, check_only=True)
    where = _short(journal.path)
    if resumed := len(search.runs):
        _note(f"resuming {where}, with {resumed} finished")
    elif not args.quiet:
        _note(f"journal: {where}")
    limits = {name: getattr(args, name) for name in LIMITS}
    try:
        run_command(search, command, n_jobs=args.jobs, progress=not args.quiet, **limits)
    except (KeyboardInterrupt, InputError, OSError):
        if search.best is not None or search.reopened:
            _note(f"{len(search.runs)} finished; to go on, use --resume {shlex.quote(where)}")
        raise
    if args.save_to is not None:
        add_row(search, args.add_row, args.save_to)
        _note(f"added {args.add_row!r} to {args.save_to}")
    kept = {"resumed": resumed, "journal": where, "output": _short(output_folder(journal))}
    _report(search, kept, args.json)


def _report(search: Search, kept: dict[str, Any], as_json: bool) -> None:
    import pandas as pd

    best, runs = search.best, search.runs
    assert best is not None
    failed = sum(run.score is None for run in runs)
    rows = [(run.algorithm, run.score, run.seconds, run.explanation) for run in runs]
    table = pd.DataFrame(rows, columns=["algorithm", "score", "seconds", "cause"])
    table = table.set_index("algorithm")
    if as_json:
        spent = {"evaluations": len(runs), "failed": failed, "seconds": search.elapsed}
        leader = {"algorithm": best.algorithm, "score": best.score}
        print_json({"best": leader, **spent, **kept, "runs": table})
        return
    table = table.sort_values("score", ascending=search.history.sign < 0, kind="stable")
    table["cause"] = table["cause"].fillna("")
    print_table(table.round({"seconds": 2}).drop(columns=[] if failed else "cause"))
    print(f"\nbest: {plain(best.algorithm)}, with score {best.score}")
    print(
        f"spent: {len(runs)} of {len(search.candidates or ())} evaluations"
        + (f" ({failed} failed)" if failed else "")
        + f", {search.elapsed:.1f} seconds"
    )


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _note(line: str) -> None:
    print(plain(line), file=sys.stderr)
