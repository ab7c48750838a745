import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from activmetal import Configuration, History, InputError, Range, Search, Space, read_history

EMPTY = History([], "maximize")
BRANCHES = [
    {"model": "svm", "C": stats.loguniform(1e-3, 1e3), "kernel": ["rbf", "poly"]},
    {"model": "tree", "depth": [None, Range(1, 30)], "share": {"low": 0, "high": 1, "step": 0.1}},
    {"model": "knn", "k": stats.randint(1, 50), "leaf": range(8, 65, 8), "p": stats.expon(1)},
]


def log(configurations, datasets="xy"):
    runs = [(name, each, i % 7) for name in datasets for i, each in enumerate(configurations)]
    return History.from_runs(
        pd.DataFrame(runs, columns=["dataset", "algorithm", "score"]), "maximize"
    )


def drawn(space, count=2000):
    return pd.DataFrame(Space(space).sample(np.random.default_rng(0), count))


def test_a_configuration_is_a_hashable_read_only_mapping():
    one = Configuration({"C": np.float64(1), "layers": [3, 4], "off": np.nan, "depth": None})
    assert one == {"C": 1.0, "layers": [3, 4], "depth": None}
    assert {one: 1}[Configuration(reversed(one.items()))] == 1
    assert pickle.loads(pickle.dumps(one)) == one
    assert json.loads(json.dumps(one)) == one
    assert len({Configuration({"a": value}) for value in (1, 1.0, "1", True)}) == 4
    for change in (lambda: one.update(C=2), lambda: one.pop("C"), lambda: one.__setitem__("C", 2)):
        with pytest.raises(TypeError, match="read-only"):
            change()


@pytest.mark.parametrize(
    "distribution", [stats.loguniform(1e-3, 10), stats.uniform(-1, 3), stats.norm(5, 2)]
)
def test_samples_follow_the_distribution(distribution):
    assert stats.kstest(drawn({"x": distribution}).x, distribution.cdf).pvalue > 0.01


def test_whole_numbers_are_equally_likely_and_end_as_scipy_says():
    counts = drawn({"k": stats.randint(2, 6)}).k.value_counts()
    assert sorted(counts.index) == [2, 3, 4, 5]
    assert stats.chisquare(counts).pvalue > 0.01


@given(st.integers(0, 10**6))
def test_samples_and_their_neighbours_are_in_the_space(seed):
    space, generator = Space(BRANCHES), np.random.default_rng(seed)
    for centre in space.sample(generator, 3):
        for each in [centre, *space.neighbours(centre, generator, np.geomspace(0.01, 2, 4))]:
            assert each in space
            assert space.own_form(each) == each


def test_the_space_of_a_log_has_its_branches_scales_and_types():
    history = log(Space(BRANCHES).sample(np.random.default_rng(0), 900))
    svm, tree, knn = Space.spanned_by(history).branches
    assert [svm["C"].ranges[0].log, tree["share"].ranges[0].log] == [True, False]
    assert (tree["depth"].ranges, tree["depth"].choices) == ((Range(1, 30),), (None,))
    assert knn["leaf"].values() == list(range(8, 65, 8))
    assert set(svm["kernel"].choices) == {"rbf", "poly"}


def test_fractions_and_counts_of_one_parameter_stay_apart():
    space = Space.spanned_by(log([{"split": value} for value in (0.01, 0.1, 2, 8, "auto")]))
    for each in space.sample(np.random.default_rng(0), 200):
        value = each["split"]
        assert value == "auto" or (0.01 <= value <= 0.1) or type(value) is int


def test_a_parameter_that_some_studies_did_not_tune_is_no_branch():
    older = {Configuration({"a": 0.1}): 1, Configuration({"a": 0.9}): 2}
    history = log([{"a": 0.4, "b": 1}, {"a": 0.5, "b": 5}]).with_row("old", older)
    assert Space.spanned_by(history).describe() == [{"a": "0.1 to 0.9", "b": "1 to 5 (whole)"}]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({}, "empty"),
        ([], "empty"),
        ("C", "dictionary"),
        ({"C": []}, "'C'.*no value"),
        ({"C": range(0)}, "'C'.*no value"),
        ({"C": {"low": 2, "high": 1}}, "'C'.*no range"),
        ({"C": {"low": 0, "high": 1, "log": True}}, "'C'.*above 0"),
        ({"C": {"low": 0, "hi": 1}}, "'C'.*did you mean 'high'"),
        ({"C": stats.uniform(1, -1)}, "'C'.*empty"),
        ({"C": stats.randint(3, 3)}, "'C'.*empty"),
    ],
)
def test_a_bad_space_is_named(space, message):
    with pytest.raises(InputError, match=message):
        Search(EMPTY, space=space)


def test_a_finite_space_runs_out():
    search = Search(EMPTY, space={"k": range(3), "flag": [True, False]})
    picks = list(iter(search.ask, None))
    assert sorted((p["k"], p["flag"]) for p in picks) == [(k, f) for k in range(3) for f in (0, 1)]


def test_an_open_space_gives_new_values_and_grows_the_log():
    history = log(Space(BRANCHES).sample(np.random.default_rng(0), 30))
    search = Search(history)
    for score in range(4):
        first, second = search.ask(), search.ask()
        assert first in search.space
        search.tell(dict(first), score, seconds=1)
        search.fail(second)
    grown = search.extended_history("new")
    new = grown.runs[grown.runs.dataset == "new"]
    assert new.algorithm.tolist() == [run.algorithm for run in search.runs]
    assert new.failed.tolist() == [False, True] * 4
    assert (search.best.score, search.pending) == (3, ())
    assert grown.without("new").algorithms.tolist() == history.algorithms.tolist()


def test_what_is_told_takes_the_form_of_the_space():
    search = Search(EMPTY, space={"C": stats.uniform(0, 9), "layers": [(8, 8), (4,)]})
    search.tell({"C": 3, "layers": [8, 8]}, 0.5)
    assert search.best.algorithm == Configuration({"C": 3.0, "layers": (8, 8)})
    search.tell({"C": 50.0, "layers": (4,)}, 0.9)
    assert search.best.algorithm["C"] == 50
    assert search.ask() in search.space
    with pytest.raises(InputError, match="unknown parameter 'c'; did you mean 'C'"):
        search.tell({"c": 1}, 0.5)
    with pytest.raises(InputError, match="already has a result"):
        search.tell({"C": 3.0, "layers": (8, 8)}, 0.5)


def test_names_without_parameters_cannot_guide_a_space():
    with pytest.raises(InputError, match="without their parameters"):
        Search(History({"svm": [1.0]}, "maximize"), space={"C": [1, 2]})


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.tuples(inner)
        | st.dictionaries(st.integers(), inner, max_size=1)
    ),
    max_leaves=3,
)


@given(st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), min_size=1, max_size=4))
def test_saving_keeps_the_types(tmp_path_factory, configurations):
    history = log([*configurations, *({"x": value} for value in (3, 3.0, "3", True, ";=1"))])
    path = tmp_path_factory.getbasetemp() / "log.csv"
    history.save(path)
    assert read_history(path) == history
    assert repr(read_history(path).algorithms.tolist()) == repr(history.algorithms.tolist())
    assert ";=" not in path.read_text()


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_tables_describe_algorithms_and_datasets(tmp_path, suffix):
    scores = pd.DataFrame({"a": [1.0, 2], "b": [2.0, 1]}, ["x", "y"])
    params = pd.DataFrame({"k": [1, None, 9], "kind": ["knn", "lda", "knn"]}, ["a", "b", "new"])
    features = pd.DataFrame({"rows": [100, None], "domain": ["energy", None]}, ["x", "y"])
    history = History(scores, "maximize", params=params, features=features)
    assert repr(history.configurations[:2]) == "[{'k': 1, 'kind': 'knn'}, {'kind': 'lda'}]"
    assert history.runs["params.kind"].tolist() == ["knn", "lda"] * 2
    assert Search(history).candidates == ("a", "b", "new")
    assert Search(history, space={"k": range(5), "kind": "knn"}).ask()["kind"] == "knn"
    search = Search(history, features={"rows": 5, "domain": "health"})
    search.tell(search.ask(), 1)
    grown = search.extended_history("z")
    assert grown.features.loc["z"].tolist() == [5, "health"]
    grown.save(tmp_path / f"a{suffix}")
    assert read_history(tmp_path / f"a{suffix}") == grown
    with pytest.raises(InputError, match="no feature 'row'; did you mean 'rows'"):
        Search(history, features={"row": 5})
    with pytest.raises(InputError, match="no row for the algorithm 'b'"):
        History(scores, "maximize", params=params.drop("b"))
    with pytest.raises(InputError, match="index the features by"):
        History(scores, "maximize", features=features.reset_index(drop=True))


def test_a_known_cost_is_checked_and_counts():
    history = History({"a": [0.9, 0.8], "b": [0.89, 0.81], "c": [0.1, 0.1]}, "maximize")
    assert Search(history, cost={"a": 1, "b": 100, "c": 1}).ask() == "a"
    assert Search(history, cost={"a": 100, "b": 0, "c": 1}.get).ask() == "b"
    with pytest.raises(InputError, match="cost of 'c'"):
        Search(history, cost={"a": 1, "b": 1})


def test_a_run_over_a_space_resumes_with_its_types(tmp_path):
    space = {"x": stats.uniform(), "kind": [3, 3.0, "3", True, (1, 2), int]}

    def run(journal, count):
        search = Search(EMPTY, space=space, journal=tmp_path / journal)
        search.run(lambda each: each["x"], max_evals=count, progress=False)
        return [run.algorithm for run in search.runs]

    run("resumed", 9)
    assert repr(run("resumed", 12)) == repr(run("whole", 12))
    with pytest.raises(InputError, match="max_evals"):
        run("whole", None)
