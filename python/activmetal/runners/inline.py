"""Evaluations in the caller's own process, where side effects and debuggers work."""

import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from activmetal.runners.run import Objective, Run, evaluate

LONGEST_ALARM = 1e8


class TimeIsUp(BaseException):
    """Raised inside the objective. Like Ctrl-C, it passes through `except Exception`."""


class Inline:
    """A `Runner` that calls the objective in `wait`. An interrupted run never counts."""

    slots = 1

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def start(self, algorithm: Any) -> None:
        """Begin a run."""
        self._algorithm = algorithm
        self._interrupts: list[BaseException] = []

    def wait(self, seconds: float) -> Run | None:
        """The next run to finish, or None if none does in that time."""
        with suppress(TimeIsUp), ExitStack() as stack:
            if threading.current_thread() is threading.main_thread():  # Others get no signals.
                if callable(handler := signal.getsignal(signal.SIGINT)):
                    self._watch(signal.SIGINT, handler, stack)
                if seconds < LONGEST_ALARM and _timer_is_free():
                    self._watch(signal.SIGALRM, _time_is_up, stack)
                    stack.callback(signal.setitimer, signal.ITIMER_REAL, 0)
                    signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6))
            run = evaluate(self._objective, self._algorithm)
            if not self._interrupts:
                return run
        # The objective may have swallowed it, and returned the score of a half-trained model.
        for interrupt in self._interrupts:
            if not isinstance(interrupt, TimeIsUp):
                raise interrupt
        return None

    def close(self) -> None:
        """Abandon the runs still going."""

    def _watch(self, number: int, handler: Callable[..., object], stack: ExitStack) -> None:
        def noting(*arguments: object) -> None:
            try:
                handler(*arguments)
            except BaseException as interrupt:
                self._interrupts.append(interrupt)
                raise

        stack.callback(signal.signal, number, signal.signal(number, noting))


def _timer_is_free() -> bool:
    return hasattr(signal, "SIGALRM") and not signal.getitimer(signal.ITIMER_REAL)[0]


def _time_is_up(*_: object) -> None:
    raise TimeIsUp
