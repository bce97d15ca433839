from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def files():
    """The model files that these tests use, by name."""
    return {path.stem: path for path in Path(__file__).with_name("models").glob("*.stan")}


@pytest.fixture(scope="session")
def three_arms():
    return pd.DataFrame(
        {
            "option": ["red", "red", "green", "green", "blue"],
            "reward": [1, 0, 2, -1, 0.5],
            "probability": [0.7, 0.3, 0.5, 0.5, 1],
        }
    )
