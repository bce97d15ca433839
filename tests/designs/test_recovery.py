"""Each feature recovers what was simulated, and leaving it out of the fit shows the bias that it removes."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from simulators import ev_session, row, sds_off, wald_people, wald_times

import stanpsych

pytestmark = pytest.mark.slow
FAR = 3.5


def fit(model, data, **options):
    result = stanpsych.fit(model, data, seed=1, quiet=True, **options)
    assert result.converged, result.diagnostics.describe()
    return result


def biased(model, data, **options):
    """A fit of the wrong model, which need not converge to show where it has gone."""
    return stanpsych.fit(model, data, seed=1, quiet=True, draws=300, max_draws=300, **options)


def assert_recovered(estimate, truth, prior_sd):
    assert abs(sds_off(estimate, truth)) < FAR and estimate["sd"] < prior_sd / 2


def retimed(rng, table, v=0.0, a=0.0):
    """New times, with these added to the log drift and log boundary."""
    times = wald_times(rng, table["true_v"] * np.exp(v), table["true_a"] * np.exp(a), table["true_ter"])
    return table.assign(rt=times.round(3))


@pytest.fixture(scope="module")
def factorial():
    rng = np.random.default_rng(1)
    table = wald_people(rng, 12, 400)
    table = table.assign(frequency=rng.choice(["high", "low"], len(table)), length=rng.normal(6, 2, len(table)).round())
    table["condition"] = rng.choice(["accuracy", "speed"], len(table))
    drift = -0.8 * ((table["frequency"] == "low") - 0.5) - 0.05 * (table["length"] - 6)
    table = retimed(rng, table, v=drift, a=-0.3 * ((table["condition"] == "speed") - 0.5))
    return table, fit("shifted-wald", table, formula=["v ~ frequency + length", "a ~ condition"])


def test_factors_and_covariates(factorial):
    table, result = factorial
    assert_recovered(row(result, "v", "effect", "frequency: low - high"), -0.8, 1)
    assert_recovered(row(result, "v", "effect", "length"), -0.05, 0.5)
    assert_recovered(row(result, "a", "effect", "condition: speed - accuracy"), -0.3, 1)
    assert_recovered(row(result, "a"), 1.2, 1)
    # Without them, the spread between conditions is put down to a low boundary.
    assert sds_off(row(biased("shifted-wald", table), "a"), 1.2) < -FAR


def test_contrasts_bayes_factors_and_predictions(factorial, command, tmp_path):
    _, result = factorial
    low, high = (row(result, "v", "cell", f"frequency={level}")["mean"] for level in ("low", "high"))
    natural = stanpsych.contrast(result, "v", "frequency=low", {"frequency": "high"}).iloc[0]
    assert natural["mean"] == pytest.approx(low - high) and natural["p_direction"] == 1
    on_link = stanpsych.contrast(result, "v", scale="link").iloc[0]
    assert on_link["mean"] == pytest.approx(row(result, "v", "effect", "frequency: low - high")["mean"])
    evidence = stanpsych.effects(result)
    assert (evidence["bayes_factor"] > 100).all() and evidence["prior"][0] == "normal(0, 1)"

    new = pd.DataFrame({"participant": ["1", "new"], "frequency": "low", "condition": "speed", "length": 6})
    known, stranger = (one for _, one in stanpsych.predict(result, new).iterrows())
    truth = factorial[0].iloc[0]["true_v"] * np.exp(-0.4)
    assert abs(known["v_median"] - truth) < FAR * (known["v_upper"] - known["v_lower"]) / 3.92
    assert stranger["v_median"] == pytest.approx(low, rel=0.05)
    assert stranger["v_upper"] - stranger["v_lower"] > 2 * (known["v_upper"] - known["v_lower"])
    assert known["rt_lower"] < known["ter_median"] + known["a_median"] / known["v_median"] < known["rt_upper"]

    folder = result.save(tmp_path / "fit")
    assert "[frequency=low] - [frequency=high]" in command("contrast", folder)[1]
    assert command("contrast", folder, "v", "frequency=lo", "frequency=high")[0] == 2


def test_items_and_correlated_slopes():
    rng = np.random.default_rng(2)
    people, words = 24, 30
    table = wald_people(rng, people, 10 * words)
    table = table.assign(
        word=np.arange(len(table)) % words, condition=np.tile(np.repeat(["a", "b"], words), 5 * people)
    )
    table["kind"] = np.where(table["word"] % 2, "odd", "even")
    person = table["participant"] - 1
    level = np.log(table["true_v"] / 4)
    slope = 0.1 + 0.3 * (0.8 * level / 0.2 + 0.6 * rng.normal(size=people)[person])
    table = retimed(
        rng, table, v=rng.normal(0, 0.3, words)[table["word"]] + slope * ((table["condition"] == "b") - 0.5)
    )
    full = fit("shifted-wald", table, formula="v ~ condition + kind + (1 + condition | participant) + (1 | word)")
    assert_recovered(row(full, "v", "sd", "1 | word"), 0.3, 0.6)
    assert_recovered(row(full, "v", "sd", "condition | participant"), 0.3, 0.6)
    assert_recovered(row(full, "correlation", "correlation"), 0.8, 0.45)
    no_slopes = ["v ~ condition + kind + (1 | participant)", "a ~ condition + (1 | participant)"]
    plain = biased("shifted-wald", table, formula=no_slopes)
    # The least that sampling people and words leaves unknown. Without their terms the fit claims far less.
    for label, truth, floor in [
        ("condition: b - a", 0.1, 0.3 / np.sqrt(people)),
        ("kind: odd - even", 0, 0.6 / np.sqrt(words)),
    ]:
        assert_recovered(row(full, "v", "effect", label), truth, 1)
        assert row(plain, "v", "effect", label)["sd"] < floor / 2 < row(full, "v", "effect", label)["sd"]


def test_correlated_parameters():
    rng = np.random.default_rng(3)
    table = wald_people(rng, 60, 100)
    speed = np.log(table["true_v"] / 4) / 0.2
    table["true_ter"] = 0.3 * np.exp(
        0.1 * (-0.7 * speed + np.sqrt(0.51) * rng.normal(size=60)[table["participant"] - 1])
    )
    table = retimed(rng, table)
    assert_recovered(
        row(fit("shifted-wald", table, correlated=True), "correlation", "correlation", "v, ter | participant"),
        -0.7,
        0.41,
    )
    # Fitted as independent, people's estimates trade off against each other and hide the correlation.
    draws = np.log(biased("shifted-wald", table).posterior[["v", "ter"]].stack(sample=("chain", "draw")))
    found = [np.corrcoef(v, ter)[0, 1] for v, ter in zip(draws["v"].T, draws["ter"].T, strict=True)]
    actual = np.corrcoef(np.log(table["true_v"]), np.log(table["true_ter"]))[0, 1]
    assert np.mean(found) - actual > FAR * np.std(found)


@pytest.mark.parametrize("option", [{"deadline": 0.7}, {"window": (0.45, 0.8)}])
def test_censoring_and_truncation(option):
    times = wald_times(np.random.default_rng(4), np.full(20000, 3.0), 1.0, 0.3).round(3)
    low, high = option.get("window", (0, 0.7))
    result = fit(
        "shifted-wald", pd.DataFrame({"rt": np.where(times > high, np.nan, times), "trial": range(20000)}), **option
    )
    for name, truth, prior_sd in [("v", 3, 3), ("a", 1, 1), ("ter", 0.3, 0.18)]:
        assert_recovered(row(result, name, "participant"), truth, prior_sd)
    cut = biased("shifted-wald", pd.DataFrame({"rt": times[(times >= low) & (times <= high)]}))
    assert sds_off(row(cut, "v", "participant"), 3) > FAR


def test_contaminants():
    rng = np.random.default_rng(5)
    times, wild = wald_times(rng, np.full(2000, 4.0), 1.2, 0.3), rng.random(2000) < 0.05
    table = pd.DataFrame({"rt": np.where(wild, abs(0.6 * rng.standard_cauchy(2000)), times)})
    result = fit("shifted-wald", table, contaminant_scale=0.6)
    assert_recovered(row(result, "ter", "participant"), 0.3, 0.18)
    assert_recovered(row(result, "contaminant_rate", "participant"), 0.05, 0.03)
    chances = stanpsych.contaminants(result)["contaminant_probability"]
    assert abs(chances.sum() - wild.sum()) < FAR * np.sqrt(wild.sum()) and wild[chances > 0.99].all()
    assert sds_off(row(biased("shifted-wald", table, preset="wetzels2010"), "ter", "participant"), 0.3) < -FAR


def players(rng, people, trials, lapse=0.0):
    values = special.expit(special.logit([0.6, 0.15, 0.75]) + rng.normal(0, 0.2, (people, 3))) * [1, 1, 4] - [0, 0, 2]
    return pd.concat(ev_session(rng, trials, *own, lapse).assign(participant=at + 1) for at, own in enumerate(values))


def test_lapses():
    table = players(np.random.default_rng(6), 40, 120, lapse=0.15)
    result = fit("ev", table, lapse=True)
    assert_recovered(row(result, "lapse_rate"), 0.15, 0.045)
    assert_recovered(row(result, "c"), 1, 1.15)
    assert sds_off(row(biased("ev", table), "c"), 1) < -FAR


def test_guessers():
    rng = np.random.default_rng(7)
    guessing = [ev_session(rng, 100, 0.5, 0.5, 0, lapse=1).assign(participant=100 + at) for at in range(6)]
    table = pd.concat([players(rng, 18, 100), *guessing])
    result = fit("ev", table, guessers=True)
    people = result.participants()
    assert list(people["guesser"] > 0.5) == [False] * 18 + [True] * 6
    assert abs(sds_off(row(result, "guesser_rate"), 0.25)) < FAR
    assert_recovered(row(result, "c"), 1, 1.15)
    # Left in, they look like people with extreme parameters.
    spreads = biased("ev", table)
    assert max(sds_off(row(spreads, name, "sd"), 0.2) for name in "ac") > FAR


def test_a_learners_sessions_trial_predictors_and_missed_trials():
    rng = np.random.default_rng(8)
    load = np.tile(["high", "low"], 40)
    runs = []
    for person in range(16):
        own = special.logit([0.5, 0.15]) + rng.normal(0, 0.2, 2)
        for session in (1, 2):
            w, a = special.expit(own[0] + 0.8 * (session - 1.5)), special.expit(own[1] + 0.6 * ((load == "low") - 0.5))
            runs.append(ev_session(rng, 80, w, a, 1).assign(participant=person, session=session, load=load))
    table = pd.concat(runs)
    missed = table[table["trial"] % 10 == 0].assign(trial=lambda rows: rows["trial"] - 0.5, deck=np.nan, win=0, loss=0)
    table = pd.concat([table, missed]).assign(trial=lambda rows: (2 * rows["trial"]).astype(int))
    result = fit("ev", table, formula=["w ~ session", "a ~ load"])
    assert result.record.reading.left_out["no response"] == 32 * 8
    assert_recovered(row(result, "w", "effect"), 0.8, 1)
    assert_recovered(row(result, "a", "effect"), 0.6, 1)
    assert_recovered(row(result, "c"), 1, 1.15)
    # As one long run, the second session's fresh start looks like inconsistency.
    joined = table.assign(trial=table["trial"] + 1000 * table["session"]).drop(columns="session")
    assert sds_off(row(biased("ev", joined), "c"), 1) < -FAR


def test_groups_in_ahn_2014(datasets):
    result = fit("ev", datasets / "ahn2014/igt.csv", formula=[f"{name} ~ group" for name in "wac"])
    assert len(stanpsych.contrast(result)) == 9


@pytest.mark.parametrize("items", ["", " + (1 | stimulus)"])
def test_word_frequency_in_wagenmakers_2008(datasets, items):
    result = fit(
        "shifted-wald",
        datasets / "wagenmakers2008/exp2.csv",
        where="correct == 1 and stimulus_type == 'word'",
        formula=[f"v ~ frequency{items}", "a ~ condition"],
    )
    assert row(result, "v", "effect", "frequency: low - high")["upper"] < 0
    assert row(result, "v", "effect", "frequency: very_low - low")["upper"] < 0
