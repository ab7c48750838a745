import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from activmetal import History, inspect_history, leave_one_out, make_artificial
from activmetal.evaluation import trial
from activmetal.evaluation.contents import singular_values

FLAWED = """\
dataset,$x^$,[red],twin,never,n_rows
a,0.5,0.25,0.25,,150
b,0.5,0.25,0.25,,178
\x1b[2Jc,0.1,0.1,0.1,,214
d,0.3,,,,99
"""


def test_it_shows_what_was_read(cli, write):
    result = cli("inspect", write(FLAWED), "--minimize", "--ignore", "n_rows", "--json")
    report = json.loads(result.out)
    assert report["algorithms"] == ["$x^$", "[red]", "twin", "never"]
    assert (report["direction"], report["scores"], report["holes"]) == ("minimize", 10, 6)
    assert report["best_medians"][-1] == "$x^$"
    assert report["duplicate_datasets"] == [["a", "b"]]
    assert report["duplicate_algorithms"] == [["[red]", "twin"]]
    assert report["empty_algorithms"] == ["never"]
    assert report["constant_datasets"] == ["\x1b[2Jc"]
    assert report["against_random"] is None


def test_names_stay_text(cli, write, tmp_path):
    plot = tmp_path / "map.svg"
    result = cli("inspect", write(FLAWED), "--maximize", "--ignore", "n_rows", "--plot", plot)
    assert "$x^$, [red]" in result.out
    assert "\x1b" not in result.out
    assert "[red]" in plot.read_text()


@pytest.mark.parametrize("scores", [[[1.0]], [[1, 1], [1, 1]], [[1e300, -1e300, 0]], [[1], [2]]])
def test_tiny_histories(scores, cli, tmp_path):
    History(scores, "maximize").save(tmp_path / "a.csv")
    result = cli("inspect", tmp_path / "a.csv", "--plot", tmp_path / "a.svg")
    assert "too few datasets to tell" in result.out


def test_an_empty_history(cli, tmp_path):
    History([], "maximize").save(tmp_path / "a.csv")
    assert cli("inspect", tmp_path / "a.csv").status == 0
    assert "nothing to draw" in cli("inspect", tmp_path / "a.csv", "--plot", tmp_path / "a.png").err


def test_structure_beats_random_search_and_repeated_noise_does_not():
    assert inspect_history(make_artificial()).verdict == "better"
    noise = np.random.default_rng(0).normal(size=(30, 25))
    result = inspect_history(History(np.vstack([noise, noise]), "maximize"))
    assert result.against_random.datasets == 30
    assert result.verdict != "better"


def test_singular_values():
    scores = make_artificial().scores.to_numpy()
    expected = np.linalg.svd((scores - scores.mean()) / scores.std(), compute_uv=False)
    np.testing.assert_allclose(singular_values(make_artificial()), expected, atol=1e-9)


def test_a_wild_score_does_not_hide_the_rank():
    scores = np.random.default_rng(0).random((30, 20))
    scores[0, 0] = -1e14
    values = singular_values(History(scores, "maximize"))
    assert values[5] > 0.4 * values[0]


def test_a_large_history_is_sampled():
    history = History(np.random.default_rng(0).random((600, 800)), "maximize")
    assert trial.sample(history).scores.shape == trial.SAMPLE_SHAPE


def test_reading_options(cli, write):
    runs = pd.DataFrame(
        {"d": list("aabbc"), "m": list("xyxyx"), "part": ["test"] * 4 + ["train"], "s": 0.5, "t": 2}
    )
    result = cli(
        *("inspect", write(runs.to_csv()), "--maximize", "--dataset", "d", "--algorithm", "m"),
        *("--score", "s", "--seconds", "t", "--where", "part=test", "--without", "a", "--json"),
    )
    report = json.loads(result.out)
    assert (report["datasets"], report["scores_with_seconds"]) == (["b"], 2)


def test_numbered_rows_can_be_left_out(cli, write):
    result = cli("inspect", write("0.5 0.2\n0.1 0.3"), "--maximize", "--without", "0", "--json")
    assert json.loads(result.out)["datasets"] == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["results.csv"], "--maximize"),
        (["results.csv", "--maximize", "--without", "irs"], "did you mean 'iris'"),
        (["results.csv", "--maximize", "--where", "x"], "COLUMN=VALUE"),
        (["absent.csv", "--maximize"], "absent.csv"),
        (["statlg"], "did you mean 'statlog'"),
        (["statlog", "--transpose"], "--transpose is for reading a file"),
    ],
)
def test_mistakes_get_one_line(arguments, message, cli, write, monkeypatch):
    monkeypatch.chdir(write("dataset,svm\niris,0.5").parent)
    result = cli("inspect", *arguments)
    assert result.status != 0
    assert message in result.err
    assert result.err.count("\n") == 1


def tuned_apart(datasets, trials):
    """Each dataset has its own values of x, and all have their optimum at 0.3."""
    x = np.random.default_rng(0).random(datasets * trials)
    dataset = np.arange(datasets).repeat(trials)
    score = 0.9 - dataset / 100 - (x - 0.3) ** 2
    status = np.where(x > 0.97, "FAILED", "FINISHED")
    return pd.DataFrame({"dataset": dataset, "x": x, "acc": score, "status": status})


def test_a_log_whose_datasets_share_an_optimum_helps(cli, write, tmp_path):
    runs = tuned_apart(28, 8)
    file = write(runs.assign(rows=100 + runs.dataset).to_csv(index=False))
    arguments = ("inspect", file, "--maximize", "--score", "acc", "--dataset", "dataset")
    out = cli(*arguments, "--params", "x", "--features", "rows", "--plot", tmp_path / "a.svg").out
    lines = {line[:22].strip(): line[22:] for line in out.splitlines()}
    assert lines["helps a search"] == "yes"
    assert lines["space"].startswith(f"x: {runs.x.min():.6g} to ")
    assert lines["failures"].startswith(f"{sum(runs.x > 0.97)} (")
    assert lines["features"].startswith("1: rows (28)")
    assert "percentile" in (tmp_path / "a.svg").read_text()
    assert "a replay cannot tell" in cli(*arguments, "--algorithm", "x", "--ignore", "rows").out


def test_beating_random_search_is_not_yet_helping():
    result = inspect_history(make_artificial(3, 4))
    better, level = (trial.Trial(20, 20, 0.1, 0.3, -0.3, high) for high in (-0.1, 0.1))
    assert replace(result, against_random=better, against_no_history=level).verdict == "unclear"


def test_the_baseline_of_a_log_is_the_search_without_a_history():
    runs = tuned_apart(3, 12)
    runs = runs.assign(algorithm=[{"x": x} for x in runs.x], score=runs.acc)
    log = History.from_runs(runs, "maximize")
    alone = leave_one_out(log, ["auto"], past=History([], "maximize"), max_evals=20)
    baseline = inspect_history(log).against_no_history.baseline_regret
    assert baseline == pytest.approx(alone.summary().regret.item())


def test_a_large_log_is_sampled():
    runs = tuned_apart(60, 120)
    runs = runs.assign(algorithm=[{"x": x} for x in runs.x], score=runs.acc)
    part = trial.sample(History.from_runs(runs, "maximize"))
    assert np.bincount(part.arrays.row).tolist() == [100] * 40
