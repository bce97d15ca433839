from pathlib import Path

import pytest

import stanpsych


@pytest.fixture(scope="session")
def stan():
    """The functions of harness.stan."""
    return stanpsych.functions(Path(__file__).with_name("harness.stan"))
