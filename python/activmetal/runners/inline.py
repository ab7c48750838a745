"""Evaluations in the caller's own process, where side effects and debuggers work."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from activmetal.runners.run import Objective, Run, evaluate

LONGEST_ALARM = 1e8


class TimeIsUp(BaseException):
    """Raised inside the objective. Like Ctrl-C, it passes through `except Exception`."""


class Inline:
    slots = 1

    def __init__(self, objective: Objective) -> None:
        self._objective = objective

    def start(self, algorithm: Any) -> None:
        self._algorithm = algorithm

    def wait(self, seconds: float) -> Run | None:
        try:
            with _alarm(seconds):
                return evaluate(self._objective, self._algorithm)
        except TimeIsUp:
            return None

    def close(self) -> None:
        pass


@contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    """Interrupt the block in time, unless this thread gets no signals or the timer is taken."""
    if (
        seconds > LONGEST_ALARM
        or threading.current_thread() is not threading.main_thread()
        or signal.getitimer(signal.ITIMER_REAL)[0]
    ):
        yield
        return

    def interrupt(*_: object) -> None:
        raise TimeIsUp

    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6))
        yield
    finally:
        try:
            signal.setitimer(signal.ITIMER_REAL, 0)
        finally:  # The alarm may go off even here.
            signal.signal(signal.SIGALRM, previous)
