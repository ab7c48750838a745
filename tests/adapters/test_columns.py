import datetime as dt

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context

from activmetal import InputError, read_table
from activmetal.sklearn.cells import measure, plain_numbers, typed_numbers
from activmetal.sklearn.columns import ColumnReader, ColumnWarning
from activmetal.sklearn.target import read_target

pytestmark = pytest.mark.filterwarnings("error")

N = 120
ROWS = np.arange(N)
RNG = np.random.default_rng(0)
NOISE, UNRELATED = RNG.normal(size=(2, N))
SHUFFLED = RNG.permutation(N)
DAYS = pd.date_range("2020-01-01", periods=N)
MONTHS = pd.date_range("2015-01-01", periods=N, freq="MS")


def fitted(values, y=None, name="x", **kinds):
    table = pd.DataFrame({name: values, "other": NOISE})
    return ColumnReader(**kinds).fit(table, y), table


def read(values, y=None, name="x", **kinds):
    reader, table = fitted(values, y, name, **kinds)
    return reader.kinds_[name], reader.transform(table).drop(columns="other")


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (ROWS + 1, "identifier"),
        (1000 + ROWS * 7 // 3, "identifier"),
        ([f"u{row}" for row in ROWS], "identifier"),
        ([f"{row:05}" for row in ROWS], "identifier"),
        (SHUFFLED, "number"),
        (["<38", ">38"] * 60, "category"),
        (["2A", *map(str, ROWS[1:] % 40)], "category"),
        (pd.to_timedelta(NOISE, "D"), "number"),
        (["True", "false", ""] * 40, "category"),
        (pd.Categorical(ROWS % 3), "category"),
        (["a", 1, None] * 40, "category"),
        (["01", "02", "10"] * 40, "category"),
        (["1", "2", "2A"] * 40, "category"),
        (["3+3", "3+4", "4+3"] * 40, "category"),
        (["1-5", "6-10", "11-15"] * 40, "category"),
        (["1.2.3", "1.10.0", "2.0.1"] * 40, "category"),
        (["Jan", "Feb", "May"] * 40, "category"),
        ([f"{row % 30}{'AB'[row % 4 // 2]}" for row in ROWS], "category"),
        (["very good indeed", "not so good"] * 60, "category"),
        ([f"order {row} came late" for row in ROWS], "text"),
        ([f"质量很好{chr(0x4E00 + row)}" for row in ROWS], "text"),
        ([dt.date(2020, 1, 1 + row % 9) for row in ROWS], "date"),
        ([dt.time(row % 24, row % 60) for row in ROWS], "time"),
        (["same"] * N, "constant"),
        ([np.nan] * N, "constant"),
    ],
)
def test_kinds(values, kind):
    assert read(values, UNRELATED)[0] == kind


@pytest.mark.parametrize(("name", "dose"), [("dose", ROWS), ("id", SHUFFLED)])
@pytest.mark.parametrize(
    "effect",
    [
        lambda dose: dose + 3 * UNRELATED,
        lambda dose: np.sin(dose / 3) + UNRELATED / 9,
        lambda dose: dose + 1000 * NOISE + UNRELATED,
        lambda dose: dose + 20 * UNRELATED > 60,
        lambda dose: dose**2.0,
    ],
)
def test_a_column_that_never_repeats_is_used_if_the_target_depends_on_it(name, dose, effect):
    kind, features = read(dose, effect(dose), name)
    assert kind == "number"
    np.testing.assert_array_equal(features[name], dose)


def test_words_that_never_repeat_are_text_if_their_letters_tell():
    mails = [f"u{row}@{'spam.biz' if noise > 0 else 'home.org'}" for row, noise in enumerate(NOISE)]
    assert read(mails, NOISE > 0)[0] == "text"


@pytest.mark.parametrize(
    "counter",
    [ROWS, -ROWS, 9000 + np.cumsum(1 + SHUFFLED), ROWS // 2, [f"INV-{row}" for row in ROWS]],
)
@pytest.mark.parametrize("y", [ROWS < 50, np.repeat(["b", "c", "a"], 40), np.sort(UNRELATED)])
def test_a_counter_of_rows_sorted_by_the_target_is_left_out(counter, y):
    with pytest.warns(ColumnWarning, match="'x' only counts rows that are sorted"):
        kind, features = read(counter, y)
    assert (kind, features.shape[1]) == ("leak", 0)


def test_a_column_that_may_be_such_a_counter_is_flagged():
    with pytest.warns(ColumnWarning, match="perfect order"):
        assert read(SHUFFLED, SHUFFLED < 50)[0] == "number"
    with pytest.warns(ColumnWarning, match="perfect order"):
        assert read(DAYS, ROWS < 50)[0] == "date"
    with pytest.warns(ColumnWarning, match="perfect order"):
        assert ColumnReader().fit(ROWS[:, None], ROWS < 50).kinds_ == {0: "number"}
    with pytest.warns(ColumnWarning, match="left out"):
        assert read(SHUFFLED, SHUFFLED < 50, "invoice_no")[0] == "leak"
    assert read(ROWS, ROWS < 50, numeric=["x"])[0] == "number"


@pytest.mark.parametrize(
    "form",
    ["${:,.2f}", "{:.1f} kg", "{}kg", "{} °C", "{:.1f} ± 0.2", "{:e}", "{} m2", "{}-day", "€ {}"],
)
def test_numbers_as_people_type_them(form):
    values = 1000 * SHUFFLED + 0.5
    kind, features = read([*map(form.format, values[:-2]), "?", "unknown"])
    assert kind == "number"
    np.testing.assert_array_equal(features["x"], [*values[:-2], np.nan, np.nan])


def test_bounds_units_and_remarks_are_kept_beside_the_numbers():
    cells = [f"{row / 10} kg" for row in ROWS[:-30]] + ["<0.1 kg", "500 g", "trace"] * 10
    reader, _ = fitted(cells)
    assert reader.summary_.loc["x", "format"] == "in kg or g; also '<', 'trace'"
    new = pd.DataFrame({"x": ["<0.2 kg", "\uff13", "20 g", "Trace", "(1.5) kg"], "OTHER ": 0})
    features = reader.transform(new)
    np.testing.assert_array_equal(features["x"], [0.2, 3, np.nan, np.nan, -1.5])
    np.testing.assert_array_equal(features["x g"], [np.nan, np.nan, 20, np.nan, np.nan])
    assert features["x remark"].tolist() == ["<", "", "", "trace", ""]
    with pytest.raises(InputError, match="'x' has '3 lb', which is not a number as in training"):
        reader.transform(new.assign(x="3 lb"))


@given(st.from_regex(r"-?[0-9]{1,5}([.,][0-9]{0,4})?(e-?[0-9])?", fullmatch=True), st.booleans())
def test_the_fast_ways_through_numbers_agree_with_the_slow_one(text, comma):
    decimal = "," if comma else "."
    cells, slow = pd.Series([text], dtype="string[pyarrow]"), measure(text, decimal)
    for fast in (plain_numbers(cells, decimal)[0], typed_numbers(cells, decimal)[0]):
        if slow and isinstance(fast, float) and not np.isnan(fast):
            assert fast == slow.value


def test_the_decimal_mark_is_that_of_training_unless_the_file_has_another():
    reader, _ = fitted([f"{row},5" for row in ROWS])
    new = pd.DataFrame({"x": ["1,250", "1.250"], "other": 0})
    assert reader.transform(new)["x"].tolist() == [1.25, 1250]
    new.attrs["decimal"] = "."
    assert reader.transform(new)["x"].tolist() == [1250, 1.25]


@pytest.mark.parametrize("dates", [DAYS, MONTHS])
@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%b %d, %Y", "%m/%d/%y", "%d-%b-%y"),
        *("%d/%m/%y %H:%M", "%Y/%m/%d", "%d %B %Y", "%m/%d/%Y %I:%M %p"),
    ],
)
def test_dates_in_any_form_read_alike(dates, form):
    reader, table = fitted(dates.strftime(form))
    assert reader.kinds_["x"] == "date"
    features = reader.transform(table)
    assert features["x"].tolist() == [(day - pd.Timestamp(0)).days for day in dates]
    assert features["x month"].tolist() == dates.month.tolist()
    assert reader.transform(table.assign(x=dates)).equals(features)


def test_dates_that_fit_both_ways_need_their_pattern():
    cells = MONTHS[ROWS % 12].strftime("%d/%m/%Y")
    with pytest.raises(InputError, match=r"'01/02/2015', which fit both .* --date 'x=%"):
        read(cells)
    reader, table = fitted(cells, date={"x": "%d/%m/%Y"})
    assert reader.transform(table)["x month"].tolist() == list(1 + ROWS % 12)
    assert reader.summary_.loc["x", "format"] == "%d/%m/%Y"


@pytest.mark.parametrize("form", ["%YQ%q", "%Y-Q%q", "Q%q %Y"])
def test_quarters_are_dates(form):
    quarters = pd.period_range("1990", periods=N, freq="Q")
    assert read(quarters.strftime(form))[1].equals(read(quarters.start_time)[1])


def test_times_are_hours():
    kind, features = read(["08:15:36", "8:30 pm", "12:00 AM", "25:00"] * 30)
    assert (kind, features["x"][:4].tolist()) == ("time", [8.26, 20.5, 0, 25])


def test_kinds_can_be_overruled():
    codes = SHUFFLED % 30
    assert fitted(codes)[0].maybe_codes_ == ["x"]
    assert fitted(codes, numeric="x")[0].maybe_codes_ == []
    assert read(codes, name="store_id")[0] == "category"
    assert read(codes, categorical=[0])[1]["x"].nunique() == 30
    assert read(["01", "02", "2A"] * 40, numeric=["X"])[1]["x"][:2].tolist() == [1, 2]
    assert read(["red", "green", None] * 40, text=["x"])[1]["x"][:3].tolist() == [
        "red",
        "green",
        "",
    ]
    days = read(DAYS.strftime("%Y%m%d").astype(int), date=["x"])[1]
    assert days.equals(read(DAYS)[1])


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({"numeric": ["x"]}, "'x' has no numbers, only cells such as 'a'"),
        ({"date": ["x"]}, "'x' has 'a', which is in no known date format"),
        ({"date": {"x": "%Y"}}, "'x' has 'a', which does not fit %Y"),
        ({"date": {"x": "%Q"}}, "cannot have the date pattern '%Q'"),
        ({"text": ["othr"]}, "no column 'othr'; did you mean 'other'"),
        ({"text": ["x"], "categorical": ["x"]}, "cannot be both"),
    ],
)
def test_a_wrong_kind_is_refused(kinds, message):
    with pytest.raises(InputError, match=message):
        read(["a", "b"] * 60, **kinds)


def test_categories_keep_their_levels_in_another_type_or_case():
    reader = ColumnReader().fit(pd.DataFrame({"x": ["01", "2", "Red", "Aa", "aa", ""]}))
    new = pd.DataFrame({"x": [1, 2.0, " \uff52ed", "aa", "Aa", "new", None]})
    assert reader.transform(new)["x"].cat.codes.tolist() == [0, 1, 4, 3, 2, -1, -1]


def test_a_number_that_may_be_either_of_two_codes_is_refused():
    reader = ColumnReader().fit(pd.DataFrame({"x": ["01", "1", "2"]}))
    assert reader.transform(pd.DataFrame({"x": [2]}))["x"].tolist() == ["2"]
    with pytest.raises(InputError, match="may be '01' or '1'; give it as text"):
        reader.transform(pd.DataFrame({"x": [1]}))


MESSY = pd.DataFrame(
    {
        "code": ["01", "02", "2A"] * 40,
        "rate": ["10%", "$1,000", "2020-01-31", "1e3x", "0.50", "other"] * 20,
        "land": ["NA", "DE", "Other"] * 40,
        "flag": ["TRUE", "FALSE", "maybe"] * 40,
        "level": ["<0.1" if row % 12 == 0 else f"{row / 8}" for row in ROWS],
        "day": DAYS.strftime("%d/%m/%Y"),
        "note": [f"order {row} came late" for row in ROWS],
    }
)


@pytest.mark.parametrize("rows", [[0], [1], [2], [4], [5], [1, 4], [3, 12, 40]])
def test_a_row_reads_the_same_in_any_file(tmp_path, rows):
    path, reader = tmp_path / "new.csv", ColumnReader().fit(MESSY)
    MESSY.iloc[rows].to_csv(path, index=False)
    expected = reader.transform(MESSY).iloc[rows].reset_index(drop=True)
    for new in (
        read_table(path),
        read_table(path, as_text=True),
        pd.read_csv(path),
        MESSY.iloc[rows],
    ):
        pd.testing.assert_frame_equal(reader.transform(new), expected)


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_other_tables_go_by_name(library):
    table = MESSY.assign(day=DAYS.date, size=NOISE, kind=pd.Categorical(["a", "b"] * 60))
    convert = pa.table if library == "pyarrow" else pytest.importorskip(library).from_pandas
    expected = ColumnReader().fit_transform(table)
    with config_context(transform_output="pandas"):
        features = ColumnReader().fit(convert(table)).transform(convert(table.iloc[:, ::-1]))
    pd.testing.assert_frame_equal(features, expected)


def test_cells_and_columns_that_do_not_read_are_named():
    reader = ColumnReader().fit(MESSY)
    with pytest.raises(InputError, match=r"'12/31/2020', which is not a date .* \(%d/%m/%Y\)"):
        reader.transform(MESSY.assign(day="12/31/2020"))
    with pytest.warns(ColumnWarning, match="'level' has 'oops'"):
        assert reader.transform(MESSY[:1].assign(level="oops"))["level"].isna().all()
    with pytest.warns(ColumnWarning, match="'land' has only new levels, such as 'Germany'"):
        reader.transform(MESSY.assign(land="Germany"))
    with pytest.raises(InputError, match="'day', 'note' are missing; did you mean 'days'"):
        reader.transform(MESSY.drop(columns="note").rename(columns={"day": "days"}))


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("y", ROWS % 2, "classification"),
        ("y", (ROWS % 3).astype(float), "classification"),
        ("y", ROWS % 26, "classification"),
        ("label", 100 + ROWS % 30, "classification"),
        ("CoverType", 100 + ROWS % 30, "classification"),
        ("y", ROWS % 2 == 0, "classification"),
        ("y", ["1", "2", "3+"] * 40, "classification"),
        ("y", ["01", "02", "10"] * 40, "classification"),
        ("y", ["36 months", "60 months"] * 60, "classification"),
        ("age", 18 + ROWS % 30, "regression"),
        ("class_size", 18 + ROWS % 15, "regression"),
        ("lines_of_code", 18 + ROWS % 30, "regression"),
        ("phenotype", 18 + ROWS % 30, "regression"),
        ("n_species", 18 + ROWS % 30, "regression"),
        ("y", (ROWS % 5) / 2, "regression"),
        ("y", 3 * ROWS[:15], "regression"),
        ("y", NOISE, "regression"),
    ],
)
def test_the_task_is_told_from_the_target(name, values, task):
    column = pd.Series(values, name=name)
    for cells in (column, column.astype(str)):
        found, target = read_target(cells)
        assert (found, target.tolist()) == (task, list(values))
        assert (target.dtype == bool) == (column.dtype == bool)


def test_the_scorer_tells_the_task():
    rating, age = pd.Series(1 + ROWS % 5), pd.Series(18 + ROWS % 30)
    assert read_target(rating, scoring="neg_root_mean_squared_error")[0] == "regression"
    assert read_target(age, scoring="f1_macro")[0] == "classification"


def test_targets_are_cleaned_or_refused():
    _, target = read_target(pd.Series(["Yes", "yes ", "Yes", None, "no", "NA"]))
    assert target.to_dict() == {0: "Yes", 1: "Yes", 2: "Yes", 4: "no", 5: "NA"}
    for values, message in [
        ([*NOISE, "oops"], "'oops' in data row 121"),
        ([*NOISE, "<0.1"], "'<0.1' in data row 121"),
        ([f"u{row}" for row in ROWS], "neither a class nor a number"),
        ([*ROWS, ROWS.sum()], "is the total of the others"),
        (["1,250", "2,500", "3,750"], "'1,250'; say whether decimal"),
        ([1, 1, None], "two different values"),
        ([np.nan] * 3, "two different values"),
    ]:
        with pytest.raises(InputError, match=message):
            read_target(pd.Series(values))
