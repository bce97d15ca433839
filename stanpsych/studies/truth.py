"""The values that made a simulated data set, in rows that merge with a fit's summary."""

import numpy as np
import pandas as pd

from stanpsych.design.centring import location
from stanpsych.design.estimates import between_people
from stanpsych.fitting.diagnostics import KEYS, flattened
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.specification import CONTAMINANT_RATE
from stanpsych.stan.generate import Values
from stanpsych.studies.given_values import Given


def true_values(problem: TrialProblem, coefficients: Values) -> pd.DataFrame:
    """One draw's values, under the names that a summary gives to their estimates."""
    draws = {"guesser_probability": np.zeros((1, len(problem.layout.participants)))} | coefficients
    with np.errstate(divide="ignore"):  # a value on a bound is infinite on the link scale
        estimates = problem.estimates({name: values[None] for name, values in draws.items()})
    tables = [
        keys.assign(value=values.ravel()) for keys, values in flattened(estimates.drop_vars("guesser", errors="ignore"))
    ]
    return pd.concat(tables, ignore_index=True)


def given_truth(problem: TrialProblem, coefficients: Values, given: Given) -> pd.DataFrame:
    """As a hierarchical fit would report it: what was given for everybody at once is the group's value."""
    design, truth = problem.design, true_values(problem, coefficients)
    for name in (name for name, formula in design.formulas.items() if formula.fixed):
        effects = {f"{name}_effects": coefficients[f"{name}_effects"][0]}
        owed = np.diagonal(np.asarray(between_people(design, name, problem.layout, problem.trials.table, effects)))
        own = (truth["parameter"] == name) & (truth["level"] == "participant")
        link = problem.specification.parameters[name].link
        truth.loc[own, "value"] = link.to_natural(location(design, name, coefficients)[0] + owed)
    rows = []
    for key, value in given.items():
        name, _, effect = key.removesuffix("]").partition("[")
        if isinstance(value, float) and len(problem.layout.participants) > 1:
            level = "effect" if effect else "group" if name in problem.specification.parameters else "sd"
            rows.append((name.removesuffix("_sd") if level == "sd" else name, level, effect, value))
    truth = pd.concat([pd.DataFrame(rows, columns=[*KEYS, "value"]).astype(truth.dtypes), truth])
    left_out = [CONTAMINANT_RATE] if given.get(CONTAMINANT_RATE) == 0 else []
    # The way through the link and back would turn 0.3 into 0.30000000000000004.
    truth["value"] = [float(f"{value:.13g}") for value in truth["value"]]
    return truth[~truth["parameter"].isin(left_out)].reset_index(drop=True)
