"""One evaluation, and what came of it."""

import math
import re
import signal
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from activmetal.errors import InputError

Objective = Callable[[Any], Any]
"""From an algorithm's name to its score, or to a pair of the score and a dict of details."""

MAX_CAUSE = 500
TIMED_OUT = "timed out after {:g} s"


@dataclass(frozen=True)
class Run:
    """One finished evaluation. A failed one has a cause instead of a score.

    `details` is what the objective returned beside its score, or the "traceback" of its error.
    `excerpt` is what a failed program printed last. It may quote a password, so no journal has it.
    """

    algorithm: Any
    score: float | None
    seconds: float | None = None
    cause: str | None = None
    details: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    excerpt: str = field(default="", compare=False, repr=False)

    @property
    def explanation(self) -> str | None:
        """The cause, followed by the excerpt."""
        return f"{self.cause}: {self.excerpt}" if self.excerpt else self.cause

    @property
    def timeout(self) -> float | None:
        """The limit in seconds that stopped this run, if one did."""
        match = re.fullmatch(TIMED_OUT.replace("{:g}", r"(\S+)"), self.cause or "")
        return finite(match[1]) if match else None


class Runner(Protocol):
    """Somewhere to run up to `slots` evaluations at once."""

    slots: int

    def start(self, algorithm: Any) -> None:
        """Take a free slot for this algorithm."""

    def wait(self, seconds: float) -> Run | None:
        """The next run to finish, or None if none has. It waits at most that long."""

    def close(self) -> None:
        """Abandon the runs still going."""


class RunFailed(Exception):
    """A failure that needs no traceback. Its arguments are the run's cause and excerpt."""


class SetupError(InputError):
    """A fault that is ours and not the algorithm's, so it is raised and no run is recorded."""


def evaluate(objective: Objective, algorithm: Any) -> Run:
    """Call the objective. Whatever goes wrong in it, short of an interrupt, is a failed run."""
    start = time.perf_counter()
    try:
        value, details = objective(algorithm), None
    except SetupError:
        raise
    except RunFailed as error:
        cause, excerpt = error.args
        return Run(algorithm, None, time.perf_counter() - start, cause, excerpt=excerpt)
    except (Exception, SystemExit) as error:
        details = {"traceback": traceback.format_exc()}
        return Run(algorithm, None, time.perf_counter() - start, describe(error), details)
    seconds = time.perf_counter() - start
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], dict):
        value, details = value
    score = finite(value)
    cause = f"returned {value!r:.80}, not a finite number" if score is None else None
    return Run(algorithm, score, seconds, cause, details)


def finite(value: Any) -> float | None:
    """The value as a float, or None unless it is a finite number."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):  # The last is a tensor's.
        return None
    return number if math.isfinite(number) else None


def describe(error: BaseException) -> str:
    """An exception in one short line."""
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}".removesuffix(": ")[:MAX_CAUSE]


def describe_exit(status: int) -> str:
    """How a process ended, from a status that is negative for a signal."""
    if status >= 0:
        return f"exited with status {status}"
    hint = ", perhaps for want of memory" if status == -signal.SIGKILL else ""
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
