"""Refuse predictors that are known only once the response that they should predict is."""

from collections.abc import Collection

import pandas as pd

from stanpsych.design.design import Design
from stanpsych.errors import InputError
from stanpsych.model.interface import acts_before_response
from stanpsych.tables.hindsight import Answers, doubt_settled_by


def check_predictors(design: Design, table: pd.DataFrame) -> None:
    answers = Answers.of(design.model, table, design.by_design)
    for name, formula in design.formulas.items():
        for column in formula.columns if acts_before_response(design.model, name) else ():
            if hindsight := answers.hindsight(column):
                raise InputError(
                    f"--formula: '{column}' follows from each trial's own {hindsight.source}, so it cannot predict "
                    f"'{name}': it would explain the response by itself. {doubt_settled_by(column)}"
                )


def made_by_history(design: Design, table: pd.DataFrame) -> Collection[str]:
    """The predictors that follow from this trial's or the last trial's response, and so would change with them."""
    answers = Answers.of(design.model, table, design.by_design)
    columns = [name for name in design.predictors if name != "participant"]
    return [name for name in columns if answers.hindsight(name) or answers.shifted().hindsight(name)]
