import pytest

from activmetal import read_history


@pytest.fixture
def write(tmp_path):
    """Write text or bytes, line endings untouched, and return the path."""

    def call(content, name="results.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return call


@pytest.fixture
def read(write):
    """Read text as a history of scores to maximize."""
    return lambda content, **options: read_history(write(content), "maximize", **options)
