"""What a model says about each trial, from its file's own functions.

Each function takes coefficients whose first axis is the draw, and yields pieces with the axes draw and trial.
"""

from collections.abc import Iterator

import numpy as np

from stanpsych.design.layout import from_stan_units, to_stan_units
from stanpsych.design.predictors import made_by_history
from stanpsych.errors import InputError
from stanpsych.fitting.trial_problem import LOG_OF_ZERO, TrialProblem
from stanpsych.model.interface import ordered_response
from stanpsych.stan.generate import Values, draw_count
from stanpsych.stan.runner import Runner
from stanpsych.tasks.dealing import Deals, deal
from stanpsych.tasks.schedules import ScheduleLike


def _by_trial(problem: TrialProblem, by_step: np.ndarray) -> np.ndarray:
    return by_step[:, problem.layout.place["step"], problem.layout.place["row"]]


def log_likelihoods(
    problem: TrialProblem, runner: Runner, coefficients: Values, *, digits: int = 9, within_window: bool = True
) -> Iterator[np.ndarray]:
    """Each trial's log-likelihood for someone who is not a guesser. An unscored trial has 0."""
    place = problem.layout.place
    for piece in problem.generate(runner, coefficients, "log_lik", digits=digits):
        if problem.design.model.kind == "learner":
            yield np.where(problem.trials.table["scored"].to_numpy(), _by_trial(problem, piece["step_log_lik"]), 0.0)
            continue
        seen = place["case"] >= 0
        terms = np.zeros((draw_count(piece), len(seen)))
        if seen.any():
            terms[:, seen] = piece["case_log_lik"][:, place["case"][seen]]
        if "late_log_lik" in piece:
            terms[:, ~seen] = piece["late_log_lik"][:, place["situation"][~seen]]
        if "inside_log_mass" in piece and within_window:
            terms -= piece["inside_log_mass"][:, place["situation"]]
        yield np.where(terms < LOG_OF_ZERO, -np.inf, terms)


def replicates(problem: TrialProblem, runner: Runner, coefficients: Values, *, seed: int) -> Iterator[Values]:
    """New responses, by column, coded as in the trials. A learner's are one step ahead of the real history.

    With a deadline there is also `censored`.
    """
    design = problem.design
    responses = list(design.model.columns("response"))
    for piece in problem.generate(runner, coefficients, "replicates", seed=seed):
        if design.model.kind == "learner":
            yield {responses[0]: _by_trial(problem, piece["replicates"])}
            continue
        drawn = {name: from_stan_units(design, name, piece["replicates"][..., at]) for at, name in enumerate(responses)}
        if design.deadline is not None:
            deadlines = design.deadlines(problem.trials.table)
            late = drawn[limited := str(ordered_response(design.model))] > deadlines
            drawn = {
                name: np.where(late, deadlines if name == limited else 1, values) for name, values in drawn.items()
            }
            drawn["censored"] = late
        yield drawn


def deals_for(problem: TrialProblem, schedule: ScheduleLike | None, seed: int) -> Deals:
    design, rng = problem.design, np.random.default_rng(seed)
    for name in made_by_history(design, problem.trials.table):
        raise InputError(
            f"The predictor '{name}' follows from the real choices or outcomes, so it is unknown for simulated ones."
        )
    return deal(design.model, problem.trials.table, problem.layout.place["row"], design.options, schedule, rng)


def plays(
    problem: TrialProblem,
    runner: Runner,
    coefficients: Values,
    deals: Deals,
    *,
    seed: int,
    outcomes: bool = False,
) -> Iterator[Values]:
    """A learner's choices, and if asked their outcomes, when it plays the whole task by itself."""
    design = problem.design
    more = {
        "n_deals": len(deals.by_trial),
        "n_cards": problem.data["n_steps"],
        "row_deals": deals.ranges,
        "dealt_by_trial": deals.by_trial,
        **{f"{name}_cards": to_stan_units(design, name, cards) for name, cards in deals.cards.items()},
    }
    for piece in problem.generate(
        runner, coefficients, "play", *["outcomes"][:outcomes], seed=seed, more=more, digits=15
    ):
        played = {str(design.model.response("choice")): _by_trial(problem, piece["played"])}
        for name in deals.cards if outcomes else ():
            # Scaling there and back would turn 55 into 55.00000000000001.
            played[name] = from_stan_units(design, name, _by_trial(problem, piece[f"{name}_played"])).round(10)
        yield played


def traces(problem: TrialProblem, runner: Runner, coefficients: Values) -> Iterator[Values]:
    """A learner's states and `probability` before each choice (with a last axis of options), and its named steps."""
    for piece in problem.generate(runner, coefficients, "trace", digits=7):
        yield {
            name.removesuffix("_trace"): _by_trial(problem, values)
            for name, values in piece.items()
            if name.endswith("_trace")
        }
