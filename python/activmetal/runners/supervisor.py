"""The process that keeps one worker: it times the worker's runs, stops it and replaces it.

A keeper imports the objective's libraries but never calls it, so it can safely fork a new worker
in milliseconds. It stops the worker as soon as the search hangs up, which SIGKILL does too.
"""

import ctypes
import multiprocessing
import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait

import cloudpickle
import psutil

from activmetal.runners.run import Run, describe, describe_exit, evaluate
from activmetal.runners.serialization import Parcel

GRACE_SECONDS = 1.0
PULSE_SECONDS = 0.1
PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36


def main(descriptor: int) -> None:
    """Answer each pickled algorithm with a Run, or with a text if the objective does not load."""
    os.set_inheritable(descriptor, False)
    search = Connection(descriptor)
    # Orphans become our children, so that not even a daemon escapes being stopped.
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    worker = None
    try:
        parcel, timeout, sys.argv = search.recv()
        for module in parcel.libraries:
            with suppress(Exception):  # The worker reports those that matter.
                import_module(module)
        while True:
            algorithm = search.recv_bytes()
            if worker is None or not worker.process.is_alive():
                worker = Worker(parcel, search)
            search.send_bytes(worker.run(algorithm, timeout))
    except (EOFError, ConnectionError, SystemExit):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if worker is not None:
            worker.retire()
    os._exit(0)  # Unloading the modules would only keep the search waiting.


class Worker:
    def __init__(self, parcel: Parcel, search: Connection) -> None:
        self._search = search
        self._pipe, theirs = multiprocessing.Pipe()
        self._loaded = self._busy = self._stopped = False
        self.process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=(parcel, theirs)
        )
        self.process.start()
        theirs.close()

    def run(self, algorithm: bytes, timeout: float) -> bytes:
        self._busy = True
        if not self._loaded:
            problem = self._reply(float("inf"))
            if problem != b"":
                self._stop()
                return pickle.dumps(problem.decode() if problem else self._death())
            self._loaded = True
        start = time.monotonic()
        with suppress(ConnectionError):
            self._pipe.send_bytes(algorithm)
        if reply := self._reply(start + timeout):
            self._busy = False
            return reply
        seconds = time.monotonic() - start
        self._stop()
        cause = f"timed out after {timeout:g} s" if seconds >= timeout else self._death()
        return pickle.dumps(Run(None, None, seconds, cause))

    def retire(self) -> None:
        """Let an idle worker end by itself, then stop whatever it leaves behind."""
        self._pipe.close()
        self.process.join(0 if self._busy else GRACE_SECONDS)
        self._stop()

    def _reply(self, deadline: float) -> bytes | None:
        """None if the worker dies or the deadline passes first."""
        # The worker's children may hold its pipe open, so silence does not prove it alive.
        while (left := deadline - time.monotonic()) > 0 and self.process.is_alive():
            ready = wait([self._pipe, self._search], min(left, PULSE_SECONDS))
            if self._search in ready:
                raise EOFError
            if ready:
                break
        with suppress(EOFError, OSError):
            if self._pipe.poll():
                return self._pipe.recv_bytes()
        return None

    def _death(self) -> str:
        return f"the worker {describe_exit(self.process.exitcode or 0)}"

    def _stop(self) -> None:
        """Ask the worker and its descendants to end, and kill those that do not."""
        if self._stopped:
            return
        _signal_descendants(signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while _descendants() and time.monotonic() < deadline:
            time.sleep(0.005)
        with suppress(OSError):  # The group holds the orphans of systems other than Linux.
            os.killpg(self.process.pid or 0, signal.SIGKILL)
        while _signal_descendants(signal.SIGKILL):
            time.sleep(0.005)
        self.process.join()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        self._stopped = True

    def _serve(self, parcel: Parcel, keeper: Connection) -> None:
        """The worker's own life."""
        os.setpgid(0, 0)
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        self._search.close()
        self._pipe.close()
        try:
            objective = parcel.unpack()
        except Exception as error:
            keeper.send_bytes(describe(error).encode(errors="replace"))
            return
        with suppress(EOFError, ConnectionError):
            keeper.send_bytes(b"")
            while True:
                keeper.send_bytes(_pickled(evaluate(objective, keeper.recv())))


def _pickled(run: Run) -> bytes:
    try:
        return bytes(cloudpickle.dumps(run))
    except Exception as error:  # The score is worth more than its details.
        details = {"unsendable": describe(error)}
        return pickle.dumps(Run(None, run.score, run.seconds, run.cause, details))


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _descendants() -> list[psutil.Process]:
    living = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.status() != psutil.STATUS_ZOMBIE:
                living.append(process)
    return living


def _signal_descendants(number: int) -> bool:
    """Whether any was there to get the signal."""
    reached = False
    for process in _descendants():
        with suppress(psutil.Error):
            process.send_signal(number)
            reached = True
    return reached
