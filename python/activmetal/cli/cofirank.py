"""Run a configuration file of the original CofiRank program.

Its .lsvm inputs are read as they are, and its output folder is filled as that program would.
"""

import argparse
import sys

from activmetal.cli.output import print_json
from activmetal.text import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "config", metavar="FILE.cfg", help="its paths start at the working directory"
    )
    parser.add_argument(
        "--solver",
        choices=("auto", "bundle"),
        default="auto",
        help="the fastest method (default), or the published one, which the bmrm keys control",
    )
    parser.add_argument("--seed", type=int, default=0, help="of the random start (default: 0)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: all cores")


def run(args: argparse.Namespace) -> None:
    """Run the configuration, and print its last round."""
    from activmetal.cofirank.original import run_config

    summary = run_config(args.config, solver=args.solver, seed=args.seed, n_threads=args.threads)
    for note in summary["notes"]:
        print(f"activmetal: note: {plain(note)}", file=sys.stderr)
    if args.json:
        print_json(summary)
        return
    strong = {f"strong {name}": value for name, value in summary.get("result-strong", {}).items()}
    lines = {name: f"{value:.6g}" for name, value in (summary["result"] | strong).items()}
    lines |= {"stop reason": summary["stop_reason"], "outputs in": plain(summary["folder"])}
    width = max(map(len, lines))
    for name, value in lines.items():
        print(f"{name:{width}}  {value}")
