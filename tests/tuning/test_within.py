"""Changing a space or asking within another, and starting what was not asked for."""

import pytest

from activmetal import History, InputError, Range, Search, Space

NO_HISTORY = History([], "maximize")


@pytest.mark.parametrize("x", [Range(0.0, 1.0), [0.0, 0.5, 1.0]])
def test_a_pick_within_a_space_lies_there_and_can_be_told(x):
    search = Search(NO_HISTORY, space={"x": x, "k": [1, 2]})
    search.tell(search.ask(), 1)
    part = Space({"x": 0.25, "k": [1, 2], "more": True})
    picks = [search.ask(within=part) for _ in range(2)]
    assert set(picks) == set(part) == set(search.pending)
    assert search.ask(within=part) is None
    search.cancel(picks[0])
    search.tell(picks[1], 2)
    assert search.ask(within=part) == picks[0]
    assert search.ask() in search.space


def test_what_was_started_is_not_offered_until_it_is_cancelled():
    search = Search(History([[3, 2, 1]], "maximize"), "median", candidates=[0, 1])
    for name in (0, 0, 2):
        search.start(name)
    assert search.pending == (0, 2)
    assert [search.ask(), search.ask()] == [1, None]
    search.cancel(2)
    search.cancel(0)
    assert [search.ask(), search.ask()] == [0, None]
    with pytest.raises(InputError, match="over a space"):
        search.ask(within=Space({"x": [1]}))


@pytest.mark.parametrize(
    ("space", "refits"),
    [
        ({"x": Range(0.1, 0.9), "k": "a"}, False),
        ({"x": [0.0, 0.6]}, False),
        ({"x": Range(0.0, 9.0)}, True),
        ({"x": Range(0.1, 1.0, log=True)}, True),
        ({"k": ["a", "c"]}, True),
        ({"y": Range(0.0, 1.0)}, True),
    ],
)
def test_a_new_space_keeps_the_results_and_if_it_can_the_fitted_past(space, refits):
    search = Search(NO_HISTORY, space={"x": Range(0.0, 1.0), "k": ["a", "b"]})
    search.tell(search.ask(), 1)
    pending, runs, before = search.ask(), search.runs, search._state.tasks
    search.change_space(space)
    assert (search.pending, search.runs) == ((pending,), runs)
    assert search.ask() in Space(space)
    assert (search._state.tasks is not before) == refits
    search.tell(pending, 2)
