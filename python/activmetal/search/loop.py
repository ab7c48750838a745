"""The loop behind `Search.run`: ask while there is budget and a free slot, and tell what ends."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from activmetal.errors import InputError
from activmetal.runners.executor import OnExecutor
from activmetal.runners.inline import Inline
from activmetal.runners.run import Objective, Run, Runner
from activmetal.runners.workers import Workers
from activmetal.search.display import Display

if TYPE_CHECKING:
    from activmetal.search import Search


@dataclass(frozen=True)
class Plan:
    """The arguments of `Search.run`, checked."""

    objective: Objective
    max_evals: int | None
    max_seconds: float | None
    timeout: float | None
    n_jobs: int | None
    executor: Executor | None
    stop_below: float | None

    def __post_init__(self) -> None:
        if not callable(self.objective):
            raise InputError("the objective must be a function from an algorithm to its score")
        self._require("max_evals", Integral, lambda n: n >= 1, "a whole number, 1 or more")
        self._require("max_seconds", Real, lambda s: s > 0, "more than 0")
        self._require("timeout", Real, lambda s: s > 0, "more than 0 seconds")
        self._require("n_jobs", Integral, lambda n: n != 0, "1 or more, or -1 for every core")
        self._require("stop_below", Real, lambda p: 0 < p < 1, "a chance between 0 and 1")
        if self.executor is None:
            return
        if not isinstance(self.executor, Executor):
            raise InputError(
                "executor must be a concurrent.futures.Executor; "
                "for Dask, pass client.get_executor()"
            )
        if self.timeout is not None:
            raise InputError(
                "an executor cannot stop a run, so it cannot enforce timeout; "
                "use n_jobs without an executor, or limit the time inside the objective"
            )

    def runner(self) -> Runner:
        jobs = self.n_jobs
        if self.executor is not None:
            return OnExecutor(self.objective, self.executor, jobs if jobs and jobs > 0 else None)
        if jobs is None or jobs == 1:
            if self.timeout is None:
                return Inline(self.objective)
            return Workers(self.objective, 1, self.timeout, threads=None)
        from joblib import cpu_count  # It knows a container's quota.

        cores = cpu_count()
        slots = jobs if jobs > 0 else max(1, cores + 1 + jobs)
        return Workers(self.objective, slots, self.timeout or math.inf, max(1, cores // slots))

    def _require(self, name: str, kind: type, fits: Callable[[Any], bool], wanted: str) -> None:
        value = getattr(self, name)
        if value is not None and not (isinstance(value, kind) and fits(value)):
            raise InputError(f"{name} must be {wanted}, not {value!r}")


def drive(
    search: Search, plan: Plan, record: Callable[[Run | None, float], None], progress: bool
) -> Run:
    """Run to the end of the plan. `record` gets each run, and the search's seconds so far."""
    origin = time.monotonic() - search.elapsed
    deadline = origin + (plan.max_seconds or math.inf)
    done = len(search.runs)
    total = min(plan.max_evals or len(search.candidates), len(search.candidates))
    running: list[Any] = []

    def wants_more() -> bool:
        if done + len(running) >= total or time.monotonic() >= deadline:
            return False
        if plan.stop_below is None or search.best is None:
            return True
        return not search.chance_of_better() < plan.stop_below

    def left() -> float:
        return max(0.0, deadline - time.monotonic())

    with closing(Display(done, total, progress)) as display, closing(plan.runner()) as runner:
        try:
            while True:
                while len(running) < runner.slots and wants_more():
                    algorithm = search.ask(None if math.isinf(deadline) else left())
                    if algorithm is None:
                        break
                    running.append(algorithm)
                    runner.start(algorithm)
                if not running:
                    break
                display.running(running)
                if run := runner.wait(left()):
                    record(run, time.monotonic() - origin)
                    running.remove(run.algorithm)
                    done += 1
                    display.finished(run, search.best)
                elif not left():
                    record(None, time.monotonic() - origin)
                    display.say(f"time is up; unfinished: {', '.join(map(str, running))}")
                    break
        finally:
            # These did nothing wrong, so a later call may run them.
            for algorithm in set(running) & set(search.pending):
                search.cancel(algorithm)
    if search.best is None:
        raise _no_score(search, plan)
    return search.best


def _no_score(search: Search, plan: Plan) -> InputError:
    if not search.runs:
        if len(search.pending) == len(search.candidates):
            return InputError("every algorithm is pending; tell, fail or cancel those asked for")
        return InputError(f"no run finished within {plan.max_seconds:.3g} seconds; allow more time")
    first, count = search.runs[0], len(search.runs)
    which = "the only run failed:" if count == 1 else f"all {count} runs failed; the first was"
    error = InputError(f"{which} {first.algorithm!r}: {first.cause}")
    if first.details and "traceback" in first.details:
        error.add_note(str(first.details["traceback"]))
    return error
