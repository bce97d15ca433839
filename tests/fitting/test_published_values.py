"""Wetzels, Lee & Wagenmakers (2010), and default fits of published data.

The tutorial's response times are inferred to be tutorial_subset.csv. Its published modes were read from a few
thousand WinBUGS draws, so they are held loosely. Exact references are held to Monte Carlo error.
"""

import numpy as np
import pandas as pd
import pytest
from simulators import row

import stanpsych

WORDS = "correct == 1 and stimulus_type == 'word'"


def fit(model, data, **options):
    result = stanpsych.fit(model, data, seed=1, quiet=True, **options)
    assert result.converged, result.diagnostics.describe()
    return result


def assert_mean(estimate, expected, *, rounded_to, reference_ess=np.inf):
    error = estimate["sd"] * np.sqrt(1 / estimate["ess_bulk"] + 1 / reference_ess)
    assert abs(estimate["mean"] - expected) < 4 * error + rounded_to / 2


def assert_published(estimate, mode, lower, upper):
    assert abs(estimate["mode"] - mode) < 0.75 * estimate["sd"]
    assert [estimate["lower"], estimate["upper"]] == pytest.approx([lower, upper], abs=0.75 * estimate["sd"])


@pytest.fixture(scope="module")
def tutorial(datasets):
    return datasets / "wagenmakers2008/tutorial_subset.csv"


def test_one_persons_shifted_wald(tutorial):
    result = fit("shifted-wald", tutorial, preset="wetzels2010", where="participant == 1", draws=4000)
    for name, published, (mean, sd, digit) in [
        ("v", (5.57, 4.12, 8.00), (5.86, 1.02, 0.01)),
        ("a", (1.09, 0.80, 3.52), (1.69, 0.75, 0.01)),
        ("ter", (0.33, 0.09, 0.36), (0.269, 0.073, 0.001)),
    ]:
        estimate = row(result, name, "participant")
        assert_published(estimate, *published)
        assert_mean(estimate, mean, rounded_to=digit)
        # Steps that are too long miss the long tail, and make a's sd 0.62.
        assert estimate["sd"] == pytest.approx(sd, rel=0.1)


def test_hierarchical_shifted_wald(tutorial):
    result = fit("shifted-wald", tutorial, preset="wetzels2010")
    for name, level, published, mean, digit in [
        ("v", "group", (4.27, 3.80, 4.70), 4.12, 0.01),
        ("a", "group", (0.97, 0.85, 1.10), 0.935, 0.001),
        ("ter", "group", (0.36, 0.34, 0.38), 0.365, 0.001),
        ("v", "participant", (4.57, 3.86, 5.49), 4.62, 0.01),
        ("a", "participant", (0.96, 0.75, 1.24), 0.954, 0.001),
        ("ter", "participant", (0.34, 0.31, 0.37), 0.342, 0.001),
    ]:
        estimate = row(result, name, level, "1" if level == "participant" else None)
        assert_mean(estimate, mean, rounded_to=digit, reference_ess=1000)
        assert estimate["lower"] < published[0] < estimate["upper"]
        assert published[1] < estimate["mode"] < published[2]


def test_one_persons_ev_matches_a_grid(datasets):
    result = fit("ev", datasets / "steingroever2015/maia.csv", preset="wetzels2010", where="participant == 200")
    for name, mean, digit in [("w", 0.50, 0.01), ("a", 0.108, 0.001), ("c", 0.75, 0.01)]:
        assert_mean(row(result, name, "participant"), mean, rounded_to=digit)


def test_wild_times_barely_move_the_default_estimates(tutorial):
    clean = fit("shifted-wald", tutorial)
    wild = pd.DataFrame({"participant": [1, 2, 3], "trial": 9999, "rt": [0.004, 0.05, 25]})
    dirty = fit("shifted-wald", pd.concat([pd.read_csv(tutorial), wild]))
    for name, mean, digit in [("v", 5.30, 0.01), ("a", 1.32, 0.01), ("ter", 0.331, 0.001)]:
        assert_mean(row(clean, name), mean, rounded_to=digit, reference_ess=1000)
        assert abs(row(dirty, name)["mean"] - row(clean, name)["mean"]) < 0.5 * row(clean, name)["sd"]
    flagged = stanpsych.contaminants(dirty).sort_values("rt")["contaminant_probability"]
    assert flagged.iloc[[0, 1, -1]].min() > 0.999
    assert flagged.median() < 0.02


def test_all_word_trials_outliers_included(datasets):
    result = fit("shifted-wald", datasets / "wagenmakers2008/exp2.csv", where=WORDS)
    for name, mean, digit in [
        ("v", 3.11, 0.01),
        ("a", 0.94, 0.01),
        ("ter", 0.295, 0.001),
        ("contaminant_rate", 0.012, 0.001),
    ]:
        assert_mean(row(result, name), mean, rounded_to=digit, reference_ess=1000)


def test_hierarchical_ev(datasets):
    # The reference values are of the posterior under these priors.
    result = fit("ev", datasets / "steingroever2015/maia.csv", prior=["a_sd=normal(0, 1)", "c_sd=normal(0, 1)"])
    for name, mean, digit in [("w", 0.37, 0.01), ("a", 0.058, 0.001), ("c", 1.58, 0.01)]:
        assert_mean(row(result, name), mean, rounded_to=digit, reference_ess=400)


@pytest.mark.slow
def test_hierarchical_ev_with_unequal_trial_counts(datasets):
    assert len(fit("ev", datasets / "ahn2014/igt.csv").participants()) == 129
