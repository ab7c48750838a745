"""The data file of `activmetal fit`."""

import numpy as np
import pandas as pd
import pytest

from activmetal import InputError
from activmetal.readers import read_table

CLEAN = """\
age,income,garage,member,y
34,51200.5,None,true,+
,1200.25,big one,false,-
28,830.75,,true,+
"""
EXPECTED = pd.DataFrame(
    {
        "age": [34, np.nan, 28],
        "income": [51200.5, 1200.25, 830.75],
        "garage": ["None", "big one", np.nan],
        "member": [True, False, True],
        "y": ["+", "-", "+"],
    }
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Customers\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", ";\r\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n,", "\n?,").replace(",,", ",NA,").replace("true", "TRUE"),
        CLEAN.replace("51200.5", '"$51,200.50"'),
        CLEAN.replace("\n", "\n,,,,\n") + "Source: us,,,,\n",
        EXPECTED.to_csv(),
    ],
)
def test_forms(text, write):
    pd.testing.assert_frame_equal(read_table(write(text)), EXPECTED)


def test_other_files(tmp_path):
    EXPECTED.to_excel(tmp_path / "a.xlsx", index=False)
    EXPECTED.to_parquet(tmp_path / "a.parquet")
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(read_table(path), EXPECTED)


def test_na_is_a_name_among_codes(write):
    assert read_table(write("x,land\n1,DE\n2,NA\n3,FR"))["land"].tolist() == ["DE", "NA", "FR"]


def test_a_column_is_numbers_only_if_every_cell_is(write):
    table = read_table(write("a;b;day\n1,5;1,5;02.01.2024\n2;3o;03.01.2024"))
    assert table.iloc[0].tolist() == [1.5, "1,5", "02.01.2024"]


def test_gaps_in_a_single_column_hide_nothing(write):
    assert read_table(write("x\n1\n\n2\n"))["x"].tolist() == [1, 2]


def test_a_value_that_sounds_like_a_heading(write):
    assert read_table(write("kind,size\ntask,3\nbug,5\n")).shape == (2, 2)


def test_words_only(write):
    table = read_table(write('colour,note\nred,"a 1 2\nb 3 4"\nblue,c 5 6\n'))
    assert table.to_dict("list") == {"colour": ["red", "blue"], "note": ["a 1 2\nb 3 4", "c 5 6"]}


def test_without_a_header(write):
    path = write("5.1,3.5,setosa\n4.9,3.0,virginica\n")
    with pytest.raises(InputError, match="header=False"):
        read_table(path)
    assert read_table(path, header=False).columns.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote in line 3"),
        ("a,a\n1,2", "'a' appears more than once"),
    ],
)
def test_mistakes_are_named(text, message, write):
    with pytest.raises(InputError, match=message):
        read_table(write(text))


def test_an_ignored_column_may_hold_anything(write):
    path = write("x,Notes,y\n1,0.5,a\n2,oops,b\n3,0.7,a\n4,0.9,b\n")
    assert read_table(path, ignore=["notes"]).to_dict("list") == {"x": [1, 2, 3, 4], "y": [*"abab"]}


def test_codes_stay_text(write):
    table = read_table(write("code,grade,y\n01,3+3,1\n02,3+4,0\n10,4+3,1\n"))
    assert table["code"].tolist() == ["01", "02", "10"]
    assert table["grade"].tolist() == ["3+3", "3+4", "4+3"]


def test_cells_as_written(write):
    table = read_table(write("a;b;c\n01;1,50;NA\n2;;true\n"), as_text=True)
    assert table.to_numpy().tolist() == [["01", "1,50", "NA"], ["2", "", "true"]]
    assert table.attrs["decimal"] == ","


def test_iso_dates(write):
    table = read_table(write("day,y\n2024-01-02,1\n,2\n2024-03-04,3\n"))
    assert table["day"].dropna().tolist() == [pd.Timestamp(2024, 1, 2), pd.Timestamp(2024, 3, 4)]
