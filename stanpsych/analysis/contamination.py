"""Which trials the model did not produce."""

import numpy as np
import pandas as pd

from stanpsych.analysis.pointwise import noise_by_trial, rate_draws, scored_trials
from stanpsych.errors import InputError
from stanpsych.fitting.predictions import log_likelihoods
from stanpsych.fitting.result import Fit
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.stan.generate import draw_count
from stanpsych.stan.runner import Runner

_DRAWS = 400


def contaminant_table(fit: Fit) -> pd.DataFrame:
    """The trials, each with its probability of being a contaminant or a lapse if its person is no guesser."""
    problem = fit.problem
    name = problem.specification.noise_rate
    if not name or not isinstance(problem, TrialProblem):
        raise InputError("This fit has neither contaminants nor lapses, so every trial is the model's.")
    coefficients, layout = fit.coefficients(_DRAWS), problem.layout
    count = draw_count(coefficients)
    rates = rate_draws(problem, coefficients, name)
    noise = np.where(scored_trials(problem), noise_by_trial(problem), np.nan)
    total, done = np.zeros(len(noise)), 0
    with Runner(fit.record.options.cores) as runner:
        # A window divides both parts of the mixture alike, so it plays no part here.
        for terms in log_likelihoods(problem, runner, coefficients, within_window=False):
            draws = slice(done, done := done + len(terms))
            total += (rates[draws][:, layout.person] * noise / np.exp(terms)).sum(axis=0)
    table = problem.design.with_names(problem.trials.table)
    return table.assign(**{name.replace("_rate", "_probability"): np.minimum(total / count, 1)})
