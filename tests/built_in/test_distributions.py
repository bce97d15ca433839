"""The distributions as whole programs: on simulated data, and on published data with their defaults."""

import numpy as np
import pandas as pd
import pytest
from simulators import assert_recovered

import stanpsych

pytestmark = pytest.mark.slow

VALUES = {
    "ex-gaussian": {"mu": 0.45, "sigma": 0.05, "tau": 0.15},
    "shifted-lognormal": {"mu": -1.2, "sigma": 0.5, "ter": 0.3},
    "ex-wald": {"v": 10.0, "a": 4.5, "tau": 0.15},
    "ddm": {"v": 1.5, "a": 1.3, "ter": 0.3},
    "lba": {"v_correct": 3.0, "v_error": 1.5, "A": 0.8, "B": 0.7, "ter": 0.2},
    "racing-diffusion": {"v_correct": 3.5, "v_error": 1.5, "a": 1.2, "ter": 0.2},
    "simple": {"c": 15.0, "s": 10.0, "t": 0.55},
}
BOUNDARIES = {"ddm": "a", "lba": "B", "racing-diffusion": "a"}


def fit(model, data, **options):
    result = stanpsych.fit(model, data, seed=1, quiet=True, **options)
    assert result.converged, result.diagnostics.describe()
    return result


@pytest.mark.parametrize("model", VALUES)
def test_simulated_values_are_recovered(model):
    size = {"trials": 500} if model == "simple" else {"trials": 5000, "decimals": 2}
    assert_recovered(fit(model, stanpsych.simulate(model, set=VALUES[model], seed=1, **size)), VALUES[model])


def test_the_diffusion_models_variabilities_can_be_fitted():
    values = {"v": 2.0, "a": 1.2, "ter": 0.25, "sv": 1.0, "sw": 0.3, "st": 0.15}
    trials = stanpsych.simulate("ddm", set=values, trials=200, decimals=2, seed=1).drop(columns="trial")
    accuracy = pd.DataFrame({"rt": trials["rt"], "correct": (trials["response"] == trials["stimulus"]).astype(int)})
    result = fit("ddm", accuracy, free=["sv", "sw", "st"], draws=250, max_draws=4000)
    summary = result.summary().set_index("parameter")
    for name, value in values.items():
        assert abs(summary["mean"][name] - value) < 3.5 * summary["sd"][name], name


@pytest.mark.parametrize("model", ["ex-gaussian", "shifted-lognormal", "ex-wald"])
def test_one_choice_models_predict_the_median_time(model, datasets):
    result = fit(model, datasets / "wagenmakers2008/tutorial_subset.csv")
    median = stanpsych.check(result).table.query("level == 'group'").set_index("statistic").filter(like="0.5", axis=0)
    assert median["median"].item() == pytest.approx(median["observed"].item(), abs=0.01)


@pytest.mark.parametrize(("model", "boundary"), BOUNDARIES.items())
def test_the_boundary_is_lowest_under_speed(model, boundary, datasets):
    options = {"formula": f"{boundary} ~ condition", "where": "participant <= 6"}
    result = fit(model, datasets / "forstmann2008/forstmann.csv", **options)
    cells = result.summary().query("level == 'cell'")
    assert cells.loc[cells["mean"].idxmin(), "label"] == "condition=speed"
    checked = " ".join(stanpsych.check(result).table["statistic"].unique())
    assert all(word in checked for word in ("accuracy", "correct", "error"))


def test_a_bias_is_flagged_and_simulated_choices_lose_the_old_accuracy():
    trials = stanpsych.simulate("ddm", set=VALUES["ddm"] | {"w": 0.7}, trials=600, decimals=2, seed=1)
    result = fit("ddm", trials.assign(correct=trials["response"] == trials["stimulus"]))
    assert "share of response 2" in set(stanpsych.check(result).flagged["statistic"])
    assert "correct" in result.tables["trials"] and "correct" not in stanpsych.simulate(result)


def test_late_responses_are_predicted_as_no_choice():
    trials = stanpsych.simulate("racing-diffusion", set=VALUES["racing-diffusion"], trials=200, seed=1)
    predicted = stanpsych.predict(fit("racing-diffusion", trials, deadline=0.55), trials[:2])
    assert predicted[["p_1", "p_2", "p_censored"]].sum(axis=1).tolist() == pytest.approx([1, 1])
    assert predicted["p_censored"].tolist() == pytest.approx([(trials["rt"] > 0.55).mean()] * 2, abs=0.05)


def test_simple_shows_primacy_and_recency_in_murdocks_lists(datasets):
    lists = pd.read_csv(datasets / "murdock1962/recall.csv")
    curves = stanpsych.check(fit("simple", lists)).table.dropna(subset="position")
    assert sorted(curves["observed"]) == sorted(lists["n_recalled"]) and curves["cell"].nunique() == 6
    for _, own in curves.groupby("cell"):
        curve = own.sort_values("position")["median"].to_numpy()
        assert curve[-1] > curve[0] > 1.2 * curve.min()
        assert 0 < np.argmin(curve) < len(curve) - 2
