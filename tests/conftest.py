import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def datasets():
    """The folder of published data, which the repository cannot hold."""
    folder = os.environ.get("STANPSYCH_DATASETS")
    if not folder:
        pytest.skip("set STANPSYCH_DATASETS to the folder of published data")
    return Path(folder).absolute()


@pytest.fixture
def command(capsys):
    """Run the command line in this process: `status, out, err = command("fit", ...)`."""
    from stanpsych.cli.main import run

    def call(*words):
        status = run([str(word) for word in words])
        return (status, *capsys.readouterr())

    return call
