"""Default priors suit each task's ordinary range."""

import numpy as np
import pandas as pd
import pytest
from simulators import row, sds_off

import stanpsych
from stanpsych.model.catalogue import find_model
from stanpsych.model.specification import specify
from stanpsych.options import ModelOptions


@pytest.mark.parametrize("truth", [{"mu": 5, "sigma": 0.8, "tau": 2}, {"mu": 0.25, "sigma": 0.02, "tau": 0.04}])
def test_the_ex_gaussian_describes_slow_tasks_and_fast_ones(truth):
    rng = np.random.default_rng(0)
    times = pd.DataFrame({"rt": rng.normal(truth["mu"], truth["sigma"], 100) + rng.exponential(truth["tau"], 100)})
    fit = stanpsych.fit("ex-gaussian", times, seed=1, quiet=True)
    for name, value in truth.items():
        assert row(fit, name, "participant")["lower"] < value < row(fit, name, "participant")["upper"], name


SLOW_TASKS = {
    "shifted-wald": {"v": 1, "a": 3, "ter": 1.5},
    "shifted-lognormal": {"mu": 1, "sigma": 0.5, "ter": 1.5},
    "ddm": {"v": 0.5, "a": 3.5, "ter": 1.5},
    "racing-diffusion": {"v_correct": 1, "v_error": 0.3, "a": 2.5, "ter": 1.5},
}


@pytest.mark.parametrize("model", SLOW_TASKS)
def test_other_models_of_times_allow_responses_that_take_seconds(model):
    trials = stanpsych.simulate(model, set=SLOW_TASKS[model], trials=150, decimals=2, seed=1, quiet=True)
    fit = stanpsych.fit(model, trials, seed=1, quiet=True)
    for name, value in SLOW_TASKS[model].items():
        assert abs(sds_off(row(fit, name, "participant"), value)) < 3, name


def test_the_tutorials_preset_keeps_its_priors_on_sds():
    parameters = specify(find_model("ev"), ModelOptions(preset="wetzels2010")).parameters.values()
    assert {(str(one.sd_prior), one.term_sd_prior) for one in parameters} == {("normal(0, 1)", None)}


OWN_DATA = {
    **dict.fromkeys(("ev", "pvl-delta", "orl"), "steingroever2015/maia.csv"),
    **dict.fromkeys(
        ("shifted-wald", "shifted-lognormal", "ex-gaussian", "ex-wald"), "wagenmakers2008/tutorial_subset.csv"
    ),
    **dict.fromkeys(("lba", "racing-diffusion"), "forstmann2008/forstmann.csv"),
    "ddm": "cavanagh2011/theta.csv",
    "rescorla-wagner": "reiter2017/reversal.csv",
    "simple": "murdock1962/recall.csv",
}


@pytest.mark.slow
@pytest.mark.parametrize("model", OWN_DATA)
def test_power_scaling_finds_no_conflict_on_real_data(datasets, model):
    fit = stanpsych.fit(model, datasets / OWN_DATA[model], seed=1, quiet=True)
    table = stanpsych.sensitivity(fit)
    assert fit.converged and not table["diagnosis"].str.contains("conflict").any(), table
