"""Each file in models/ was saved by `activmetal fit` on train.csv, and has predicted new.csv."""

import io
import json
import warnings
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

from activmetal import InputError, read_table

MODELS = Path(__file__).with_name("models")
EXPECTED = json.loads((MODELS / "predictions.json").read_text())


@pytest.fixture(params=EXPECTED)
def saved(request):
    if int(pd.__version__.split(".")[0]) < 3:
        pytest.skip("a pickle needs the pandas that made it")
    with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
        try:
            model = joblib.load(MODELS / request.param)
        except InconsistentVersionWarning as other:
            if not other.current_sklearn_version.startswith("1.9."):
                pytest.skip("a pickle needs the scikit-learn that made it")
            warnings.simplefilter("ignore")
            model = joblib.load(MODELS / request.param)
    return MODELS / request.param, model, EXPECTED[request.param]


def test_a_saved_model_predicts_the_same(saved):
    _, model, expected = saved
    new = MODELS / "new.csv"
    for rows in (read_table(new), read_table(new, as_text=True), pd.read_csv(new).iloc[:, ::-1]):
        for method, values in expected.items():
            found = getattr(model, method)(rows).ravel().tolist()
            assert found == pytest.approx(np.ravel(values).tolist())
    with pytest.raises(InputError, match="'size' is missing"):
        model.predict(rows.drop(columns="size"))
    assert clone(model).max_evals == model.max_evals


def test_the_command_takes_a_saved_model(saved, cli):
    path, _, expected = saved
    written = pd.read_csv(io.StringIO(cli("predict", path, MODELS / "new.csv").out))
    assert written.columns.tolist() == ["id", "prediction"]
    assert written["prediction"].tolist() == pytest.approx(expected["predict"])


def test_dates_in_another_pattern_need_it_named(saved, cli, tmp_path):
    path, new = saved[0], pd.read_csv(MODELS / "new.csv")
    new["day"] = pd.to_datetime(new["day"], dayfirst=True).dt.strftime("%m.%d.%y")
    new.to_csv(tmp_path / "new.csv", index=False)
    assert "which is not a date" in cli("predict", path, tmp_path / "new.csv").err
    named = cli("predict", path, tmp_path / "new.csv", "--date", "Day=%m.%d.%y")
    assert named.out == cli("predict", path, MODELS / "new.csv").out
