"""The loop behind `Search.run`: ask while there is budget and a free slot, and tell what ends."""

import math
import sys
import time
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Protocol

from activmetal.errors import InputError
from activmetal.journal import Entry
from activmetal.runners.executor import OnExecutor
from activmetal.runners.inline import Inline
from activmetal.runners.run import Objective, Run, Runner
from activmetal.runners.workers import Workers
from activmetal.search.outage import Streak
from activmetal.text import plain


class _Search(Protocol):
    candidates: tuple[Any, ...] | None

    @property
    def elapsed(self) -> float: ...
    @property
    def reopened(self) -> set[Any]: ...
    @property
    def runs(self) -> tuple[Run, ...]: ...
    @property
    def pending(self) -> tuple[Any, ...]: ...
    @property
    def best(self) -> Run | None: ...
    def ask(self, seconds_left: float | None) -> Any: ...
    def cancel(self, algorithm: Any) -> None: ...
    def reopen(self, algorithm: Any) -> None: ...
    def chance_of_better(self) -> float: ...
    def _record(self, entry: Entry) -> None: ...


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
    max_streak: int | None

    def __post_init__(self) -> None:
        if not callable(self.objective):
            raise InputError("the objective must be a function from an algorithm to its score")
        self._require("max_evals", Integral, lambda n: n >= 1, "a whole number, 1 or more")
        self._require("max_seconds", Real, lambda s: s > 0, "more than 0")
        self._require("timeout", Real, lambda s: s > 0, "more than 0 seconds")
        self._require("n_jobs", Integral, lambda n: n != 0, "1 or more, or -1 for every core")
        self._require("stop_below", Real, lambda p: 0 < p < 1, "a chance between 0 and 1")
        self._require("max_streak", Integral, lambda n: n >= 1, "a whole number, 1 or more")
        self._require("executor", Executor, bool, "an Executor, as is Dask's client.get_executor()")
        if self.executor is not None and self.timeout is not None:
            raise InputError(
                "an executor cannot stop a run, so it cannot enforce timeout; "
                "use n_jobs without an executor, or limit the time inside the objective"
            )

    def runner(self) -> Runner:
        """Where the objective is to run."""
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


def drive(search: _Search, plan: Plan, progress: bool) -> Run:
    """Run to the end of the plan, and give the best run."""
    listed = search.candidates
    if listed is None and plan.max_evals is None and plan.max_seconds is None:
        raise InputError("this space never runs out, so give max_evals or max_seconds")
    timeout = float(f"{plan.timeout or math.inf:g}")  # As exact as a cause states it.
    for earlier in search.runs:
        if timeout > (earlier.timeout or math.inf) and (
            listed is None or earlier.algorithm in listed
        ):
            search.reopen(earlier.algorithm)
    origin = time.monotonic() - search.elapsed
    deadline = origin + (plan.max_seconds or math.inf)
    done = len(search.runs)
    possible = (
        math.inf if listed is None else len({*listed, *(run.algorithm for run in search.runs)})
    )
    total = min(plan.max_evals or possible, possible)
    running: list[Any] = []
    streak = Streak(plan.max_streak or math.inf, search.reopened)

    def left() -> float:
        return max(0.0, deadline - time.monotonic())

    def wants_more() -> bool:
        if done + len(running) >= total or not left() or streak.is_too_long():
            return False
        if plan.stop_below is None or search.best is None:
            return True
        return not search.chance_of_better() < plan.stop_below

    def say(line: str) -> None:
        if progress:
            print(plain(line), file=sys.stderr, flush=True)

    with closing(plan.runner()) as runner:
        try:
            while True:
                while len(running) < runner.slots and wants_more():
                    algorithm = search.ask(None if math.isinf(deadline) else left())
                    if algorithm is None:
                        break
                    running.append(algorithm)
                    streak.started(algorithm)
                    runner.start(algorithm)
                    if sys.stderr and sys.stderr.isatty():
                        say(f"running {algorithm}")
                if not running:
                    break
                if run := runner.wait(left()):
                    search._record(Entry(time.monotonic() - origin, run))
                    running.remove(run.algorithm)
                    streak.finished(run)
                    done += 1
                    count = f"{done}/{total}".removesuffix("/inf")
                    say(f"[{count}] {_outcome(run, search.best)}")
                elif not left():
                    search._record(Entry(time.monotonic() - origin))
                    say(f"time is up; unfinished: {', '.join(map(str, running))}")
                    break
        finally:
            for algorithm in set(running) & set(search.pending):  # A later call may run these.
                search.cancel(algorithm)
    if outage := streak.outage(search.best is not None):
        for run in outage:
            search.reopen(run.algorithm)
        raise _failure_error(
            f"stopped because {len(outage)} runs in a row failed at once, as in an outage; "
            "they stay open for a resume, and a larger max_streak (--max-streak) goes further",
            outage[0],
        )
    if search.best is not None:
        return search.best
    if failed := [run for run in search.runs if run.score is None]:
        which = "the only run" if len(failed) == 1 else f"all {len(failed)} runs"
        raise _failure_error(f"{which} failed", failed[0])
    if left():
        raise InputError("no candidate could be run; raise max_evals, or cancel the pending asks")
    raise InputError(f"no run finished within {plan.max_seconds:.3g} seconds; allow more time")


def _outcome(run: Run, best: Run | None) -> str:
    outcome = f"failed: {run.explanation}" if run.score is None else f"{run.score:.6g}"
    took = "" if run.seconds is None else f" ({run.seconds:.1f} s)"
    lead = "" if best is None else f"; best so far {best.algorithm}, {best.score:.6g}"
    return f"{run.algorithm}{took}: {outcome}{lead}"


def _failure_error(summary: str, first: Run) -> InputError:
    error = InputError(f"{summary}; the first was {first.algorithm!r}: {first.explanation}")
    if first.details and "traceback" in first.details:
        error.add_note(str(first.details["traceback"]))
    return error
