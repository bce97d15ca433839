"""The diffusion model, the linear ballistic accumulator and the racing diffusion model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

# v, a, ter, w, sv, sw, st
PLAIN_DDMS = [
    (2, 1.2, 0.3, 0.5, 0, 0, 0),
    (-0.5, 3, 0.1, 0.2, 0, 0, 0),
    (0, 0.6, 0.2, 0.97, 0, 0, 0),
    (6, 2, 0.2, 0.4, 1.5, 0, 0),
]
VARYING_DDMS = [(2, 1.2, 0.3, 0.5, 0, 0.4, 0), (1, 0.8, 0.3, 0.6, 0, 0, 0.25), (2.5, 1.5, 0.25, 0.45, 1, 0.5, 0.15)]
# v_correct, v_error, A, B, ter, w, s. The last three take the slow path.
LBAS = [
    (3, 1, 0.6, 0.8, 0.2, 0.5, 1),
    (5, -2.5, 1.5, 0.1, 0.1, 0.3, 0.4),
    (2, -9, 0.6, 0.8, 0.2, 0.5, 1),
    (3, 1, 1e-7, 0.8, 0.2, 0.6, 1),
    (4, 2, 1, 1, 0.2, 0.5, 0.08),
]
# v_correct, v_error, a, ter, w
RACES = [(4, 1.5, 1.2, 0.2, 0.5), (2, 0.01, 0.3, 0.1, 0.7), (30, 25, 12, 0.1, 0.45)]
EVERY = [
    *(("ddm", values, values[2]) for values in PLAIN_DDMS + VARYING_DDMS),
    *(("lba", values, values[4]) for values in LBAS),
    *(("racing_diffusion", values, values[3]) for values in RACES),
]
CODINGS = [(1, 1), (1, 2), (2, 1), (2, 2)]


def log_integral(heights, places):
    return heights.max() + np.log(integrate.simpson(np.exp(heights - heights.max()), x=places))


def log_series(x, towards, a, share, sv):
    """Each series with far more terms than it needs."""
    u, k = x / a**2, np.arange(-60, 61)[:, None]
    small = special.logsumexp(-((share + 2 * k) ** 2) / (2 * u), b=share + 2 * k, axis=0, return_sign=True)[0]
    k = np.arange(1, 200)[:, None]
    large = special.logsumexp(-((k * np.pi) ** 2) * u / 2, b=k * np.sin(k * np.pi * share), axis=0, return_sign=True)[0]
    g = np.where(u < 0.15, small - 0.5 * np.log(2 * np.pi * u**3), large + np.log(np.pi))
    exponent = ((sv * a * share) ** 2 + 2 * towards * a * share - towards**2 * x) / (2 + 2 * sv**2 * x)
    return g + exponent - np.log(a**2 * np.sqrt(1 + sv**2 * x))


@pytest.mark.parametrize("values", PLAIN_DDMS)
def test_ddm_matches_the_full_series_into_both_tails(stan, values):
    v, a, ter, w, sv, *_ = values
    rt = ter + np.geomspace(1e-6, 1e4, 400)
    for response, stimulus in CODINGS:
        expected = log_series(rt - ter, v if response == stimulus else -v, a, w if response == 1 else 1 - w, sv)
        assert_allclose(stan.ddm_log_densities(rt, response, stimulus, *values), expected, rtol=1e-10, atol=1e-9)


@pytest.mark.parametrize("values", PLAIN_DDMS + VARYING_DDMS)
def test_ddm_matches_stans_own(stan, values):
    v, a, ter, w, *variabilities = values
    rt = ter + np.geomspace(0.02, 3, 12)
    for response, sign, start in ((2, 1, w), (1, -1, 1 - w)):
        expected = stan.log_wiener(rt, a, ter, start, sign * v, *variabilities)
        assert_allclose(stan.ddm_log_densities(rt, response, 2, *values), expected, atol=1e-4)


@pytest.mark.parametrize("values", VARYING_DDMS)
def test_ddm_variabilities_hold_in_the_tails(stan, values):
    v, a, ter, w, sv, sw, st = values
    nodes, weights = np.polynomial.legendre.leggauss(60)
    # Squaring crowds the nodes at the nearest start and the latest time, where an early response has its mass.
    places, weights = ((nodes + 1) / 2) ** 2, weights * (nodes + 1) / 2
    x, expected = np.array([1e-3, 5e-3, 0.05, 30]), []
    for one in x:
        span = min(st, one)
        rows = [log_series(one - span * places, v, a, 1 - w + sw * (place - 0.5), sv) for place in places]
        expected.append(special.logsumexp(rows, b=np.outer(weights, weights)) + (np.log(span / st) if st else 0))
    assert_allclose(stan.ddm_log_densities(ter + x, 2, 2, *values), expected, atol=1e-4)


def test_a_start_range_narrows_to_fit(stan):
    rt = np.array([0.35, 0.5, 1.0])
    wide, fitting = (stan.ddm_log_densities(rt, 1, 2, 1, 1.2, 0.3, 0.25, 0, sw, 0) for sw in (0.9, 0.5))
    assert_allclose(wide, fitting)


def log_ballistic(x, v, s, start_range, gap):
    """The log density and log survival, by quadrature over the start."""
    logit = np.linspace(-30, 30, 3001)  # crowds the nodes at both ends, where a far tail has its mass
    log_width = special.log_expit(logit) + special.log_expit(-logit)
    slope, slopes = (gap + start_range * special.expit(logit)) / x, stats.truncnorm(-v / s, np.inf, v, s)
    density = log_integral(slopes.logpdf(slope) + np.log(slope / x) + log_width, logit)
    return density, log_integral(slopes.logcdf(slope[::5]) + log_width[::5], logit[::5])


@pytest.mark.parametrize("values", LBAS)
def test_lba_matches_quadrature_into_both_tails(stan, values):
    v_correct, v_error, start_range, gap, ter, w, s = values
    # Apart, because one very long time sends its whole batch down the slow path.
    for x in (np.geomspace(2e-3, 30, 8), np.array([2e-3, 0.3, 1e5])):
        correct = np.array([log_ballistic(one, v_correct, s, start_range, 2 * gap * w) for one in x]).T
        wrong = np.array([log_ballistic(one, v_error, 1, start_range, 2 * gap * (1 - w)) for one in x]).T
        assert_allclose(stan.lba_log_densities(ter + x, 1, 1, *values), correct[0] + wrong[1], rtol=1e-7, atol=1e-4)
        assert_allclose(stan.lba_log_densities(ter + x, 2, 1, *values), wrong[0] + correct[1], rtol=1e-7, atol=1e-4)


@pytest.mark.parametrize("values", RACES)
def test_racing_diffusion_matches_scipy_into_both_tails(stan, values):
    v_correct, v_error, a, ter, w = values
    for response, stimulus in CODINGS:
        first, second = (
            stats.invgauss(1 / (end * v), loc=ter, scale=end**2)
            for v, end in zip((v_correct, v_error)[:: 3 - 2 * stimulus], (2 * a * w, 2 * a * (1 - w)), strict=True)
        )
        winner, loser = (first, second)[:: 3 - 2 * response]
        for rt in (ter + np.geomspace(1e-5, 5, 50), ter + np.geomspace(1e-5, 1e3, 50)):
            found = stan.racing_diffusion_log_densities(rt, response, stimulus, *values)
            assert_allclose(found, winner.logpdf(rt) + loser.logsf(rt), rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize(("model", "values", "ter"), EVERY)
def test_density_survival_and_draws_describe_one_distribution(stan, model, values, ter):
    log_x = np.linspace(-12, 9, 4201)
    rt = ter + np.exp(log_x)
    heights = np.exp([getattr(stan, f"{model}_log_densities")(rt, response, 1, *values) + log_x for response in (1, 2)])
    mass = integrate.cumulative_simpson(heights, x=log_x, initial=0)
    assert mass[:, -1].sum() == pytest.approx(1, abs=1e-4)
    above = getattr(stan, f"{model}_lccdf")(rt[::40], 1, *values)
    assert_allclose(np.exp(above), 1 - mass.sum(axis=0)[::40], atol=1e-4)
    if model != "ddm":
        assert_allclose(np.logaddexp(getattr(stan, f"{model}_lcdf")(rt[::40], 1, *values), above), 0, atol=1e-8)
    times, responses = getattr(stan, f"{model}_rng")(1, *values, size=20_000, seed=1).T
    # Option 2's mass is stacked on option 1's.
    levels = np.where(responses == 1, np.interp(times, rt, mass[0]), mass[0, -1] + np.interp(times, rt, mass[1]))
    assert stats.kstest(levels, "uniform").pvalue > 1e-3


@pytest.mark.parametrize("values", PLAIN_DDMS[:3] + VARYING_DDMS[:2])
def test_ddm_survival_holds_in_the_far_tail(stan, values):
    for limit in (2.0, 8.0, 60.0):
        rt = limit + np.concatenate([[0], np.geomspace(1e-4, 100, 400)])
        heights = np.logaddexp(*(stan.ddm_log_densities(rt, response, 2, *values) for response in (1, 2)))
        assert stan.ddm_lccdf(limit, 2, *values) == pytest.approx(log_integral(heights, rt), abs=1e-4)


@pytest.mark.parametrize(("model", "values", "ter"), EVERY)
def test_nothing_comes_at_or_before_the_shift(stan, model, values, ter):
    terms = getattr(stan, f"{model}_log_densities")([0.004, ter, 0.004], [1, 1, 2], 2, *values)
    assert (np.isfinite(terms) & (terms < -1e30)).all()
