"""Each published folder reads to the values of its clean counterpart."""

from ast import literal_eval

import numpy as np
import pandas as pd
import pytest

from activmetal import InputError, load_history, read_history


@pytest.fixture
def suite(data):
    def read(name, file="scores.csv"):
        return pd.read_csv(data / "suite" / name / file, index_col=0, dtype={0: str})

    return read


@pytest.fixture
def published(data):
    return data / "published"


def assert_same(ours, theirs, rtol=1e-12):
    """The suite drops duplicate rows, and may order the others differently."""
    assert set(ours.columns) == set(theirs.columns)
    assert len(ours.drop_duplicates()) == len(theirs)
    np.testing.assert_allclose(ours.loc[theirs.index, theirs.columns], theirs, rtol=rtol)


@pytest.mark.parametrize(
    ("name", "direction"),
    [
        ("artificial", "maximize"),
        ("statlog", "minimize"),
        ("openml", "maximize"),
        ("automl", "maximize"),
        ("oboe", "minimize"),
    ],
)
def test_named_histories(name, direction, published, suite, monkeypatch):
    monkeypatch.setenv("ACTIVMETAL_DATA", str(published))
    history = load_history(name)
    assert history.direction == direction
    pd.testing.assert_frame_equal(history.scores, suite(name), check_names=False, rtol=1e-12)
    if name == "oboe":
        assert_same(history.seconds, suite(name, "seconds.csv"), rtol=1e-5)


def test_paper_files(published, suite):
    def read(file, **options):
        return read_history(published / "paper" / file, "maximize", **options).scores

    np.testing.assert_allclose(read("artificial.data"), suite("artificial"), rtol=1e-12)
    np.testing.assert_allclose(np.sqrt(read("statlog.data")), suite("statlog"), rtol=1e-12)
    np.testing.assert_allclose(read("AutoML.data"), suite("automl"), rtol=1e-12)
    assert read("AutoML_NaN.data").isna().any(axis=None)
    assert_same(read("openml-ai-accuracy.csv", transpose=True), suite("openml"))


def test_oboe(published, suite):
    folder = published / "oboe"
    history = read_history(folder / "error_matrix.csv", "minimize", folder / "runtime_matrix.csv")
    assert history.scores.shape == (418, 219)
    assert history.scores.index[0] == "00003"
    np.testing.assert_allclose(history.scores.drop_duplicates(), suite("oboe"), rtol=1e-12)
    with pytest.raises(InputError, match="seconds="):
        read_history(folder, "minimize")


def test_aslib_quality(published, suite):
    history = read_history(published / "OPENML-WEKA-2017")
    assert history.direction == "maximize"
    assert history.seconds is None
    assert_same(history.scores, suite("weka17"))


def test_aslib_run_times(published):
    history = read_history(published / "SAT16-MAIN")
    assert history.direction == "minimize"
    assert history.scores.shape == (274, 25)
    assert history.scores.loc["sat/10pipe_k.cnf", "abcdSAT_drup"] == 2117.458
    assert (history.scores >= 5000).to_numpy().sum() == 3356
    assert history.seconds.equals(history.scores.clip(upper=5000))


def test_tabzilla(published, suite):
    history = read_history(
        published / "tabzilla",
        "maximize",
        dataset="dataset_name",
        algorithm="alg_name",
        score="Accuracy__test_mean",
        seconds="time__train_mean",
    )
    assert_same(history.scores, suite("tabzilla"))
    seconds = suite("tabzilla", "seconds.csv")
    np.testing.assert_allclose(history.seconds.loc[seconds.index, seconds.columns], seconds, 1e-5)


def test_pmlb(published, suite):
    def short(name):
        model, settings = name.split("/", 1)
        pairs = sorted(literal_eval(settings).items())
        return f"{model}({';'.join(f'{key}={value}' for key, value in pairs)})"

    (file,) = (published / "pmlb_sklearn").iterdir()
    options = {"direction": "maximize", "dataset": "dataset", "score": "bal_accuracy"}
    history = read_history(file, algorithm=["algorithm", "parameters"], **options)
    assert_same(history.scores.rename(columns=short), suite("pmlb_sklearn"))
    with pytest.raises(InputError, match="differ in 'parameters'"):
        read_history(file, algorithm="algorithm", **options)


def test_openclip(published, suite):
    file, names = published / "openclip" / "openclip_results.csv", ["name", "pretrained"]
    others = ["params (M)", "FLOPs (B)", "Average perf. on 38 datasets"]
    with pytest.raises(InputError) as refusal:
        read_history(file, "maximize", algorithm=names)
    assert f"ignore={others}" in str(refusal.value)
    history = read_history(file, "maximize", algorithm=names, ignore=others)
    assert_same(history.scores, suite("openclip"))


def test_talent(published, suite):
    assert_same(read_history(published / "talent_cls", "maximize").scores, suite("talent_cls"))


def test_tser(published, suite):
    history = read_history(published / "tser_regression", "minimize")
    assert_same(history.scores, suite("tser_regression")[["1NN-ED", "RDST", "RandF", "Ridge"]])


def test_the_suite_reads_without_options(data, suite):
    for folder in sorted(path for path in (data / "suite").iterdir() if path.is_dir()):
        history = read_history(folder, "maximize")
        pd.testing.assert_frame_equal(history.scores, suite(folder.name), check_names=False)
        assert (history.seconds is not None) == (folder / "seconds.csv").exists()
