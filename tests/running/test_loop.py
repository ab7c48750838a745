import math
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

from activmetal import History, InputError, Search


def algorithms(search):
    return "".join(run.algorithm for run in search.runs)


@pytest.mark.parametrize(("direction", "best"), [("maximize", "h"), ("minimize", "a")])
def test_runs_everything_in_this_process_and_returns_the_best(history, direction, best):
    calls = []
    search = Search(History(history.scores, direction))
    assert search.run(lambda name: calls.append(name) or ord(name)).algorithm == best
    assert sorted(calls) == list("abcdefgh")


def test_max_evals_is_a_total_that_counts_failures(history):
    search = Search(history, "median")
    search.fail("a")
    for limit, expected in [(3, "abc"), (3, "abc"), (2, "abc"), (5, "abcde"), (99, "abcdefgh")]:
        search.run(ord, max_evals=limit)
        assert algorithms(search) == expected


def test_each_kind_of_failure_is_recorded_with_its_cause(history):
    outcomes = {
        "a": lambda: 1 / 0,
        "b": lambda: math.nan,
        "c": lambda: None,
        "d": lambda: sys.exit(2),
        "e": lambda: math.inf,
        "f": lambda: [1, 2],
        "g": lambda: (math.nan, {}),
        "h": lambda: np.float32(0),
    }
    search = Search(history, "median")
    assert search.run(lambda name: outcomes[name]()).algorithm == "h"
    assert [run.cause and run.cause.split(", not")[0] for run in search.runs] == [
        *("ZeroDivisionError: division by zero", "returned nan", "returned None", "SystemExit: 2"),
        *("returned inf", "returned [1, 2]", "returned nan", None),
    ]


def test_if_everything_fails_the_error_shows_the_first_cause(history):
    with pytest.raises(InputError, match=r"all 8 runs failed.*'a'.*KeyError") as caught:
        Search(history, "median").run({}.__getitem__, max_streak=None)
    assert "Traceback" in caught.value.__notes__[0]


def test_max_seconds_interrupts_the_run_and_leaves_it_open(history):
    handler = signal.getsignal(signal.SIGALRM)
    search = Search(history, "median")
    best = search.run(lambda name: time.sleep(600) if name == "c" else ord(name), max_seconds=0.25)
    assert (best.algorithm, algorithms(search), search.pending) == ("b", "ab", ())
    assert signal.getsignal(signal.SIGALRM) is handler
    assert search.run(ord, max_seconds=0.25) == best
    assert search.run(ord, max_evals=3, max_seconds=600).algorithm == "c"


def test_no_result_in_time_is_an_error(history):
    with pytest.raises(InputError, match=r"no run finished within 0\.05 seconds"):
        Search(history).run(lambda name: time.sleep(600), max_seconds=0.05)


def test_outside_the_main_thread_a_late_run_finishes_and_counts(history):
    search = Search(history, "median")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(search.run, lambda name: time.sleep(0.3) or 1, max_seconds=0.25).result()
    assert algorithms(search) == "a"


def test_the_strategy_hears_how_much_time_is_left(history):
    heard = []

    class Listening:
        def start(self, task):
            return lambda progress: heard.append(progress.seconds_left) or task.medians

    search = Search(history, Listening())
    search.run(ord, max_evals=1)
    search.run(lambda name: time.sleep(0.01) or 1, max_evals=3, max_seconds=100)
    assert heard[0] is None
    assert 100 > heard[1] > heard[2] > 0


def test_stop_below_ends_at_the_first_chance_under_it(history):
    row = history.scores.iloc[0]
    by_hand = Search(history, "random", seed=1)
    while by_hand.best is None or by_hand.chance_of_better() >= 0.4:
        by_hand.tell(name := by_hand.ask(), row[name])
    search = Search(history, "random", seed=1)
    search.run(row.get, stop_below=0.4)
    assert algorithms(search) == algorithms(by_hand)
    assert len(search.runs) < 8


def test_an_interrupt_keeps_results_and_frees_the_pick(history):
    def objective(name):
        if name == "c":
            raise KeyboardInterrupt
        return 1

    search = Search(history, "median")
    with pytest.raises(KeyboardInterrupt):
        search.run(objective)
    assert (algorithms(search), search.ask()) == ("ab", "c")


@pytest.mark.parametrize("ending", [lambda: 99, lambda: 1 / 0])
def test_an_interrupt_that_the_objective_swallows_still_ends_the_search(history, ending):
    def objective(name):
        with suppress(KeyboardInterrupt):
            if name == "c":
                signal.raise_signal(signal.SIGINT)
            return 1
        return ending()

    search = Search(history, "median")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        search.run(objective)
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    assert (algorithms(search), search.ask()) == ("ab", "c")


def test_so_does_the_end_of_its_time(history):
    def objective(name):
        with suppress(BaseException):
            time.sleep(600 * (name == "b"))
        return ord(name)

    search = Search(history, "median")
    search.run(objective, max_seconds=0.25)
    assert (algorithms(search), search.ask()) == ("a", "b")


def test_progress_shows_the_best_so_far_as_plain_text(capsys):
    history = History({"\x1b[2Jx": [2.0], "y": [1.0]}, "maximize")
    Search(history, "median").run(len)
    out, err = capsys.readouterr()
    assert not out
    assert err.splitlines()[1].startswith("[2/2] y")
    assert err.endswith(r"1; best so far \x1b[2Jx, 5" + "\n")
    Search(history).run(len, progress=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("max_evals", 0), ("max_evals", 2.5), ("max_seconds", -1), ("max_seconds", math.nan)),
        *(("timeout", 0), ("timeout", "1"), ("n_jobs", 0), ("stop_below", 5), ("executor", 4)),
        ("max_streak", 0),
    ],
)
def test_bad_limits_are_refused(history, name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        Search(history).run(ord, **{name: value})


def test_a_search_becomes_a_row_of_the_history(history):
    search = Search(history, "median", candidates=["a", "b", "new"])
    with pytest.raises(InputError, match="no score"):
        search.extended_history("mine")
    search.tell("a", 1.5, seconds=2)
    search.fail("b", seconds=9)
    search.tell("new", 0.0)
    grown = search.extended_history("mine")
    assert grown.scores.loc["mine"].dropna().to_dict() == {"a": 1.5, "new": 0.0}
    assert grown.seconds.loc["mine"].dropna().to_dict() == {"a": 2.0}
    assert len(history.scores) == len(grown.scores) - 1
