"""Evaluations on a `concurrent.futures.Executor`, which the caller owns."""

import pickle
import queue
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle

from activmetal.errors import InputError
from activmetal.runners.run import Objective, Run, describe, evaluate
from activmetal.runners.serialization import unsendable


class OnExecutor:
    def __init__(self, objective: Objective, executor: Executor, slots: int | None) -> None:
        self.slots = slots or _size(executor)
        self._objective = _ByValue(objective)
        self._executor = executor
        self._running: dict[Future[Run], Any] = {}
        # Unlike `concurrent.futures.wait`, callbacks also report the cancelled.
        self._done: queue.SimpleQueue[Future[Run]] = queue.SimpleQueue()

    def start(self, algorithm: Any) -> None:
        try:
            future = self._executor.submit(evaluate, self._objective, algorithm)
        except RuntimeError as error:
            if not self._running:
                raise _unusable(error) from error
            future = Future()  # Report it after the results that are already in.
            future.set_exception(BrokenExecutor(str(error)))
        self._running[future] = algorithm
        future.add_done_callback(self._done.put)

    def wait(self, seconds: float) -> Run | None:
        try:
            future = self._done.get(timeout=min(seconds, 86_400))
        except queue.Empty:
            return None
        algorithm = self._running.pop(future)
        try:
            return replace(future.result(), algorithm=algorithm)
        except InputError:
            raise
        except Exception as error:
            # The objective's errors never get here. A broken pool fails all of its runs alike,
            # and an algorithm must not be ruled out for what another did.
            shared = isinstance(error, BrokenExecutor) and self.slots > 1
            if shared or isinstance(error, CancelledError | ImportError):
                raise _unusable(error) from error
            return Run(algorithm, None, None, describe(error))

    def close(self) -> None:
        for future in self._running:
            future.cancel()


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


def _unusable(error: Exception) -> InputError:
    return InputError(
        f"the executor can run nothing more ({describe(error)}); finished runs are kept, so run "
        "again with a new one, or with n_jobs alone, which outlives a dead worker"
    )
