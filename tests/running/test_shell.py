import json
import os
import signal
import sys
import time
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from activmetal import (
    Configuration,
    History,
    InputError,
    Journal,
    Search,
    read_costs,
    read_history,
    read_space,
)
from activmetal.runners.template import Template

SPACE = (
    "- {model: svm, C: {low: 1e-3, high: 1e3, log: true}}\n- {model: net, layers: [[8, 8], [4]]}\n"
)


@pytest.fixture
def past(history, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history.save("past.csv")
    Path("space.yaml").write_text(SPACE)
    return "past.csv"


def state(cli):
    return json.loads(cli("recommend", "--journal", "j", "--json").out)


def test_ask_and_tell(cli, past):
    def ask(*more):
        return cli("ask", past, "--journal", "j", "--strategy", "median", *more)

    assert [ask().out, ask("--job", 17).out, ask().out, ask().out] == ["a\n", "b\n", "c\n", "d\n"]
    assert cli("tell", "--journal", "j", "a", "-1e-3", "--seconds", 5).status == 0
    assert cli("tell", "--journal", "j", "c", "--failed", "out of memory").status == 0
    assert cli("tell", "--journal", "j", "d", "--cancel").status == 0
    assert state(cli)["finished"] == [
        {"algorithm": "a", "score": -0.001, "seconds": 5, "cause": None},
        {"algorithm": "c", "score": None, "seconds": None, "cause": "out of memory"},
    ]
    assert [(ask["algorithm"], ask["job"]) for ask in state(cli)["pending"]] == [("b", "17")]
    before = Path("j").read_bytes()
    shown = cli("recommend", past, "--journal", "j", "--strategy", "median", "--seen", "h=-9").out
    assert "Run next: d" in shown
    assert "job 17: b" in shown
    assert Path("j").read_bytes() == before
    cli("tell", "--journal", "j", "c", "--cancel")
    assert [ask().out.strip() for _ in range(6)] == list("cdefgh")
    assert (ask().status, ask().out) == (3, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tell", "--journal", "j", "A", "1"], "did you mean 'a'"),
        (["tell", "--journal", "j", "b"], "one of a SCORE"),
        (["tell", "--journal", "j", "b", "high"], "'high'"),
        (["tell", "--journal", "j", "b", "nan"], "finite"),
        (["tell", "--journal", "j", "a", "2"], "already has a result"),
        (["tell", "--journal", "k", "a", "1"], "no journal"),
        (["recommend", "past.csv", "--journal", "k"], "no journal"),
        (["ask", "--journal", "k"], "give a HISTORY"),
        (["ask", "--journal", "k", "--space", "space.yaml"], "--maximize"),
        (["ask", "past.csv", "--journal", "k", "--cost", "price"], "--cost takes"),
    ],
)
def test_a_mistake_changes_nothing(cli, past, history, arguments, message):
    Search(history, journal="j").tell("a", 1)
    before = Path("j").read_bytes()
    answer = cli(*arguments)
    assert (answer.status, answer.out) == (1, "")
    assert message in answer.err
    assert Path("j").read_bytes() == before
    assert not Path("k").exists()


def test_a_configuration_goes_out_and_comes_back_as_json(cli, past):
    picks = [
        cli("ask", "--space", "space.yaml", "--minimize", "--journal", "j").out for _ in range(4)
    ]
    assert len(set(picks)) == 4
    for score, pick in enumerate(picks):
        reordered = json.dumps(dict(reversed(json.loads(pick).items())))
        assert cli("tell", "--journal", "j", reordered, score).status == 0
    assert state(cli)["best"] == {"algorithm": json.loads(picks[0]), "score": 0}
    assert state(cli)["pending"] == []
    assert "unknown parameter" in cli("tell", "--journal", "j", '{"modle": "svm"}', 1).err


def test_shared_searches_learn_from_one_another(history, tmp_path):
    one, two = (
        Search(history, "median", journal=Journal(tmp_path / "j", shared=True)) for _ in "12"
    )
    assert [one.ask(), two.ask(), one.ask()] == ["a", "b", "c"]
    two.fail("a")
    one.reopen("a")
    two.tell("a", 1)
    one.cancel("b")
    assert (two.ask(), one.best.algorithm) == ("b", "a")
    assert Search(history, "median", journal=tmp_path / "j").ask() == "d"


def test_format_2_with_asks_and_configurations_stays_readable():
    path = Path(__file__).with_name("journal-format-2-shared.jsonl")
    search = Search.from_journal(path, shared=False)
    assert repr(search.best.algorithm) == "{'C': 3.0, 'layers': (8, 8), 'depth': None}"
    assert search.asks == {
        Configuration({"C": 3}): {"asked": "2027-01-04T12:00:00+00:00", "job": "17"}
    }


def work(path, told):
    history = History(np.random.default_rng(0).random((5, 400)), "maximize")
    while (pick := Search(history, "median", journal=Journal(path, shared=True)).ask()) is not None:
        Search.from_journal(path).tell(pick, pick)
        os.write(told, b"%d " % pick)


def test_many_at_once_repeat_nothing_and_lose_nothing_when_killed(tmp_path, until):
    path, told = tmp_path / "j", tmp_path / "told"
    with told.open("ab") as file:
        shells = [
            get_context("fork").Process(target=work, args=(path, file.fileno())) for _ in range(8)
        ]
        for shell in shells:
            shell.start()
    for count, shell in enumerate(shells, 1):
        until(lambda count=count: len(told.read_text().split()) >= 4 * count)
        time.sleep(0.001 * count)
        shell.kill()
        shell.join()
        assert shell.exitcode == -signal.SIGKILL
    asked = [line["algorithm"] for line in Journal(path).read() if line.get("event") == "ask"]
    assert len(asked) == len(set(asked))
    kept = {run.algorithm: run.score for run in Search.from_journal(path).runs}
    assert all(kept[pick] == pick for pick in map(int, told.read_text().split()))


def test_run_fills_in_parameters_and_leaves_out_the_inactive(cli, past):
    program = "import sys; print(sys.argv[1:], file=open('calls', 'a')); print(len(sys.argv))"
    answer = cli(
        *("run", "--space", "space.yaml", "--maximize", "--max-evals", 4, "--json"),
        *("--add-row", "new", "--save-to", "log.csv", "--"),
        *(sys.executable, "-c", program, "{model}", "--C", "{C}", "--layers={layers}", "{config}"),
    )
    runs = [run["algorithm"] for run in json.loads(answer.out)["runs"]]
    for each, call in zip(runs, Path("calls").read_text().splitlines(), strict=True):
        options = ["--C", str(each["C"])] if "C" in each else [f"--layers={each['layers']}"]
        assert call == str([each["model"], *options, json.dumps(each)])
    assert read_history("log.csv").algorithms.tolist() == runs


def test_what_the_command_does_not_pass_is_not_tuned(cli, past):
    log = [("x", {"lr": lr, "depth": depth}, lr) for lr, depth in ((1, 2), (3, 5))]
    History.from_runs(
        pd.DataFrame(log, columns=["dataset", "algorithm", "score"]), "maximize"
    ).save("log.csv")
    answer = cli("run", "log.csv", "--json", "--", "echo", "{lr}")
    assert json.loads(answer.out)["best"] == {"algorithm": {"lr": 3}, "score": 3}
    assert "does not pass them: depth" in answer.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["echo", "--lr", "{rate}"], "no parameter 'rate'"),
        (["echo", "{gamma}"], "'gamma' is not always active"),
        (["echo"], "lacks {config}"),
        (["sh", "-c", "echo {kernel}"], "would read 'a; b' as code"),
        (["sh", "-c", "echo {config}"], "as code"),
    ],
)
def test_a_command_that_cannot_work_is_refused(command, message):
    with pytest.raises(InputError, match=message):
        Template.checked(command, {}, [{"kernel": ["rbf"], "gamma": []}, {"kernel": ["a; b"]}])


def test_a_value_stays_text():
    template = Template.checked(["echo", "{a}{b}", "{x: 1}"], {}, [{"a": [], "b": []}])
    assert template.fill(Configuration({"a": "{b}", "b": None})) == ["echo", "{b}None", "{x: 1}"]


def test_a_space_reads_alike_in_each_format(tmp_path):
    files = {
        "a.json": '{"C": {"low": 1e-3, "high": 10, "log": true}, "k": ["a", 2]}',
        "a.yml": "C: {low: 1e-3, high: 10, log: true}\r\nk: [a, 2]",
        "a.toml": 'C = {low = 1e-3, high = 10, log = true}\nk = ["a", 2]',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8-sig")
        assert read_space(tmp_path / name).describe() == [
            {"C": "0.001 to 10 (log scale)", "k": "'a', 2"}
        ]
        (tmp_path / name).write_text(text.replace("]", ""))
        with pytest.raises(InputError, match=name):
            read_space(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    ["a,0.5\n007,2\n", "model;price\na;0,5\n\n007;2\n", "Prices\n\nname\tUSD\na\t0.5\n007\t2"],
)
def test_costs_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "costs.csv").write_text(text)
    assert read_costs(tmp_path / "costs.csv") == {"a": 0.5, "007": 2}


def test_a_file_of_costs_changes_the_pick(cli, past):
    Path("costs.csv").write_text("a,1e9\n" + "".join(f"{name},1\n" for name in "bcdefgh"))
    assert cli("recommend", past).out.startswith("Run next: a")
    assert cli("recommend", past, "--cost", "costs.csv").out.startswith("Run next: b")
