import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from activmetal import History, InputError, Search

FRAME = pd.DataFrame([[0.5, 0.0], [np.nan, 1.0]], ["iris", "wine"], ["svm", "knn"])


def test_an_array_is_labelled_by_position():
    history = History([[1, None], [3, 4]], "minimize", np.ones((2, 2)))
    assert list(history.scores) == list(history.seconds) == [0, 1]
    assert history.scores.dtypes.tolist() == [float, float]
    assert history.sign == -1


def test_it_keeps_its_own_copy():
    values = np.ones((2, 2))
    history = History(values, "maximize")
    values[0, 0] = np.inf
    assert history.scores.iloc[0, 0] == 1
    assert pickle.loads(pickle.dumps(history)) == history


def test_other_kinds_of_missing_value():
    masked = np.ma.masked_invalid(FRAME.to_numpy())
    masked.data[1, 0] = 7
    for table in (FRAME.astype("Float64"), FRAME.astype(object).replace(np.nan, None), masked):
        np.testing.assert_equal(History(table, "maximize").scores.to_numpy(), FRAME.to_numpy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FRAME,), "direction is missing"),
        ((FRAME, "max"), "'maximize' or 'minimize'"),
        ((FRAME.replace(1, np.inf), "maximize"), "score of 'knn' on 'wine' is inf"),
        ((FRAME.replace(1, "oom"), "maximize"), "score of 'knn' on 'wine' is 'oom'"),
        ((FRAME.assign(knn=pd.Timestamp(0)), "maximize"), "score of 'knn' on 'iris'"),
        ((FRAME.set_axis(["a", "a"]), "maximize"), "dataset 'a' appears more than once"),
        ((FRAME.set_axis(["a", None], axis=1), "maximize"), "algorithm number 2 has no name"),
        (([1, 2], "maximize"), "must be a table"),
        (([[1, 2], [3]], "maximize"), "must be a table"),
        ((None, "maximize"), "must be a table"),
        (("scores.csv", "maximize"), "read_history"),
        ((sparse.eye(2), "maximize"), "cannot tell a missing score from 0"),
        ((np.broadcast_to(0.0, (10**6, 10**6)), "maximize"), "past the limit"),
        ((FRAME, "maximize", -FRAME), "time of 'svm' on 'iris' is -0.5"),
        ((FRAME, "maximize", np.ones((2, 3))), "shape"),
        ((FRAME, "maximize", FRAME.rename(columns={"svm": "SVM"})), "did you mean 'svm'"),
        ((FRAME, "maximize", FRAME.reset_index(drop=True)), "name the dataset 0"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        History(*arguments)


def test_times_are_matched_by_name():
    history = History(FRAME, "maximize", pd.DataFrame({"knn": {"wine": 3, "iris": 2, "glass": 9}}))
    np.testing.assert_equal(history.seconds.to_numpy(), [[np.nan, 2], [np.nan, 3]])


def test_without():
    history = History(FRAME, "minimize", 2 * FRAME)
    assert history.without(["iris"]) == History(FRAME[1:], "minimize", 2 * FRAME[1:])
    assert history.without("iris") == history.without(["iris"])
    assert history.without(FRAME.index).scores.shape == (0, 2)
    assert history.scores.shape == (2, 2)
    with pytest.raises(InputError, match="did you mean 'wine'"):
        history.without(["wien"])


def test_with_row():
    history = History(FRAME, "maximize").with_row("new", {"tree": 0.25, "svm": None}, {"svm": 9})
    assert list(history.scores) == ["svm", "knn", "tree"]
    np.testing.assert_equal(history.scores.loc["new"].to_numpy(), [np.nan, np.nan, 0.25])
    assert history.seconds.stack().dropna().to_dict() == {("new", "svm"): 9}
    assert history.without("new").scores[["svm", "knn"]].equals(FRAME)
    assert history.with_row("newer", {"svm": 1}).seconds.loc["new", "svm"] == 9
    with pytest.raises(InputError, match="already has a dataset 'new'"):
        history.with_row("new", {})
    with pytest.raises(InputError, match="score of 'svm' on 'x' is inf"):
        history.with_row("x", {"svm": np.inf})


@pytest.mark.parametrize("empty", [[], pd.DataFrame(), pd.DataFrame(columns=["svm"])])
def test_an_empty_history_can_grow(empty):
    history = History(empty, "maximize").with_row("iris", {"svm": 0.5})
    assert history.scores.to_dict() == {"svm": {"iris": 0.5}}
    assert history.seconds is None


RUN = st.tuples(
    st.sampled_from("xyz"), st.sampled_from("abc"), st.floats(-9, 9), st.floats(0, 9), st.booleans()
)


@given(st.lists(RUN, min_size=1))
def test_the_views_average_the_runs_that_did_not_fail(rows):
    runs = pd.DataFrame(rows, columns=["dataset", "algorithm", "score", "seconds", "failed"])
    history = History.from_runs(runs, "maximize")
    for view, values in ((history.scores, "score"), (history.seconds, "seconds")):
        means = runs[~runs.failed].pivot_table(values, "dataset", "algorithm")
        np.testing.assert_allclose(view, means.reindex_like(view), atol=1e-12)
    assert history.runs.failed.tolist() == runs.failed.tolist()
    assert history.runs.score.isna().tolist() == runs.failed.tolist()
    assert History.from_runs(history.runs, "maximize") == history


def test_a_run_needs_its_names():
    runs = pd.DataFrame({"dataset": ["x", None], "algorithm": "a", "score": 1})
    with pytest.raises(InputError, match="run number 2 has no dataset"):
        History.from_runs(runs, "maximize")
    with pytest.raises(InputError, match="no column 'score'"):
        History.from_runs(runs.drop(columns="score"), "maximize")


def test_a_search_adds_its_failures():
    search = Search(History(FRAME, "maximize"))
    search.tell("svm", 0.5, 2)
    search.fail("knn", 60)
    grown = search.extended_history("new")
    assert grown.runs.tail(2).fillna(-1).to_numpy().tolist() == [
        ["new", "svm", 0.5, 2, False],
        ["new", "knn", -1, 60, True],
    ]
    assert np.isnan(grown.seconds.loc["new", "knn"])
