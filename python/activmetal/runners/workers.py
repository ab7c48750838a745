"""Evaluations in local worker processes, which can be stopped and may die."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

import cloudpickle

from activmetal.errors import InputError
from activmetal.runners.run import Objective, Run, describe_exit
from activmetal.runners.serialization import pack

THREAD_VARIABLES = (
    *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
    *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "NUMBA_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
)

# A new interpreter that never imports the caller's script, which thus needs no __main__ guard.
BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from activmetal.runners.supervisor import main; main(int(sys.argv[1]))"
)


class Workers:
    """Up to `slots` workers, started when needed and used for run after run."""

    def __init__(
        self, objective: Objective, slots: int, timeout: float, threads: int | None
    ) -> None:
        self.slots = slots
        self._timeout = timeout
        limits = dict.fromkeys(THREAD_VARIABLES, str(threads)) if threads else {}
        if "OMP_NUM_THREADS" in os.environ:  # The user's choice, which BLAS libraries follow too.
            limits = {}
        self._environment = limits | dict(os.environ)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._parcel = pack(objective, self._file)
        except BaseException:
            self._file.close()
            raise
        self._keepers: dict[Connection, subprocess.Popen[bytes]] = {}
        self._busy: dict[Connection, Any] = {}

    def start(self, algorithm: Any) -> None:
        idle = (pipe for pipe in self._keepers if pipe not in self._busy)
        pipe = next(idle, None) or self._launch()
        self._busy[pipe] = algorithm
        with suppress(ConnectionError):  # `wait` reports it.
            pipe.send_bytes(cloudpickle.dumps(algorithm))

    def wait(self, seconds: float) -> Run | None:
        ready = wait(list(self._busy), min(seconds, 86_400))
        if not ready:
            return None
        pipe = next(pipe for pipe in self._busy if pipe in ready)
        algorithm = self._busy.pop(pipe)
        try:
            reply: Run | str = pipe.recv()
        except (EOFError, ConnectionError):
            pipe.close()
            ending = describe_exit(self._keepers.pop(pipe).wait())
            return Run(algorithm, None, None, f"the worker {ending}")
        if isinstance(reply, str):
            raise InputError(
                f"a worker cannot load the objective ({reply}); "
                "define it in the script, or in a module that can be imported"
            )
        return replace(reply, algorithm=algorithm)

    def close(self) -> None:
        for pipe, keeper in self._keepers.items():
            if pipe in self._busy:
                keeper.terminate()  # It may still be importing, and deaf to the pipe.
            pipe.close()
        for keeper in self._keepers.values():
            keeper.wait()
        self._file.close()

    def _launch(self) -> Connection:
        ours, theirs = Pipe()
        with theirs:
            self._keepers[ours] = subprocess.Popen(
                [sys.executable, "-u", "-c", BOOT, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                env=self._environment,
                pass_fds=(theirs.fileno(), self._parcel.descriptor),
                # Ctrl-C must reach the search alone, or it would look like a failed run.
                start_new_session=True,
            )
        ours.send((self._parcel, self._timeout, sys.argv))
        return ours
