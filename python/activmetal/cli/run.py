"""Run a program on each pick, and report the best.

The program gets the name in place of {algorithm}, and prints the score as its last line. The same
command again resumes the search. Example: activmetal run past.csv --maximize --max-evals 10 --
python train.py {algorithm}
"""

from __future__ import annotations

import argparse
import math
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
    from activmetal.history import History
    from activmetal.journal import Journal
    from activmetal.search import Search
    from activmetal.surrogates.task import Cost


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s HISTORY [options] -- COMMAND ..."
    add_history_arguments(parser)
    # Unlike "+", this leaves a later -- in the command.
    parser.add_argument(
        "command", nargs=argparse.PARSER, metavar="COMMAND", help="with {algorithm} in an argument"
    )
    add = parser.add_argument_group("limits, counted across resumes").add_argument
    add("--max-evals", type=int, metavar="N", help="how many algorithms to run (default: all)")
    add("--max-seconds", type=float, metavar="S", help="end then, and kill the runs still going")
    add("--timeout", type=float, metavar="S", help="a run that takes longer is killed, and fails")
    add("--stop-below", type=float, metavar="P", help="end once a better one is this unlikely")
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
    add("--journal", type=Path, metavar="FILE", help="default: in a folder under activmetal-runs")
    add("--resume", type=Path, metavar="FILE", help="go on from a journal, with a changed command")
    add("--fresh", action="store_true", help="start over, in a new folder")
    add = group.add_argument
    add("--add-row", metavar="DATASET", help="add the results to a history under this name")
    add("--save-to", type=Path, metavar="FILE", help="that history; a new file starts as HISTORY")


def run(args: argparse.Namespace) -> None:
    from activmetal.cli import run_row
    from activmetal.journal import OtherSubject
    from activmetal.runners.command import Command, check
    from activmetal.search import Search

    command = args.command[1:] if args.command[0] == "--" else args.command
    history = history_from(args)
    known = history.scores.columns.tolist()
    names = as_labels(args.candidates, known) if args.candidates else known
    check(command, names)
    if (args.add_row is None) != (args.save_to is None):
        raise InputError("--add-row DATASET and --save-to FILE go together; give both")
    by_time = args.max_seconds is not None and history.seconds is not None
    cost: Cost = args.cost or ("seconds" if by_time else "evaluations")
    journal = _journal(args, command, history, names)
    try:
        search = Search(history, args.strategy, names, cost, args.seed, journal)
    except OtherSubject as error:
        raise InputError(f"{error}, or use --resume if its scores still hold") from error
    if args.save_to is not None:
        run_row.prepare(search, args.add_row, args.save_to)
    where = _short(journal.path)
    if resumed := len(search.runs):
        other = "" if args.journal or args.resume else "; if the data has changed, add --fresh"
        _note(f"resuming {where}, with {resumed} finished{other}")
    elif not args.quiet:
        _note(f"journal: {where}")
    output = journal.path.with_name(f"{journal.path.stem}-output")
    try:
        search.run(
            Command(command, output),
            args.max_evals,
            args.max_seconds,
            math.inf if args.timeout is None else args.timeout,  # Only workers stop children.
            args.jobs,
            stop_below=args.stop_below,
            progress=not args.quiet,
        )
    except KeyboardInterrupt:
        if search.best is not None:
            again = "the same command without --fresh" if args.fresh else "the same command"
            _note(f"{where} keeps {len(search.runs)} finished; {again} resumes")
        raise
    if args.save_to is not None:
        run_row.add(search, args.add_row, args.save_to)
        _note(f"added {args.add_row!r} to {args.save_to}")
    _report(search, {"resumed": resumed, "journal": where, "output": _short(output)}, args.json)


def _journal(
    args: argparse.Namespace, command: list[str], history: History, names: list[Any]
) -> Journal:
    from activmetal.cli.run_folder import DefaultJournal
    from activmetal.journal import Journal

    if args.resume is not None:
        if not args.resume.is_file():
            raise InputError(f"there is no journal {args.resume}; to start one, use --journal")
        return Journal(args.resume)
    if args.journal is not None:
        return Journal(args.journal, subject=command)
    journal = DefaultJournal(command, history, names, args.fresh)
    if journal.passed_over is not None:
        earlier, inputs = journal.passed_over
        _note(
            f"{', '.join(inputs[:3])} changed, so this is a new search; "
            f"to go on with the last one, add --resume {shlex.quote(str(earlier))}"
        )
    return journal


def _report(search: Search, kept: dict[str, Any], as_json: bool) -> None:
    import pandas as pd

    best, runs = search.best, search.runs
    assert best is not None
    failed = sum(run.score is None for run in runs)
    columns = ["algorithm", "score", "seconds", "cause"]
    table = pd.DataFrame(map(vars, runs), columns=columns).set_index("algorithm")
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
        f"spent: {len(runs)} of {len(search.candidates)} evaluations"
        + (f" ({failed} failed)" if failed else "")
        + f", {search.elapsed:.1f} seconds"
    )


def _short(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def _note(line: str) -> None:
    print(plain(line), file=sys.stderr)
