import os
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from activmetal.cli import main

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# A shell starts its background jobs deaf to Ctrl-C, which several tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of published results, which is kept beside the checkout."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs the published data in ../shared/data"
        )
    return DATA


@pytest.fixture
def cli(capsys):
    """Call the command in this process."""

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
