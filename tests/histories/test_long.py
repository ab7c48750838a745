"""Tables with a row per run."""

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
EXPECTED = History(
    pd.DataFrame([[0.625, 0.25], [0.125, np.nan]], ["007", "NA"], ["svm", "None"]),
    "maximize",
    [[2, 4], [5, 6]],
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
    assert read(text, **COLUMNS) == EXPECTED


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
    assert history.seconds.loc["iris"].tolist() == [1.5, 31.5]


@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from("abc"), st.floats(-1e9, 1e9)), min_size=1)
)
def test_against_a_pivot_table(rows):
    runs = pd.DataFrame(rows, columns=["dataset", "algorithm", "score"])
    expected = runs.pivot_table("score", "dataset", "algorithm")
    scores = read_history(runs, "minimize", score="score").scores
    np.testing.assert_allclose(scores.sort_index().sort_index(axis=1), expected, atol=1e-6)


def test_too_many_names_are_refused_before_allocating():
    runs = pd.DataFrame({"dataset": range(20_000), "algorithm": range(20_000), "score": 0.5})
    tracemalloc.start()
    with pytest.raises(InputError, match="20,000 × 20,000 cells are past the limit"):
        read_history(runs, "maximize", score="score")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6
