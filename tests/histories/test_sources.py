"""Workbooks, folders and ASlib scenarios."""

import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from activmetal import History, InputError, read_history
from activmetal.cli import build_parser
from activmetal.cli.arguments import history_from

FRAME = pd.DataFrame([[0.5, 0.25], [0.75, np.nan]], ["007", "31"], ["knn", "svm"])
EXPECTED = History(FRAME, "maximize")
ROWS = [["dataset", "knn", "svm"], ["007", 0.5, 0.25], [31, 0.75, None]]


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Results"], [], *([None, *row] for row in ROWS), [], [None, "Run in March"]],
        [[None, " knn", "svm "], ["007", "0,5", "25%"], [], [31.0, "0.75 ± 0.1", "#N/A"]],
    ],
)
def test_workbook(rows, workbook):
    assert read_history(workbook(about=[["Read me"]], results=rows), "maximize") == EXPECTED


def test_several_sheets(workbook):
    path = workbook(scores=ROWS, times=[["dataset", "svm", "knn"], [31, 4, 3], ["007", 2, 1]])
    with pytest.raises(InputError, match="'scores', 'times' all hold tables"):
        read_history(path, "maximize")
    with pytest.raises(InputError, match="did you mean 'scores'"):
        read_history(path, "maximize", sheet="score")
    history = read_history(path, "maximize", sheet="scores", seconds="times")
    assert history == History(FRAME, "maximize", [[1, 2], [3, 4]])


def test_merged_names(tmp_path):
    runs = FRAME.rename_axis(index="dataset", columns="model").stack().to_frame("score")
    runs.to_excel(tmp_path / "runs.xlsx")
    assert read_history(tmp_path / "runs.xlsx", "maximize", score="score") == EXPECTED


def test_workbook_mistakes(workbook, write):
    with pytest.raises(InputError, match="'svm' on 'a' is '#DIV/0!'"):
        read_history(workbook(s=[*ROWS, ["a", 1, "#DIV/0!"]]), "maximize")
    with pytest.raises(InputError, match="'svm' on 'a' is datetime"):
        read_history(workbook(s=[*ROWS, ["a", 1, pd.Timestamp("2024-05-01")]]), "maximize")
    with pytest.raises(InputError, match="formula"):
        read_history(workbook(s=[*ROWS, ["a", 1, "=1/3"]]), "maximize")
    with pytest.raises(InputError, match="empty"):
        read_history(workbook(), "maximize")
    for name in ("text.xlsx", "text.parquet"):
        with pytest.raises(InputError, match="not a sound"):
            read_history(write("dataset,svm\niris,1", name), "maximize")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"knn.csv": "dataset,acc\n007,0.5\n31,0.75", "svm.tsv": "dataset\tacc\n007\t0.25"}, {}),
        (
            {
                "knn_acc.csv": "folds:,0,1\n007,0.25,0.75\n31,0.75,\n",
                "svm_acc.csv": "dataset,fold_1\n007,0.25",
                "README.md": "Our runs",
                "._knn_acc.csv": "\0",
            },
            {},
        ),
        (
            {
                "knn.csv": "dataset,seed,f1,acc\n007,0,1,0.25\n007,1,1,0.75\n31,0,1,0.75",
                "svm.csv": "Dataset;Acc\n007;0,25",
            },
            {"score": "acc"},
        ),
        (
            {"007.csv": "params,acc\nknn,0.5\nsvm,0.25", "31.csv": "params,acc\nknn,0.75"},
            {"score": "acc", "algorithm": "params"},
        ),
        (
            {"007.csv": "model,acc\nknn,0.5\nsvm,0.25", "31.csv": "model,acc\nknn,0.75"},
            {"transpose": True},
        ),
        ({"a.csv": ",knn,svm\n007,0.5,0.25", "b.csv": ",svm,knn\n31,,0.75"}, {}),
        ({"a.csv": ",knn,svm\n007,0.5,0.25\n31,0.75,", "old.csv": "?"}, {"ignore": "old"}),
    ],
)
def test_folder(files, options, write, tmp_path):
    for name, text in files.items():
        write(text, name)
    pd.testing.assert_frame_equal(read_history(tmp_path, "maximize", **options).scores, FRAME)


def test_folder_mistakes(write, tmp_path):
    with pytest.raises(InputError, match="no tables"):
        read_history(tmp_path, "maximize")
    files = [write("dataset,acc,f1\niris,0.5,0.6", name) for name in ("svm.csv", "knn.csv")]
    with pytest.raises(InputError, match="score="):
        read_history(tmp_path, "maximize")
    write("dataset,acc,f1\niris,0.5,0.6\nwine,oom,0.1", "knn.csv")
    with pytest.raises(InputError, match="'knn' on 'wine' is 'oom'"):
        read_history(files, "maximize", score="acc")
    with pytest.raises(InputError, match="rows have no names"):
        read_history([write("0.5 0.2\n0.1 0.3", name) for name in ("a.data", "b.data")], "maximize")


ARFF = """\
% Made up.
@RELATION runs
@ATTRIBUTE instance_id STRING
@attribute repetition NUMERIC
@ATTRIBUTE algorithm STRING
@ATTRIBUTE runtime NUMERIC
@ATTRIBUTE 'quality' NUMERIC
@ATTRIBUTE runstatus {ok, timeout, crash}
@DATA
'a, b',1,fast,1,0.5,ok
'a, b',2,fast,3,0.75,ok
'a, b',1,slow,100,?,timeout
007,1,fast,0.5,1,crash
007,1,slow,40,0.25,ok
"""
DESCRIPTION = """\
performance_measures: [runtime, quality]
performance_type: [runtime, solution_quality]
maximize: [false, true]
algorithm_cutoff_time: 100
"""


def test_aslib(write, tmp_path):
    runs = write(ARFF, "algorithm_runs.arff")
    write(DESCRIPTION, "description.txt")
    times = pd.DataFrame([[2, 100], [0.5, 40]], ["a, b", "007"], ["fast", "slow"])
    # The quick crash must not count as the fastest run.
    history = read_history(tmp_path)
    assert history.direction == "minimize"
    pd.testing.assert_frame_equal(history.scores, times.replace(0.5, 100), check_dtype=False)
    pd.testing.assert_frame_equal(history.seconds, times, check_dtype=False)
    quality = read_history(runs, score="quality", seconds="runtime")
    assert quality.direction == "maximize"
    np.testing.assert_equal(quality.scores.to_numpy(), [[0.625, np.nan], [1, 0.25]])
    assert quality.runs["failed"].sum() == 1
    with pytest.raises(InputError, match="says to minimize"):
        read_history(tmp_path, "maximize")


@pytest.mark.parametrize(
    ("arff", "description", "message"),
    [
        (ARFF, "maximize: [", "must be YAML"),
        (ARFF, "", "must be YAML"),
        ("a,b\n1,2", DESCRIPTION, "must be ARFF"),
        (ARFF.removesuffix("0,0.25,ok\n"), DESCRIPTION, "must be ARFF"),
    ],
)
def test_aslib_mistakes(arff, description, message, write, tmp_path):
    write(arff, "algorithm_runs.arff")
    write(description, "description.txt")
    with pytest.raises(InputError, match=message):
        read_history(tmp_path)


def test_aslib_penalties_and_unknown_values(write, tmp_path):
    write(ARFF.replace("slow,100", "slow,1000"), "algorithm_runs.arff")
    write(DESCRIPTION + "algorithm_cutoff_memory: ?\nfeatures:\n  - ?\n", "description.txt")
    history = read_history(tmp_path)
    assert history.scores.loc["a, b", "slow"] == 1000
    assert history.seconds.loc["a, b", "slow"] == 100


def test_a_formula_that_xlsxwriter_stores_with_the_result_zero(tmp_path):
    path = tmp_path / "book.xlsx"
    FRAME.astype(object).fillna("=1-0.1").to_excel(path, engine="xlsxwriter")
    with pytest.raises(InputError, match="'svm' on '31' is 'an uncomputed formula'"):
        read_history(path, "minimize")
    # A spreadsheet that has computed the workbook no longer asks for that on opening.
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "new.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'fullCalcOnLoad="1"', b""))
    assert read_history(tmp_path / "new.xlsx", "minimize").scores.loc["31", "svm"] == 0


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
@pytest.mark.parametrize("index", ["dataset", None])
def test_three_heading_rows(suffix, index, tmp_path):
    names = [("svm", "rbf", "a"), ("svm", "rbf", "b"), ("svm", "poly", "a"), ("knn", "l2", "a")]
    values = np.random.default_rng(0).random((2, 4)).round(3)
    frame = pd.DataFrame(values, pd.Index(["x", "y"], name=index), pd.MultiIndex.from_tuples(names))
    path = tmp_path / f"results.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path)
    rows = [1, 2, 3, 4] if index else [1, 2, 3]
    with pytest.raises(InputError, match=re.escape(f"header_rows={rows}")):
        read_history(path, "maximize")
    history = read_history(path, "maximize", header_rows=rows)
    assert list(history.scores) == ["/".join(name) for name in names]
    np.testing.assert_equal(history.scores.loc[["x", "y"]].to_numpy(), values)


def test_several_files_on_the_command_line(write):
    files = [
        str(write(f"dataset,acc\niris,{score}", f"{name}/all_results.csv"))
        for name, score in (("svm", 0.5), ("knn", 0.25))
    ]
    options = [*files, "--maximize", "--score", "acc"]
    for arguments in (["inspect", *options], ["run", *options, "--", "train", "--", "x"]):
        args = build_parser().parse_args(arguments)
        assert history_from(args).scores.loc["iris"].to_dict() == {"svm": 0.5, "knn": 0.25}
    assert args.command == ["train", "--", "x"]
    args = build_parser().parse_args(["run", *files, "--", "train", "x"])
    assert (args.history, args.command) == (files, ["train", "x"])
