"""What a fitted learner knew and expected on each trial."""

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.fitting.predictions import traces
from stanpsych.fitting.result import Fit
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.file import Model
from stanpsych.model.interface import EXEMPLAR_CONSTANTS, learner_interface
from stanpsych.stan.generate import Values, draw_count
from stanpsych.stan.runner import Runner


def trace_table(fit: Fit, draws: int) -> pd.DataFrame:
    """The trials, with the posterior means of the states before each choice, the named steps and the probabilities."""
    problem = fit.problem
    if not isinstance(problem, TrialProblem) or fit.model.kind != "learner":
        raise InputError(f"Only a learner has states to trace, and {fit.model.name} is a {fit.model.kind}.")
    coefficients = fit.coefficients(draws)
    count = draw_count(coefficients)
    means: Values = {}
    with Runner() as runner:
        for piece in traces(problem, runner, coefficients):
            means = {name: means.get(name, 0) + values.sum(axis=0) / count for name, values in piece.items()}
    table, options = problem.trials.table, problem.design.options
    chosen = table[str(fit.model.response("choice"))].to_numpy() - 1
    columns, not_by_option = {}, _sized_by_stimuli(fit.model)
    for name in sorted(means, key="probability".__eq__):
        values = means[name]
        if values.ndim == 1:
            columns[name] = values
            continue
        by_option = values.shape[1] == len(options) and name not in not_by_option
        labels = options if by_option else range(1, values.shape[1] + 1)
        columns |= {f"{name}[{label}]": column for label, column in zip(labels, values.T, strict=True)}
        if by_option:
            columns[f"{name}[chosen]"] = values[np.arange(len(table)), chosen]
    # A data file may have its own column called prediction_error, say.
    own = problem.design.with_names(table).rename(columns={name: f"{name} (data)" for name in columns})
    return pd.concat([own, pd.DataFrame(columns)], axis=1)


def _sized_by_stimuli(model: Model) -> set[str]:
    """States and steps whose columns are features or exemplars, even if there are as many as options."""
    functions = learner_interface(model)
    sizers = functions.starts | functions.steps
    taken = {name: {argument.name for argument in function.arguments} for name, function in sizers.items()}
    return {name for name, own in taken.items() if own & set(EXEMPLAR_CONSTANTS) and "n_options" not in own}
