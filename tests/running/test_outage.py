from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import History, InputError, Run, Search
from activmetal.search.outage import Streak

HISTORY = History([list(range(30, 0, -1))], "maximize")


def failing(names):
    def objective(name):
        if name in names:
            raise ConnectionError(f"no answer for {name}")
        return name

    return objective


@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("first", [0, 1, 12])
def test_an_outage_uses_no_candidate_up(tmp_path, jobs, first):
    def run(objective):
        search = Search(HISTORY, "median", journal=tmp_path / "journal")
        with ThreadPoolExecutor(jobs) as pool:
            search.run(objective, executor=pool, progress=False)
        return search

    with pytest.raises(InputError, match=r"in a row failed at once.*ConnectionError"):
        run(failing(range(first, 30)))
    assert sorted(run.score for run in run(failing([])).runs) == list(range(30))


def test_nor_does_a_resume_while_it_lasts():
    search = Search(HISTORY, "median")
    for tried in (5, 15, 29):
        with pytest.raises(InputError, match=f"{tried} runs in a row"):
            search.run(failing(range(1, 30)), progress=False)
        assert len(search.runs) == 1


def test_a_search_that_ends_with_no_score_can_be_mended():
    search = Search(HISTORY, "median")
    with pytest.raises(InputError, match="3 runs in a row"):
        search.run(failing(range(30)), max_evals=3)
    assert search.run(failing([]), max_evals=3).score == 2


@given(start=st.integers(0, 29), length=st.integers(1, 29))
def test_real_crashes_get_through_and_count(start, length):
    crashing, search, stops = range(30)[start : start + length], Search(HISTORY, "median"), 0
    while len(search.runs) < 30:
        try:
            search.run(failing(crashing), progress=False)
        except InputError:
            stops += 1
            assert stops <= 3
    assert {run.algorithm for run in search.runs if run.cause} == set(crashing)
    assert bool(stops) == (len(crashing) >= 5)


@pytest.mark.parametrize(("seconds", "cause"), [(3600, "MemoryError"), (1, "timed out after 1 s")])
def test_slow_failures_and_time_outs_are_no_outage(seconds, cause):
    streak = Streak(5, ())
    for name in range(9):
        streak.started(name)
        streak.finished(Run(name, None, seconds, cause))
    assert (streak.is_too_long(), streak.outage(scored=True)) == (False, [])


def test_a_success_that_began_before_the_failures_proves_nothing():
    streak = Streak(5, ())
    streak.started("slow")
    for name in range(5):
        streak.started(name)
        streak.finished(Run(name, None, 0, "OSError"))
    streak.finished(Run("slow", 1.0))
    assert len(streak.outage(scored=True)) == 5
