import ctypes
import importlib.util
import math
import os
import signal
import subprocess
import sys
import threading
import time

import joblib
import numpy as np
import psutil
import pytest

from activmetal import InputError, Search
from activmetal.runners.workers import THREAD_VARIABLES


def test_closures_over_arrays_run_in_reused_workers_and_return_details(history):
    data, strided = np.arange(1e6), np.arange(10.0)[::2]

    def objective(name):
        data[0] = -1  # Each worker's copy is its own.
        return data[ord(name)] + strided[1], {"pid": os.getpid(), "folds": data[1:3]}

    search = Search(history)
    best = search.run(objective, n_jobs=2)
    assert (best.algorithm, best.score, data[0]) == ("h", ord("h") + 2, 0)
    assert best.details["folds"].tolist() == [1, 2]
    assert len({run.details["pid"] for run in search.runs} - {os.getpid()}) == 2


@pytest.mark.slow
def test_a_slow_run_holds_up_no_other(history, tmp_path, until):
    def objective(name):
        (tmp_path / name).touch()
        if name == "a":
            until((tmp_path / "h").exists)
        return 1

    search = Search(history, "median")
    search.run(objective, n_jobs=2)
    assert [run.score for run in search.runs] == [1] * 8
    assert [run.algorithm for run in search.runs[:6]] == list("bcdefg")


def test_dead_workers_are_recorded_and_replaced(history):
    def objective(name):
        if name == "a":
            os._exit(3)
        if name == "b":
            os.kill(os.getpid(), signal.SIGKILL)
        if name == "c" and os.fork():  # The child keeps the pipe open.
            os._exit(4)
        if name == "d":
            os.kill(os.getppid(), signal.SIGKILL)
        if name in "cd":
            time.sleep(600)
        return 1, {"lock": threading.Lock()}

    search = Search(history, "median")
    search.run(objective, timeout=math.inf)
    a, b, c, d, *rest = search.runs
    assert (a.cause, c.cause) == tuple(f"the worker exited with status {n}" for n in (3, 4))
    assert "signal 9" in b.cause
    assert "signal 9" in d.cause
    assert [run.score for run in rest] == [1] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us a daemon's orphans")
@pytest.mark.slow
def test_a_timeout_stops_compiled_code_children_and_daemons(history, tmp_path, alive):
    pids = tmp_path / "pids"

    def objective(name):
        if name == "b":
            return sum(map(alive, pids.read_text().split()))
        script = f"trap '' TERM; sleep 600 & echo $! {os.getpid()} >> {pids}"
        subprocess.run(["sh", "-c", script], check=True)
        subprocess.run(["sh", "-c", script], check=True, start_new_session=True)
        return ctypes.PyDLL(None).sleep(600)  # It holds the GIL.

    search = Search(history, "median")
    assert search.run(objective, max_evals=2, timeout=1).score == 0
    assert search.runs[0].cause == "timed out after 1 s"
    assert len(pids.read_text().split()) == 4


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker outlives its supervisor")
@pytest.mark.slow
def test_a_killed_supervisor_leaves_no_program_behind(history, tmp_path, alive):
    pids = tmp_path / "pids"

    def objective(name):
        if name == "b":
            return sum(map(alive, pids.read_text().split()))
        for options in {"env": {"PATH": os.defpath}}, {"start_new_session": True}:
            subprocess.run(["sh", "-c", f"sleep 600 & echo $! >> {pids}"], check=True, **options)
        os.kill(os.getppid(), signal.SIGKILL)
        return time.sleep(600)

    assert Search(history, "median").run(objective, max_evals=2, timeout=60).score == 0
    assert len(pids.read_text().split()) == 2


def test_a_longer_timeout_reopens_the_runs_that_timed_out(history, tmp_path):
    def run(timeout, objective):
        search = Search(history, "median", ["a", "b", "c"], journal=tmp_path / "journal")
        search.run(objective, timeout=timeout)
        return {run.algorithm: run.score for run in search.runs}

    first = run(1 / 3, lambda name: time.sleep(600) if name == "a" else {"c": 1}[name])
    assert first == run(1 / 3, ord) == run(0.1, ord) == {"a": None, "b": None, "c": 1}
    assert run(60, ord) == {"a": ord("a"), "b": None, "c": 1}


def test_max_seconds_kills_workers_without_failing_their_runs(history):
    before = set(psutil.Process().children(recursive=True))
    search = Search(history, "median")
    search.tell("h", 0)
    search.run(lambda name: time.sleep(600), max_seconds=0.4, n_jobs=2)
    assert (len(search.runs), search.pending, search.ask()) == (1, (), "a")
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.slow
def test_workers_share_the_cores_unless_the_user_chose(history, monkeypatch):
    def threads(name):
        return os.environ.get("OPENBLAS_NUM_THREADS", 0)

    for variable in THREAD_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    assert Search(history).run(threads, max_evals=1, n_jobs=2).score == 4
    assert Search(history).run(threads, max_evals=1, n_jobs=-1).score == 1
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert Search(history).run(threads, max_evals=1, n_jobs=2).score == 0


@pytest.mark.slow
def test_an_objective_may_use_processes_of_its_own(history):
    def objective(name):
        return sum(joblib.Parallel(2)(joblib.delayed(abs)(-n) for n in range(4)))

    assert Search(history).run(objective, max_evals=2, timeout=120).score == 6


def test_an_objective_from_a_module_loaded_by_path(history, tmp_path, monkeypatch):
    (tmp_path / "plug.py").write_text("SCORE = 7\ndef objective(name): return SCORE")
    spec = importlib.util.spec_from_file_location("plug", tmp_path / "plug.py")
    monkeypatch.setitem(sys.modules, "plug", module := importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    assert Search(history).run(module.objective, max_evals=1, timeout=60).score == 7


def test_threads_that_a_users_module_starts_are_alive_in_the_worker(history, tmp_path, monkeypatch):
    (tmp_path / "threaded.py").write_text(
        "import threading\n"
        "thread = threading.Thread(target=threading.Event().wait, daemon=True)\n"
        "thread.start()\n"
        "def objective(name): return thread.is_alive()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    objective = importlib.import_module("threaded").objective
    assert Search(history).run(objective, max_evals=1, timeout=60).score == 1


def test_an_objective_that_cannot_travel_blames_no_algorithm(history):
    class Unloadable:
        def __reduce__(self):
            return int, ("x",)

    search = Search(history)
    for cargo, message in (threading.Lock(), "cannot be sent"), (Unloadable(), "cannot load"):
        with pytest.raises(InputError, match=message):
            search.run(lambda name, cargo=cargo: 1, n_jobs=2)
        assert (search.runs, search.pending) == ((), ())


def test_an_unguarded_script_runs_once_and_its_workers_die_with_it(tmp_path, until, alive):
    (tmp_path / "script.py").write_text(
        "import os, subprocess, activmetal as am\n"
        "print('once', flush=True)\n"
        "def objective(name):\n"
        "    subprocess.run(['sh', '-c', f'echo $$ {os.getpid()} >> pids; exec sleep 600'])\n"
        "am.Search(am.History([[1, 2, 3]], 'maximize'), 'median').run(objective, n_jobs=2)\n"
    )
    pids = tmp_path / "pids"
    pids.touch()
    command = [sys.executable, "script.py"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as script:
        try:
            until(lambda: len(pids.read_text().split()) == 4)
        finally:
            script.kill()
        assert script.stdout.read() == b"once\n"
    until(lambda: not any(map(alive, pids.read_text().split())))
