"""The original program's files, through `activmetal cofirank`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import CofiRank, InputError
from activmetal.cofirank.original import read_config, read_lsvm

BASE = """// a comment
string cofibmrm.DtrainFile train.lsvm
string cofibmrm.DtestFile test.lsvm
string cofi.outfolder out/
int cofi.storeF 1
int cofi.storeModel 1
"""


def save(name, scores):
    lines = ("".join(f"{j + 1}:{y:g}\t" for j, y in enumerate(row) if y == y) for row in scores)
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def by_position(name):
    lines = Path("out", name).read_text().splitlines()
    return np.array([[float(pair.split(":")[1]) for pair in line.split()] for line in lines])


@pytest.fixture
def files(tmp_path, monkeypatch, low_rank):
    """Ratings from 0 to 5, in four files. Row 2 and column 4 are empty."""
    monkeypatch.chdir(tmp_path)
    ratings = np.clip(low_rank(40) + 2.5, 0, 5).round()
    ratings[2] = ratings[:, 4] = np.nan
    held_out = np.random.default_rng(1).random(ratings.shape) < 0.3
    train, test = np.where(held_out, np.nan, ratings), np.where(held_out, ratings, np.nan)
    parts = {"train": train[:30], "test": test[:30], "new": train[30:], "new-test": test[30:]}
    for name, scores in parts.items():
        save(f"{name}.lsvm", scores)
    return parts


@pytest.fixture
def run(files, cli):
    def call(*lines, options=()):
        Path("run.cfg").write_text(BASE + "\n".join(lines))
        return cli("cofirank", "run.cfg", *options)

    return call


@pytest.mark.parametrize("solver", ["auto", "bundle"])
def test_the_example_runs_unchanged(data, tmp_path, monkeypatch, cli, solver):
    monkeypatch.chdir(shutil.copytree(data / "cofirank", tmp_path / "copy"))
    assert cli("cofirank", "example.cfg", "--solver", solver).status == 0
    rounds = pd.read_csv("out/result.csv")
    assert rounds["test-rmse"].iloc[-1] <= 0.56
    assert 3 <= len(rounds) <= 30
    assert {"iteration", "time", "train-rmse", "test-NDCG@1"} < set(rounds)


def test_the_originals_effective_configuration_runs_as_its_source(data, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(data / "cofirank", tmp_path / "copy"))
    cli("cofirank", "example.cfg")
    expected = by_position("F.lsvm")
    shutil.rmtree("out")
    result = cli("cofirank", "effective-configuration.cfg")
    assert (result.status, result.err) == (0, "")
    assert np.array_equal(by_position("F.lsvm"), expected)


def test_a_stopping_rule_that_we_lack_is_pointed_out(run):
    result = run("double cofi.allowedDivergence 0.5", "string cofi.solver SGD")
    assert result.status == 0
    assert "line 7: cofi.allowedDivergence: not used" in result.err
    assert result.err.count("\n") == 1


def test_outputs_and_measures(files, run):
    result = run(
        "int cofi.eval.ndcg 1",
        "int cofi.eval.ndcg.k 3",
        "int cofi.eval.norm 1",
        "int cofi.eval.binary 1",
        options=["--json"],
    )
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "COFI-DONE", "F.lsvm", "M.lsvm", "U.lsvm", "effective-configuration.cfg", "result.csv",
    ]  # fmt: skip
    predictions, test = by_position("F.lsvm"), files["test"]
    assert predictions.shape == (30, 17)
    assert not predictions[2].any()

    def dcg(y, order):
        return sum((2 ** y[j] - 1) / np.log2(r + 2) for r, j in enumerate(order[:3]))

    rows = [(y[y == y], f[y == y]) for y, f in zip(test, predictions, strict=True) if np.nansum(y)]
    expected = {
        "test-rmse": np.sqrt(np.nanmean((predictions - test) ** 2)),
        "test-NDCG@3": np.mean([dcg(y, np.argsort(-f)) / dcg(y, np.argsort(-y)) for y, f in rows]),
        "test-Accuracy": np.mean(((predictions > 0) == (test > 0))[test == test]),
        "test-TruePositives": np.sum((predictions > 0) & (test > 0)),
        "test-FalsePositives": np.sum((predictions > 0) & (test <= 0)),
        "test-TrueNegatives": np.sum((predictions <= 0) & (test <= 0)),
        "test-FalseNegatives": np.sum((predictions <= 0) & (test > 0)),
        "norm(U)": np.linalg.norm(by_position("U.lsvm")),
        "norm(M)": np.linalg.norm(by_position("M.lsvm")),
    }
    last = pd.read_csv("out/result.csv").iloc[-1].to_dict()
    assert {name: last[name] for name in expected} == pytest.approx(expected)
    assert json.loads(result.out)["result"] == pytest.approx(last)
    assert read_config("out/effective-configuration.cfg").values == read_config("run.cfg").values


@pytest.mark.parametrize(
    ("lines", "params"),
    [
        ([], {}),
        (["int cofi.dimW 2", "double cofi.moviephase.lambda 1"], {"rank": 2, "col_reg": 1}),
        (
            ["int cofi.useUserOffset 1", "int cofi.useMovieOffset 1"],
            {"row_offsets": True, "col_offsets": True},
        ),
        (["int cofi.useMovieOffset 1"], {"col_offsets": True}),
        (["int cofi.useGraphKernel 1"], {"graph_kernel": True}),
        (["int cofi.useAdaptiveRegularization 1"], {"adaptive_exponent": 1}),
        (["double cofi.adaptiveRegularization.uExponent 2"], {}),
        (["string cofi.loss ORDINAL"], {"loss": "ordinal"}),
        (
            [
                "string cofi.loss NDCG",
                "int loss.ndcg.trainK 0",
                "double loss.ndcg.c_exponent -0.5",
                "double cofi.userphase.lambda 1e-3",
            ],
            {
                "loss": "ndcg",
                "ndcg_k": None,
                "ndcg_exponent": -0.5,
                "ndcg_rescale": False,
                "reg": 1e-3,
            },
        ),
    ],
)
def test_keys_reach_the_model(files, run, lines, params):
    assert run(*lines).status == 0
    model = CofiRank(reg=10, col_reg=10, max_iter=100).set_params(**params)
    predictions = by_position("F.lsvm")
    expected = model.fit(np.delete(files["train"], 4, axis=1)).predict()
    np.testing.assert_allclose(np.delete(predictions, 4, axis=1), expected, atol=1e-7)
    np.testing.assert_allclose(
        by_position("U.lsvm") @ by_position("M.lsvm").T, predictions, atol=1e-7
    )


def test_strong_mode_folds_in_new_rows(files, run):
    run(
        "string cofibmrm.evaluation STRONG",
        "string cofibmrm.DtrainStrongFile new.lsvm",
        "string cofibmrm.DtestStrongFile new-test.lsvm",
    )
    cols, expected = by_position("M.lsvm"), []
    for y in files["new"]:
        design = cols[y == y]
        expected.append(
            cols @ np.linalg.solve(design.T @ design + 5 * np.eye(10), design.T @ y[y == y])
        )
    np.testing.assert_allclose(by_position("F.lsvm"), expected, atol=1e-7)
    np.testing.assert_allclose(by_position("U.lsvm") @ cols.T, expected, atol=1e-7)
    assert by_position("F-weak.lsvm").shape == files["train"].shape
    rmse = np.sqrt(np.nanmean((expected - files["new-test"]) ** 2))
    assert pd.read_csv("out/result-strong.csv")["test-rmse"].item() == pytest.approx(rmse)


def test_ndcg_with_negative_scores_maps_them_onto_relevance(files, run):
    save("train.lsvm", files["train"] - 3)
    lambdas = [f"double cofi.{side}phase.lambda 0.01" for side in ("user", "movie")]
    assert run("string cofi.loss NDCG", "int cofi.eval.ndcg 1", *lambdas).status == 0
    assert pd.read_csv("out/result.csv")["train-NDCG@10"].iloc[-1] > 0.98


def test_files_as_other_editors_save_them(run):
    run()
    clean = Path("out/F.lsvm").read_text()
    lines = Path("train.lsvm").read_text().splitlines()
    text = "\r\n".join("  ".join(reversed(line.split())) for line in lines)
    Path("my train.lsvm").write_text(text, encoding="utf-8-sig")
    result = run(
        "string\tcofibmrm.DtrainFile  my train.lsvm  // the later line counts\r",
        "  string cofi.loss regression //the default",
        "int cofi.userphase.lambda 10",
        "double bmrm.gammaTol 0.01",
    )
    assert result.status == 0
    assert Path("out/F.lsvm").read_text() == clean


def test_wide_gaps_between_column_numbers(run):
    Path("train.lsvm").write_text("1:5 9999999:40\n1:4 9999999:30\n")
    assert run("int cofi.storeF 0", "int cofi.storeModel 0").status == 0
    assert pd.read_csv("out/result.csv")["train-rmse"].iloc[-1] == pytest.approx(2.5, abs=0.01)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("int cofi.dimw 3", "unknown key 'cofi.dimw'; did you mean 'cofi.dimW'?"),
        ("cofi.dimW 3", "expected 'int', 'double' or 'string'"),
        ("int cofi.dimW ten", "cofi.dimW: must be a number, not 'ten'"),
        ("int cofi.dimW 2.5", "cofi.dimW: must be a whole number"),
        ("int cofi.dimW 0", "cofi.dimW: must be between 1 and 1000"),
        ("double cofi.moviephase.lambda -1", "cofi.moviephase.lambda: must be between"),
        ("int cofi.storeF 2", "cofi.storeF: must be 0 or 1"),
        ("string cofi.iterator DENSE", "cofi.iterator: must be SPARSE, not 'DENSE'"),
        ("int cofi.useSigmaRegularizer 1", "cofi.useSigmaRegularizer: must be 0, not '1'"),
        ("string cofi.loss HINGE", "cofi.loss: must be REGRESSION or ORDINAL or NDCG"),
        ("string cofibmrm.DtestFile gone.lsvm", "cofibmrm.DtestFile: cannot read gone.lsvm"),
        ("string cofi.outfolder train.lsvm", "cofi.outfolder: cannot make train.lsvm"),
    ],
)
def test_a_bad_setting_is_reported_with_its_line(run, line, message):
    result = run(line)
    assert result.status == 1
    assert result.err.startswith(f"activmetal: error: run.cfg, line 7: {message}")
    assert result.err.count("\n") == 1


def test_missing_keys_and_files(run, cli):
    assert "cofibmrm.DtrainStrongFile: it is needed" in run("string cofibmrm.evaluation STRONG").err
    assert "gone.cfg" in cli("cofirank", "gone.cfg").err
    Path("train.lsvm").write_text("\n\n")
    assert "train.lsvm holds no entry" in run().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1:2 3", "'3' is not a column:value pair"),
        ("1:2,5", "'1:2,5' is not a column:value pair"),
        ("1:2 2:inf", "'2:inf' is not a column:value pair"),
        ("-1:2", "'-1:2' is not a column:value pair"),
        ("1:1e999", "the value inf is not within"),
        ("0:2", "there is no column 0"),
        ("4000000000:1", "column 4000000000 is past the limit"),
        ("2:1 1:1 2:3", "column 2 appears twice"),
    ],
)
def test_a_bad_matrix_line_is_reported_and_marks_the_folder(run, line, message):
    run()
    Path("train.lsvm").write_text(f"1:1\n\n{line}\n1:1\n")
    result = run()
    assert result.status == 1
    assert f"train.lsvm, line 3: {message}" in result.err
    assert [path.name for path in Path("out").glob("COFI-*")] == ["COFI-ERROR"]


PIECES = [*"0123:::  \t\n\r.e-+/\0é", "int ", "string ", "cofi.dimW ", "cofi.outfolder ", "9" * 12]


@pytest.mark.parametrize("read", [read_lsvm, read_config])
@given(st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode) | st.binary())
def test_any_bytes_are_read_or_refused_with_a_line(tmp_path_factory, read, content):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_bytes(content)
    try:
        read(path)
        message = None
    except InputError as error:
        message = str(error)
    assert message is None or message.startswith(f"{path}, line ")
