from pathlib import Path

import pytest

from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions


@pytest.fixture(scope="session")
def cases():
    """Small invented files."""
    return Path(__file__).parent / "cases"


@pytest.fixture(scope="session")
def posed():
    """Everything that a fit does before it compiles."""
    return lambda model, data, **options: pose(model, data, ProblemOptions.of(**options))
