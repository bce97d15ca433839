"""How well a fit predicts people that it has not seen, with their own parameters integrated out.

Plain draws from the group almost never suit hundreds of trials, so this is adaptive importance sampling. It works in
the raw coordinates that a fit of everybody learned, where a person's posterior hardly moves with the group's.
"""

import json
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special, stats

from stanpsych.analysis.pointwise import log_jacobians, person_log_likelihoods
from stanpsych.design.centring import raw_frame, to_raw
from stanpsych.design.design import Group
from stanpsych.errors import InputError
from stanpsych.fitting.members import for_members
from stanpsych.fitting.prior_draws import check_runs_forwards, new_deviations
from stanpsych.fitting.result import Fit
from stanpsych.fitting.trial_problem import LOG_OF_ZERO, TrialProblem
from stanpsych.stan.generate import Values
from stanpsych.stan.runner import Runner
from stanpsych.stan.sampling import evenly_spaced

# A round has one draw of each person for each posterior draw.
_ADAPTING_ROUNDS, _ROUNDS_AT_A_TIME, _MOST_ROUNDS = 2, 4, 24
_ERROR_WANTED = 0.05
_PARTICLES, _TAIL_FREEDOM = 300, 4
# The proposal's parts: the group itself, which misses no mode; a heavy-tailed ellipse; and kernels, for curved shapes.
_SHARES = np.array([0.05, 0.55, 0.4])


def check_predicts_new_people(name: str, fit: Fit) -> TrialProblem:
    problem = fit.problem
    if not isinstance(problem, TrialProblem):
        raise InputError(f"{name} is a fit of a whole program, whose people cannot be held out.")
    if problem.design.pooling == "none":
        raise InputError(f"{name} has no pooling, so it says nothing about new people. Compare it by trial.")
    if len(problem.layout.participants) < 3:
        raise InputError(f"{name} has under three people, which is too few to hold any out.")
    check_runs_forwards(problem.design)
    return problem


@dataclass(frozen=True)
class _Frame:
    """Raw coordinates for each draw of the group. Arrays have the axes draw, person and effect."""

    group_roots: np.ndarray
    roots: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, problem: TrialProblem, group: Group, centring: Values, coefficients: Values) -> "_Frame":
        frame = raw_frame(problem.design, group, problem.data | centring, coefficients)
        return cls(coefficients["participant_root"], *frame)

    def deviations(self, raw: np.ndarray) -> np.ndarray:
        return np.asarray(np.linalg.solve(self.roots.swapaxes(-1, -2), (raw + self.offsets)[..., None])[..., 0])

    def log_prior(self, deviations: np.ndarray) -> np.ndarray:
        """The group's density, per unit of the raw coordinates."""
        standard = deviations @ np.linalg.inv(self.group_roots).swapaxes(1, 2)
        volumes = [
            np.log(np.diagonal(root, 0, -2, -1)).sum(axis=-1) for root in (self.group_roots[:, None], self.roots)
        ]
        return np.asarray(stats.norm.logpdf(standard).sum(axis=-1) - sum(volumes))


@dataclass(frozen=True)
class _Integral:
    problem: TrialProblem
    coefficients: Values
    frame: _Frame
    runner: Runner
    rng: np.random.Generator

    def round(self, particles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Raw draws, from proposals shaped like each person's particles, and their log weights."""
        count, people, width = self.frame.offsets.shape
        raw = to_raw(self.frame.roots, self.frame.offsets, new_deviations(self.frame.group_roots, people, self.rng))
        log_parts = np.empty((len(_SHARES), count, people))
        for person, own in enumerate(particles.swapaxes(0, 1)):
            ellipse = stats.multivariate_t(own.mean(axis=0), np.cov(own.T), df=_TAIL_FREEDOM, seed=self.rng)
            kernels = stats.gaussian_kde(own[evenly_spaced(min(_PARTICLES, len(own)), len(own))].T)
            offers = [raw[:, person], ellipse.rvs(count).reshape(count, width), kernels.resample(count, self.rng).T]
            raw[:, person] = np.choose(self.rng.choice(len(_SHARES), (count, 1), p=_SHARES), offers)
            log_parts[1:, :, person] = ellipse.logpdf(raw[:, person]), kernels.logpdf(raw[:, person].T)
        deviations = self.frame.deviations(raw)
        log_parts[0] = self.frame.log_prior(deviations)
        log_ratios = log_parts[0] - special.logsumexp(log_parts, axis=0, b=_SHARES[:, None, None])
        # So far out the weight is nil whatever the likelihood, and a link could overflow.
        deviations[log_ratios < -700] = 0
        drawn = self.coefficients | {"participant_deviations": deviations}
        return raw, log_ratios + _log_likelihoods(self.problem, self.runner, drawn)

    def adapted(self, particles: np.ndarray) -> np.ndarray:
        """A round's weighted draws take over from the particles as far as they are worth more."""
        raw, log_weights = self.round(particles)
        moved = particles.copy()
        for person in np.flatnonzero(np.isfinite(log_weights.max(axis=0))):
            weights = special.softmax(log_weights[:, person])
            effective = 1 / (weights**2).sum()
            replaced = self.rng.random(len(particles)) < effective / (effective + _PARTICLES)
            moved[replaced, person] = raw[self.rng.choice(len(raw), replaced.sum(), p=weights), person]
        return moved


def score_new_people(
    trained: Fit, everybody: Fit, problem: TrialProblem, runner: Runner, rng: np.random.Generator
) -> pd.DataFrame:
    """A row for each person of `problem`, whom `trained` lacks. `everybody` only says where to look for them."""
    known, whole = trained.problem, everybody.problem
    assert isinstance(known, TrialProblem) and isinstance(whole, TrialProblem)
    coefficients = for_members(known, problem, trained.coefficients(), rng, all_new=True)
    chains = trained.record.options.chains
    group = next((group for group in problem.design.groups if group.name == "participant"), None)
    if group is None:
        return _summary(problem, _log_likelihoods(problem, runner, coefficients)[None], chains)
    at = pd.Index(whole.layout.participants).get_indexer(pd.Index(problem.layout.participants))
    learned = json.loads(everybody.files["data.json"])
    centring = {name: np.array(learned[name])[..., at] for name in ("participant_precision", "participant_pull")}
    guide = for_members(whole, problem, everybody.coefficients(), rng, all_new=False)
    particles = to_raw(
        *raw_frame(problem.design, group, problem.data | centring, guide), guide["participant_deviations"]
    )
    integral = _Integral(problem, coefficients, _Frame.of(problem, group, centring, coefficients), runner, rng)
    for _ in range(_ADAPTING_ROUNDS):
        particles = integral.adapted(particles)
    rounds: list[np.ndarray] = []
    while True:
        rounds += [integral.round(particles)[1] for _ in range(_ROUNDS_AT_A_TIME)]
        table = _summary(problem, np.array(rounds), chains)
        if len(rounds) >= _MOST_ROUNDS or ((table["mc_se"] < _ERROR_WANTED) & ~table["unreliable"]).all():
            return table


def _log_likelihoods(problem: TrialProblem, runner: Runner, coefficients: Values) -> np.ndarray:
    totals = person_log_likelihoods(problem, runner, coefficients)
    units = np.bincount(problem.layout.person, np.broadcast_to(log_jacobians(problem), problem.layout.person.shape))
    return np.asarray(np.where(totals > LOG_OF_ZERO, totals + units, -np.inf))


def _summary(problem: TrialProblem, log_weights: np.ndarray, chains: int) -> pd.DataFrame:
    """From weights by round, draw and person. The errors cover the chains' own as well as the integral's."""
    from arviz_stats.base import array_stats

    pooled = log_weights.reshape(-1, log_weights.shape[-1]).T
    elpd = special.logsumexp(pooled, axis=1) - np.log(pooled.shape[1])
    for person in np.array(problem.layout.participants)[~np.isfinite(elpd)]:
        raise InputError(f"The other people's fit rules out the responses of participant {person}.")
    relative = np.exp(log_weights - elpd).mean(axis=0).T.reshape(len(elpd), chains, -1)
    with warnings.catch_warnings(action="ignore"):
        pareto_k = array_stats.psislw(-np.maximum(pooled, elpd[:, None] - 700))[1]
    return pd.DataFrame(
        {
            "participant": problem.layout.participants,
            "elpd": elpd,
            "mc_se": array_stats.mcse(relative, method="mean"),
            # People who are held out together share draws, and so errors.
            "fold_mc_se": float(array_stats.mcse(relative.sum(axis=0), method="mean")),
            "pareto_k": pareto_k,
            "unreliable": ~(pareto_k <= 0.7),
        }
    )
