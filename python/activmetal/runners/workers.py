"""Evaluations in local worker processes, which can be stopped and may die."""

import os
import subprocess
import sys
import uuid
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import cloudpickle
import psutil

from activmetal.errors import InputError
from activmetal.runners.run import Objective, Run, SetupError, describe_exit
from activmetal.runners.serialization import serialize
from activmetal.runners.supervisor import terminate

THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)
TAG = "ACTIVMETAL_SUPERVISOR"

# A new interpreter that never imports the caller's script, which thus needs no __main__ guard.
BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from activmetal.runners.supervisor import main; main(int(sys.argv[1]))"
)


class Workers:
    """A `Runner` with up to `slots` workers, started when needed and used for run after run."""

    def __init__(self, objective: Objective, slots: int, timeout: float, threads: int | None):
        if os.name != "posix":
            raise InputError("local workers need Linux or macOS; use an executor, without timeout")
        self.slots, self._timeout = slots, timeout
        chosen = threads is None or "OMP_NUM_THREADS" in os.environ  # BLAS libraries follow it too.
        self._limits = {} if chosen else dict.fromkeys(THREAD_VARIABLES, str(threads))
        self._objective = serialize(objective)
        self._supervisors: dict[Connection, tuple[subprocess.Popen[bytes], str]] = {}
        self._busy: dict[Connection, Any] = {}

    def start(self, algorithm: Any) -> None:
        """Begin a run."""
        idle = (pipe for pipe in self._supervisors if pipe not in self._busy)
        pipe = next(idle, None) or self._launch()
        self._busy[pipe] = algorithm
        with suppress(ConnectionError):  # `wait` reports it.
            pipe.send_bytes(cloudpickle.dumps(algorithm))

    def wait(self, seconds: float) -> Run | None:
        """The next run to finish, or None if none does in that time."""
        ready = wait(list(self._busy), min(seconds, 86_400))
        if not ready:
            return None
        pipe = next(pipe for pipe in self._busy if pipe in ready)
        algorithm = self._busy.pop(pipe)
        try:
            reply: Run | SetupError = pipe.recv()
        except (EOFError, ConnectionError):
            pipe.close()
            ending = describe_exit(_reap(*self._supervisors.pop(pipe)))
            return Run(algorithm, None, None, f"the worker's supervisor {ending}")
        if isinstance(reply, SetupError):
            raise reply
        return replace(reply, algorithm=algorithm)

    def close(self) -> None:
        """Abandon the runs still going."""
        for pipe, (supervisor, _) in self._supervisors.items():
            if pipe in self._busy:
                supervisor.terminate()  # It may still be importing, and deaf to the pipe.
            pipe.close()
        for supervisor, tag in self._supervisors.values():
            _reap(supervisor, tag)
        os.close(self._objective.descriptor)

    def _launch(self) -> Connection:
        (ours, theirs), tag = Pipe(), uuid.uuid4().hex
        with theirs:
            supervisor = subprocess.Popen(
                [sys.executable, "-u", "-c", BOOT, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                env=self._limits | dict(os.environ) | {TAG: tag},
                pass_fds=(theirs.fileno(), self._objective.descriptor),
                # Ctrl-C must reach the caller alone, or it would look like a failed run.
                start_new_session=True,
            )
        self._supervisors[ours] = supervisor, tag
        ours.send((self._objective, self._timeout, sys.argv))
        return ours


def _reap(supervisor: subprocess.Popen[bytes], tag: str) -> int:
    """Wait for its status. If it was killed, stop what it left: its session, and tagged daemons."""

    def is_orphan(process: psutil.Process) -> bool:
        with suppress(OSError, psutil.Error):
            return os.getsid(process.pid) == supervisor.pid or process.environ().get(TAG) == tag
        return False

    if status := supervisor.wait():
        terminate(lambda: list(filter(is_orphan, psutil.process_iter())))
    return status
