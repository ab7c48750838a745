"""Evaluations on a `concurrent.futures.Executor`, which the caller owns."""

import pickle
import queue
import threading
import uuid
from concurrent.futures import CancelledError, Executor, Future
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle

from activmetal.errors import InputError
from activmetal.runners.run import Objective, Run, describe, evaluate
from activmetal.runners.serialization import unsendable


class OnExecutor:
    """A `Runner` that submits each evaluation to an executor.

    A worker that dies takes all of its runs along, so each is tried alone before it is blamed.
    """

    def __init__(self, objective: Objective, executor: Executor, slots: int | None) -> None:
        self.slots = self._size = slots or _size(executor)
        self._objective = _ByValue(objective)
        self._executor = executor
        self._running: dict[Future[Run], Any] = {}
        self._suspects: list[Any] = []
        # Unlike `concurrent.futures.wait`, callbacks also report the cancelled.
        self._done: queue.SimpleQueue[Future[Run]] = queue.SimpleQueue()

    def start(self, algorithm: Any) -> None:
        """Begin a run."""
        try:
            future = self._executor.submit(_evaluate, self._objective, algorithm, uuid.uuid4().hex)
        except RuntimeError as error:
            future = Future()  # Report it after the results that are already in.
            future.set_exception(CancelledError(describe(error)))
        self._running[future] = algorithm
        future.add_done_callback(self._done.put)

    def wait(self, seconds: float) -> Run | None:
        """The next run to finish, or None if none does in that time."""
        alone = self._size == 1 or not self._running
        if not self._running:
            self.start(self._suspects.pop(0))
        try:
            future = self._done.get(timeout=min(seconds, threading.TIMEOUT_MAX))
        except queue.Empty:
            return None
        algorithm = self._running.pop(future)
        try:
            return replace(future.result(), algorithm=algorithm)
        except InputError:
            raise
        except (CancelledError, ImportError) as error:
            raise InputError(
                f"the executor can run nothing more ({describe(error)}); finished runs are kept, "
                "so run again with a new one, or with n_jobs alone, which outlives a dead worker"
            ) from error
        except Exception as error:  # The objective's own errors never get here.
            if alone:
                return Run(algorithm, None, None, describe(error))
            self._suspects.append(algorithm)
            return None
        finally:
            self.slots = 0 if self._suspects else self._size

    def close(self) -> None:
        """Abandon the runs still going."""
        for future in self._running:
            future.cancel()


def _evaluate(objective: Objective, algorithm: Any, _nonce: str) -> Run:
    """Dask would make one task of calls with equal arguments, even those of two callers."""
    return evaluate(objective, algorithm)


@dataclass(frozen=True)
class _ByValue:
    """Lets lambdas and closures through executors that use the standard pickle."""

    objective: Objective

    def __call__(self, algorithm: Any) -> Any:
        return self.objective(algorithm)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            return pickle.loads, (cloudpickle.dumps(self.objective),)
        except Exception as error:
            raise unsendable(error) from error


def _size(executor: Any) -> int:
    """The interface has no way to ask, so look where the standard pools and Dask keep it."""
    if hasattr(executor, "_max_workers"):
        return int(executor._max_workers)
    if hasattr(getattr(executor, "_client", None), "nthreads"):
        return sum(executor._client.nthreads().values()) or 1
    return 1
