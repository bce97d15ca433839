import numpy as np
from numpy.testing import assert_allclose
from scipy import stats


def test_mass_matches_scipy_even_at_rates_of_zero_and_one(stan):
    k, theta = np.arange(13)[:, None], np.array([0, 1e-9, 0.3, 0.9, 1])
    assert_allclose(stan.successes_lpmf(k, 12, theta), stats.binom.logpmf(k, 12, theta), rtol=1e-10, atol=1e-12)


def test_draws_follow_the_mass(stan):
    counts = np.bincount(stan.successes_rng(6, 0.4, size=20_000, seed=1), minlength=7)
    assert stats.chisquare(counts, 20_000 * stats.binom.pmf(range(7), 6, 0.4)).pvalue > 1e-4
