import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import r2_score

from activmetal import InputError, load_history
from activmetal.sklearn import ActiveClassifier, ActiveRegressor
from activmetal.sklearn.catalogue import catalogue
from activmetal.sklearn.columns import Columns
from activmetal.sklearn.experience import TABLES, history_for
from activmetal.sklearn.folds import pad_rare_classes
from activmetal.sklearn.preprocessing import Layout


def customers(rows=150, seed=0):
    """A messy table, and an amount that depends on a number, a category and a word."""
    rng = np.random.default_rng(seed)
    size, colour, late = rng.normal(size=rows), rng.integers(3, size=rows), rng.random(rows) < 0.5
    table = pd.DataFrame(
        {
            "id": np.arange(rows) + 500,
            "size": np.where(rng.random(rows) < 0.05, np.nan, size),
            "colour": np.array(["red", "blue", None])[colour],
            "rare": np.where(np.arange(rows) == 3, 1.0, np.nan),
            "town": [f"t{town}" for town in rng.integers(20, size=rows)],
            "note": [
                f"box {rng.integers(99)} came {'far too late' if x else 'on time'}" for x in late
            ],
        }
    )
    return table, size + 2 * colour + 3 * late


X, AMOUNT = customers()
X_NEW, AMOUNT_NEW = customers(seed=1)


class Linear:
    """Puts the quick configurations first, which keeps the tests quick too."""

    def __init__(self, task):
        self.names = load_history(task).scores.columns

    def start(self, task):
        return lambda progress: self.names.str.fullmatch("logistic-c1|lda|ridge|huber") * 1.0


def quick_classifier(**options):
    return ActiveClassifier(max_evals=2, strategy=Linear("classification"), **options)


@pytest.mark.parametrize(
    ("task", "datasets", "classes"), [("classification", 45, 3), ("regression", 25, 0)]
)
@pytest.mark.filterwarnings("ignore")
def test_every_configuration_has_a_history_and_learns_from_a_messy_table(task, datasets, classes):
    columns = Columns().fit(X)
    matrix, new, y = columns.transform(X), columns.transform(X_NEW), AMOUNT
    models = catalogue(Layout.of(matrix, columns.categorical_, classes))
    assert len(models) >= 80
    for scoring in [None, *TABLES[task]]:
        history = history_for(task, scoring, 1000, 3, classes)
        assert list(history.scores) == list(models)
        assert len(history.scores) >= datasets
        assert history.seconds.gt(0).all(axis=None)
    rows = np.delete(np.arange(len(y)), 3)  # The column `rare` is then empty.
    if classes:
        y = np.append("rare", np.where(AMOUNT > 3.5, "high", "low")[1:])
        rows = pad_rare_classes(rows, y)
    for name, model in models.items():
        if name.startswith("blend") and name != "blend-boosting-spline":
            continue
        fitted = clone(model).fit(matrix[rows], y[rows])
        if classes:
            high = fitted.predict_proba(new)[:, 0]
            assert high[AMOUNT_NEW > 3.5].mean() > high[AMOUNT_NEW <= 3.5].mean(), name
        else:
            assert np.corrcoef(fitted.predict(new), AMOUNT_NEW)[0, 1] > 0.5, name


def test_the_regressor_uses_every_kind_of_column_and_finds_them_by_name():
    model = ActiveRegressor(max_evals=2, cv=2).fit(X, AMOUNT)
    assert list(model.column_kinds_.values()) == [
        "identifier",
        "number",
        "category",
        "number",
        "category",
        "text",
    ]
    predictions = model.predict(X_NEW)
    assert r2_score(AMOUNT_NEW, predictions) > 0.85
    shuffled = X_NEW.drop(columns="id").iloc[:, ::-1].assign(extra=1)
    np.testing.assert_array_equal(model.predict(shuffled), predictions)
    assert model.predict(X_NEW[:1].assign(town="new")).shape == (1,)


def test_neither_row_numbers_nor_many_categories_nor_groups_leak_the_target():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"row": range(300), "code": rng.integers(150, size=300).astype(str) + "x"})
    assert quick_classifier().fit(table, np.arange(300) < 150).best_score_ < 0.62
    person = np.arange(300) // 5
    table, y = pd.DataFrame({"name": person.astype(str) + "x"}), rng.permutation(60)[person] % 2
    assert quick_classifier().fit(table, y).best_score_ > 0.9
    assert quick_classifier().fit(table, y, groups=person).best_score_ < 0.62


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc_ovr", "balanced_accuracy"])
def test_rare_classes(scoring):
    y = np.append(["once", "twice", "twice"], np.where(AMOUNT > 3.5, "high", "low")[3:])
    model = quick_classifier(scoring=scoring).fit(X, y)
    assert model.leaderboard_["failure"].isna().all()
    assert list(model.classes_) == ["high", "low", "once", "twice"]
    assert model.predict_proba(X_NEW).shape == (150, 4)


def test_kernel_machines_are_expected_to_slow_down_most_on_large_data():
    small, large = (history_for("regression", None, n, 1, 0).seconds for n in (2000, 20_000))
    np.testing.assert_allclose(
        (large / small)[["forest-small", "svm-c1-gamma1"]], [[10, 100]] * len(small)
    )


def test_a_target_with_holes_is_refused():
    with pytest.raises(InputError, match=r"missing .* in 1 rows"):
        ActiveClassifier().fit(X[:3], ["a", None, "b"])


@pytest.fixture
def data_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = X.assign(Big=np.where(X.index == 0, np.nan, AMOUNT > 3.5), amount=AMOUNT)
    table.to_csv("shop.csv", sep=";", decimal=",", index=False)
    return tmp_path / "shop.csv"


def test_fit_prints_a_leaderboard_and_saves_a_model_that_predicts(cli, data_file):
    ended = cli("fit", data_file, "--target", "big", "--ignore", "amount", "--max-evals", 1)
    assert ended.status == 0
    assert "left out 1 of 150 rows" in ended.err
    assert "identifier columns, left out: id" in ended.out
    model = joblib.load("shop.joblib")
    assert ended.out.splitlines()[1].startswith(model.best_name_)
    assert np.mean(model.predict(X_NEW) == (AMOUNT_NEW > 3.5)) > 0.8


def test_an_interrupted_fit_resumes(cli, data_file, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    command = "fit", data_file, "--target", "Big", "--max-evals", 1
    with monkeypatch.context() as patch:
        patch.setattr(joblib, "dump", interrupt)
        first = cli(*command)
    second = cli(*command)
    assert (first.status, second.status) == (130, 0)
    assert "[1/1]" in first.err
    assert "[1/1]" not in second.err
    assert sorted(path.name for path in data_file.parent.iterdir()) == ["shop.csv", "shop.joblib"]


def test_fit_under_a_time_limit_gives_json(cli, data_file):
    limits = "--max-seconds", 600, "--max-evals", 2
    ended = cli("fit", data_file, "--target", "amount", *limits, "-o", "new/m.joblib", "--json")
    result = json.loads(ended.out)
    assert (result["task"], result["rows_used"], len(result["leaderboard"])) == (
        "regression",
        150,
        2,
    )
    assert joblib.load(result["model"]).best_score_ == result["leaderboard"][0]["score"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "amont"], "did you mean 'amount'"),
        (["--target", "note"], "neither a class nor a number"),
        (["--target", "town", "--task", "regression"], "not a number"),
        (["--target", "Big", "--scoring", "auc"], "unknown scoring"),
        (["--target", "colour", "--scoring", "f1"], "try 'f1_macro'"),
        (["--target", "Big", "--max-seconds", "0"], "must be a number above 0"),
        (["--target", "Big", "-o", "old.joblib"], "add --overwrite"),
        (["--target", "Big", "-o", "shop.csv", "--overwrite"], "is the data"),
        (["--target", "Big", "-o", "old.joblib/m"], "cannot write"),
        (["--target", "Big", "-o", "old.joblib", "--overwrite", "--ignore", "x"], "no column 'x'"),
    ],
)
def test_fit_names_a_mistake_and_loses_nothing(cli, data_file, arguments, message):
    old = data_file.with_name("old.joblib")
    old.write_text("precious")
    ended = cli("fit", data_file, *arguments)
    assert ended.status == 1
    assert message in ended.err.splitlines()[-1]
    assert old.read_text() == "precious"
    assert len(list(old.parent.iterdir())) == 2
