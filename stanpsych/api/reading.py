"""Read data without fitting."""

from typing import Any

import pandas as pd

from stanpsych.console import note
from stanpsych.model.catalogue import ModelLike, find_model
from stanpsych.options import ReadOptions
from stanpsych.tables.read import DataLike, read_trials


def read(model: ModelLike, data: DataLike, **options: Any) -> pd.DataFrame:
    """The trials that `fit` would use, under the model's column names."""
    trials = read_trials(find_model(model), data, ReadOptions.of(**options))
    note(trials.reading.describe())
    return trials.table
