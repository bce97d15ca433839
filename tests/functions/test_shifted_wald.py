import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

# Typical, nearly driftless, very sharp, and with a tiny boundary.
SETTINGS = [(4.0, 1.0, 0.3), (0.01, 1.0, 0.2), (30.0, 20.0, 0.1), (2.0, 0.05, 0.0)]
each_setting = pytest.mark.parametrize(("v", "a", "ter"), SETTINGS)


def inverse_gaussian(v, a, ter):
    return stats.invgauss(1 / (a * v), loc=ter, scale=a**2)


def log_tail_by_quadrature(x, v, a, *, upper):
    """SciPy's own tails use the formula under test. This integrates its density in log time."""
    log_density = inverse_gaussian(v, a, 0).logpdf
    steps = np.concatenate([[0], np.geomspace(1e-13, 40, 20_001)])
    times = x * np.exp(steps if upper else -steps)
    heights = log_density(times) + np.log(times)
    return heights.max() + np.log(integrate.simpson(np.exp(heights - heights.max()), x=steps))


@each_setting
def test_density_matches_scipy_from_just_above_the_shift_to_the_far_tail(stan, v, a, ter):
    rt = ter + np.geomspace(1e-6, 1e5, 300)
    expected = inverse_gaussian(v, a, ter).logpdf(rt)
    assert_allclose(stan.shifted_wald_lpdf(rt, v, a, ter), expected, rtol=1e-10, atol=1e-10)
    assert_allclose(stan.shifted_wald_log_densities(rt, v, a, ter), expected, rtol=1e-10, atol=1e-10)


@each_setting
def test_density_integrates_to_one(stan, v, a, ter):
    log_x = np.linspace(-14, 16, 6001)
    heights = np.exp(stan.shifted_wald_log_densities(ter + np.exp(log_x), v, a, ter) + log_x)
    assert integrate.simpson(heights, x=log_x) == pytest.approx(1, abs=1e-8)


@each_setting
def test_cdf_and_survival_match_scipy_and_add_up_to_one(stan, v, a, ter):
    rt = ter + a / v * np.geomspace(0.01, 30, 200)
    below, above = stan.shifted_wald_lcdf(rt, v, a, ter), stan.shifted_wald_lccdf(rt, v, a, ter)
    assert_allclose(np.exp(below), inverse_gaussian(v, a, ter).cdf(rt), atol=1e-11)
    assert_allclose(special.logsumexp([below, above], axis=0), 0, atol=1e-11)


@each_setting
def test_far_tails_keep_their_precision(stan, v, a, ter):
    early, late = ter + np.array([1e-5, 1e-4, 1e-3]), ter + a / v * np.array([10, 100, 1e3, 1e4])
    expected = [log_tail_by_quadrature(rt - ter, v, a, upper=False) for rt in early]
    assert_allclose(stan.shifted_wald_lcdf(early, v, a, ter), expected, rtol=1e-7)
    expected = [log_tail_by_quadrature(rt - ter, v, a, upper=True) for rt in late]
    assert_allclose(stan.shifted_wald_lccdf(late, v, a, ter), expected, rtol=1e-7)


def test_nothing_happens_at_or_below_the_shift(stan):
    rt = np.array([0, 0.1, np.nextafter(0.3, 0), 0.3])
    assert np.isneginf(stan.shifted_wald_lpdf(rt, 4, 1, 0.3)).all()
    assert (stan.shifted_wald_log_densities(rt, 4, 1, 0.3) < -1e30).all()
    assert np.isneginf(stan.shifted_wald_lcdf(rt, 4, 1, 0.3)).all()
    assert not stan.shifted_wald_lccdf(rt, 4, 1, 0.3).any()


@pytest.mark.parametrize(("v", "a", "ter"), [*SETTINGS, (1e-9, 1.0, 0.2)])
def test_draws_follow_the_cdf(stan, v, a, ter):
    drawn = stan.shifted_wald_rng(v, a, ter, size=10_000, seed=1)
    assert stats.kstest(np.exp(stan.shifted_wald_lcdf(drawn, v, a, ter)), "uniform").pvalue > 1e-4
