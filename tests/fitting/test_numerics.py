"""The sampler's own arithmetic, with no Stan."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stanpsych.fitting.diagnostics import divergence_problem, mixing_problems
from stanpsych.fitting.summary import density_mode
from stanpsych.stan.metric import best_metric, is_near_normal


@pytest.mark.parametrize("seed", range(5))
def test_the_metric_undoes_strong_correlations(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(20, 20)) * np.exp(rng.normal(0, 2, (20, 1)))
    covariance = root @ root.T + 1e-2 * np.diag(np.diag(root @ root.T))
    positions = rng.multivariate_normal(np.zeros(20), covariance, 360)
    gradients = -positions @ np.linalg.inv(covariance)
    left = np.linalg.eigvals(np.linalg.solve(best_metric(positions, gradients), covariance)).real
    assert left.max() / left.min() < 4
    assert is_near_normal(positions, gradients)


def test_independent_coordinates_get_a_diagonal_metric_and_a_banana_is_not_normal():
    sds = np.array([0.01, 1, 30])
    x = np.random.default_rng(1).normal(size=(360, 3))
    assert best_metric(x * sds, -x / sds) == pytest.approx(sds**2)
    positions = np.column_stack([x[:, 0], x[:, 1] + x[:, 0] ** 2])
    assert not is_near_normal(positions, np.column_stack([-x[:, 0] + 2 * x[:, 0] * x[:, 1], -x[:, 1]]))


@pytest.mark.parametrize(
    ("distribution", "mode"), [(stats.beta(10, 2), 0.9), (stats.gamma(3), 2), (stats.expon(), 0), (stats.t(2), 0)]
)
def test_modes(distribution, mode):
    draws = distribution.ppf((np.arange(4000) + 0.5) / 4000)
    assert density_mode(draws) == pytest.approx(mode, abs=0.1 * (distribution.ppf(0.75) - distribution.ppf(0.25)))


@pytest.mark.parametrize(
    ("level", "r_hat", "bulk", "tail", "passes"),
    [
        ("group", 1.01, 400, 400, True),
        ("group", 1.011, 900, 900, False),
        ("sd", 1.0, 399, 900, False),
        ("effect", 1.0, 900, 399, False),
        ("participant", 1.05, 50, 50, True),
        ("participant", 1.051, 900, 900, False),
    ],
)
def test_what_converged_means(level, r_hat, bulk, tail, passes):
    table = pd.DataFrame(
        [{"parameter": "v", "level": level, "label": "", "r_hat": r_hat, "ess_bulk": bulk, "ess_tail": tail}]
    )
    assert (not mixing_problems(table, {"participant"})) == passes
    assert not divergence_problem(4, 4000) and divergence_problem(5, 4000)
