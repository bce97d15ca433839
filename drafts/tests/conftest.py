import contextlib
import os
from pathlib import Path

import pytest

import stanpsych


@pytest.fixture(scope="session", autouse=True)
def among_the_drafts():
    with contextlib.chdir(Path(__file__).parents[1]):
        yield


@pytest.fixture(scope="session")
def stan(among_the_drafts):
    return stanpsych.functions(Path(__file__).with_name("harness.stan"))


@pytest.fixture(scope="session")
def datasets():
    return Path(os.environ["STANPSYCH_DATASETS"])
