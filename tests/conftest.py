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
