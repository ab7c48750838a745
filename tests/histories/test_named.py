import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from activmetal import InputError, load_history, make_artificial
from activmetal.readers.builtin import download

CONTENT = b"0.5 0.25\n0.75 1\n"


@pytest.fixture
def server(write, tmp_path, monkeypatch):
    """Serve `automl` from loopback, into an empty cache."""
    handler = partial(SimpleHTTPRequestHandler, directory=write(CONTENT, "site/a.data").parent)
    with HTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
        pin = f"http://127.0.0.1:{site.server_port}/a.data", hashlib.sha256(CONTENT).hexdigest()
        monkeypatch.setitem(download.FILES, "paper/AutoML.data", pin)
        monkeypatch.setenv("ACTIVMETAL_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("ACTIVMETAL_DATA", raising=False)
        yield site
        site.shutdown()


def test_a_download_is_cached_and_repaired(server, write, tmp_path):
    history = load_history("automl")
    assert history.scores.loc["d01", "a00"] == 0.75
    write("damaged", "cache/paper/AutoML.data")
    assert load_history("automl") == history
    (tmp_path / "site" / "a.data").unlink()
    assert load_history("automl") == history


def test_a_changed_file_is_refused(server, write):
    write("1 2\n3 4\n", "site/a.data")
    with pytest.raises(InputError, match="wrong SHA-256"):
        load_history("automl")


def test_offline_the_message_says_what_to_do(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=r"FOLDER/paper/AutoML\.data and set ACTIVMETAL_DATA"):
        load_history("automl")


def test_a_data_folder(server, write, tmp_path, monkeypatch):
    monkeypatch.setenv("ACTIVMETAL_DATA", str(tmp_path / "data"))
    with pytest.raises(InputError, match="is missing"):
        load_history("automl")
    write("1 2\n3 4\n", "data/paper/AutoML.data")
    with pytest.raises(InputError, match="not the published file"):
        load_history("automl")
    write(CONTENT, "data/paper/AutoML.data")
    assert load_history("automl").scores.shape == (2, 2)
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(("name", "datasets"), [("classification", 45), ("regression", 25)])
def test_shipped_histories(name, datasets):
    history = load_history(name)
    assert history.direction == "maximize"
    assert len(history.scores) >= datasets
    assert (history.seconds.notna() >= history.scores.notna()).all(axis=None)


def test_an_unknown_name():
    with pytest.raises(InputError, match="did you mean 'statlog'"):
        load_history("statlg")


def test_artificial_singular_values():
    def spectrum(history):
        return np.linalg.svd(history.scores, compute_uv=False)

    assert make_artificial().scores.shape == (50, 20)
    np.testing.assert_allclose(spectrum(make_artificial()), 100 * np.exp(-np.arange(20)), 1e-6)
    np.testing.assert_allclose(
        spectrum(make_artificial(4, 9, rank=2, decay=0.5)),
        [100, 100 * np.exp(-0.5), 0, 0],
        atol=1e-9,
    )
    assert make_artificial(seed=1) == make_artificial(seed=1) != make_artificial(seed=2)


@pytest.mark.parametrize(
    "options",
    [{"rows": 0}, {"columns": 2.5}, {"rank": 21}, {"decay": -1}, {"decay": np.nan}, {"seed": -1}],
)
def test_artificial_mistakes(options):
    with pytest.raises(InputError, match=next(iter(options))):
        make_artificial(**options)
