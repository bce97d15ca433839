"""Carry a fit's draws over to other people and items."""

import numpy as np
import pandas as pd

from stanpsych.console import note
from stanpsych.errors import InputError
from stanpsych.fitting.prior_draws import check_runs_forwards, new_deviations
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.stan.generate import Values


def for_members(
    fitted: TrialProblem, problem: TrialProblem, coefficients: Values, rng: np.random.Generator, *, all_new: bool
) -> Values:
    """Move draws from the people and items of a fit to those of another table."""

    def positions(known: list[str], wanted: list[str], are_people: bool) -> np.ndarray:
        return pd.Index([] if all_new and are_people else known).get_indexer(pd.Index(wanted))

    if fitted.design.pooling == "none":
        at = positions(fitted.layout.participants, problem.layout.participants, True)
        if (at < 0).any():
            raise InputError("This fit has no pooling, so it knows its own people and says nothing about new ones.")
        return {name: values[:, at] for name, values in coefficients.items()}
    moved = dict(coefficients)
    for group in fitted.design.groups:
        name = group.name
        at = positions(fitted.layout.members[name], problem.layout.members[name], "participant" in group.columns)
        if (at < 0).any():
            check_runs_forwards(fitted.design)
        note(f"{group.label}: {np.sum(at >= 0)} as fitted, and {np.sum(at < 0)} new.")
        fresh = new_deviations(coefficients[f"{name}_root"], len(at), rng)
        moved[f"{name}_deviations"] = np.where(at[:, None] < 0, fresh, coefficients[f"{name}_deviations"][:, at])
    return moved
