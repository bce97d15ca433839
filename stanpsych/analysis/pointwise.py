"""Log-likelihoods of single observations and of people, for any kind of model."""

from collections.abc import Iterator

import numpy as np

from stanpsych.design.noise import with_guessing
from stanpsych.errors import InputError
from stanpsych.fitting.predictions import log_likelihoods
from stanpsych.fitting.problem import Problem
from stanpsych.fitting.program_problem import ProgramProblem
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.specification import GUESSER_RATE
from stanpsych.stan.generate import Values, draw_count, joined
from stanpsych.stan.runner import Runner


def program_quantities(problem: Problem, runner: Runner, coefficients: Values, seed: int) -> Iterator[Values]:
    assert isinstance(problem, ProgramProblem)
    return problem.generate(runner, coefficients, "log_lik", "replicates", seed=seed)


def scored_trials(problem: TrialProblem) -> np.ndarray:
    table = problem.trials.table
    return table["scored"].to_numpy(bool) if "scored" in table else np.ones(len(table), bool)


def pointwise_terms(problem: Problem, runner: Runner, coefficients: Values) -> Iterator[np.ndarray]:
    """What the log-likelihood loses without each scored observation, in pieces, by draw and observation."""
    if not isinstance(problem, TrialProblem):
        assert isinstance(problem, ProgramProblem)
        model = problem.specification.model
        if not (names := problem.whole.log_likelihood):
            raise InputError(f"{model.name} cannot be compared: its header names no pointwise `log_likelihood`.")
        for piece in program_quantities(problem, runner, coefficients, 1):
            yield np.hstack([piece[name].reshape(len(piece[name]), -1) for name in names])
        return
    done, scored, in_data_units = 0, scored_trials(problem), log_jacobians(problem)
    for terms in log_likelihoods(problem, runner, coefficients):
        if problem.specification.has_guessers:
            terms = _given_the_rest(
                problem, terms, rate_draws(problem, coefficients, GUESSER_RATE)[done : done + len(terms), :1]
            )
        done += len(terms)
        yield (terms + in_data_units)[:, scored]


def person_log_likelihoods(problem: TrialProblem, runner: Runner, coefficients: Values) -> np.ndarray:
    own = joined(problem.generate(runner, coefficients, "totals"))["participant_log_lik"]
    if not problem.specification.has_guessers:
        return own
    return with_guessing(own, problem.layout.data["guessing_log_lik"], rate_draws(problem, coefficients, GUESSER_RATE))


def rate_draws(problem: TrialProblem, coefficients: Values, name: str) -> np.ndarray:
    """A mixture's weight, whether fixed or estimated, by draw and person."""
    rates = np.asarray({**problem.layout.data, **coefficients}[f"{name}_typical"])
    shape = draw_count(coefficients), len(problem.layout.participants)
    return np.broadcast_to(rates[:, None] if rates.ndim == 1 else rates, shape)


def noise_by_trial(problem: TrialProblem) -> np.ndarray:
    """Each trial's density if it is noise, before any window."""
    data = problem.layout.data
    if problem.design.model.kind == "learner":
        return np.full(len(problem.trials.table), 1 / data["n_options"])
    case, situation = problem.layout.place["case"], problem.layout.place["situation"]
    densities = np.concatenate([data["noise_density"], data["noise_late"]])
    return np.asarray(densities[np.where(case >= 0, case, data["n_cases"] + situation)])


def _given_the_rest(problem: TrialProblem, terms: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """A person's trials all bear on whether they guess, so one's term is conditional on the others."""
    person = problem.layout.person
    starts = np.unique(person, return_index=True)[1]
    # Trials that the model rules out are counted apart, since infinity cannot be taken out of a sum.
    ruled_out = np.isneginf(terms)
    finite = np.where(ruled_out, 0, terms)
    total, impossible = (np.add.reduceat(part, starts, axis=1, dtype=float)[:, person] for part in (finite, ruled_out))
    guessing = problem.layout.data["guessing_log_lik"][person]
    whole = with_guessing(np.where(impossible > 0, -np.inf, total), guessing, rate)
    own = np.log(noise_by_trial(problem) / problem.layout.data.get("noise_inside", 1)) * scored_trials(problem)
    rest = with_guessing(np.where(impossible > ruled_out, -np.inf, total - finite), guessing - own, rate)
    return np.asarray(whole - rest)


def log_jacobians(problem: TrialProblem) -> np.ndarray | float:
    """A model that scales its response gives densities in its own units."""
    model, scales = problem.design.model, problem.specification.scales
    continuous = [name for name, column in model.columns("response").items() if not column.discrete]
    change = -sum(np.log(scales.get(name, 1)) for name in continuous)
    return np.where(problem.layout.place["case"] >= 0, change, 0) if change else 0.0
