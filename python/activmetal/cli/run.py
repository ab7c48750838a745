"""Run a program on each pick, and report the best.

The program gets the name in place of {algorithm}, a parameter in place of {its_name}, or all of
them as JSON in place of {config}. It prints the score as its last line. Example: activmetal run
past.csv --maximize --max-evals 10 -- python train.py {algorithm}
"""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from activmetal.cli.arguments import add_history_arguments
from activmetal.cli.output import print_json, print_table
from activmetal.cli.searching import add_search_arguments, search_options, typed_form
from activmetal.errors import InputError
from activmetal.text import plain

if TYPE_CHECKING:
    from activmetal.search import Search

LIMITS = ("max_evals", "max_seconds", "timeout", "stop_below", "max_streak")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    parser.usage = "%(prog)s HISTORY [options] -- COMMAND ..."
    add_history_arguments(parser, required=False)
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
    add = add_search_arguments(parser).add_argument
    add("--jobs", type=int, metavar="N", help="runs at once; -1 for every core (default: 1)")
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
    from activmetal.search import Search
    from activmetal.search.command import (
        command_journal,
        command_template,
        output_folder,
        passed_space,
        run_command,
    )
    from activmetal.search.rows import add_row

    command = args.command
    options = search_options(args)
    history, space = options["history"], options["space"]
    command_template(command, history, options["candidates"], space)
    if space is not None:
        options["space"] = passed_space(command, space)
        if left := [name for name in space.parameters if name not in options["space"].parameters]:
            _note(f"not tuned, as the command does not pass them: {', '.join(left)}")
    if (args.add_row is None) != (args.save_to is None):
        raise InputError("--add-row DATASET and --save-to FILE go together; give both")
    if args.cost is None and args.max_seconds and history.timed:
        options["cost"] = "seconds"
    journal = command_journal(command, args.journal, args.resume, args.fresh)
    search = Search(**options, journal=journal)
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
    of = f" of {len(search.candidates)}" if search.candidates else ""
    print(f"\nbest: {typed_form(best.algorithm)}, with score {best.score}")
    print(
        f"spent: {len(runs)}{of} evaluations"
        + (f" ({failed} failed)" if failed else "")
        + f", {search.elapsed:.1f} seconds"
    )


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _note(line: str) -> None:
    print(plain(line), file=sys.stderr)
