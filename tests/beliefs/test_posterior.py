"""The sampler's coordinates and Jacobians, against importance sampling from the model as its equations state it."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanpsych

# A full histogram, one with a zero, one with a gap, and a person without sliders.
RATINGS = {"1": [0.9, 0.4, 0.2], "2": [1.0, 0.3, 0.0], "3": [0.5, np.nan, 0.6]}
NUMBERS = {"1": 1, "4": 3}
COMPARISONS = [("2", 1, 2, 0), ("2", 1, 3, 0), ("4", 1, 3, 1), ("4", 2, 3, 1), ("4", 1, 2, 0)]
STEP, SHARPNESS, COUNT, BELIEFS_EACH = 0.1, 5.0, 40_000, 12
PRIORS = {"w": (4, 0.5), "sigma": (8, 10), "kappa": (20, 20), "a": (2, 1), "b": (2, 1)}


def raw_ratings(ratings, belief, sigma, kappa):
    """The flat scale is integrated out."""
    seen = ratings > 0
    gaps = np.log(ratings[seen]) - kappa[:, None] * np.log(belief[:, seen])
    density = sigma ** (1 - seen.sum()) * np.exp(-0.5 * seen.sum() * gaps.var(axis=1) / sigma**2)
    for zero in np.flatnonzero(ratings == 0):
        expected = gaps.mean(axis=1) + kappa * np.log(belief[:, zero])
        density *= stats.norm.cdf(np.log(STEP / 2), expected, sigma * np.sqrt(1 + 1 / seen.sum()))
    return density


def normalised_ratings(ratings, belief, sigma, kappa):
    seen = ~np.isnan(ratings)
    shares = (1 - 2e-6) * ratings[seen] / ratings[seen].sum() + 1e-6
    expected = kappa[:, None] * special.logit(belief[:, seen] / belief[:, seen].sum(axis=1, keepdims=True))
    return stats.norm.pdf(special.logit(shares), expected, sigma[:, None]).prod(axis=1)


def weighted_prior_draws(ratings, slider_density, priors):
    rng = np.random.default_rng(1)
    draws = {name: rng.gamma(shape, 1 / rate, COUNT) for name, (shape, rate) in priors.items()}
    crowd, weights, modes = rng.dirichlet(np.ones(3), COUNT), np.ones(COUNT), np.arange(1, 4)
    w, sigma, kappa, a, b = (draws[name].repeat(BELIEFS_EACH) for name in PRIORS)
    for person in "1234":
        belief = rng.gamma(w[:, None] * crowd.repeat(BELIEFS_EACH, axis=0)) + 1e-300
        belief /= belief.sum(axis=1, keepdims=True)
        by_mode = special.softmax(SHARPNESS * belief, axis=1)
        for _, low, high, chose_high in (row for row in COMPARISONS if row[0] == person):
            leaning = np.sign(abs(modes - low) - abs(modes - high))
            by_mode *= special.expit(2 * b[:, None] * leaning * (2 * chose_high - 1))
        own = by_mode.sum(axis=1)
        if person in ratings:
            own *= slider_density(np.array(ratings[person]), belief, sigma, kappa)
        if person in NUMBERS:
            own *= special.softmax(a[:, None] * belief, axis=1)[:, NUMBERS[person] - 1]
        own = own.reshape(COUNT, -1) + 1e-300
        weights *= own.mean(axis=1)
        draws[f"mean_bin {person}, x"] = np.average((belief @ modes).reshape(COUNT, -1), axis=1, weights=own)
    return draws | {f"Q x, {at + 1}": crowd[:, at] for at in range(3)}, weights / weights.sum()


@pytest.mark.parametrize("normalised", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_posterior_is_the_models(normalised):
    # The published likelihood puts a zero so far out that no draw from the prior comes near it.
    ratings = RATINGS | ({"2": [1.0, 0.3, 0.1]} if normalised else {})
    # It also grows without bound as sigma falls, which would leave all the weight with a few draws.
    priors = PRIORS | ({"sigma": (30, 25)} if normalised else {})
    rows = [(person, at + 1, rating) for person, own in ratings.items() for at, rating in enumerate(own)]
    tables = {
        "sliders": pd.DataFrame(rows, columns=["participant", "bin", "rating"]),
        "numbers": pd.DataFrame(NUMBERS.items(), columns=["participant", "bin"]),
        "comparisons": pd.DataFrame(COMPARISONS, columns=["participant", "low_bin", "high_bin", "chose_high"]),
    }
    fit = stanpsych.fit(
        "beliefs",
        {name: table.assign(item="x") for name, table in tables.items()},
        prior={name: f"gamma{arguments}" for name, arguments in priors.items()},
        setting={"sharpness": SHARPNESS, "normalised_sliders": normalised},
        draws=2000,
        seed=1,
    )
    draws, weights = weighted_prior_draws(ratings, normalised_ratings if normalised else raw_ratings, priors)
    summary = fit.summary()
    assert len(summary) == len(draws) == 12
    for row in summary.itertuples():
        values = draws[f"{row.parameter} {row.label}".strip()]
        mean = weights @ values
        error = np.hypot(row.sd / np.sqrt(row.ess_bulk), np.linalg.norm(weights * (values - mean)))
        assert error < row.sd / 20
        assert abs(row.mean - mean) < 4 * error, row
