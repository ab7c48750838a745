"""Tables with a row per run."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from activmetal import History, InputError, read_history

RUNS = """\
task,model,fold,accuracy,fit_time
007,svm,1,0.5,1
007,svm,2,0.75,3
007,None,1,0.25,4
NA,svm,1,0.125,5
NA,None,1,,6
"""
COLUMNS = {"dataset": "task", "algorithm": "model", "score": "accuracy", "seconds": "fit_time"}
EXPECTED = History.from_runs(
    pd.DataFrame(
        {
            "dataset": ["007", "007", "007", "NA", "NA"],
            "algorithm": ["svm", "svm", "None", "svm", "None"],
            "score": [0.5, 0.75, 0.25, 0.125, np.nan],
            "seconds": [1, 3, 4, 5, 6],
        }
    ),
    "maximize",
)


@pytest.mark.parametrize(
    "text",
    [
        RUNS,
        "My runs\r\n\r\n" + RUNS.replace(",", " ; ").replace(".", ",").replace("\n", ";\r\n"),
        RUNS.replace("task,model", "Task,MODEL"),
        RUNS.replace("007,svm,2", " 007 ,svm ,2"),
        RUNS.replace("007,None", RUNS.partition("\n")[0] + "\n007,None"),
        RUNS.replace("0.75", "75%"),
        RUNS.replace(",,", ",-,").replace(",", " "),
    ],
)
def test_folds_are_averaged(text, read):
    history = read(text, **COLUMNS)
    assert history == EXPECTED
    np.testing.assert_equal(history.scores.to_numpy(), [[0.625, 0.25], [0.125, np.nan]])


def test_usual_headings_need_no_naming(read):
    assert read(RUNS, score="accuracy", seconds="fit_time") == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        RUNS,
        "a,b,c\niris,svm,0.5\nwine,knn,0.7\n",
        "a,b,c\n1,1,0.5\n1,2,0.6\n2,1,0.7\n2,2,0.1\n",
        ",a,b,c\n0,1,1,0.5\n1,1,2,0.6\n2,2,1,0.7\n3,2,2,0.1\n",
        "1 1 0.5\n1 2 0.6\n2 1 0.7\n2 2 0.1\n",
        "task_id,flow_id,value\n1,7,0.5\n2,8,0.6\n",
        "model,dataset,score\nsvm,1,0.5\nknn,2,0.6\n",
        "dataset,algorithm,score\niris,svm,0.5\n",
    ],
)
def test_a_long_table_is_never_read_as_a_wide_one(text, read):
    with pytest.raises(InputError, match="long table"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RUNS.replace("0.75", "oom"), "score of 'svm' on '007' is 'oom'"),
        (RUNS.replace("0.75", "inf"), "score of 'svm' on '007' is inf"),
        (RUNS.replace("0.5,1", "0.5,-1"), "time of 'svm' on '007' is -1"),
        (RUNS.replace("NA,svm", "NA,"), "names no algorithm"),
        (RUNS.replace("NA,svm", "NA,SVM"), "'svm' and 'SVM' look like one name"),
        (RUNS + "mean,svm,1,0.3,2\n", r"ignore=\['mean'\]"),
        (RUNS.replace("svm,2", "svm,mean"), r"ignore=\['mean'\]"),
        (RUNS.replace("007,svm,2", "007,\uff53vm.,2"), "look like one name"),
        (RUNS.replace("accuracy", "acuracy"), "did you mean 'acuracy'"),
        (RUNS.replace("fold", "accuracy"), "'accuracy' appears more than once"),
        (RUNS.partition("\n")[0], "no runs"),
    ],
)
def test_mistakes_are_named(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text, **COLUMNS)


def test_rows_can_be_ignored(read):
    assert read(RUNS + "mean,svm,1,0.3,2\n", **COLUMNS, ignore="mean") == EXPECTED
    assert read(RUNS + "007,svm,std,0.1,2\n", **COLUMNS, ignore="std") == EXPECTED


@pytest.mark.parametrize(
    ("column", "values"), [("metric", ["auc", "f1"]), ("split", ["test", "train"]), ("C", [1, 10])]
)
def test_unlike_runs_are_not_averaged(column, values, read):
    datasets = ["iris", "wine"]
    rows = [f"{d},svm,{v},{s}" for d in datasets for v, s in zip(values, (0.25, 0.75), strict=True)]
    text = "\n".join([f"dataset,model,{column},value", *rows])
    with pytest.raises(InputError, match=f"differ in '{column}'"):
        read(text, score="value")
    assert read(text, score="value", where={column: values[0]}).scores.iloc[0, 0] == 0.25
    assert read(text, score="value", ignore=column).scores.iloc[0, 0] == 0.5
    both = read(text, score="value", algorithm=["model", column]).scores
    assert both.iloc[0].to_dict() == {f"svm/{values[0]}": 0.25, f"svm/{values[1]}": 0.75}


def test_cv_results():
    results = pd.concat(
        pd.DataFrame(
            {
                "dataset": name,
                "params": [{"kernel": "linear"}, {"kernel": "rbf", "gamma": 0.1}],
                "param_kernel": ["linear", "rbf"],
                "param_gamma": [np.nan, 0.1],
                "mean_test_score": scores,
                "rank_test_score": [2, 1],
            }
        )
        for name, scores in {"iris": [0.5, 0.6], "wine": [0.7, 0.8]}.items()
    )
    for algorithm, names in [
        ("params", ["{'kernel': 'linear'}", "{'kernel': 'rbf', 'gamma': 0.1}"]),
        (["param_kernel", "param_gamma"], ["linear", "rbf/0.1"]),
    ]:
        history = read_history(results, "maximize", algorithm=algorithm, score="mean_test_score")
        assert history.scores.loc["wine"].to_dict() == dict(zip(names, [0.7, 0.8], strict=True))


def test_mlflow_runs():
    runs = pd.DataFrame(
        {
            "run_id": list("abcd"),
            "status": ["FINISHED", "FINISHED", "FAILED", "FINISHED"],
            "params.dataset": "iris",
            "params.model": ["svm", "svm", "knn", "knn"],
            "params.seed": ["0", "1", "0", "1"],
            "metrics.acc": [0.5, 0.75, np.nan, 0.25],
            "took": pd.to_timedelta([1, 2, 3, 60], unit="s"),
        }
    )
    history = read_history(runs, "maximize", "took", score="metrics.acc")
    assert history.scores.loc["iris"].tolist() == [0.625, 0.25]
    assert history.seconds.loc["iris"].tolist() == [1.5, 60]
    assert history.runs["failed"].tolist() == [False, False, True, False]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abc"), st.floats(-1e9, 1e9)), min_size=1)
)
def test_against_a_pivot_table(rows):
    runs = pd.DataFrame(rows, columns=["dataset", "algorithm", "score"])
    expected = runs.pivot_table("score", "dataset", "algorithm")
    scores = read_history(runs, "minimize", score="score").scores
    np.testing.assert_allclose(scores.sort_index().sort_index(axis=1), expected, atol=1e-6)


@pytest.mark.slow
def test_memory_follows_the_runs(write):
    path = write("dataset,model,acc\n" + "".join(f"d{i // 2},a{i},0.5\n" for i in range(8000)))
    tracemalloc.start()
    history = read_history(path, "maximize", score="acc")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (len(history.datasets), len(history.algorithms)) == (4000, 8000)
    assert peak < 25e6  # The matrix would take 256 MB.


@pytest.mark.parametrize(
    ("heading", "good", "bad"),
    [
        ("status", "FINISHED", "FAILED"),
        ("status", "FINISHED", "KILLED"),
        ("State", "TrialState.COMPLETE", "TrialState.FAIL"),
        ("run_status", "ok", "timed out"),
        ("failed", "False", "True"),
        ("success", "1", "0"),
        ("exit_code", "0", "137"),
    ],
)
@pytest.mark.parametrize("score", ["0.3", "", "-inf", "Traceback"])
def test_a_failed_run_has_no_score(heading, good, bad, score, read):
    text = f"dataset,model,{heading},acc\nx,a,{good},0.9\nx,a,{bad},{score}\nx,b,{good},0.8"
    history = read(text, score="acc")
    assert history.scores.loc["x"].to_dict() == {"a": 0.9, "b": 0.8}
    assert history.runs["failed"].tolist() == [False, True, False]
    assert read_history(history.runs, "maximize", score="score") == history


def test_other_statuses(read):
    text = "dataset,model,status,acc\nx,a,FINISHED,0.75\nx,a,RUNNING,0.25\n,,FINISHED,\n"
    assert read(text, score="acc").runs["score"].tolist() == [0.75]
    strange = text.replace("RUNNING", "kaputt")
    with pytest.raises(InputError, match="'status' is 'kaputt'"):
        read(strange, score="acc")
    assert read(strange, score="acc", where={"status": "finished"}).scores.iloc[0, 0] == 0.75
    assert read(strange, score="acc", ignore="status").scores.iloc[0, 0] == 0.5


@pytest.mark.parametrize("counter", ["trial", "run", "seed", "run_id"])
@pytest.mark.parametrize(
    ("setting", "one", "other"), [("params", "C=1", "C=9"), ("nu", 0.1, 0.27), ("loss", "l1", "l2")]
)
def test_settings_are_never_averaged(counter, setting, one, other, read):
    text = f"dataset,model,{counter},{setting},acc\nx,svm,0,{one},0.95\nx,svm,1,{other},0.15"
    with pytest.raises(InputError, match=f"differ in '{setting}'"):
        read(text, score="acc")
    assert read(text, score="acc", algorithm=["model", setting]).scores.shape == (1, 2)


def test_measurements_may_differ_between_repeats(read):
    for columns in ("seed,f1,fit_time", "fold,n_train,lift"):
        text = f"dataset,model,{columns},acc\nx,svm,0,7,0.1,0.25\nx,svm,1,8,0.2,0.75"
        assert read(text, score="acc").scores.iloc[0, 0] == 0.5


@pytest.mark.parametrize("count", [300, 500])
def test_a_count_of_models_names_no_algorithm(count, read):
    text = f"task,framework,seed,models,acc\nx,forest,12,300,0.8\nx,tuned,13,{count},0.9"
    with pytest.raises(InputError, match=r"algorithm=.*'framework'"):
        read(text, score="acc")
    assert list(read(text, score="acc", algorithm="framework").scores) == ["forest", "tuned"]


RECORDS = [
    {"task": "007", "model": "svm", "params": {"C": 1}, "metrics": {"acc": 0.5}},
    {"task": "007", "model": "svm", "params": {"C": 10}, "metrics": {"acc": 0.75}},
    {"task": "007", "model": "knn", "params": {}, "metrics": {"acc": 0.25}},
]


@pytest.mark.parametrize("name", ["runs.json", "runs.log"])
@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        "\ufeff" + json.dumps({"version": 1, "runs": RECORDS}, indent=2),
        "\r\n".join(map(json.dumps, RECORDS)) + "\n\n",
    ],
)
def test_json(text, name, write):
    options = {"score": "metrics.acc", "algorithm": ["model", "params.C"]}
    history = read_history(write(text, name), "maximize", **options)
    assert history.scores.loc["007"].to_dict() == {"svm/1": 0.5, "svm/10": 0.75, "knn": 0.25}
    with pytest.raises(InputError, match="not sound JSON"):
        read_history(write(text.strip()[:-9], name), "maximize", **options)
