"""Plain and batched files, against each other and against NumPy and SciPy."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import stanpsych
from stanpsych.fitting.predictions import replicates
from stanpsych.stan.generate import joined
from stanpsych.stan.runner import Runner

HABITS = {"rate": [0.2, 0.6], "hope": [0.9, -0.3], "noise": [0.5, 0.25]}


def test_ev_gives_the_reference_log_likelihood(command, datasets):
    (maia,) = datasets.rglob("maia.csv")
    status, out, _ = command(
        "loglik", "ev", maia, "--where", "participant == 197", "--set", "w=0.4", "--set", "a=0.25", "--set", "c=0.6"
    )
    assert (status, out) == (0, "-135.053474\n")


def test_plain_and_batched_ev_give_the_same_log_density(files):
    rng = np.random.default_rng(1)
    values = {"w": rng.uniform(size=12), "a": rng.uniform(size=12), "c": rng.uniform(-2, 2, 12)}
    plain, batched = (
        stanpsych.loglik(model, stanpsych.example("igt"), set=values, pointwise=True)["log_likelihood"]
        for model in (files["plain_ev"], "ev")
    )
    assert_allclose(plain, batched, rtol=1e-10, atol=1e-12)
    assert plain.std() > 0.5


def habit_terms(trials, rate, hope, noise):
    value, habit, average = np.full(3, hope), np.zeros(3), 0.25
    for trial in trials.itertuples():
        arm = ["blue", "green", "red"].index(trial.arm)
        yield special.log_softmax(trial.stake / noise * value + habit)[arm]
        habit = 0.5 * habit + np.eye(3)[arm] * value
        value = value + np.eye(3)[arm] * rate * (trial.reward - average - value[arm])
        average += 0.1 * (trial.reward - average)


@pytest.mark.parametrize("name", ["habit_plain", "habit_batched"])
def test_several_states_steps_and_starts_match_numpy(files, three_arms, name):
    design = pd.DataFrame({"participant": ["a"] * 60 + ["b"] * 45, "stake": np.resize([0.5, 1, 2], 105)})
    trials = stanpsych.simulate(files[name], design=design, schedule=three_arms, set=HABITS, seed=1)
    people = zip(trials.groupby("participant"), zip(*HABITS.values(), strict=True), strict=True)
    expected = [term for (_, own), values in people for term in habit_terms(own, *values)]
    scored = stanpsych.loglik(files[name], trials, set=HABITS, pointwise=True)
    assert_allclose(scored["log_likelihood"], expected, rtol=1e-10)
    paid = {"red": {0, 1}, "green": {2, -1}, "blue": {0.5}}
    assert trials.groupby("arm")["reward"].agg(set).to_dict() == paid


def test_a_choice_and_a_time_match_scipy(files):
    values = {"advantage": 0.4, "spread": 0.5, "ter": 0.25}
    trials = stanpsych.simulate(files["race"], set=values, trials=4000, seed=1)
    right = (trials["response"] == trials["stimulus"]).to_numpy()
    assert stats.binomtest(right.sum(), len(right), stats.norm.cdf(0.4 / (0.5 * 2**0.5))).pvalue > 1e-4
    trials.loc[0, "rt"] = 0.2
    scored = stanpsych.loglik(files["race"], trials, set=values | {"contaminant_rate": 0}, pointwise=True)
    lead, time = np.where(right, 0.2, -0.2), trials["rt"] - 0.25
    expected = stats.lognorm.logpdf(time, 0.5, scale=np.exp(-1 - lead))
    expected += stats.lognorm.logsf(time, 0.5, scale=np.exp(-1 + lead))
    assert_allclose(scored["log_likelihood"], expected, rtol=1e-6, atol=1e-6)


def test_binomial_gives_the_tutorials_posterior_and_prediction():
    fit = stanpsych.fit("binomial", pd.DataFrame({"k": [9], "n": [10]}), seed=1, draws=2500)
    (theta,) = fit.summary().itertuples()
    exact = stats.beta(10, 2)
    assert theta.mean == pytest.approx(exact.mean(), abs=4 * exact.std() / theta.ess_bulk**0.5)
    assert exact.cdf([theta.lower, theta.upper]) == pytest.approx([0.025, 0.975], abs=4 * 0.156 / theta.ess_tail**0.5)
    assert theta.mode == pytest.approx(0.9, abs=0.03)
    with Runner() as runner:
        assert np.median(joined(replicates(fit.problem, runner, fit.coefficients(), seed=1))["k"]) == 9


def test_the_trace_follows_the_model_and_averages_over_draws(command, tmp_path):
    trials = stanpsych.simulate("ev", set={"w": 0.4, "a": 0.3, "c": 1}, trials=30, seed=1)
    fit = stanpsych.fit("ev", trials, seed=1, chains=2, draws=50, max_draws=50, out=tmp_path / "fit")
    status, out, _ = command("trace", tmp_path / "fit", "--draws", 20)
    table = pd.read_csv(io.StringIO(out))
    w, a, c = (fit.coefficients(20)[f"{name}_typical"][:, 0] for name in "wac")
    expectancy = np.zeros((20, 4))
    assert (status, len(table)) == (0, 30)
    for completed, row in table.iterrows():
        deck = "ABCD".index(row["deck"])
        probability = special.softmax((max(completed, 1) / 10) ** c[:, None] * expectancy, axis=1).mean(axis=0)
        error = ((1 - w) * row["win"] + w * row["loss"]) / 100 - expectancy[:, deck]
        assert row["prediction_error"] == pytest.approx(error.mean(), abs=1e-5)
        assert row["probability[chosen]"] == pytest.approx(probability[deck], abs=1e-5)
        assert list(row[[f"expectancy[{one}]" for one in "ABCD"]]) == pytest.approx(expectancy.mean(axis=0), abs=1e-5)
        expectancy[:, deck] += a * error
