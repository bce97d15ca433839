"""Whole programs against reference values, NumPy twins and simulation. Each model is compiled once, without pooling."""

import numpy as np
import pandas as pd
import pytest
import simulators
from numpy.testing import assert_allclose

import stanpsych

pytestmark = pytest.mark.slow

LEARNERS = ["pvl-delta", "pvl-decay", "vpp", "orl", "vse", "rescorla-wagner", "alcove"]
PROSPECT = {"alpha": 0.5, "lambda": 1.5}
VALUES = {
    "pvl-delta": {"A": 0.2, **PROSPECT, "c": 1.0},
    "pvl-decay": {"A": 0.7, **PROSPECT, "c": 0.5},
    "vpp": {"A": 0.2, **PROSPECT, "c": 1.0, "eps_pos": 0.3, "eps_neg": -0.4, "K": 0.6, "w": 0.7},
    "orl": {"A_rew": 0.2, "A_pun": 0.1, "K": 0.5, "beta_f": 1.5, "beta_p": -0.5},
    "vse": {"theta": 0.5, "delta": 0.7, "alpha": 0.3, "phi": 0.4, "c": 0.6},
    "rescorla-wagner": {"a": 0.3, "beta": 4.0},
    "alcove": {"c": 6.0, "phi": 2.0, "lambda_w": 0.08, "lambda_alpha": 0.01},
}
# A decay can be told only where the thing that decays has weight, as it has in real players.
TO_RECOVER = VALUES | {
    "vpp": VALUES["vpp"] | {"eps_pos": 1.0, "eps_neg": -1.5},
    "orl": VALUES["orl"] | {"beta_p": 2.5},
    "vse": VALUES["vse"] | {"phi": -2.0},
}
THREE_ARMS = pd.DataFrame(
    {"option": list("xxyyzz"), "reward": [1, 0] * 3, "probability": [0.7, 0.3, 0.5, 0.5, 0.2, 0.8]}
)


@pytest.mark.parametrize(
    ("model", "changes", "expected"),
    [
        ("pvl-delta", {}, -139.816119),
        ("pvl-decay", {}, -125.339991),
        ("pvl-decay", {"A": 0.95, "alpha": 1.8, "lambda": 8.0, "c": 4.5}, -788461.3739),
        ("vpp", {}, -127.832023),
        ("orl", {}, -128.663887),
        ("vse", {}, -122.050492),
    ],
)
def test_reference_log_likelihoods(datasets, model, changes, expected):
    (maia,) = datasets.rglob("maia.csv")
    found = stanpsych.loglik(model, maia, where="participant == 197", set=VALUES[model] | changes)
    assert found == pytest.approx(expected, abs=1e-6, rel=1e-10)


@pytest.mark.parametrize("second_rate", [{}, {"a_neg": [0.1, 0.8], "Q0": 0.5}])
def test_rescorla_wagner_matches_numpy(second_rate):
    values = {"a": [0.3, 0.6], "beta": [4.0, 1.5]} | second_rate
    trials = stanpsych.simulate("rescorla-wagner", schedule=THREE_ARMS, set=values, trials=80, seed=1)
    scored = stanpsych.loglik("rescorla-wagner", trials, set=values, pointwise=True)
    people = pd.DataFrame({"a_neg": values["a"], "Q0": 0} | values).to_dict("records")
    for (_, own), person in zip(scored.groupby("participant"), people, strict=True):
        expected = simulators.rescorla_wagner(own["choice"].map("xyz".index), own["reward"], 3, **person)
        assert_allclose(own["log_likelihood"], expected, rtol=1e-10)


def test_alcove_matches_numpy_when_people_see_different_stimuli():
    rng, parts = np.random.default_rng(1), []
    for person, (stimuli, trials) in enumerate([(9, 70), (4, 50)]):
        shown = rng.integers(stimuli, size=trials)
        own = pd.DataFrame(rng.uniform(size=(stimuli, 2))[shown], columns=["feature1", "feature2"])
        parts.append(own.assign(participant=person, category=shown % 3 + 1))
    values = {"c": [6.0, 3.0], "phi": [2.0, 1.0], "lambda_w": [0.1, 0.4], "lambda_alpha": [0.01, 0.5]}
    trials = stanpsych.simulate("alcove", design=pd.concat(parts, ignore_index=True), set=values, seed=1)
    scored = stanpsych.loglik("alcove", trials, set=values, pointwise=True)
    for (_, own), person in zip(scored.groupby("participant"), pd.DataFrame(values).to_dict("records"), strict=True):
        response, category = own[["response", "category"]].to_numpy(int).T - 1
        expected = simulators.alcove(own[["feature1", "feature2"]].to_numpy(), category, 3, **person)
        assert_allclose(own["log_likelihood"], expected[np.arange(len(own)), response], rtol=1e-8)


def test_alcove_finds_shepards_first_type_easiest_then_the_second_and_the_sixth_hardest():
    design = simulators.shepard_design(simulators.SHEPARD, 40, 16, np.random.default_rng(1))
    trials = stanpsych.simulate("alcove", design=design, set=VALUES["alcove"], seed=1)
    order = list((trials["response"] != trials["category"]).groupby(trials["type"]).mean().sort_values().index)
    assert (order[0], order[1], order[-1]) == ("I", "II", "VI")


def test_a_model_of_net_outcomes_makes_data_that_a_model_of_wins_and_losses_can_fit():
    trials = stanpsych.simulate("orl", set=VALUES["orl"], participants=3, schedule="shuffled", seed=1)
    assert (trials["win"] + trials["loss"] == trials["net"]).all()
    assert (trials["win"] == np.where(trials["deck"] <= "B", 100, 50)).all()
    study = stanpsych.recover("ev", "pvl-delta", sets=2, trials=30, draws=100, max_draws=100)
    assert study.tables["confusion"].filter(like="best").sum(axis=1).tolist() == [2, 2]


def recovery(model, sessions=30):
    """One person plays many sessions, so that the data say enough about every parameter."""
    if model == "alcove":
        design = simulators.shepard_design(simulators.SHEPARD, sessions // 3, 6, np.random.default_rng(1))
        design = design.assign(session=design["participant"], participant=1)
    else:
        design = pd.DataFrame({"participant": 1, "session": np.repeat(range(sessions), 100)})
    schedule = THREE_ARMS if model == "rescorla-wagner" else None
    trials = stanpsych.simulate(model, design=design, schedule=schedule, set=TO_RECOVER[model], seed=1)
    return stanpsych.fit(model, trials, seed=1, report=False)


@pytest.mark.parametrize("model", [model for model in LEARNERS if model != "vpp"])
def test_simulated_values_are_recovered(model):
    simulators.assert_recovered(recovery(model), TO_RECOVER[model])


def test_what_data_can_tell_of_vpp_is_recovered():
    """Its likelihood depends on c, w and the two eps only through three products."""

    def products(c, w, eps_pos, eps_neg, **_):
        return (3**c - 1) * np.array([w, (1 - w) * eps_pos, (1 - w) * eps_neg])

    fit, values = recovery("vpp"), TO_RECOVER["vpp"]
    simulators.assert_recovered(fit, {name: values[name] for name in ("A", "alpha", "lambda", "K")})
    draws, truth = products(**{name: fit.posterior[name].to_numpy().ravel() for name in values}), products(**values)
    assert (abs(draws.mean(axis=1) - truth) < 3.5 * draws.std(axis=1)).all()
    assert (draws.std(axis=1) < abs(truth) / 4).all()


def test_the_gambling_models_converge_and_can_be_compared(datasets):
    maia = datasets / "steingroever2015/maia.csv"
    fits = {model: stanpsych.fit(model, maia, seed=1, quiet=True) for model in ["ev", *LEARNERS[:5]]}
    assert [model for model, fit in fits.items() if not fit.converged] == []
    comparison = stanpsych.compare(fits)
    print(comparison, *(fit.diagnostics.describe() for fit in fits.values()), sep="\n")
    elpd = comparison.table.set_index("fit")["elpd"]
    assert (elpd > 4000 * np.log(0.25)).all()
    assert elpd[["vpp", "orl", "vse"]].min() > elpd[["ev", "pvl-delta"]].max()


def test_orl_gives_hbayesdms_posterior(datasets):
    (maia,) = datasets.rglob("maia.csv")
    fit = stanpsych.fit("orl", maia, preset="hbayesdm", seed=1, report=False)
    assert fit.converged
    # Means and sds on the link scale, from hBayesDM's own program.
    reference = {
        "typical": ([-1.49, -1.50, -0.89, 1.79, 2.63], [0.11, 0.08, 0.11, 0.30, 0.52]),
        "sd": ([0.21, 0.35, 0.16, 1.50, 3.06], [0.13, 0.06, 0.09, 0.28, 0.60]),
    }
    draws = fit.coefficients()
    for level, (means, sds) in reference.items():
        found = np.array([draws[f"{name}_{level}"] for name in VALUES["orl"]])
        # Four Monte Carlo errors of a difference, with about 400 and 240 effective draws, and the rounding.
        assert (abs(found.mean(axis=1) - means) < 0.33 * np.array(sds) + 0.005).all()
        assert_allclose(found.std(axis=1), sds, rtol=0.25)
