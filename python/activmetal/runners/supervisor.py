"""The process that supervises one worker: it times the worker's runs, stops it and replaces it.

A supervisor imports the objective's libraries but never calls it, so it can safely fork a new
worker in milliseconds. It stops the worker as soon as its caller hangs up, which SIGKILL does too.
"""

import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from multiprocessing.connection import Connection, wait

import cloudpickle
import psutil

from activmetal.runners.run import TIMED_OUT, Run, SetupError, describe, describe_exit, evaluate
from activmetal.runners.serialization import Serialized

GRACE_SECONDS = 1.0
POLL_SECONDS = 0.1
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: int) -> None:
    """Answer each pickled algorithm with a Run, or with a SetupError."""
    os.set_inheritable(descriptor, False)
    caller = Connection(descriptor)
    # Orphans become our children, so that not even a daemon escapes being stopped.
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    worker = None
    try:
        objective, timeout, sys.argv = caller.recv()
        for module in objective.libraries:
            with suppress(Exception):  # The worker reports those that matter.
                import_module(module)
        while True:
            algorithm = caller.recv_bytes()
            if worker is None or not worker.process.is_alive():
                worker = _Worker(objective, caller)
            caller.send_bytes(worker.run(algorithm, timeout))
    except (EOFError, ConnectionError, SystemExit):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if worker is not None:
            worker.stop()
    os._exit(0)  # Unloading the modules would only keep the caller waiting.


def terminate(chosen: Callable[[], list[psutil.Process]]) -> None:
    """Ask the chosen processes to end, and kill those that do not, with any that they start."""
    deadline = time.monotonic() + GRACE_SECONDS
    living = _signal(chosen(), signal.SIGTERM)
    while living:
        time.sleep(0.005)
        living = _signal(chosen(), signal.SIGKILL if time.monotonic() > deadline else 0)


class _Worker:
    def __init__(self, objective: Serialized, caller: Connection) -> None:
        self._caller, self._busy = caller, True
        self._pipe, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(objective, theirs)
        )
        self.process.start()
        theirs.close()

    def run(self, algorithm: bytes, timeout: float) -> bytes:
        if self._busy and (problem := self._reply(float("inf"))) != b"":  # It is loading.
            cause = problem.decode() if problem else self.stop()
            advice = "define it in the script, or in a module that can be imported"
            return pickle.dumps(
                SetupError(f"a worker cannot load the objective ({cause}); {advice}")
            )
        self._busy, start = True, time.monotonic()
        with suppress(ConnectionError):
            self._pipe.send_bytes(algorithm)
        if reply := self._reply(start + timeout):
            return reply
        seconds = time.monotonic() - start
        ending = self.stop()
        cause = TIMED_OUT.format(timeout) if seconds >= timeout else ending
        return pickle.dumps(Run(None, None, seconds, cause))

    def stop(self) -> str:
        """Let an idle worker end by itself, stop whatever is left, and say how it ended."""
        self._pipe.close()
        self.process.join(0 if self._busy else GRACE_SECONDS)
        terminate(lambda: psutil.Process().children(recursive=True))
        if sys.platform != "linux":  # There only the process group holds the orphans.
            with suppress(OSError):
                os.killpg(self.process.pid or 0, signal.SIGKILL)
        self.process.join()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        return f"the worker {describe_exit(self.process.exitcode or 0)}"

    def _reply(self, deadline: float) -> bytes | None:
        """None if the worker dies or the deadline passes first."""
        # The worker's children may hold its pipe open, so silence does not prove it alive.
        while (left := deadline - time.monotonic()) > 0 and self.process.is_alive():
            ready = wait([self._pipe, self._caller], min(left, POLL_SECONDS))
            if self._caller in ready:
                raise EOFError
            if ready:
                break
        with suppress(EOFError, OSError):
            if self._pipe.poll():
                reply, self._busy = self._pipe.recv_bytes(), False
                return reply
        return None

    def _serve(self, serialized: Serialized, supervisor: Connection) -> None:
        """The worker's own life."""
        os.setpgid(0, 0)
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self._caller.close()
        self._pipe.close()
        try:
            objective = serialized.load()
        except Exception as error:
            supervisor.send_bytes(describe(error).encode(errors="replace"))
            return
        try:
            supervisor.send_bytes(b"")
            while True:
                supervisor.send_bytes(_pickled(evaluate(objective, supervisor.recv())))
        except SetupError as error:
            supervisor.send(error)
        except (EOFError, ConnectionError):
            pass


def _pickled(run: Run) -> bytes:
    try:
        return bytes(cloudpickle.dumps(run))
    except Exception as error:  # The score is worth more than its details.
        return pickle.dumps(replace(run, algorithm=None, details={"unsendable": describe(error)}))


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _signal(processes: list[psutil.Process], number: int) -> bool:
    """Whether any was alive to get the signal."""
    reached = False
    for process in processes:
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                process.send_signal(number)
                reached = True
    return reached
