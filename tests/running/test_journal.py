import errno
import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import History, InputError, Search
from activmetal.journal import Journal
from activmetal.search import Run

HERE = Path(__file__).parent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new folder" / "search.jsonl"


def test_each_result_is_on_disk_before_the_next_run(history, path):
    search = Search(history, journal=path)
    search.run(lambda name: (len(Search(history, journal=path).runs), {"folds": np.arange(2)}))
    assert [run.score for run in search.runs] == list(range(8))
    resumed = Search(history, journal=path)
    assert (resumed.runs, resumed.elapsed, resumed.ask()) == (search.runs, search.elapsed, None)
    assert resumed.best.details == {"folds": [0, 1]}


@pytest.mark.slow
def test_sigkill_loses_no_result_and_changes_no_pick(tmp_path):
    done = subprocess.run(
        [sys.executable, HERE / "kills.py", tmp_path, "40"], stdout=subprocess.PIPE, check=True
    )
    report = json.loads(done.stdout)
    expected = report["undisturbed"]
    picks = [name for name, _ in expected]
    assert sum(life["killed"] for lives in report["searches"] for life in lives) >= 40
    for lives in report["searches"]:
        known = 0
        for life in lives:
            reached = known + len(life["started"])
            assert life["started"] == picks[known:reached]
            assert max(known, reached - 1) <= len(life["kept"]) <= reached
            known = len(life["kept"])
            assert life["kept"] == expected[:known]
        assert known == len(expected)


def test_a_file_cut_at_any_byte_resumes(path):
    history = History({"größe": [3.0], "b": [2.0], "c": [1.0]}, "maximize")
    Search(history, "median", journal=path).run(len, max_evals=2)
    whole = path.read_bytes()
    for length in [*range(0, len(whole), 7), *range(len(whole) - 90, len(whole) + 1)]:
        path.write_bytes(whole[:length])
        search = Search(history, "median", journal=path)
        assert len(search.runs) == max(0, whole[:length].count(b"}") - 1)
        search.run(len, progress=False)
        scores = [json.loads(line)["score"] for line in path.read_bytes().splitlines()[1:]]
        assert scores == [5, 1, 1]


def test_a_write_that_fails_halfway_changes_nothing(history, path):
    search = Search(history, "median", journal=path)
    search.tell("a", 1)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10, limits[1]))
    try:
        with pytest.raises(OSError, match=r"cannot record 'b' \(score 98.0\)"):
            search.run(ord, progress=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), len(search.runs), search.pending) == (before, 1, ())
    search.run(ord)
    assert Search(history, journal=path).runs == search.runs


def test_a_failed_sync_can_be_told_again(history, path, monkeypatch):
    def full(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    search = Search(history, journal=path)
    name = search.ask()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.raises(OSError, match="No space"):
            search.tell(name, 1)
    assert search.pending == (name,)
    search.tell(name, 2)
    assert Search(history, journal=path).runs == (Run(name, 2),)


def test_the_time_budget_spans_resumes(history, path):
    first = Search(history, "median", journal=path)
    first.run(lambda name: 1 if name == "a" else time.sleep(600), max_seconds=0.5)
    again = Search(history, "median", journal=path)
    again.run(ord, max_seconds=0.5)
    assert again.runs == first.runs
    assert again.run(ord, max_seconds=600).algorithm == "h"


def test_a_journal_of_another_search_is_refused_and_untouched(history, path):
    Search(history, candidates=["a", "b"], journal=Journal(path, "iris")).tell("a", 1)
    before = path.read_bytes()
    for direction, candidates, subject, message in [
        ("minimize", ["a", "b"], "iris", "direction is to maximize"),
        ("maximize", ["x"], "iris", "none of these"),
        ("maximize", ["a", "b"], "wine", "of 'iris'"),
    ]:
        other = History({name: [1.0] for name in candidates}, direction)
        with pytest.raises(InputError, match=f"another search.*{message}"):
            Search(other, candidates=candidates, journal=Journal(path, subject))
    assert path.read_bytes() == before
    assert Search(history.without([0]), "random", ["b", "a"], journal=path).best.score == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("dataset,a,b", "not a journal"),
        ('{"my": "data"}\n', "not a journal"),
        ('{"activmetal_journal": 3}\n', "newer activmetal"),
        ('{"activmetal_journal": 1}\n', "line 1 .* damaged"),
    ],
)
def test_other_files_are_refused_and_untouched(history, tmp_path, content, message):
    (file := tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=message):
        Search(history, journal=file)
    assert file.read_text() == content


@pytest.mark.parametrize(
    "line",
    ["{torn", '{"event": "?", "algorithm": "a"}', '{"algorithm": "a", "score": 2}', "[]", "{}"],
)
def test_damage_before_the_end_names_its_line(history, path, line):
    Search(history, journal=path).tell("a", 1)
    path.write_text(path.read_text() + line + '\n{"algorithm": "b", "score": 1}\n')
    with pytest.raises(InputError, match="line 3"):
        Search(history, journal=path)


def test_deleting_a_failure_in_an_editor_offers_it_again(history, path):
    Search(history, "median", journal=path).run(lambda name: 1 / (name != "a"), max_evals=2)
    header, _, second = path.read_bytes().splitlines()
    path.write_bytes(b"\r\n".join([header, b"", second]))
    Search(history, "median", journal=path).run(ord, max_evals=2)
    assert [run.score for run in Search(history, journal=path).runs] == [1, ord("a")]


def test_a_second_writer_is_refused(history, path):
    one, two = (Search(history, "median", journal=path) for _ in range(2))

    def objective(name):
        with pytest.raises(InputError, match="another search is writing"):
            Search(history, journal=path).run(ord)
        return 1

    one.run(objective, max_evals=1)
    with pytest.raises(InputError, match="has changed"):
        two.tell("a", 2)
    one.tell("b", 3)
    assert [run.score for run in Search(history, journal=path).runs] == [1, 3]


def test_results_never_go_to_a_file_that_was_replaced(history, path):
    def objective(name):
        path.unlink()
        Search(history, "median", list("ab"), journal=path.with_name("other")).tell("b", 1)
        path.with_name("other").replace(path)
        return 1

    with pytest.raises(InputError, match="has changed"):
        Search(history, journal=path).run(objective)


names = st.text() | st.integers(-9, 9) | st.tuples(st.text(max_size=2), st.integers(0, 9))
scores = st.none() | st.floats(allow_nan=False, allow_infinity=False)


@given(results=st.dictionaries(names, scores, min_size=1, max_size=5))
def test_any_names_and_scores_read_back(tmp_path_factory, results):
    path = tmp_path_factory.mktemp("journal") / "file"
    empty = History(pd.DataFrame(), "minimize")
    search = Search(empty, "random", results, journal=path)
    for name, score in results.items():
        search.fail(name, cause="a\nb\udcff") if score is None else search.tell(name, score, 0.1)
    assert Search(empty, "random", results, journal=path).runs == search.runs


def test_format_1_opens_whole(tmp_path):
    path = shutil.copy(HERE / "journal-format-1.jsonl", tmp_path)
    candidates = ["svm", "größe", 7, ("knn", 3), "tree"]
    history = History(pd.DataFrame(), "minimize")
    search = Search(history, "median", candidates, journal=Journal(path, {"dataset": "iris"}))
    assert search.runs == (
        Run("svm", 0.25, 1.5),
        Run("größe", None, 60.0, "timed out after 60 s"),
        Run(7, 0.0),
        Run(("knn", 3), 0.5, 2.0),
    )
    assert search.runs[3].details == {"folds": [0.25, 0.75]}
    assert (search.elapsed, search.ask()) == (90.0, "tree")


def test_format_2_opens_whole(history, tmp_path):
    search = Search(
        history, "median", journal=shutil.copy(HERE / "journal-format-2.jsonl", tmp_path)
    )
    assert search.runs == (Run("a", 0.5, 1.0), Run("b", 0.75, 90.0))
    assert (search.reopened, search.elapsed, search.ask()) == ({"b", "c"}, 152.0, "c")


def test_the_format_is_1_until_a_run_is_reopened(history, path):
    def header():
        return json.loads(path.read_text().splitlines()[0])

    search = Search(history, "median", journal=path)
    search.fail("a")
    search.tell("b", 1)
    before = header()
    with pytest.raises(InputError, match="has not failed"):
        search.reopen("b")
    search.reopen("a")
    assert (before["activmetal_journal"], header()) == (1, before | {"activmetal_journal": 2})
    assert Search(history, "median", journal=path).ask() == search.ask() == "a"


def test_algorithms_may_come_and_go_between_resumes(history, path):
    def search(names, candidates=None):
        past = History(history.scores[list(names)], "maximize")
        return Search(past, "median", candidates, journal=path)

    search("abc").run(ord)
    assert search("abcd").run(lambda name: ord(name) if name == "d" else 1 / 0).score == ord("d")
    assert [run.algorithm for run in search("bce").runs] == ["b", "c"]
    assert search("abcde", ["a", "e"]).best.algorithm == "a"
    assert search("abcde", ["a", "e"]).run(ord).algorithm == "e"
    assert [run.score for run in search("abcde").runs] == list(b"abcde")


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock_still_has_one_writer(history, path, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    test_a_second_writer_is_refused(history, path)


def test_a_python_without_posix_can_ask_tell_and_run(path):
    script = """
import os, signal, sys
import concurrent.futures.thread, logging, random
sys.modules["fcntl"] = None
del os.pread, os.register_at_fork, signal.SIGALRM, signal.setitimer, signal.getitimer
import activmetal as am
history = am.History([[3, 2, 1]], "maximize")
search = am.Search(history, "median", journal=sys.argv[1])
search.tell(search.ask(), 5)
search.run(float, max_seconds=600)
print([run.score for run in am.Search(history, journal=sys.argv[1]).runs])
"""
    assert subprocess.check_output([sys.executable, "-c", script, path]) == b"[5.0, 1.0, 2.0]\n"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_keep_a_killed_search_locked(history, path):
    reading, writing = os.pipe()

    def objective(name):
        if not os.fork():
            os.close(writing)
            os.write(told, b"!")
            os.read(reading, 1)
        os._exit(0)

    ready, told = os.pipe()
    if not (pid := os.fork()):
        try:
            Search(history, "median", journal=path).run(objective)
        finally:
            os._exit(0)
    try:
        os.close(told)
        os.waitpid(pid, 0)
        assert os.read(ready, 1) == b"!"
        assert Search(history, "median", journal=path).run(ord).algorithm == "h"
    finally:
        for descriptor in (reading, writing, ready):
            os.close(descriptor)
