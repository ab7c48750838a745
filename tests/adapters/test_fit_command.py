import csv
import io
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from activmetal import ActiveClassifier, InputError, read_table
from activmetal.cli import main
from activmetal.sklearn import Examples, predict_table, resumable

N = 150
RNG = np.random.default_rng(0)
DEPOT, SIZE = RNG.integers(3, size=N), RNG.normal(size=N).round(3)
SHOP = pd.DataFrame(
    {
        "order": [f"{row:04}" for row in range(N)],
        "depot": np.array(["01", "02", "2A"])[DEPOT],
        "size": SIZE,
        "day": pd.date_range("2010-01-01", periods=N, freq="MS").strftime("%d/%m/%Y"),
        "weight": 1 + (DEPOT == 0) * 9,
        "late": np.where(DEPOT == 0, "yes", "no"),
        "amount": np.where(np.arange(N) == 0, np.nan, 2 * SIZE + DEPOT),
    }
)
QUICK = "--max-evals", 1


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHOP.to_csv("shop.csv", sep=";", decimal=",", index=False)
    return "shop.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    SHOP[["order", "depot", "size", "late"]].to_csv(folder / "shop.csv", index=False)
    command = "fit", folder / "shop.csv", "--target", "late", "-o", folder / "m.joblib", *QUICK
    assert main([str(each) for each in command]) == 0
    return folder / "m.joblib"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_fit_shows_the_columns_the_ensemble_and_a_baseline(cli, shop):
    ended = cli("fit", shop, "--target", "Amount", "--ignore", "late", "--max-evals", 2)
    model = joblib.load("shop.joblib")
    assert "left out 1 of 150 rows" in ended.err
    assert ended.out.splitlines()[1].startswith(model.best_name_)
    for line in [
        "identifier columns, left out: order",
        "category columns: depot (3 levels)",
        "number columns: size (decimal comma), weight (decimal comma)",
        "date columns: day (%d/%m/%Y)",
        f"validation r2 {model.best_score_:.4g}; "
        f"a constant prediction scores {model.baseline_score_:.4g}",
    ]:
        assert line in ended.out.splitlines()
    assert all(name in ended.out.split("tried")[1] for name in model.ensemble_)
    assert np.corrcoef(model.predict(SHOP)[1:], SHOP["amount"][1:])[0, 1] > 0.9
    assert set(map(str, files())) == {"shop.csv", "shop.joblib"}


def test_fit_takes_weights_a_positive_label_and_kinds(cli, shop):
    options = ["--weights", "weight", "--positive", "NO", "--single", "--categorical", "size"]
    options += ["--date", "day=%m/%d/%Y", "--numeric", "order", "-o", "new/m.joblib", "--json"]
    result = json.loads(cli("fit", shop, "--target", "late", "--max-evals", 2, *options).out)
    assert result["positive"] == "no"
    assert result["ensemble"] == {result["best"]: 1}
    weighted_majority = np.average(SHOP["late"] == "yes", weights=SHOP["weight"])
    assert result["baseline"] == pytest.approx(weighted_majority, abs=0.01)
    assert result["formats"]["day"] == "%m/%d/%Y"
    assert [result["columns"].get(name) for name in ("size", "order", "weight")] == [
        "category",
        "number",
        None,
    ]
    assert joblib.load(result["model"]).best_score_ == result["score"]


def test_the_baseline_of_f1_always_predicts_the_positive_class(cli, shop):
    ended = cli("fit", shop, "--target", "late", "--scoring", "f1", *QUICK, "--json")
    share = np.mean(SHOP["late"] == "yes")
    assert json.loads(ended.out)["baseline"] == pytest.approx(2 * share / (1 + share), abs=0.01)


def test_a_counter_of_sorted_noise_is_never_reported_as_skill(cli, shop):
    noise = pd.DataFrame({"invoice_no": 1000 + np.arange(N), "x": SIZE, "y": np.arange(N) < 75})
    noise.to_csv("noise.csv", index=False)
    with pytest.warns(UserWarning, match="'invoice_no' only counts rows"):
        result = json.loads(cli("fit", "noise.csv", "--target", "y", *QUICK, "--json").out)
    assert result["columns"]["invoice_no"] == "leak"
    assert result["score"] < 0.65


def test_one_fold_shows_no_deviation(cli, shop, monkeypatch):
    fit, fold = ActiveClassifier.fit, (np.arange(100), np.arange(100, N))
    monkeypatch.setattr(
        ActiveClassifier, "fit", lambda self, *a, **k: fit(self.set_params(cv=[fold]), *a, **k)
    )
    heading = cli("fit", shop, "--target", "late", *QUICK).out.splitlines()[0].split()
    assert "accuracy" in heading
    assert "std" not in heading


def test_progress_outlives_an_interruption_a_second_fit_and_a_misspelt_resume(
    cli, shop, monkeypatch
):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    command = "fit", shop, "--target", "late", *QUICK
    with monkeypatch.context() as patch:
        patch.setattr("activmetal.sklearn.save_model", interrupt)
        first = cli(*command)
    assert (first.status, "[1/1]" in first.err) == (130, True)
    progress = files()
    assert "did you mean 'accuracy'" in cli(*command, "--scoring", "acuracy").err
    with pytest.raises(KeyboardInterrupt), resumable("shop.joblib"):  # noqa: PT012
        assert "another search is writing" in cli(*command).err
        interrupt()
    assert files() == progress
    second = cli(*command)
    assert (second.status, "[1/1]" in second.err) == (0, False)
    assert set(map(str, files())) == {"shop.csv", "shop.joblib"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "amont"], "did you mean 'amount'"),
        (["--target", "day"], "neither a class nor a number"),
        (["--target", "late", "--task", "regression"], "not a number"),
        (["--target", "late", "--scoring", "auc"], "unknown scoring"),
        (["--target", "depot", "--scoring", "f1"], "try 'f1_macro'"),
        (["--target", "late", "--positive", "maybe"], "no class 'maybe'"),
        (["--target", "amount", "--positive", "1"], "needs two classes"),
        (["--target", "late", "--weights", "size"], "'-1,32' in data row 3; give a number from 0"),
        (["--target", "late", "--groups", "late"], "must be different columns"),
        (["--target", "late", "--text", "sise"], "did you mean 'size'"),
        (["--target", "late", "--max-seconds", "0"], "must be a number above 0"),
        (["--target", "late", "-o", "old.joblib"], "add --overwrite"),
        (["--target", "late", "-o", "shop.csv", "--overwrite"], "is the data"),
        (["--target", "late", "-o", "old.joblib/m"], "cannot write"),
        (["--target", "late", "-o", "old.joblib", "--overwrite", "--ignore", "x"], "no column 'x'"),
    ],
)
def test_fit_names_a_mistake_and_loses_nothing(cli, shop, arguments, message):
    Path("old.joblib").write_text("precious")
    before, ended = files(), cli("fit", shop, *arguments)
    assert ended.status == 1
    assert message in ended.err.splitlines()[-1]
    assert files() == before
    assert len(list(Path().iterdir())) == 2


@pytest.mark.parametrize(
    ("cells", "typed", "label"),
    [(["True", "false"], "TRUE", True), (["0", "1"], "1.0", 1), (["01", "02"], "2", "02")],
)
def test_a_positive_label_is_found_as_it_is_typed(cells, typed, label):
    found = Examples.from_table(pd.DataFrame({"x": [1, 2], "y": cells}), "y").label(typed)
    assert (found, type(found)) == (label, type(label))


def test_predict_keeps_keys_as_text_and_adds_probabilities(cli, shop, model):
    Path("new.csv").write_text("size,depot,order\n0.5,01,007\n0.5,02,=1+1\n,01,-5\n")
    assert cli("predict", model, "new.csv", "--probabilities", "-o", "out.csv").status == 0
    heading, *rows = csv.reader(io.StringIO(Path("out.csv").read_text()))
    assert heading == ["order", "prediction", "probability_no", "probability_yes"]
    assert [row[:2] for row in rows] == [["007", "yes"], ["'=1+1", "no"], ["-5", "yes"]]
    chances = joblib.load(model).predict_proba(read_table("new.csv"))
    np.testing.assert_allclose(np.array(rows)[:, 2:].astype(float), chances)
    records = json.loads(cli("predict", model, "new.csv", "--keep", "Order", "size", "--json").out)
    assert records[1] == {"order": "=1+1", "size": "0.5", "prediction": "no"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("depot,size\n1,0\n2,0", "prediction\nyes\nno\n"),
        ("late,depot,size\nno,01,0", "prediction\nyes\n"),
        ("@who,depot,size\nAda,01,0", "'@who,prediction\nAda,yes\n"),
        (",depot,size\nr7,01,0\nr7,2A,0", ",prediction\nr7,yes\nr7,no\n"),
    ],
)
def test_predict_finds_the_keys(cli, shop, model, text, expected):
    Path("new.csv").write_text(text)
    assert cli("predict", model, "new.csv").out == expected


def test_predict_names_a_mistake_and_loses_nothing(cli, shop, model):
    Path("new.csv").write_text("order,other\n1,2\n")
    joblib.dump([1], "list.joblib")
    before = files()
    for arguments, message in [
        ((model, "new.csv", "-o", "out.csv"), "the columns 'depot', 'size' are missing"),
        ((shop, model), "is not a model"),
        (("list.joblib", shop), "holds a list"),
        (("none.joblib", shop), "No such file"),
        ((model, shop, "--keep", "ordr"), "did you mean 'order'"),
        ((model, shop, "-o", "new.csv"), "add --overwrite"),
        ((model, shop, "-o", model, "--overwrite"), "is the model"),
    ]:
        ended = cli("predict", *arguments)
        assert (ended.status, ended.out) == (1, "")
        assert message in ended.err
    assert files() == before
    with pytest.raises(InputError, match="a result has that name"):
        predict_table(joblib.load(model), SHOP.assign(prediction=1), keep=["prediction"])
