"""New responses for one draw of a model's parameters."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stanpsych.console import note
from stanpsych.errors import InputError
from stanpsych.fitting.predictions import deals_for, plays, replicates
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.specification import Specification
from stanpsych.options import SimulateOptions
from stanpsych.stan.generate import Values, joined
from stanpsych.stan.runner import Runner
from stanpsych.studies.blank_trials import (
    without_responses,
)
from stanpsych.tables.trials import Trials
from stanpsych.tasks.schedules import ScheduleLike


def problem_without_responses(specification: Specification, trials: Trials, options: SimulateOptions) -> TrialProblem:
    """There are no times yet to give the contaminants their scale, so unless it is given it is one second."""
    if specification.noisy_time and not options.contaminant_scale:
        options = options.model_copy(update={"contaminant_scale": 1.0})
    return TrialProblem.of(specification, trials, options)


def respond(
    problem: TrialProblem,
    coefficients: Values,
    schedule: ScheduleLike | None,
    rng: np.random.Generator,
    *,
    without: Sequence[str] = (),
    from_fit: bool = False,
) -> pd.DataFrame:
    """The problem's trials with new responses and outcomes for one draw, coded as `Trials.table` is."""
    model, seed = problem.design.model, int(rng.integers(2**31))
    with Runner(1) as runner:
        if model.kind == "learner":
            deals = deals_for(problem, schedule, seed)
            note(deals.description)
            deals = deals.one_each(rng) if deals.parts else deals
            # A design's own choices show its payoffs, but only for a fit may they say who guesses.
            player = problem if from_fit else problem.on(without_responses(model, problem.trials.table))
            drawn = joined(plays(player, runner, coefficients, deals, seed=seed, outcomes=True))
            choices = drawn[str(model.response("choice"))][0].astype(int)
            drawn |= {name: values[None] for name, values in deals.parts_of(choices, **problem.layout.place).items()}
        else:
            drawn = joined(replicates(problem, runner, coefficients, seed=seed))
    for name, values in drawn.items():
        for value in values[~np.isfinite(values)]:
            raise InputError(f"{model.path}: at these values, {model.prefix}_rng gave {value} for '{name}'.")
    whole = [name for name, column in model.columns().items() if column.discrete]
    return problem.trials.table.drop(columns=list(without)).assign(
        **{name: values[0].round().astype(np.int64) if name in whole else values[0] for name, values in drawn.items()}
    )
