"""Tuning logs, as the tools write them."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from activmetal import History, InputError, read_history
from activmetal.cli import build_parser
from activmetal.cli.arguments import history_from
from activmetal.configuration import Configuration
from activmetal.readers import read_costs

MLFLOW = Path(__file__).with_name("mlflow")
WRITERS = {
    "runs.csv": lambda frame, path: frame.to_csv(path),
    "german.csv": lambda frame, path: frame.to_csv(path, sep=";", decimal=",", index=False),
    "runs.parquet": lambda frame, path: frame.to_parquet(path),
    "runs.json": lambda frame, path: frame.to_json(
        path, orient="records", date_format="iso", double_precision=15
    ),
    "runs.jsonl": lambda frame, path: frame.to_json(
        path, orient="records", date_format="iso", double_precision=15, lines=True
    ),
}


@pytest.fixture(params=[None, *WRITERS])
def stored(request, tmp_path):
    """A DataFrame as it is, or in one kind of file."""

    def store(frame):
        if request.param is None:
            return frame
        WRITERS[request.param](frame, tmp_path / request.param)
        return tmp_path / request.param

    return store


def typed(*dictionaries):
    """Unlike dictionaries, these tell 3 from 3.0."""
    return [Configuration(each) for each in dictionaries]


@pytest.mark.parametrize("form", ["runs.csv", "runs.parquet", "frame", "objects"])
def test_mlflow(form):
    source = MLFLOW / form if "." in form else pd.read_parquet(MLFLOW / "runs.parquet")
    if form == "objects":  # As under pandas 2.
        source = source.astype(object).where(source.notna(), None)
    history = read_history(source, "maximize", score="metrics.acc", params="params.*")
    assert list(history.datasets) == ["iris", "wine"]
    assert list(history.algorithms) == typed(
        {"model": "svm", "C": 1.0, "shrinking": True},
        {"model": "svm", "C": 1e-05, "shrinking": False},
        {"model": "tree", "max_depth": None},
        {"model": "tree", "max_depth": 3},
        {"model": "mlp", "layers": (64, 32)},
    )
    np.testing.assert_allclose(history.scores, [[0.9, 0.5, 0.8, 0.65, np.nan]] * 2)
    assert history.runs["failed"].tolist() == ([False] * 5 + [True]) * 2
    assert history.runs["seconds"].between(0, 60).all()
    with pytest.raises(InputError, match="params="):
        read_history(source, "maximize", score="metrics.acc")


def test_the_export_of_mlflows_page(read):
    text = """\
Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,data,depth,lr,acc
2025-03-01 10:00:00,2.5min,9f1,able-ant-1,LOCAL,train.py,user,FINISHED,iris,,,
2025-03-01 10:00:01,350ms,0e2,bold-bat-2,LOCAL,train.py,user,FINISHED,iris,None,0.1,0.5
2025-03-01 10:00:02,1.5s,7c3,calm-cod-3,LOCAL,train.py,user,FINISHED,iris,None,0.1,0.75
2025-03-01 10:00:04,1.0d,5a4,deft-doe-4,LOCAL,train.py,user,FAILED,iris,4,0.2,
2025-03-01 10:00:09,,1b5,easy-eel-5,LOCAL,train.py,user,RUNNING,iris,5,0.3,0.1
"""
    history = read(text, score="acc", params=["depth", "lr"])
    assert list(history.algorithms) == typed({"depth": None, "lr": 0.1}, {"depth": 4, "lr": 0.2})
    assert history.runs["seconds"].tolist() == [0.35, 1.5, 86400]
    assert history.scores.iloc[0, 0] == 0.625


@pytest.fixture(scope="module")
def studies():
    optuna = pytest.importorskip("optuna")

    def objective(trial):
        if trial.suggest_categorical("kernel", ["rbf", "poly"]) == "poly":
            value = trial.suggest_int("degree", 2, 3)
        else:
            value = trial.suggest_categorical("gamma", [0.5, 0.125, 0.25])
        trial.suggest_categorical("shrinking", [True, False])
        if trial.number in (3, 5):
            raise optuna.TrialPruned if trial.number == 3 else MemoryError
        return value

    found = {}
    for seed, name in enumerate(["iris", "wine"]):
        found[name] = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed))
        found[name].optimize(objective, 16, catch=[MemoryError])
        found[name].ask()
    return found


def test_stacked_trials(studies, stored):
    source = stored(pd.concat(s.trials_dataframe().assign(dataset=n) for n, s in studies.items()))
    runs = read_history(source, "minimize", score="value", params="params_*").runs
    kept = ("COMPLETE", "FAIL")
    trials = [(n, t) for n, study in studies.items() for t in study.trials if t.state.name in kept]
    assert runs["dataset"].tolist() == [name for name, _ in trials]
    assert runs["algorithm"].tolist() == typed(*(trial.params for _, trial in trials))
    assert runs["failed"].tolist() == [trial.value is None for _, trial in trials]
    np.testing.assert_allclose(runs["seconds"], [t.duration.total_seconds() for _, t in trials])
    with pytest.raises(InputError, match="params="):
        read_history(source, "minimize", score="value")


def test_studies_without_a_dataset_column(studies, tmp_path):
    frames = {name: study.trials_dataframe() for name, study in studies.items()}
    options = {"direction": "minimize", "score": "value", "params": "params_*"}
    expected = read_history(pd.concat(frames, names=["dataset", "row"]).droplevel(1), **options)
    assert read_history(pd.concat(frames), **options) == expected
    for name, frame in frames.items():
        frame.to_csv(tmp_path / f"{name}.csv")
    assert read_history(tmp_path, **options) == expected
    assert read_history(tmp_path / "iris.csv", **options) == expected.without("wine")
    assert list(read_history(frames["iris"], **options).datasets) == ["study"]
    stacked = pd.concat(frame.assign(site=name) for name, frame in frames.items())
    with pytest.raises(InputError, match=r"dataset=.*'site'"):
        read_history(stacked, **options)


@pytest.mark.parametrize("params", ["params", "param_*"])
@pytest.mark.parametrize("saved", [False, True])
def test_cv_results(params, saved, tmp_path):
    pytest.importorskip("sklearn")
    from sklearn.datasets import load_iris
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import Pipeline
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", random_state=0)
    grid = [
        {"m": [tree], "m__max_depth": [None, 2, -1], "m__ccp_alpha": np.array([0.0, 0.5])},
        {"m__min_samples_split": [0.5, 4], "m__class_weight": [{0: 2}]},
    ]
    with warnings.catch_warnings(action="ignore"):
        search = GridSearchCV(Pipeline([("m", tree)]), grid, cv=2).fit(*load_iris(return_X_y=True))
    results = search.cv_results_
    source = pd.concat(pd.DataFrame(results).assign(dataset=name) for name in "ab")
    if saved:
        source.to_csv(source := tmp_path / "cv.csv")
    history = read_history(source, "maximize", score="mean_test_score", params=params)
    expected = [each.stored() for each in typed(*results["params"])]
    if saved and params == "param_*":  # pandas writes None as an empty cell.
        expected = [{k: v for k, v in each.items() if v is not None} for each in expected]
    assert [each.stored() for each in history.algorithms] == expected
    assert type(history.algorithms[-1]["m__min_samples_split"]) is int
    np.testing.assert_allclose(history.scores.loc["b"], results["mean_test_score"])
    assert history.runs["failed"].sum() == 4


def test_ray_tune(stored):
    frame = pd.DataFrame(
        {
            "loss": [0.5, 0.25, np.inf, 0.75],
            "trial_id": ["a_0", "a_1", "a_2", "a_3"],
            "pid": [1, 2, 3, 4],
            "time_total_s": [1.5, 2.5, 3.5, 4.5],
            "config/dataset": "iris",
            "config/lr": [0.1, 0.1, 10.0, 0.01],
            "config/net/width": [8, 8, 16, 8],
            "logdir": ["a_0", "a_1", "a_2", "a_3"],
        }
    ).replace(np.inf, np.nan)
    history = read_history(
        stored(frame), "minimize", "time_total_s", score="loss", params="config/*"
    )
    assert list(history.datasets) == ["iris"]
    assert history.algorithms[0] == Configuration({"lr": 0.1, "net/width": 8})
    np.testing.assert_equal(history.scores.to_numpy(), [[0.375, np.nan, 0.75]])


def test_weights_and_biases(stored):
    configs = [
        {"opt": {"lr": 0.1, "name": "sgd"}, "depth": 3},
        {"opt": {"lr": 1.0, "name": "adam"}},
    ]
    frame = pd.DataFrame(
        {
            "name": ["a-1", "b-2", "c-3"],
            "state": ["finished", "finished", "crashed"],
            "config": [config | {"dataset": "iris"} for config in [*configs, configs[0]]],
            "summary": [{"acc": 0.5, "_step": 9}, {"acc": 0.75, "_step": 9}, {"_step": 1}],
        }
    )
    history = read_history(stored(frame), "maximize", score="summary.acc", params="config")
    assert list(history.algorithms) == typed(
        {"opt.lr": 0.1, "opt.name": "sgd", "depth": 3}, {"opt.lr": 1.0, "opt.name": "adam"}
    )
    assert history.runs["failed"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("heading", "cells", "values"),
    [
        ("x", ["1", "2.0", "1e-3", " 4 ", "-5"], [1, 2.0, 0.001, 4, -5]),
        ("x", ["3.0", "", "4.0"], [3, np.nan, 4]),
        ("x", ["3.0", "4.0"], [3.0, 4.0]),
        ("x", ["1.0", "sqrt", "", "None", "none"], [1.0, "sqrt", np.nan, None, "none"]),
        ("x", ["True", "false", "1", "NA"], [True, False, 1, np.nan]),
        ("x", ["(8,)", "[8, 4]", "64,32", "007", "3+4"], [(8,), [8, 4], "64,32", "007", "3+4"]),
        ("x", ["<function f at 0x7f>", "(a", "np.int64(3)"], ["<function f>", "(a", 3]),
        ("C", ["0.5", "2.0", "4.0"], [0.5, 2.0, 4.0]),
        ("min_samples_split", ["0.5", "1.0", "4.0"], [0.5, 1.0, 4]),
        ("max_features", ["1.0", ""], [1.0, np.nan]),
    ],
)
def test_types_come_from_the_text(heading, cells, values, read):
    text = f"dataset,k,{heading},acc\n" + "".join(f'd,1,"{cell}",0.5\n' for cell in cells)
    found = read(text, score="acc", params=["k", heading]).runs["algorithm"].tolist()
    assert found == typed(*({"k": 1, heading: value} for value in values))


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ('{"a": 3.0, "b": null, "c": "3", "d": true}', {"a": 3.0, "b": None, "c": "3", "d": True}),
        (
            "{'a': np.float64(-0.1), 'b': np.str_('x'), 'c': np.True_}",
            {"a": -0.1, "b": "x", "c": True},
        ),
        (
            "{'m': SVC(C=1,\n   kernel='rbf'), 'f': <class 'a.B'>}",
            {"m": "SVC(C=1, kernel='rbf')", "f": "<class 'a.B'>"},
        ),
        ("{'a': '3', 'b': 'None'}", {"a": 3, "b": None}),
        ("C=1, kernel=rbf, sizes=(8, 4)", {"C": 1, "kernel": "rbf", "sizes": (8, 4)}),
    ],
)
def test_dictionaries_as_text(cell, values):
    frame = pd.DataFrame({"dataset": "d", "setup": [cell, "{'z': 'y'}"], "acc": 0.5})
    history = read_history(frame, "maximize", score="acc", params="setup")
    assert list(history.algorithms) == typed(values, {"z": "y"})


LOG = "task,model,params.C,rows,acc\n7,svm,1,150,0.5\n7,ridge,1,,0.25\n8,svm,2,178,inf\n"


@pytest.mark.parametrize("options", [{}, {"algorithm": "model"}])
def test_the_algorithm_is_a_parameter(options, read):
    history = read(LOG, score="acc", params="params.*", features="rows", **options)
    assert history.algorithms[1] == Configuration({"model": "ridge", "C": 1})
    assert history.features["rows"].to_dict() == {"7": 150, "8": 178}
    assert history.runs["failed"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (LOG.replace("ridge", "svm"), {}, "differ in 'rows'.*params="),
        (LOG.replace(",,", ",9,"), {"features": "rows"}, "'7' has both 150 and 9 as 'rows'"),
        (LOG.replace("rows", "param_C"), {"params": "param*"}, "both hold 'C'"),
        (LOG.replace("0.25", "oom"), {}, "score in row 3, on '7', is 'oom'"),
        (LOG, {"params": "parms.*"}, "did you mean 'params.C'"),
        (LOG, {"params": "acc"}, "different columns"),
        (LOG, {"score": None}, "score="),
        ("task,p,acc\n7,{'a': 1},1\n7,{'a,2\n", {"params": "p"}, "'p' in row 3 is no dictionary"),
    ],
)
def test_mistakes_are_named(text, options, message, read):
    with pytest.raises(InputError, match=message):
        read(text, **{"score": "acc", "params": "params.*"} | options)


def test_tables_by_name(stored, read):
    scores = pd.DataFrame({"a": [0.5, 0.25], "b": [0.75, 0.125]}, ["7", "8"])
    params = pd.DataFrame({"C": [0.5, 2.5, 4], "degree": [3, np.nan, 2], "id": ["b", "a", "c"]})
    features = pd.DataFrame({"key": [8, 7, 9], "rows": [20, 10, 30], "kind": ["x", None, "y"]})
    tables = {"params": params.set_index("id"), "features": features.set_index("key")}
    for key, table in {"params": params, "features": features}.items():
        expected = History(scores, "maximize", **{key: tables[key]})
        assert read(scores.to_csv(), **{key: stored(table)}) == expected
        assert read(scores.to_csv(), **{key: tables[key]}) == expected
    assert (
        read(scores.assign(rows=[10, 20], kind=["", "x"]).to_csv(), features=["rows", "kind"])
        == expected
    )
    with pytest.raises(InputError, match="no column names the datasets"):
        read(scores.to_csv(), features=stored(params))


def test_logs_on_the_command_line(studies, write, tmp_path):
    import optuna

    def loaded(*arguments):
        return history_from(build_parser().parse_args(["inspect", *map(str, arguments)]))

    features = write("name,rows\niris,150\n7,10\n", "features.csv")
    flags = "--maximize", "--score", "acc", "--params", "params.*", "--features", features
    history = loaded(write(LOG), *flags)
    assert (len(history.algorithms), history.features.loc["7", "rows"]) == (3, 10)
    storage = f"sqlite:///{tmp_path / 'optuna.db'}"
    complete = studies["iris"].get_trials(states=[optuna.trial.TrialState.COMPLETE])[:2]
    optuna.create_study(storage=storage, study_name="iris").add_trials(complete)
    for source in (storage, tmp_path / "optuna.db"):
        history = loaded(source, "--features", features)
        assert history.runs["algorithm"].tolist() == typed(*(trial.params for trial in complete))
        assert history.features.loc["iris", "rows"] == 150
    with pytest.raises(InputError, match="are to minimize"):
        loaded(storage, "--maximize")


@pytest.mark.parametrize(
    "text", ["svm,2\nknn,3", "cost,model\n2,svm\n3,knn", "a,b,c\nsvm,2,x\nknn,3,"]
)
def test_costs(text, write):
    assert read_costs(write(text)) == {"svm": 2, "knn": 3}
    with pytest.raises(InputError, match="cost of 'svm'"):
        read_costs(write(text.replace("2", "about 2")))


@pytest.mark.parametrize("name", ["arlbench_dqn", "oboe", "text_pipelines", "tst_svm"])
def test_published_logs(name, data):
    about = json.loads((data / "studies/studies.json").read_text())[name]
    path, features = (data / "studies" / name / f"{part}.csv.gz" for part in ("runs", "features"))
    options = {"params": about["params"], "features": features if features.exists() else None}
    history = read_history(path, about["direction"], score="score", **options)
    runs, expected = history.runs, pd.read_csv(path, dtype={"dataset": str})
    assert runs["dataset"].tolist() == expected["dataset"].tolist()
    np.testing.assert_allclose(runs["score"], expected["score"])
    for column in expected[about["params"]].select_dtypes("number"):
        np.testing.assert_allclose(runs[f"params.{column}"].astype(float), expected[column])
    assert (history.features is not None) == features.exists()
