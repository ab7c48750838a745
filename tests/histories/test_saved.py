import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import History, InputError, read_history
from activmetal.history import labels

AWKWARD = [
    *("=1+1", "+1", "-a", "@x", "\t=1", "a;=1", "'quoted", '"', "$x^$", "[red]", "007", 7, "7", -1),
    *(
        "NA",
        "None",
        "größe",
        "mean",
        "n_rows",
        " a ",
        "a\nb",
        "a,b",
        "seconds: a",
        "TRUE",
        "MARCH1",
    ),
    *("(1)", ("svm", 1), 0.5, "#a", ""),
]
SUFFIXES = [".csv", ".tsv", ".csv.gz", ".parquet"]

REPEATS = pd.DataFrame(
    [
        ("x", "a", 0.9, 0),
        ("x", "a", None, 1),
        ("x", 7, 0.5, 0),
        ("x", 7, 0.75, 0),
        ("007", "a", 1, 0),
    ],
    columns=["dataset", "algorithm", "score", "failed"],
)


def awkward_history():
    values = np.random.default_rng(0).normal(size=(len(AWKWARD), len(AWKWARD)))
    values[values > 1] = values[3] = values[:, -1] = np.nan
    return History(pd.DataFrame(values, labels(AWKWARD), labels(AWKWARD)), "minimize", values**2)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    "history",
    [
        awkward_history(),
        History([[1e-300, -1e14], [1 / 3, np.nan]], "maximize"),
        History([], "minimize"),
        awkward_history().with_row("new", {"=1+1": 1}, {7: 2.5}, failed=[7, "unseen"]),
        History.from_runs(REPEATS, "maximize"),
        History(pd.DataFrame(columns=["svm"]), "maximize", pd.DataFrame(columns=["svm"])),
        History(pd.DataFrame(index=["iris"]), "maximize"),
    ],
    ids=repr,
)
def test_it_reads_back_identical(history, suffix, tmp_path):
    history.save(tmp_path / f"history{suffix}")
    assert read_history(tmp_path / f"history{suffix}") == history


@given(st.lists(st.text() | st.integers(), min_size=1, max_size=5, unique=True), st.data())
def test_any_names_and_values_survive(tmp_path_factory, names, data):
    row = st.lists(st.floats(allow_infinity=False), min_size=len(names), max_size=len(names))
    values = [data.draw(row) for _ in names]
    history = History(pd.DataFrame(values, labels(names), labels(names)), "maximize")
    path = tmp_path_factory.getbasetemp() / "any.csv"
    history.save(path)
    assert read_history(path) == history


def test_no_name_is_a_formula(tmp_path):
    awkward_history().save(tmp_path / "a.csv")
    text = (tmp_path / "a.csv").read_text("utf-8-sig")
    header, *rows = csv.reader(text.splitlines())
    assert not [name for name in header + [row[0] for row in rows] if re.match(r"[-=+@\s]", name)]
    assert ";=" not in text


def test_format_1_stays_readable():
    scores = pd.DataFrame(
        [[0.25, np.nan, -1.5], [0.5, 1e-9, 0]],
        labels(["007", 7]),
        labels(["größe", "=1+1", ("k", 3)]),
    )
    seconds = [[1.5, 60, np.nan], [2, 3, 4]]
    stored = read_history(Path(__file__).with_name("format-1.csv"))
    assert stored == History(scores, "minimize", seconds)


def format_2():
    runs = [
        ("007", {"C": 3, "layers": (8, 8)}, 0.25, 1.5, False),
        ("007", {"C": 3, "layers": (8, 8)}, None, 60, True),
        (7, {"C": 3.0, "depth": None}, 0.5, None, False),
        (7, {"C": "3", "fast": True, "weights": {0: 1.5}}, -1, 2, False),
        (7, "=1+1", 1e-9, 3, False),
    ]
    table = pd.DataFrame(runs, columns=["dataset", "algorithm", "score", "seconds", "failed"])
    params = {"=1+1": {"C": 0.5}, "größe": {"C": 9}}
    return History.from_runs(table, "minimize", params, {7: {"rows": 150, "domain": "a;=b"}})


def test_format_2_stays_readable():
    assert read_history(Path(__file__).with_name("format-2.csv")) == format_2()


def test_the_oldest_format_that_holds_the_runs_is_written(tmp_path):
    def version(history):
        history.save(tmp_path / "a.csv")
        assert read_history(tmp_path / "a.csv") == history
        return int(re.search(r"history (\d)", (tmp_path / "a.csv").read_text())[1])

    assert version(History.from_runs(REPEATS.iloc[[0, 2, 4]], "maximize")) == 1
    assert version(History.from_runs(REPEATS.iloc[[1, 2, 4]], "maximize")) == 2
    assert version(History.from_runs(REPEATS.iloc[2:], "maximize")) == 2
    diagonal = pd.DataFrame({"dataset": range(20_000), "algorithm": range(20_000), "score": 1})
    assert version(History.from_runs(diagonal, "maximize")) == 2


def test_it_survives_a_spreadsheet(tmp_path):
    history = History(pd.DataFrame({"=a": {"007": 0.5}, "b": {"007": 1.25}}), "minimize", [[1, 2]])
    history.save(tmp_path / "a.csv")
    opened = pd.read_csv(tmp_path / "a.csv").iloc[:, [0, 1, 2, 4, 3]]
    opened.to_csv(tmp_path / "b.csv", sep=";", decimal=",", index=False)
    opened.to_excel(tmp_path / "b.xlsx", index=False)
    assert read_history(tmp_path / "b.csv") == read_history(tmp_path / "b.xlsx") == history


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fill_the_disk(table, stream, options):
        stream.write(b"half")
        raise OSError("no space left")

    old = History([[1.0]], "maximize")
    old.save(tmp_path / "a.csv")
    monkeypatch.setattr("pyarrow.csv.write_csv", fill_the_disk)
    with pytest.raises(OSError, match="no space"):
        old.with_row(1, {0: 2}).save(tmp_path / "a.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    assert read_history(tmp_path / "a.csv") == old


def test_links_and_permissions_are_kept(write, tmp_path):
    target = write("old")
    target.chmod(0o640)
    (tmp_path / "link.csv").symlink_to(target)
    History([[1.0]], "maximize").save(tmp_path / "link.csv")
    assert read_history(target).scores.shape == (1, 1)
    assert target.stat().st_mode & 0o777 == 0o640


def test_mistakes_are_named(write, tmp_path):
    history = History([[1.0]], "maximize")
    with pytest.raises(InputError, match=r"end the name in \.csv"):
        history.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cannot save the name Timestamp"):
        history.with_row(pd.Timestamp(0), {}).save(tmp_path / "a.csv")
    history.save(tmp_path / "a.csv")
    with pytest.raises(InputError, match="says to maximize"):
        read_history(tmp_path / "a.csv", "minimize")
    with pytest.raises(InputError, match="upgrade"):
        read_history(write("dataset (activmetal history 3: maximize),a\nx,1"))
