"""Exact draws from a design's prior, under the names that its program uses."""

import numpy as np

from stanpsych.design.design import Design
from stanpsych.errors import InputError
from stanpsych.fitting.trial_problem import TrialProblem
from stanpsych.model.priors import Prior, describe_bounds
from stanpsych.stan.generate import Values


def prior_coefficients(problem: TrialProblem, count: int, rng: np.random.Generator) -> Values:
    """Typical values, effects, sds, correlation roots, roots and deviations. The first axis is the draw."""
    design, parameters = problem.design, problem.specification.parameters
    check_runs_forwards(design)
    shape = (count, len(problem.layout.participants)) if design.pooling == "none" else (count,)
    draws: Values = {}
    for name, formula in design.formulas.items():
        draws[f"{name}_typical"] = _draw(parameters[name].prior, shape, rng)
        if formula.fixed:
            size = (*shape, problem.layout.data[f"{name}_n_effects"])
            draws[f"{name}_effects"] = rng.normal(0, design.effect_sds[name], size)
    for group in design.groups:
        sds = np.empty((count, group.width))
        for slot in group.slots:
            draws[slot.sd] = _draw(slot.prior, (count,), rng)
            sds[:, slot.columns] = draws[slot.sd][:, None]
        root = np.tile(np.eye(group.width), (count, 1, 1))
        for name, columns in group.correlations.items():
            span = slice(columns.start, columns.stop)
            root[:, span, span] = draws[name] = _correlation_roots(len(columns), design.correlation_shape, count, rng)
        root = draws[f"{group.name}_root"] = sds[:, :, None] * root
        draws[f"{group.name}_deviations"] = new_deviations(root, len(problem.layout.members[group.name]), rng)
    return draws


def new_deviations(roots: np.ndarray, members: int, rng: np.random.Generator) -> np.ndarray:
    """Fresh people or items, by draw, member and effect, from each draw's Cholesky factor of their covariance."""
    return np.asarray(rng.standard_normal((len(roots), members, roots.shape[-1])) @ roots.swapaxes(1, 2))


def check_runs_forwards(design: Design) -> None:
    for name, formula in design.formulas.items():
        parameter = design.specification.parameters[name]
        if parameter.truncated and (formula.fixed or formula.varying):
            raise InputError(
                f"This hierarchy cannot be simulated forwards. '{name}' has an identity link and is cut off at "
                f"{describe_bounds(parameter.bounds)} without renormalising, so its stated priors are not the ones "
                "that it implies. Use the model's default priors, or --pooling none with no formula."
            )


def _draw(prior: Prior | None, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    assert prior
    return np.asarray(prior.quantile(rng.uniform(size=shape)))


def _correlation_roots(size: int, lkj_shape: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """Cholesky factors of LKJ correlation matrices, from independent partial correlations (the C-vine method)."""
    roots, left = np.zeros((count, size, size)), np.ones((count, size))
    for column in range(size):
        shape = lkj_shape + (size - 2 - column) / 2
        partial = 2 * rng.beta(shape, shape, (count, size - column)) - 1
        partial[:, 0] = 1
        roots[:, column:, column] = partial * np.sqrt(left[:, column:])
        left[:, column:] *= 1 - partial**2
    return roots
