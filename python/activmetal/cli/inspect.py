"""Show what was read from a history, and whether it helps a search."""

import argparse

from activmetal.cli.arguments import add_history_arguments, history_from
from activmetal.cli.output import print_json
from activmetal.text import plain


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of `activmetal inspect`."""
    add_history_arguments(parser)
    parser.add_argument(
        "--plot",
        metavar="FILE",
        help="draw the heat map and the singular values, or a log's scores by parameter",
    )


def run(args: argparse.Namespace) -> None:
    """Print the inspection, and draw it if asked."""
    from activmetal.evaluation import inspect_history

    if args.plot:
        from activmetal import plots

        plots.check_format(args.plot)
    inspection = inspect_history(history_from(args))
    if args.plot:
        plots.save(inspection.plot(), args.plot)
    if args.json:
        print_json(inspection.to_dict())
        return
    print(inspection)
    heading = "plot" if inspection.history.is_log else "heat map"
    print(f"{heading:<22}{plain(args.plot or 'add --plot FILE.png to draw it')}")
