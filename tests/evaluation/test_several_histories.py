import json
import sys

import numpy as np
import pandas as pd
import pytest

from activmetal.evaluation import load_strategy

FAST = ("--strategies", "random", "median")
MINE = """
import numpy as np

class Last:
    def start(self, task):
        return lambda progress: np.arange(len(task.candidates))

class Needs(Last):
    def __init__(self, option): ...

made = Needs(1)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    generator = np.random.default_rng(0)
    for name, rows in (("up", 7), ("down", 5)):
        scores = pd.DataFrame(generator.random((rows, 4)) + np.arange(4), columns=list("abcd"))
        scores.add_prefix(name, axis=0).to_csv(tmp_path / f"{name}.csv")
    (tmp_path / "own_strategies.py").write_text(MINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("own_strategies", None)


def test_several_files_are_one_history_unless_told_otherwise(cli):
    arguments = ("evaluate", "up.csv", "down.csv", "--maximize", *FAST)
    parts, apart = cli(*arguments), cli(*arguments, "--separate")
    assert "12 datasets and 4 algorithms" in parts.out
    assert "--separate" in parts.err
    assert "Wilcoxon" not in parts.out
    assert "12 datasets of 2 histories" in apart.out


def test_each_history_has_its_own_direction_and_all_share_the_rest(cli):
    answer = cli(
        *("evaluate", "up.csv", "--maximize", "--without", "up0", "--json", "--seeds", 2),
        *("--and", "down.csv", "--minimize", "--name", "errors", "--unit", "history"),
        *("--strategies", "random", "own_strategies:Last"),
    )
    report = json.loads(answer.out)
    assert (report["datasets"], report["observations"], report["seeds"]) == (11, 2, [0, 1])
    last = {row["history"]: row["Last"] for row in report["by_history"]}
    assert last["up"] == 0
    assert last["errors"] > 0.5


def test_the_files_for_a_paper(cli, tmp_path):
    answer = cli(
        *(
            "evaluate",
            "up.csv",
            "--maximize",
            "--name",
            "=50%_$",
            "--and",
            "down.csv",
            "--minimize",
        ),
        *(
            *FAST,
            "--tables",
            "out",
            "--diagram",
            "ranks.svg",
            "--plot",
            "p.svg",
            "--curves",
            "c.csv",
        ),
    )
    assert answer.status == 0
    assert len(list((tmp_path / "out").iterdir())) == 12
    assert r"=50\%\_\$ &" in (tmp_path / "out" / "by_history.tex").read_text()
    assert set(pd.read_csv("c.csv").history) == {"'=50%_$", "down"}
    assert pd.read_csv("out/tests.csv").p.item() == pytest.approx(2 / 2**12)
    assert "12 observations" in (tmp_path / "ranks.svg").read_text()
    assert "confidence bands" in (tmp_path / "p.svg").read_text()


def test_a_strategy_may_be_an_object_in_a_file(tmp_path):
    strategy = load_strategy(f"{tmp_path / 'own_strategies.py'}:made")
    assert type(strategy).__name__ == "Needs"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strategies absent:Last", "No module named 'absent'"),
        ("--strategies own_strategies:First", "no attribute 'First'"),
        ("--strategies own_strategies:Needs", "make one in the module"),
        ("--strategies own_strategies:np", "start(task)"),
        ("--strategies auto auto", "same name"),
        ("--and", "between two histories"),
        ("--and down.csv", "--minimize"),
        ("--and up.csv --minimize", "--name"),
        ("--and down.csv --minimize --curves up.csv", "the history itself"),
        ("--tables down.csv", "takes a folder"),
        ("--diagram ranks.txt", ".png"),
        ("--seeds 0", "at least 1"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, message):
    answer = cli("evaluate", "up.csv", "--maximize", *arguments.split())
    assert (answer.status, answer.out, answer.err.count("\n")) == (1, "", 1)
    assert message in answer.err
