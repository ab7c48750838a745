import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import InputError
from activmetal.sklearn.columns import Columns
from activmetal.sklearn.folds import group_codes, make_folds, sample_rows
from activmetal.sklearn.target import read_target

N = 120
ROWS = np.arange(N)
NOISE = np.random.default_rng(0).normal(size=N)
DAYS = pd.date_range("2020-01-01", periods=N)


def read(name, values):
    table = pd.DataFrame({name: values, "other": NOISE})
    columns = Columns().fit(table)
    return columns.kinds_[name], columns.transform(table)[:, :-1]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("x", ROWS + 1, "identifier"),
        ("sample", 1000 + ROWS * 4 // 3, "identifier"),
        ("customer_id", 7 * ROWS + 1000, "identifier"),
        ("PassengerId", 7 * ROWS, "identifier"),
        ("x", [f"u{row}" for row in ROWS], "identifier"),
        ("store_id", ROWS % 5, "category"),
        ("acid", 7 * ROWS, "number"),
        ("x", pd.to_timedelta(NOISE, "D"), "number"),
        ("year", 1900 + ROWS, "number"),
        ("x", pd.Categorical(ROWS % 3), "category"),
        ("x", ["a", 1, None] * 40, "category"),
        ("x", ["very good indeed", "not so good"] * 60, "category"),
        ("x", [f"order {row} came late" for row in ROWS], "text"),
        ("x", ["same"] * N, "constant"),
        ("x", [np.nan] * N, "constant"),
    ],
)
def test_kinds(name, values, kind):
    assert read(name, values)[0] == kind


def test_numbers_as_people_type_them():
    typed = [f"${1000 * row + 0.5:,}" for row in ROWS[:-2]] + ["?", "unknown"]
    np.testing.assert_array_equal(
        read("x", typed)[1].ravel(), [*(1000 * ROWS[:-2] + 0.5), np.nan, np.nan]
    )
    assert np.isnan(read("x", np.where(ROWS == 0, np.inf, NOISE))[1][0, 0])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y"])
def test_dates_in_any_form_read_alike(form):
    kind, matrix = read("x", DAYS.strftime(form))
    assert kind == "date"
    np.testing.assert_array_equal(matrix, read("x", DAYS)[1])
    assert matrix[0].tolist() == [18262, 1, 2, 0]


def test_categories_keep_their_codes_in_another_type_or_case():
    columns = Columns().fit(pd.DataFrame({"x": ["1", "2", "Red", "Aa", "aa"]}))
    codes = columns.transform(pd.DataFrame({"x": [2.0, " \uff52ed", "aa", "Aa", "new", None]}))
    np.testing.assert_array_equal(codes.ravel(), [1, 3, 4, 2, np.nan, np.nan])


def test_a_column_that_no_longer_reads_is_an_error():
    columns = Columns().fit(pd.DataFrame({"day": DAYS.strftime("%Y-%m-%d")}))
    with pytest.raises(InputError, match="'31/12/2020', which is not a date"):
        columns.transform(pd.DataFrame({"day": ["31/12/2020"]}))
    with pytest.raises(InputError, match="'day' is missing; did you mean 'Day'"):
        columns.transform(pd.DataFrame({"Day": DAYS}))


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("y", ROWS % 2, "classification"),
        ("y", (ROWS % 3).astype(float), "classification"),
        ("y", ROWS % 26, "classification"),
        ("label", 100 + ROWS % 30, "classification"),
        ("y", ROWS % 2 == 0, "classification"),
        ("y", ["1", "2", "3+"] * 40, "classification"),
        ("age", 18 + ROWS % 30, "regression"),
        ("y", (ROWS % 5) / 2, "regression"),
        ("y", 3 * ROWS[:15], "regression"),
        ("y", NOISE, "regression"),
    ],
)
def test_the_task_is_told_from_the_target(name, values, task):
    found, target = read_target(pd.Series(values, name=name), None)
    assert found == task
    assert target.tolist() == list(values)


def test_targets_are_cleaned_or_refused():
    _, target = read_target(pd.Series(["Yes", "yes ", "Yes", None, "no", "NA"]), None)
    assert target.to_dict() == {0: "Yes", 1: "Yes", 2: "Yes", 4: "no", 5: "NA"}
    for values, message in [
        ([*NOISE, "oops"], "'oops' in data row 121"),
        ([f"u{row}" for row in ROWS], "neither a class nor a number"),
        ([1, 1, None], "two different values"),
        ([np.nan] * 3, "two different values"),
    ]:
        with pytest.raises(InputError, match=message):
            read_target(pd.Series(values), None)


@given(st.lists(st.integers(0, 5), min_size=4, max_size=60), st.booleans())
def test_folds_never_leak_and_can_be_split_again(labels, grouped):
    y = np.array(labels)
    groups = np.arange(len(y)) // (2 if grouped else 1)
    folds = make_folds(None, y, groups if grouped else None, classify=True, enough_rows=99, seed=0)
    assert folds
    for train, test in folds:
        assert len(test)
        assert not set(groups[train]) & set(groups[test])
        assert np.unique(y[train], return_counts=True)[1].min() >= 2


def test_a_row_without_a_group_is_its_own():
    assert group_codes(["a", None, "a", None, 1]).tolist() == [0, 3, 0, 5, 1]


def test_large_data_gets_fewer_folds_and_a_sample_keeps_every_class():
    y = np.append(np.arange(9999) % 2, 2)
    assert len(make_folds(None, y, None, classify=True, enough_rows=3000, seed=0)) == 2
    rows = sample_rows(y, 100, classify=True, seed=0)
    assert len(rows) < 110
    assert set(y[rows]) == {0, 1, 2}
