"""The `activmetal` command.

Each subcommand is a module with `add_arguments` and `run`. They import NumPy and pandas only
inside `run`, so that `--help` answers at once.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from activmetal.errors import InputError
from activmetal.text import plain

COMMANDS = (
    "evaluate",
    "paper",
    "recommend",
    "ask",
    "tell",
    "run",
    "fit",
    "predict",
    "inspect",
    "cofirank",
)


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Split a trailing command off first, or HISTORY would take its words for more files."""
        if self.get_default("command") is None:
            return super().parse_known_args(args, namespace)
        end = [*args, "--"].index("--")
        parsed, unknown = super().parse_known_args(args[:end], namespace)
        parsed.command = list(args[end + 1 :])
        if not parsed.command:
            self.error("end with -- and the COMMAND to run")
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        """Print the mistake, and exit with status 2."""
        self.exit(2, f"{self.prog}: error: {plain(message)} (see {self.prog} --help)\n")


class Version(argparse.Action):
    """Looks the version up only when asked, which keeps every other start quick."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        """Print the version, and exit."""
        from importlib.metadata import version

        print(f"activmetal {version('activmetal')}")
        parser.exit()


def build_parser() -> Parser:
    """The parser of every command."""
    parser = Parser(
        prog="activmetal",
        description="Find the best algorithm for a new dataset in few runs, from past scores.",
    )
    parser.add_argument("--version", action=Version, nargs=0, help="print the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        about = module.__doc__ or ""
        subparser = subparsers.add_parser(name, help=about.partition("\n")[0], description=about)
        module.add_arguments(subparser)
        subparser.add_argument("--json", action="store_true", help="print the result as JSON")
        subparser.set_defaults(handler=module.run)
    return parser


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # The terminal may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"activmetal: warning: {plain(message)}\n"
    args = build_parser().parse_args(arguments)
    try:
        args.handler(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python flushes once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"activmetal: error: {plain(_describe(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("activmetal: interrupted", file=sys.stderr)
        return 130
    return 0
