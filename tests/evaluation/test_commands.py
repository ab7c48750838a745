import json
import subprocess
import sys

import pandas as pd
import pytest

from activmetal import History, Search
from activmetal.cli import COMMANDS

RESULTS = (
    "dataset,=1+1,svm(C=1),[red]\x1b[2J\nd1,.9,.8,.1\nd2,.7,.9,.2\nd3,.8,.6,.3\n-d4,.9,.7,.4\n"
)


@pytest.fixture
def results(tmp_path):
    (tmp_path / "results.csv").write_text(RESULTS)
    return tmp_path / "results.csv"


@pytest.mark.slow
def test_paper_reproduces_table_2(cli, data, tmp_path, monkeypatch):
    monkeypatch.setenv("ACTIVMETAL_DATA", str(data / "published"))
    answer = cli("paper", "--out", tmp_path, "--jobs", 1)
    table = pd.read_csv(tmp_path / "table2.csv").set_index(["strategy", "history"]).aumlc
    expected = {
        "median": ([0.749, 0.799, 0.955, 0.816], 0.002),
        "random": ([0.813, 0.769, 0.954, 0.788], 0.005),
        "cofirank": ([0.91, 0.802, 0.96, 0.84], 0.015),
        "landmarks": ([0.88, 0.795, 0.92, 0.83], 0.015),
    }
    for strategy, (values, tolerance) in expected.items():
        assert table[strategy].tolist() == pytest.approx(values, abs=tolerance)
    assert "(0.802 ± 0.117)" in answer.out
    assert (tmp_path / "figure1.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_needs_no_argument(cli):
    answer = cli("evaluate", "--json")
    summary = {row["strategy"]: row["regret"] for row in json.loads(answer.out)["summary"]}
    assert summary["auto"] < summary["random"] / 2


def test_evaluate_writes_curves_whose_names_stay_text(cli, results, tmp_path):
    curves, plot = tmp_path / "new" / "curves.csv", tmp_path / "plot.svg"
    answer = cli("evaluate", results, "--maximize", "--curves", curves, "--plot", plot)
    assert "4 datasets and 3 algorithms" in answer.out
    table = pd.read_csv(curves)
    assert {"'=1+1", "svm(C=1)"} <= set(table.algorithm)
    assert "'-d4" in set(table.dataset)
    assert "<svg" in plot.read_text()


def test_evaluate_never_writes_over_the_history(cli, results):
    assert cli("evaluate", results, "--maximize", "--curves", results).status == 1
    assert results.read_text() == RESULTS


def test_recommend(cli, results):
    answer = json.loads(
        cli("recommend", results, "--maximize", "--seen", "=1+1=0.5@3", "--json").out
    )
    assert answer["next"] == ["svm(C=1)"]
    assert answer["best"] == {"algorithm": "=1+1", "score": 0.5}
    assert answer["ranking"][0]["seconds"] == pytest.approx(3, rel=0.01)

    text = cli("recommend", results, "--minimize", "--failed", "svm(C=1)", "--batch", 5).out
    assert text.splitlines()[:3] == [r"Run next: [red]\x1b[2J", "Run next: =1+1", ""]


def test_a_score_outside_the_candidates_teaches_and_is_not_the_best(cli, tmp_path):
    scores = {"big": [0.8, 0.82, 0.2, 0.22], "s1": [0.9, 0.9, 0.1, 0.1], "s2": [0.7, 0.7, 0.3, 0.3]}
    history = History(scores, "maximize")
    history.save(tmp_path / "past.csv")
    for score, pick in ((0.93, "s1"), (0.2, "s2")):
        options = ["--candidates", "s1", "s2", "--seen", f"big={score}", "--json"]
        answer = json.loads(cli("recommend", tmp_path / "past.csv", *options).out)
        assert (answer["next"], answer["best"]) == ([pick], None)
        search = Search(history, candidates=["s1", "s2"])
        search.ranking()
        search.tell("big", score)
        assert (search.ask(), search.best) == (pick, None)
        search.tell(pick, 0.1)
        assert search.best.algorithm == pick


@pytest.mark.parametrize("typed", ["0.91", " 0,91", "91%", "0.91 ± 0.02"])
def test_a_score_may_be_typed_as_in_a_file(cli, results, typed):
    answer = cli("recommend", results, "--maximize", "--seen", f"svm(C=1)={typed}", "--json")
    assert json.loads(answer.out)["best"]["score"] == 0.91


def test_a_missing_file_is_named(cli):
    answer = cli("evaluate", "absent.csv", "--maximize")
    assert answer.err == "activmetal: error: absent.csv: No such file or directory\n"


def test_recommend_names_numbered_columns(cli, tmp_path):
    (tmp_path / "scores.data").write_text(".1 .2 .3\n.15 .3 .4\n0 .25 .5\n")
    answer = cli("recommend", tmp_path / "scores.data", "--maximize", "--seen", "2=1", "1=0")
    assert answer.out.startswith("Run next: 0\nBest so far: 2, with 1\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend", "--maximize", "--seen", "SVM(c=1)=1"], "did you mean 'svm(C=1)'"),
        (["recommend", "--maximize", "--seen", "svm"], "NAME=SCORE"),
        (["recommend", "--maximize", "--seen", "=1+1=nan"], "finite"),
        (["recommend", "--maximize", "--seen", "=1+1=1", "=1+1=2"], "already"),
        (["recommend", "--maximize", "--strategy", "best"], "unknown strategy"),
        (["recommend", "--maximize", "--seed", "-1"], "seed"),
        (["recommend", "--maximize", "--seen", "=1+1=high"], "'=1+1=high'"),
        (["recommend"], "--maximize"),
        (["evaluate", "--maximize", "--plot", "plot.txt"], ".png"),
        (["evaluate", "--maximize", "--groups", "("], "regular expression"),
        (["evaluate", "--maximize", "--cost", "seconds"], "with seconds"),
        (["evaluate", "--maximize", "--jobs", "two"], "--jobs"),
    ],
)
def test_a_mistake_gets_one_line(cli, results, arguments, message):
    answer = cli(arguments[0], results, *arguments[1:])
    assert answer.status != 0
    assert (answer.out, answer.err.count("\n")) == ("", 1)
    assert message in answer.err


def test_help_lists_every_command_without_loading_numpy():
    command = [sys.executable, "-X", "importtime", "-m", "activmetal", "--help"]
    answer = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in answer.stdout for name in COMMANDS)
    assert "numpy" not in answer.stderr
