"""Which trials the model did not produce."""

import numpy as np
import pandas as pd

from stanpsych.errors import InputError
from stanpsych.fitting.predictions import log_likelihoods
from stanpsych.fitting.result import Fit
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.stan.runner import Runner

_DRAWS = 400


def contaminant_table(fit: Fit) -> pd.DataFrame:
    """The trials, each with its probability of being a contaminant or a lapse if its person is no guesser."""
    problem = fit.problem
    name = problem.specification.noise_rate
    if not name or not isinstance(problem, TrialProblem):
        raise InputError("This fit has neither contaminants nor lapses, so every trial is the model's.")
    coefficients, layout = fit.coefficients(_DRAWS), problem.layout
    count = len(next(iter(coefficients.values())))
    rates = np.asarray(coefficients.get(f"{name}_typical", layout.data.get(f"{name}_typical")))
    rates = np.broadcast_to(rates.reshape(len(rates), -1) if rates.ndim else rates, (count, len(layout.participants)))
    if problem.design.model.kind == "learner":
        noise = np.where(problem.trials.table["scored"], 1 / len(problem.design.options), np.nan)
    else:
        # A censored trial's case is -1.
        noise = np.append(layout.data["noise_density"], layout.data["noise_late"])[layout.place["case"]]
    total, done = np.zeros(len(noise)), 0
    with Runner(fit.record.options.cores) as runner:
        # A window divides both parts of the mixture alike, so it plays no part here.
        for terms in log_likelihoods(problem, runner, coefficients, within_window=False):
            draws = slice(done, done := done + len(terms))
            total += (rates[draws][:, layout.person] * noise / np.exp(terms)).sum(axis=0)
    table = problem.design.with_names(problem.trials.table)
    return table.assign(**{name.replace("_rate", "_probability"): np.minimum(total / count, 1)})
