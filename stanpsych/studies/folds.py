"""Refit without some people, and see how well they are predicted."""

import numpy as np
import pandas as pd

from stanpsych.analysis.new_people import check_predicts_new_people, score_new_people
from stanpsych.fitting.recipe import fit_problem
from stanpsych.fitting.result import Fit
from stanpsych.stan.runner import Runner


def held_out_fold(fit: Fit, *, fold: int, folds: int, seed: int, cores: int) -> pd.DataFrame:
    """The folds depend on the people and the seed alone, so every model of the same data gets the same ones."""
    problem = check_predicts_new_people(fit.record.model, fit)
    table, people = problem.trials.table, problem.layout.participants
    held = (np.random.default_rng(seed).permutation(len(people)) % folds == fold)[problem.layout.person]
    if not held.any():
        return pd.DataFrame({"participant": []})
    rng = np.random.default_rng([seed, fold])
    options = fit.record.options.model_copy(update={"seed": int(rng.integers(2**31)), "cores": cores})
    # The design stays whole: its codings, and its scale of contaminants.
    rest, new = (problem.on(table[rows].reset_index(drop=True)) for rows in (~held, held))
    trained = fit_problem(rest, options)
    with Runner(cores) as runner:
        return score_new_people(trained, fit, new, runner, rng).assign(fold=fold + 1, converged=trained.converged)
