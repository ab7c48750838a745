import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import joblib
import pandas as pd
import pytest

from activmetal import InputError, Search, leave_one_out


def processes(count):
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"))


def test_an_executor_is_kept_full_and_left_open(history):
    together = threading.Barrier(4, timeout=60)
    search = Search(history)
    with ThreadPoolExecutor(4) as pool:
        search.run(lambda name: together.wait(), executor=pool)
        assert pool.submit(abs, -1).result() == 1
    assert sorted(run.score for run in search.runs) == [0, 0, 1, 1, 2, 2, 3, 3]


def test_timeout_with_an_executor_is_refused(history):
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match="cannot enforce timeout"):
        Search(history).run(ord, timeout=1, executor=pool)


def test_max_seconds_does_not_wait_for_an_executor(history):
    release = threading.Event()
    search = Search(history, "median")
    search.tell("h", 0)
    with ThreadPoolExecutor(1) as pool:
        search.run(lambda name: release.wait(600), max_seconds=0.1, n_jobs=2, executor=pool)
        release.set()
    assert (len(search.runs), search.pending) == (1, ())


def test_a_process_pool_takes_closures_and_its_collapse_blames_no_algorithm(history):
    search, lock = Search(history, "median"), threading.Lock()
    with processes(2) as pool:
        with pytest.raises(InputError, match="cannot be sent"):
            search.run(lambda name: lock.locked(), executor=pool)
        assert search.run(lambda name: ord(name), max_evals=3, executor=pool).algorithm == "c"
        for _ in range(2):
            with pytest.raises(InputError, match=r"can run nothing more.*BrokenProcessPool"):
                search.run(lambda name: os._exit(1), executor=pool)
    assert (len(search.runs), search.pending) == (3, ())


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        # By default a worker that is slow to come back is given up.
        pytest.importorskip("dask").config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=4, scheduler_kwargs={"allowed_failures": 0}, **options
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def die_once(tmp_path):
    """Kills the first process that calls it, and notes its number."""
    here = os.getpid()

    def die():
        assert os.getpid() != here
        try:
            with (tmp_path / "killed").open("x") as file:
                file.write(str(os.getpid()))
        except FileExistsError:
            return
        os.kill(os.getpid(), signal.SIGKILL)

    return die


def test_on_dask_only_the_algorithm_that_kills_its_worker_fails(history, client, tmp_path, until):
    def objective(name):
        if not (tmp_path / "killed").exists():
            (tmp_path / name).touch()
            until(lambda: name == "b" and len(list(tmp_path.iterdir())) >= 4)
        if name == "b":
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 1 / 0 if name == "e" else ord(name)

    search = Search(history, "median")
    assert search.run(objective, executor=client.get_executor()).algorithm == "h"
    causes = {run.algorithm: run.cause.split(":")[0] for run in search.runs if run.cause}
    assert (causes, len(search.runs)) == ({"b": "KilledWorker", "e": "ZeroDivisionError"}, 8)


def test_two_searches_on_dask_share_no_task(history, client, tmp_path, until):
    def objective(name):
        (tmp_path / str(time.monotonic_ns())).touch()
        until((tmp_path / "go").exists)
        return 1

    def search(**limits):
        executor = client.get_executor()
        return Search(history, "median").run(objective, 1, executor=executor, **limits)

    client.wait_for_workers(1)
    with ThreadPoolExecutor(1) as pool:
        patient = pool.submit(search)
        try:
            until(lambda: any(tmp_path.iterdir()))
            with pytest.raises(InputError, match="no run finished"):
                search(max_seconds=1)
            until(lambda: len(list(tmp_path.iterdir())) == 2)
        finally:
            (tmp_path / "go").touch()
        assert patient.result().score == 1


def test_leave_one_out_on_dask_survives_a_killed_worker(history, client, die_once, tmp_path, alive):
    class Fatal:
        def start(self, task):
            return lambda progress: die_once() or task.medians

    client.wait_for_workers(1)
    client.cluster.scheduler.allowed_failures = 1
    with joblib.parallel_config(backend="dask"):
        remote = leave_one_out(history, {"median": Fatal()}, n_jobs=-1)
    assert not alive((tmp_path / "killed").read_text())
    pd.testing.assert_frame_equal(remote.curves, leave_one_out(history, ["median"]).curves)
