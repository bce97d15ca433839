"""Recovery, calibration and holding people out, against closed forms and grids."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.fitting.prior_draws import prior_coefficients
from stanpsych.options import ProblemOptions
from stanpsych.studies.calibration import judge
from stanpsych.studies.recovery import confusion, summary
from stanpsych.studies.truth import true_values

FAULTY = Path(__file__).parents[1] / "authoring/models/faulty.stan"
QUICK = {"chains": 2, "warmup": 100, "draws": 500, "cores": 1}


def test_recovery_of_a_rate_matches_its_closed_form(command, tmp_path):
    """With one set of 40 attempts and a flat prior, the posterior mean is (k + 1) / 42."""
    flags = ["--sets", 12, "--trials", 1, "--set", "n=40", "--cores", 1]
    status, out, notes = command("recover", "binomial", *flags, "--out", tmp_path / "study")
    assert status == 0 and "All 12 fits converged" in notes and "coverage" in out
    values = pd.read_csv(tmp_path / "study/recovery/estimates.csv")
    k = (values["mean"] * 42 - 1).round()
    assert values["mean"].to_numpy() == pytest.approx((k + 1) / 42, abs=0.008)
    assert values["true"].nunique() == 12 and stats.binom.pmf(k, 40, values["true"]).min() > 1e-4
    (row,) = pd.read_csv(tmp_path / "study/recovery/recovery.csv").itertuples()
    assert row.correlation == pytest.approx(np.corrcoef(values["true"], values["mean"])[0, 1])
    assert row.bias == pytest.approx(values["mean"].mean() - values["true"].mean())
    assert row.coverage == ((values["lower"] < values["true"]) & (values["true"] < values["upper"])).mean()
    assert (tmp_path / "study/recovery/recovery.pdf").stat().st_size > 1000
    assert "Running 2 jobs" in command("recover", "binomial", *flags[2:], "--sets", 14, "--out", tmp_path / "study")[2]


def test_a_refused_study_leaves_its_folder_free(tmp_path):
    with pytest.raises(stanpsych.InputError, match="no model called"):
        stanpsych.recover("binomail", out=tmp_path / "study")
    assert not (tmp_path / "study").exists()


def test_fits_that_do_not_converge_or_that_fail_are_counted(monkeypatch, tmp_path):
    from stanpsych.pipeline import work

    def sometimes(maker, other, options, number, refit_one=work.refit_one):
        if number == 2:
            raise stanpsych.StanpsychError("bad luck")
        return refit_one(maker, other, options, number)

    options = {"sets": 3, "trials": 1, "draws": 20, "max_draws": 20, "cores": 1, "out": tmp_path / "study"}
    with monkeypatch.context() as patch:
        patch.setattr(work, "refit_one", sometimes)
        study = stanpsych.recover("binomial", **options)
    assert list(study.tables["fits"]["state"]) == ["not converged", "failed", "not converged"]
    assert (study.state, study.table["estimates"].item(), study.table["not_converged"].item()) == ("failed", 2, 2)
    assert study.notes[0] == "Of 3 fits, 2 did not converge and 1 failed." and "bad luck" in study.notes[2]
    assert stanpsych.recover("binomial", **options).notes[0] == "Of 3 fits, 3 did not converge and 0 failed."
    with pytest.raises(stanpsych.InputError, match="cannot be 2"):
        stanpsych.recover("binomial", set={"theta": 2}, sets=2, cores=1)


def test_each_fits_own_data_are_best_predicted_by_it(rates):
    """A prior that holds everybody at one half suits only people who are there."""
    at_half = {"prior": ["theta=beta(1e4, 1e4)", "theta_sd=normal(0, 0.001)"]}
    fits = [stanpsych.fit("binomial", rates, seed=1), stanpsych.fit("binomial", rates.assign(k=200), seed=1, **at_half)]
    study = stanpsych.recover(*fits, sets=3, **QUICK)
    assert study.tables["confusion"].filter(like="best").to_numpy().tolist() == [[3, 0], [0, 3]]


def test_a_recovery_pools_deviations_over_members_and_keeps_groups_and_terms_apart():
    """The labels are a real simulation's, and each kind of deviation is given a bias of its own."""
    design = pd.DataFrame(product("123", ["cat", "dog", "hat", "pen"], [0, 1]), columns=["participant", "word", "load"])
    formula = "v ~ load + (1 + load | participant) + (1 | word)"
    problem = pose("shifted-wald", design.assign(rt=0.5), ProblemOptions.of(formula=formula))
    truth = true_values(problem, prior_coefficients(problem, 1, np.random.default_rng(1)))
    mean = truth["value"] + np.where(truth["label"].str.contains("cat|dog|hat|pen"), 2, -1)
    values = truth.assign(true=truth["value"], mean=mean, lower=mean - 1.5, upper=mean + 1.5)
    rows = summary(values.assign(model="m", state="converged")).query("level == 'deviation'").set_index("label")
    assert rows["estimates"].to_dict() == {"participant, load": 3, "word": 4}
    assert rows["bias"].to_dict() == pytest.approx({"participant, load": -1, "word": 2})
    assert rows["coverage"].to_dict() == {"participant, load": 1, "word": 0}


def test_a_set_with_a_failed_fit_has_no_winner():
    fits = pd.DataFrame({"simulated": "a", "fitted": list("abab"), "set": [1, 1, 2, 2], "elpd": [-3, -2, -1, np.nan]})
    table = confusion(fits.assign(state=["converged", "not converged", "converged", "failed"]))
    assert table.iloc[0].tolist() == ["a", 0, 1, 1, 1]


@pytest.mark.parametrize(("spread", "shift", "inside"), [(1, 0, True), (1.6, 0, False), (1, 0.5, False)])
def test_the_band_admits_uniform_ranks_and_not_narrow_or_biased_ones(spread, shift, inside):
    normal = np.random.default_rng(1).normal(size=(200, 6))
    normal[:, 0] = normal[:, 0] * spread + shift
    ranked = pd.DataFrame({"parameter": list("uvwxyz") * 200, "level": "group", "label": ""})
    found = judge(ranked.assign(quantile=special.ndtr(normal).ravel()))
    assert list(found.table["inside_band"]) == [inside] + [True] * 5
    assert found.verdict().startswith("Calibrated" if inside else "NOT CALIBRATED")


def test_a_small_calibration_passes_a_sound_file_and_fails_one_without_its_normalising_term(command, tmp_path):
    sound = stanpsych.calibrate(FAULTY, sets=25, trials=10, **QUICK)
    assert sound.table["inside_band"].all() and "it takes 200 data sets" in sound.notes[0]
    flags = ["--sets", 25, "--trials", 10, "--chains", 2, "--warmup", 100, "--draws", 200, "--max-draws", 200]
    status, _, notes = command("calibrate", FAULTY, "--fix", "fault=2", *flags, "--cores", 1, "--out", tmp_path / "c")
    assert status == 1 and "NOT CALIBRATED" in notes and "sigma" in notes
    assert "data:image/svg" in (tmp_path / "c/index.html").read_text("utf-8")


def exact_elpd(rates, held, prior):
    """A grid over the group's centre and sd, and a fine one over each person's logit."""
    centre, sd = (axis.ravel() for axis in np.meshgrid(np.linspace(-3, 4, 141), np.linspace(0.05, 4, 80)))
    logit = np.linspace(-4, 5, 1801)
    group = stats.norm.pdf(logit, centre[:, None], sd[:, None]) * (logit[1] - logit[0])
    evidence = {
        person: np.log(group @ stats.binom.pmf(own[["k"]], 400, special.expit(logit)).prod(axis=0) + 1e-300)
        for person, own in rates.groupby("participant")
    }
    rate = special.expit(centre)
    posterior = prior.logpdf(rate) + np.log(rate * (1 - rate)) + stats.norm.logpdf(sd)
    posterior = special.log_softmax(posterior + sum(own for person, own in evidence.items() if person not in held))
    return [special.logsumexp(posterior + evidence[person]) for person in held]


def test_held_out_people_match_a_grid_within_the_reported_error(rates):
    priors = {"flat": stats.beta(1, 1), "low": stats.beta(10, 30)}
    fits = {
        "flat": stanpsych.fit("binomial", rates, seed=1),
        "low": stanpsych.fit("binomial", rates, seed=1, prior="theta=beta(10, 30)"),
    }
    found = stanpsych.compare(fits, by="participant", folds=2, cores=1)
    people = found.pointwise.astype({"participant": int})
    for (name, _), own in people.groupby(["fit", "fold"]):
        people.loc[own.index, "exact"] = exact_elpd(rates, list(own["participant"]), priors[name])
    assert len(people) == 16 and people["mc_se"].max() < 0.1
    assert (abs(people["elpd"] - people["exact"]) < 4 * people["mc_se"]).all()
    table = found.table.set_index("fit")
    assert (abs(table["elpd"] - people.groupby("fit")["exact"].sum()) < 4 * table["mc_se"]).all()
    assert table.index[0] == "flat" and table["reliable"].all()


def test_people_cannot_be_held_out_of_fits_that_say_nothing_of_them(rates):
    pooled, few = stanpsych.fit("binomial", rates, seed=1), rates.query("participant <= 3")
    alone = stanpsych.fit("binomial", few, seed=1, pooling="none")
    with pytest.raises(stanpsych.InputError, match="no pooling"):
        stanpsych.compare(stanpsych.fit("binomial", few, seed=1), alone, by="participant", cores=1)
    with pytest.raises(stanpsych.InputError, match="different trials"):
        stanpsych.compare(pooled, alone, by="participant", cores=1)
    with pytest.raises(stanpsych.InputError, match="--folds is for --by participant"):
        stanpsych.compare(pooled, pooled, folds=3)
