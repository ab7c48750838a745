import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from activmetal import History, read_history
from activmetal.runners.command import read_score
from activmetal.runners.run import RunFailed

SCRIPT = """
echo "$1" >> calls.log
echo "training $1"; echo "a warning" >&2
[ -e "hang-$1" ] && { echo $$ > pid; exec sleep 600; }
[ "$1" = b ] && { echo "out of memory" >&2; exit 3; }
ls "images" > /dev/null
echo "$(( $(cat data.txt) + $(printf %d "'$1") + ${SHIFT:-0} ))"; echo
"""
TRAIN = ("--", "sh", "train.sh", "{algorithm}")
RUN = ("run", "past.csv", "--maximize", "--strategy", "median")


@pytest.fixture(autouse=True)
def project(history, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    history.scores.rename(index="d{}".format).to_csv("past.csv")
    Path("train.sh").write_text(SCRIPT)
    Path("data.txt").write_text("0")
    Path("calls.log").touch()
    Path("images").mkdir()


@pytest.fixture
def run(cli):
    def call(*options, command=TRAIN):
        result = cli(*RUN, "--json", *options, *command)
        assert result.status == 0, result.err
        return json.loads(result.out) | {"err": result.err}

    return call


def calls():
    return "".join(Path("calls.log").read_text().split())


def test_it_ends_with_the_best_and_the_cost_and_keeps_all_output(cli):
    result = cli(*RUN, "--max-evals", 3, *TRAIN)
    *table, best, spent = result.out.splitlines()
    assert (result.status, best) == (0, "best: c, with score 99.0")
    assert spent.startswith("spent: 3 of 8 evaluations (1 failed), ")
    assert table[3].endswith("exited with status 3: out of memory")
    (output,) = Path().glob("activmetal-runs/*/journal-output")
    assert (output / "a.out").read_text() == "training a\n97\n\n"
    assert (output / "b.err").read_text() == "a warning\nout of memory\n"


def test_the_same_command_resumes_and_says_so(run):
    run("--max-evals", 3)
    Path("data.txt").write_text("0")  # Saved again, but no different.
    result = run("--max-evals", 5, "--jobs", 2, "--quiet")
    assert (result["resumed"], result["evaluations"], sorted(calls())) == (3, 5, list("abcde"))
    assert result["err"].startswith("resuming")
    assert run("--max-evals", 1, "--fresh")["resumed"] == 0
    assert run("--max-evals", 1)["resumed"] == 1


@pytest.mark.parametrize("change", ["data.txt", "train.sh", "images", "$SHIFT"])
def test_changed_inputs_make_a_new_search(run, monkeypatch, change):
    first = run("--max-evals", 1)
    if change == "$SHIFT":
        monkeypatch.setenv("SHIFT", "5")
    else:
        with Path("images/new.png" if change == "images" else change).open("a") as file:
            file.write("\n")
    second = run("--max-evals", 1)
    assert (second["resumed"], calls()) == (0, "aa")
    assert f"{change} changed" in second["err"]
    assert run("--max-evals", 1, "--resume", first["journal"])["resumed"] == 1


def test_another_command_gets_no_results_of_this_one(run, cli):
    journal = run("--max-evals", 1)["journal"]
    assert run("--max-evals", 1, command=(*TRAIN, "wine"))["resumed"] == 0
    result = cli(*RUN, "--journal", journal, *TRAIN, "wine")
    assert result.status == 1
    assert "another search" in result.err
    assert "--resume" in result.err


def test_a_search_that_only_failed_starts_over(run, cli):
    result = cli(*RUN, "--candidates", "b", "--quiet", *TRAIN)
    assert result.status == 1
    assert result.err.endswith("'b': exited with status 3: out of memory\n")
    cli(*RUN, "--candidates", "b", "--quiet", *TRAIN)
    assert calls() == "bb"


def test_names_reach_the_program_whole_and_never_a_shell(cli):
    names = ["x; touch hacked", "$(touch hacked)", "../up", "{'C': 1}", "Größe", "größe", "y" * 300]
    History({name: [1.0] for name in names}, "maximize").save("odd.csv")
    script = 'printf "%s\\n" "$2" >> calls.log; [ "$1" = -- ] && echo 1'
    result = cli("run", "odd.csv", "--", "sh", "-c", script, "sh", "--", "--name={algorithm}")
    assert result.status == 0
    assert sorted(Path("calls.log").read_text().splitlines()) == sorted(
        f"--name={n}" for n in names
    )
    assert len({file.name.lower() for file in Path().glob("*/*/journal-output/*.out")}) == 7
    assert "as code" in cli("run", "odd.csv", "--", "bash", "-ec", "echo {algorithm}").err
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "sh", "train.sh"], "lacks {algorithm}"),
        (["--", "no-such-program", "{algorithm}"], "cannot run 'no-such-program'"),
        (["--", "train.sh", "{algorithm}"], "its interpreter"),
        (["--", "sh train.sh {algorithm}"], "separate words"),
        (["--resume", "nothing", *TRAIN], "no journal"),
        (["--add-row", "mine", *TRAIN], "go together"),
        (["--add-row", "mine", "--save-to", "past.csv", *TRAIN], "would be replaced"),
        (["--add-row", "mine", "--save-to", "mine.doc", *TRAIN], "cannot save"),
        (["--add-row", "d0", "--save-to", "mine.csv", *TRAIN], "already has"),
    ],
)
def test_mistakes_are_refused_before_any_run(cli, arguments, message):
    result = cli(*RUN, *arguments)
    assert (result.status, calls(), result.err.count("\n")) == (1, "", 1)
    assert message in result.err


def test_searches_accumulate_in_a_saved_history(run):
    for evals in (1, 3):
        run("--max-evals", evals, "--add-row", "one", "--save-to", "all.csv")
    Path("data.txt").write_text("100")
    run("--max-evals", 1, "--add-row", "two", "--save-to", "all.csv")
    scores = read_history("all.csv").scores
    assert len(scores) == 11
    assert scores.loc["one"].dropna().to_dict() == {"a": 97, "c": 99}
    assert scores.loc["two"].dropna().to_dict() == {"a": 197}


def test_ctrl_c_stops_the_program_and_leaves_the_search_resumable(run, until, alive):
    Path("hang-d").touch()
    command = [sys.executable, "-m", "activmetal", *RUN, *TRAIN]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            until(lambda: Path("pid").exists() and Path("pid").read_text())
        finally:
            os.killpg(process.pid, signal.SIGINT)
        assert "the same command resumes" in process.stderr.read()
    assert process.returncode == 130
    assert not alive(Path("pid").read_text())
    Path("hang-d").unlink()
    assert (run()["failed"], calls()) == (1, "abcddefgh")


@pytest.mark.parametrize("line", ["0.5", "+.5", "5e-1", "accuracy: 0.5", "val_f1=0.5", "R2 = .5"])
def test_a_score_may_have_a_label(line):
    assert read_score(line) == 0.5


@pytest.mark.parametrize("line", ["", "nan", "done", "epoch 10", "0,5", "loss=1 acc=2", "12:30"])
def test_anything_else_is_no_score(line):
    with pytest.raises(RunFailed, match="must be the score"):
        read_score(line)
