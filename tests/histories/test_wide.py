"""Wide tables, as people save and type them."""

import bz2
import gzip
import lzma
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import History, InputError, read_history
from activmetal.readers.cells import number

CLEAN = "dataset,svm,knn,tree\niris,0.912,0.85,0.7\nwine,0.5,,0.625\nglass,0.25,0.375,0.4\n"
FRAME = pd.DataFrame(
    [[0.912, 0.85, 0.7], [0.5, np.nan, 0.625], [0.25, 0.375, 0.4]],
    ["iris", "wine", "glass"],
    ["svm", "knn", "tree"],
)
EXPECTED = History(FRAME, "maximize")
MARKED = CLEAN.replace(",,", ",NA,")
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
HEADER, BODY = CLEAN.split("\n", 1)

FORMS = {
    "clean": CLEAN,
    "no last newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "decimal commas and tabs": GERMAN.replace(";", "\t"),
    "decimal commas and spaces": GERMAN.replace(";;", ";NA;").replace(";", " "),
    "quoted decimal commas": '"' + GERMAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "bom": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "excel's hint": "sep=;\n" + GERMAN,
    "title": "Results of 2024\n" + CLEAN,
    "padded title": "Results,,,\n,,,\n" + CLEAN,
    "title with commas": "Results, final run, 2024, v2\n" + CLEAN,
    "long title": "a, b, c, d, e, f, g\n" + CLEAN,
    "title over semicolons": "Results, final\n\n" + GERMAN,
    "facts above": "Exported,2024-01-02\nSeed,42\n\n" + CLEAN,
    "comments": "# made by run.py\n# a,b,c,d\n" + CLEAN + "# end\n",
    "grouped header": ",Kernels,,\n" + CLEAN,
    "empty rows": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "rows of separators": CLEAN.replace("\n", "\n,,,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n   \n"),
    "note": CLEAN + "Source: our runs\n",
    "padded note": CLEAN + ",,,\nSource: our runs,,,\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the body": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "margin": "Title,,,,\n," + CLEAN.replace("\n", "\n,")[:-1],
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "hard spaces": CLEAN.replace(",", "\xa0,"),
    "blank corner": CLEAN.removeprefix("dataset"),
    "other corner": CLEAN.replace("dataset", "UCI"),
    "no corner": CLEAN.removeprefix("dataset,"),
    "no corner, title": "Results\n" + GERMAN.removeprefix("dataset;"),
    "write.table": '"svm" "knn" "tree"\n"iris" 0.912 0.85 0.7\n"wine" 0.5 NA 0.625\n'
    '"glass" 0.25 0.375 0.4\n',
    "row numbers": FRAME.rename_axis("dataset").reset_index().to_csv(),
    "rows numbered by hand": FRAME.reset_index(names="dataset").rename_axis("#").to_csv(),
    "remarks": FRAME.assign(Remarks=["checked", None, "rerun"]).to_csv(),
    "spaces before quotes": CLEAN.replace("svm", ' "svm"').replace("0.85", ' "0.85"'),
    "names last": FRAME.assign(dataset=FRAME.index).to_csv(index=False),
    "repeated header": CLEAN.replace("glass", HEADER + "\nglass"),
    "single spaces": MARKED.replace(",", " "),
    "spaces under a title": "Accuracy of three models\n" + MARKED.replace(",", " "),
    "printed frame": FRAME.to_string(),
    "printed frame with an index name": FRAME.rename_axis("dataset").to_string(),
    "printed without index": FRAME.rename_axis("dataset").reset_index().to_string(index=False),
    "ruled": MARKED.replace(",", "   ").replace("iris", "-----   ---   ---   ----\niris"),
    "markdown": "# Results\n\nWords, words.\n\n| dataset | svm | knn | **tree** |\n"
    "|:--|--:|---|---|\n| iris | **0.912** | 0.85 | 0.7 |\n| wine | 0.5 | | *0.625* |\n"
    "| `glass` | .25 | .375 | .4 |\n",
    "bare markdown": CLEAN.replace(",", " | ").replace("iris", "--- | --- | --- | ---\niris"),
    "boxed": "+---+---+\n|" + CLEAN.replace(",", " | ").replace("\n", "|\n+---+---+\n|")[:-1],
    "percent": "dataset,svm,knn,tree\niris,91.2%,85 %,70%\nwine,50%,,62.5%\nglass,25%,0.375,40%",
    "deviations": "dataset,svm,knn,tree\niris,0.912 ± 0.02,0.85+/-0.1,0.7 (0.01)\n"
    "wine,0.5+0.00,nan+nan,62.5 ± 1.5%\nglass,0.25±0.1*,3.75e-1 $\\pm$ 1e-3,0.4\n",
    **{
        f"missing as {mark}": CLEAN.replace(",,", f",{mark},")
        for mark in ["NA", "?", "-", "--", "n/a", "NaN", "null", "None", "—", "#N/A", " NA "]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form, read):
    assert read(FORMS[form]) == EXPECTED


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(suffix, module, write):
    packed = module.compress(GERMAN.encode())
    assert read_history(write(packed, f"a.csv.{suffix}"), "maximize") == EXPECTED
    with pytest.raises(InputError, match="damaged"):
        read_history(write(packed[:-9], f"cut.csv.{suffix}"), "maximize")


def test_frames_and_parquet(tmp_path):
    for frame in (FRAME, FRAME.rename_axis("dataset").reset_index(), FRAME.astype(str)):
        frame.to_parquet(tmp_path / "a.parquet")
        assert read_history(frame, "maximize") == EXPECTED
        assert read_history(tmp_path / "a.parquet", "maximize") == EXPECTED


def test_either_way_round(read):
    flipped = FRAME.T.rename_axis("model").to_csv()
    assert read(flipped, transpose=True) == EXPECTED
    assert read(flipped, algorithm="MODEL") == EXPECTED
    with pytest.raises(InputError, match="transpose=True"):
        read(flipped)


@pytest.mark.parametrize("separator", [",", ";", "\t", "  "])
def test_names_stay_as_written(separator, read):
    names = ["007", "NA", "None", "größe", "1e3", "1.50", "nan", "true", "Random Forest", "=1+1"]
    scores = np.random.default_rng(0).random((10, 10))
    rows = [
        ["dataset", *names],
        *([n, *map(str, row)] for n, row in zip(names, scores, strict=True)),
    ]
    history = read("\n".join(map(separator.join, rows)))
    assert history == History(pd.DataFrame(scores, names, names), "maximize")


def test_spaced_names_under_a_blank_corner(read):
    history = read("      svm  Random Forest\niris  0.9  0.8\nwine  0.5  0.6\n")
    assert list(history.scores) == ["svm", "Random Forest"]


@pytest.mark.parametrize(
    ("text", "datasets", "algorithms"),
    [
        ("0.5 0.25\n0.75 0.1\n", [0, 1], [0, 1]),
        ("NaN,0.25\n0.75,0.1\n", [0, 1], [0, 1]),
        ("0,5;0,25\n0,75;0,1\n", [0, 1], [0, 1]),
        ("# svm knn\n0.5 0.25\n0.75 0.1\n", [0, 1], ["svm", "knn"]),
        ("svm,knn\n0.5,0.25\n0.75,0.1\n", [0, 1], ["svm", "knn"]),
        ("0,1\n0.5,0.25\n0.75,0.1\n", [0, 1], ["0", "1"]),
        (",0,1\n0,0.5,0.25\n1,0.75,0.1\n", ["0", "1"], ["0", "1"]),
        ("dataset,0.01,10\na,0.5,0.25\nb,0.75,0.1\n", ["a", "b"], ["0.01", "10"]),
        (",svm,knn\n31,,0.25\nNA,0.75,0.1\n", ["31", "NA"], ["svm", "knn"]),
        ("dataset,svm,knn\nset 1,5,7\nset 2,0.75,0.1\n", ["set 1", "set 2"], ["svm", "knn"]),
        ("task_id,svm,knn\n31,0.5,0.25\n3,0.75,0.1\n", ["31", "3"], ["svm", "knn"]),
    ],
)
def test_no_score_is_taken_for_a_name(text, datasets, algorithms, read):
    scores = read(text).scores
    assert (list(scores.index), list(scores.columns)) == (datasets, algorithms)
    assert scores.iloc[1].tolist() == [0.75, 0.1]


@pytest.mark.parametrize(
    "text",
    [
        "dataset,svm\niris,0.5\n",
        ",svm\niris,0.5",
        "dataset svm\niris 0,5",
        "Accuracy, 10 folds\n\n,svm\niris,0.5",
        "Accuracy, 10 folds\n\nUCI svm\niris 0,5",
    ],
)
def test_a_single_score(text, read):
    assert read(text).scores.to_dict() == {"svm": {"iris": 0.5}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        (HEADER, "no scores"),
        ("dataset,svm\niris,\nwine,NA", "no scores"),
        (b"PK\x03\x04\x14\0\0\0\xff\xfe", "not a text file"),
        (CLEAN.replace("iris", "größe").encode("cp1252"), "encoding='cp1252'"),
        (CLEAN.replace("knn", "svm"), "algorithm 'svm' appears more than once"),
        (CLEAN.replace("wine", "iris "), "dataset 'iris' appears more than once"),
        (CLEAN.replace("0.625", "crashed"), "'tree' on 'wine' is 'crashed'"),
        (CLEAN.replace("0.912,0.85,0.7", "oom,oom,oom"), "'svm' on 'iris' is 'oom'"),
        (CLEAN.replace("0.625", "-inf"), "'tree' on 'wine' is -inf"),
        (CLEAN.replace("0.625", "1e999"), "'tree' on 'wine' is"),
        (CLEAN.replace("0.625", "0.6.25"), "'tree' on 'wine' is '0.6.25'"),
        (CLEAN.replace("0.625", "0.5-0.7"), "'tree' on 'wine' is '0.5-0.7'"),
        (CLEAN.replace("wine", ""), "row 3 names no dataset"),
        (CLEAN.replace("knn", ""), "column 3 has values but no heading"),
        (CLEAN.replace("0.625", "0,625"), "line 3 has 5 cells"),
        (CLEAN.replace("dataset", "UCI").replace("0.4", "0,4"), "line 4 has 5 cells"),
        (CLEAN.replace(",,", ","), "line 3 has 3 cells"),
        (CLEAN.replace(",", "   "), "line 3 has 3 cells"),
        (CLEAN.replace("wine", '"wine'), "quote"),
        (CLEAN + "".join(f"d{i},1,2,3\n" for i in range(400)) + "z,1,2,3,4", "line 405 has 5"),
        (BODY, "header=True"),
        ("svm\niris,0.5", "header_rows="),
        ("iris,NA\nwine,0.5\n", "header=True"),
        ("Results\nUCI;007\niris;0.5\n", "header=True"),
        ("svm,knn\n91,85\n50,62\n", "could be names or scores"),
        ("dataset,svm,knn\niris,91.2%,88.1\n", "'knn' on 'iris' is 88.1, but other cells are perc"),
        ('dataset,svm,knn\niris,"1,234",7\n', "'svm' on 'iris' is '1,234'; say whether decimal="),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_mistakes_are_named(text, message, read):
    with pytest.raises(InputError, match=message) as refusal:
        read(text)
    assert "results.csv" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_the_ways_out_work(read):
    assert (
        read(CLEAN.replace("iris", "größe").encode("cp1252"), encoding="cp1252").scores.index[0]
        == "größe"
    )
    assert read("svm\niris,0.5", header_rows=1).scores.to_dict() == {"svm": {"iris": 0.5}}
    assert list(read(BODY, header=False).scores.index) == ["iris", "wine", "glass"]
    assert list(read(BODY, header=True).scores) == ["0.912", "0.85", "0.7"]
    assert list(read("uci,knn\n91,85\n50,62\n", dataset="uci").scores.index) == ["91", "50"]
    for decimal, value in ((",", 1.234), (".", 1234)):
        assert read('dataset,svm\niris,"1,234"\n', decimal=decimal).scores.iloc[0, 0] == value


def test_a_sparse_first_row_is_no_title(read):
    assert read("0.5,,,\n0.1,0.2,0.3,0.4\n").scores.shape == (2, 4)
    assert read("iris,0.5,,\nwine,0.2,0.3,0.4\n", header=False).scores.shape == (2, 3)


def test_the_direction_has_no_default(write):
    with pytest.raises(InputError, match="direction is missing"):
        read_history(write(CLEAN))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("dataset;a;b;c\nx;1.234;1.234,5;0,5", [1234, 1234.5, 0.5]),
        ("dataset;a;b;c\nx;1.234;2;3.5", [1.234, 2, 3.5]),
        ("dataset;a;b;c\nx;1,234;2;3", [1.234, 2, 3]),
        ("dataset\ta\tb\tc\nx\t1,234\t1,234,567.5\t0.5", [1234, 1234567.5, 0.5]),
        ("dataset;a;b;c\nx;1 234,5;−0,5;1,5e-3", [1234.5, -0.5, 0.0015]),
    ],
)
def test_the_other_cells_tell_thousands_from_fractions(text, values, read):
    assert read(text).scores.iloc[0].tolist() == values


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(".,"))
def test_typed_numbers_are_exact(value, mark):
    assert number(repr(value).replace(".", mark), mark) == value
    grouped = f"{value:,.2f}".translate({44: 46, 46: 44} if mark == "," else {})
    assert math.isclose(number(f"{grouped} ± 1", mark), value, abs_tol=0.0051)


@pytest.mark.parametrize("name", ["mean", "Average", "std", "rank", "Avg. Rank", "#wins", "All"])
def test_a_summary_is_never_a_result(name, read):
    as_row, as_column = FRAME.T.assign(**{name: 0.1}).T, FRAME.assign(**{name: 0.1})
    for frame in (as_row, as_column):
        with pytest.raises(InputError, match=rf"ignore=\['{name}'\]"):
            read(frame.to_csv())
        assert read(frame.to_csv(), ignore=name) == EXPECTED
        assert read(frame.to_csv(), keep=[name]) == History(frame, "maximize")


def test_a_summary_is_known_by_its_values(read):
    frame = pd.DataFrame(np.random.default_rng(0).random((6, 6)), list("abcdef"), list("uvwxyz"))
    with pytest.raises(InputError, match="平均"):
        read(frame.assign(平均=frame.mean(axis=1)).round(3).to_csv())
    with pytest.raises(InputError, match="Σ"):
        read(frame.T.assign(Σ=frame.sum()).T.round(3).to_csv())


@pytest.mark.parametrize(
    "extra",
    [
        {"n_features": [4, 13, 9]},
        {"svm_std": 0.01},
        {"N": [150, 178, 214]},
        {"kind": "uci"},
        {"ok": True},
    ],
)
def test_a_description_is_never_an_algorithm(extra, read):
    text = FRAME.assign(**extra).to_csv()
    with pytest.raises(InputError, match=rf"'{next(iter(extra))}'.*ignore="):
        read(text)
    assert read(text, ignore=list(extra)) == EXPECTED


def test_algorithms_may_sound_like_summaries(read):
    names = [
        "Mean Shift",
        "k-means",
        "RankNet",
        "svd(rank=10)",
        "impute=mean",
        "max_1",
        "LinearModel",
    ]
    frame = pd.DataFrame(np.random.default_rng(0).random((3, 7)), FRAME.index, names)
    assert list(read(frame.to_csv()).scores) == names


def test_a_misspelt_option_is_refused(read):
    with pytest.raises(InputError, match="did you mean 'tree'"):
        read(CLEAN, ignore=["tre"])
    with pytest.raises(InputError, match="did you mean 'dataset'"):
        read(CLEAN, dataset="datset")


def test_times_are_matched_by_name(read, write):
    times = 100 * FRAME
    shuffled = times.iloc[::-1, [2, 0, 1]].assign(total=7)
    for seconds in (
        write(shuffled.to_csv(), "t.csv"),
        write(shuffled.T.to_csv(), "u.csv"),
        shuffled,
    ):
        assert read(CLEAN, seconds=seconds) == History(FRAME, "maximize", times)
    with pytest.raises(InputError, match="time of 'svm' on 'iris' is -91"):
        read(CLEAN, seconds=-times)
    with pytest.raises(InputError, match="seconds name the dataset 0"):
        read(CLEAN, seconds=write("1.5 2 3\n4 5 6\n7 8 9", "t.data"))


def test_a_blank_last_column_never_shifts_the_names(read):
    rows = "iris,0.9,0.8,\nwine,0.7,0.6,\n"
    with pytest.raises(InputError, match="ends in an empty cell"):
        read("svm,knn,tree\n" + rows)
    assert read("dataset,knn,tree\n" + rows).scores.loc["wine", "tree"] == 0.6


@pytest.mark.parametrize("third", ["Outlier Perc", "Skew"])
def test_one_message_names_every_description(third, read):
    names = ["#Samples", "# Dimensions", third]
    text = (
        f"Data,{','.join(names)},ring,cone\nmoss,700,40,12.5,0.71,0.83\nfern,2100,8,3.25,0.92,0.77"
    )
    with pytest.raises(InputError) as refusal:
        read(text)
    assert f"ignore={names}" in str(refusal.value)
    assert list(read(text, ignore=names).scores) == ["ring", "cone"]


@pytest.mark.parametrize("folds", [{}, {"fold": [1, 2, 1, 2]}])
def test_repeated_rows_are_averaged_when_asked(folds, read):
    scores = {"ring": [0.7, 0.8, 0.5, 0.54], "cone": [0.6, 0.64, 0.9, 0.92]}
    text = pd.DataFrame({"dataset": ["moss"] * 2 + ["fern"] * 2, **folds, **scores}).to_csv(
        index=False
    )
    with pytest.raises(InputError, match="repeats=True"):
        read(text)
    history = read(text, repeats=True)
    np.testing.assert_allclose(history.scores, [[0.75, 0.62], [0.52, 0.91]])
    assert len(history.runs) == 8


@pytest.mark.parametrize("gap", [" ", "   "])
def test_short_summary_rows_can_be_ignored(gap, read):
    text = (MARKED + "-" * 20 + "\nmean,0.5,0.6\nstd,0.1\n").replace(",", gap)
    with pytest.raises(InputError, match=r"ignore=\['mean'\]"):
        read(text)
    assert read(text, ignore=["mean", "std"]) == EXPECTED
