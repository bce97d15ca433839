"""Bayes factors for effects, against exact ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanpsych
from stanpsych.analysis.density_at_zero import from_draws, from_windows


def assert_close(found, exact):
    """Within a factor of 1.5 up to 100, and of the right order beyond."""
    assert abs(np.log(found / exact)) < np.log(1.5 if exact < 100 else 10), (found, exact)


@pytest.mark.parametrize("z", range(9))
@pytest.mark.parametrize(
    "shape", [stats.norm(), stats.t(8), stats.gamma(100), stats.gumbel_l()], ids=lambda one: one.dist.name
)
def test_the_density_at_zero_is_found_for_any_shape_of_tail(shape, z):
    rng, zero = np.random.default_rng(z), shape.mean() - z * shape.std()
    grid = np.linspace(zero - 6, shape.mean() + 8 * shape.std(), 20_001)

    def sample(centre, width, count):
        chances = special.softmax(shape.logpdf(grid) + stats.norm.logpdf(grid - zero, centre, width))
        return (rng.choice(grid, count, p=chances) - zero,) * 2

    draws = shape.rvs(4000, random_state=rng) - zero
    found = from_draws(draws) or from_windows(draws, sample, 4000)
    prior = stats.norm.pdf(0, scale=60 * shape.std())
    assert_close(prior / np.exp(found.log), prior / shape.pdf(zero))
    assert abs(found.log - shape.logpdf(zero)) < 4 * found.error + 0.05 and not found.is_upper_bound


def test_a_trough_between_two_modes_is_not_smoothed_over():
    rng, grid = np.random.default_rng(0), np.linspace(-6, 6, 20_001)
    logs = np.logaddexp(stats.norm.logpdf(grid, -1.5, 0.5), stats.norm.logpdf(grid, 1.5, 0.5)) - np.log(2)

    def sample(centre, width, count):
        return (rng.choice(grid, count, p=special.softmax(logs + stats.norm.logpdf(grid, centre, width))),) * 2

    draws = sample(0, 1e6, 4000)[0]
    found = from_draws(draws) or from_windows(draws, sample, 4000)
    assert abs(found.log - logs[10_000]) < np.log(1.5)


def test_where_zero_cannot_be_reached_the_figure_is_a_bound():
    rng = np.random.default_rng(0)

    def sample(centre, width, count):
        variance = 1 / (1 + width**-2)
        mean = variance * (8 + centre / width**2)
        return (
            stats.truncnorm.rvs((4 - mean) / variance**0.5, np.inf, mean, variance**0.5, count, random_state=rng),
        ) * 2

    found = from_windows(rng.normal(8, 1, 4000), sample, 800)
    assert found.is_upper_bound and stats.norm.logpdf(4.2) < found.log < stats.norm.logpdf(2)


def exact_binomial(counts, sizes):
    """With a flat prior on the rate at the two levels' average logit, and a standard normal one on their difference."""
    middle, effect = np.meshgrid(np.linspace(-12, 6, 3601), np.linspace(-3, 9, 2401))
    log_density = stats.logistic.logpdf(middle) + stats.norm.logpdf(effect)
    for count, size, side in zip(counts, sizes, (-0.5, 0.5), strict=True):
        logit = middle + side * effect
        log_density += count * special.log_expit(logit) + (size - count) * special.log_expit(-logit)
    marginal = special.softmax(special.logsumexp(log_density, axis=1))
    return stats.norm.pdf(0) / (marginal[600] / 0.005)


NORMAL = [((5000, 5000 + step), (10_000, 10_000)) for step in (0, 140, 250, 285, 355, 565)]
SKEWED = [((0, count), (200, 200)) for count in (0, 5, 9, 14, 30, 100)]


def test_a_fits_bayes_factors_match_a_grid_from_no_effect_to_eight_sds():
    rows = [
        (person, level, *pair)
        for person, case in enumerate(NORMAL + SKEWED)
        for level, pair in zip("ab", zip(*case, strict=True), strict=True)
    ]
    table = pd.DataFrame(rows, columns=["participant", "level", "k", "n"])
    fit = stanpsych.fit("binomial", table, formula="theta ~ level", pooling="none", seed=1, quiet=True)
    effects = stanpsych.effects(fit)
    z = (effects["mean"] / effects["sd"]).abs().to_numpy().reshape(2, -1)
    assert (z[:, 0] < 0.2).all() and (z[:, -1] > 7.5).all()
    for (_, effect), case in zip(effects.iterrows(), NORMAL + SKEWED, strict=True):
        assert_close(effect["bayes_factor"], exact := exact_binomial(*case))
        assert abs(np.log(effect["bayes_factor"] / exact)) < 4 * np.log(effect["error_factor"]) + 0.05
    assert not effects["is_lower_bound"].any()


@pytest.mark.parametrize("difference", [0.35, 0.9])
def test_a_hierarchys_heavy_tail_is_followed(difference):
    """So many attempts show each person's logit all but exactly, which leaves an integral over the mean and the sd."""
    side = np.repeat([-0.5, 0.5], 6)
    counts = (1e6 * special.expit(np.tile(np.linspace(-0.25, 0.25, 6), 2) + difference * side)).round()
    table = pd.DataFrame({"participant": range(12), "group": np.where(side > 0, "b", "a"), "k": counts, "n": 10**6})
    fit = stanpsych.fit("binomial", table, formula="theta ~ group", seed=1, quiet=True)
    middle, sd, effect = np.meshgrid(
        np.linspace(-1.5, 1.5, 151), np.linspace(0.02, 2.5, 249), np.linspace(-1, 3, 201), sparse=True
    )
    log_density = stats.logistic.logpdf(middle) + stats.norm.logpdf(sd) + stats.norm.logpdf(effect)
    for logit, own in zip(special.logit(counts / 1e6), side, strict=True):
        log_density = log_density - np.log(sd) - 0.5 * ((logit - middle - own * effect) / sd) ** 2
    exact = stats.norm.pdf(0) / (special.softmax(special.logsumexp(log_density, axis=(0, 1)))[50] / 0.02)
    (found,) = stanpsych.effects(fit)["bayes_factor"]
    assert abs(np.log(found / exact)) < np.log(1.5 if exact < 100 else 3)
