import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from activmetal import History, Search, read_history
from activmetal.runners.command import Command, read_score
from activmetal.runners.run import RunFailed, SetupError
from activmetal.search.command import ROUNDS, command_journal, command_template, run_command
from activmetal.search.rows import add_row

SCRIPT = """
echo "$1" >> calls.log
echo "training $1"; echo "a warning" >&2
[ -e "hang-$1" ] && { echo $$ > pid; exec sleep 600; }
[ "$1" = b ] && { echo "out of memory" >&2; exit 3; }
[ -e outage ] && [ "$1" != a ] && { echo "no route to $2 as $TOKEN" >&2; exit 1; }
echo "$(( $(cat data.txt) + $(printf %d "'$1") ))"; echo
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
    monkeypatch.setattr("activmetal.search.command.ROUNDS", 1)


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


def test_an_old_score_comes_back_only_when_asked_for(run, cli):
    run("--max-evals", 1)
    Path("data.txt").write_text("100")
    second = run("--max-evals", 3)
    assert (second["resumed"], second["best"]["score"], calls()) == (0, 199, "aabc")
    assert cli(*RUN, "--strategy", "typo", *TRAIN).status == 1
    third = run("--max-evals", 5, "--jobs", 2, "--quiet", "--resume")
    assert (third["resumed"], third["evaluations"], third["journal"]) == (3, 5, second["journal"])
    assert third["err"].startswith("resuming")


def test_a_requeued_job_resumes_from_the_journal_that_it_names(run, monkeypatch):
    for job in (1, 2):
        monkeypatch.setenv("SLURM_JOB_ID", str(job))
        assert run("--max-evals", job, "--journal", "job.jsonl")["resumed"] == job - 1
    assert calls() == "ab"


def test_a_journal_of_the_first_release_resumes(run, cli):
    for option in ("--journal", "--resume"):
        shutil.copy(Path(__file__).with_name("journal-format-1-command.jsonl"), "old.jsonl")
        assert cli(*RUN, "--journal", "old.jsonl", *TRAIN, "wine").status == 1
        result = run(option, "old.jsonl", "--max-evals", 3, "--timeout", 60)
        assert (result["resumed"], result["failed"], result["best"]["score"]) == (3, 1, 99)
    assert calls() == "cc"  # It had timed out after 0.5 s.


def test_an_outage_uses_nothing_up_and_no_secret_is_stored(run, cli, monkeypatch):
    command = (*TRAIN, "postgres://me:hunter2@db/x")
    monkeypatch.setenv("TOKEN", "hunter3")
    Path("outage").touch()
    result = cli(*RUN, *command)
    assert (result.status, calls()) == (1, "abcdefg")
    assert "6 runs in a row failed at once" in result.err
    assert cli(*RUN, *command).err.endswith("--fresh to start over\n")
    (output,) = Path().glob("activmetal-runs/*/journal-output")
    assert output.stat().st_mode & 0o077 == 0
    ours = [file for file in Path("activmetal-runs").rglob("*") if file.parent != output]
    assert not any("hunter" in file.read_text() for file in ours if file.is_file())
    Path("outage").unlink()
    result = run("--resume", command=command)
    assert (result["best"]["algorithm"], result["evaluations"], result["failed"]) == ("h", 8, 1)


def test_fresh_passes_over_an_unfinished_search(run, cli):
    Path("outage").touch()
    assert cli(*RUN, *TRAIN).status == 1
    assert run("--max-evals", 1, "--fresh")["resumed"] == 0
    assert run("--max-evals", 1)["resumed"] == 0


def test_one_command_has_another_digest_in_each_journal():
    one, two = (command_journal(["train"], name).subject["command"] for name in "xy")
    assert one != two


def test_output_that_cannot_be_written_is_our_error(run, cli):
    Path("j-output").touch()
    result = cli(*RUN, "--journal", "j.jsonl", *TRAIN)
    assert (result.status, calls()) == (1, "")
    assert "cannot write the output" in result.err
    Path("j-output").unlink()
    assert run("--journal", "j.jsonl", "--max-evals", 1)["best"]["algorithm"] == "a"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_so_is_a_disk_that_fills_up(history):
    Path("a.out").symlink_to("/dev/full")
    search = Search(history, "median")
    with pytest.raises(SetupError, match="No space"):
        search.run(Command(command_template(list(TRAIN[1:]), history, None, None), Path()))
    assert (search.runs, search.pending) == ((), ())


def test_python_can_do_what_the_command_does(history):
    command = list(TRAIN[1:])
    search = Search(history, "median", journal=command_journal(command))
    assert run_command(search, command, max_evals=3).score == 99
    add_row(search, "mine", "all.csv")
    assert read_history("all.csv").scores.loc["mine", "c"] == 99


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
        (["--resume", *TRAIN], "has no search"),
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
    for evals in (1, 2, 3):
        run("--max-evals", evals, "--journal", "j", "--add-row", "one", "--save-to", "all.csv")
    Path("data.txt").write_text("100")
    run("--max-evals", 1, "--add-row", "two", "--save-to", "all.csv")
    scores = read_history("all.csv").scores
    assert len(scores) == 11
    assert scores.loc["one"].dropna().to_dict() == {"a": 97, "c": 99}
    assert scores.loc["two"].dropna().to_dict() == {"a": 197}


def test_ctrl_c_stops_the_program_and_leaves_the_search_unfinished(
    run, cli, until, alive, monkeypatch
):
    monkeypatch.setattr("activmetal.search.command.ROUNDS", ROUNDS)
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
        assert "use --resume" in process.stderr.read()
    assert process.returncode == 130
    assert not alive(Path("pid").read_text())
    Path("hang-d").unlink()
    refused = cli(*RUN, *TRAIN)
    assert (refused.status, calls()) == (1, "abcd")
    assert "--resume" in refused.err
    assert "--fresh" in refused.err
    assert (run("--resume")["failed"], calls()) == (1, "abcddefgh")
    assert run("--max-evals", 1)["resumed"] == 0


@pytest.mark.parametrize("line", ["0.5", "+.5", "5e-1", "accuracy: 0.5", "val_f1=0.5", "R2 = .5"])
def test_a_score_may_have_a_label(line):
    assert read_score(line) == 0.5


@pytest.mark.parametrize("line", ["", "nan", "done", "epoch 10", "0,5", "loss=1 acc=2", "12:30"])
def test_anything_else_is_no_score(line):
    with pytest.raises(RunFailed, match="must be the score"):
        read_score(line)
