"""Effects and misfit are reported where they are, and not elsewhere."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulators import row, wald_people, wald_times

import stanpsych
from stanpsych.analysis.predictive import Statistics, judged
from stanpsych.analysis.verdict import findings


def null_study(seed):
    """Twelve people whose effects on log drift have an sd of 0.15 and a mean of zero."""
    rng = np.random.default_rng(seed)
    table, slopes = wald_people(rng, 12, 300), rng.normal(0, 0.15, 12)
    side = np.resize([-0.5, 0.5], len(table))
    v = table["true_v"] * np.exp(side * slopes[table["participant"] - 1])
    rt = wald_times(rng, v, table["true_a"], table["true_ter"]).round(3)
    return pd.DataFrame(
        {"participant": table["participant"], "condition": np.where(side > 0, "b", "a"), "rt": rt}
    ), slopes


def effect_in(table, formula="v ~ condition"):
    return row(stanpsych.fit("shifted-wald", table, formula=formula, seed=1, quiet=True), "v", "effect")


def test_an_effect_is_as_uncertain_as_people_differ_in_it():
    table, slopes = null_study(0)
    effect = effect_in(table)
    assert effect["sd"] == pytest.approx(stats.sem(slopes), rel=0.3)
    assert abs(effect["mean"] - slopes.mean()) < effect["sd"]


@pytest.mark.slow
def test_intervals_cover_a_null_effect_whose_slope_varies():
    effects = [effect_in(null_study(seed)[0]) for seed in range(100)]
    covered = sum(effect["lower"] < 0 < effect["upper"] for effect in effects)
    print(f"covered {covered} of 100, with a mean posterior sd of {np.mean([one['sd'] for one in effects]):.3f}")
    assert covered >= 90


def whole(table):
    return table[(table["level"] == "group") & (table["cell"] == "")]


@pytest.mark.parametrize("cells", [3, 2000])
def test_the_verdict_on_the_whole_does_not_depend_on_what_else_is_checked(cells):
    def drawn(count, seed, **keys):
        values = np.random.default_rng(seed).normal(size=(201, count))
        return Statistics(
            keys=pd.DataFrame({"statistic": "x", "participant": "", "cell": ""} | keys, range(count)),
            observed=values[0],
            replicated=values[1:],
        )

    overall = drawn(15, 0, statistic=list("abcdefghijklmno"))
    overall.observed[:4] = overall.replicated[:, :4].max(axis=0) + 0.05
    names = list(map(str, range(cells)))
    table = judged([overall, drawn(cells, 1, cell=names), drawn(cells, 2, cell=names, participant="1")])
    assert whole(table)["q_value"].tolist() == judged([overall])["q_value"].tolist()
    assert whole(table)["flagged"].tolist() == [True] * 4 + [False] * 11
    assert [finding.good for finding in findings(table)] == [False, True, True]


@pytest.mark.slow
def test_data_from_the_fitted_model_are_seldom_flagged_as_a_whole():
    table = null_study(0)[0].assign(third=np.arange(3600) % 3, block=[f"b{at // 2 % 24}" for at in range(3600)])
    options = {"formula": "v ~ condition", "seed": 1, "quiet": True}
    fit, flagged = stanpsych.fit("shifted-wald", table, **options), np.zeros(2, int)
    for seed in range(50):
        again = stanpsych.fit("shifted-wald", stanpsych.simulate(fit, seed=seed, quiet=True), **options)
        few, many = (stanpsych.check(again, by=by).table for by in ("third", "block"))
        assert len(many) > 2000 and whole(few)["q_value"].tolist() == whole(many)["q_value"].tolist()
        flagged += [whole(checks)["flagged"].any() for checks in (few, many)]
    print(f"flagged {flagged} of 50")
    assert flagged.max() <= 5


@pytest.mark.slow
def test_a_plain_diffusion_misses_cavanaghs_data_as_a_whole(datasets):
    formulas = ["v ~ stim", "a ~ theta * conf * C(dbs)"]
    fit = stanpsych.fit("ddm", datasets / "cavanagh2011/theta.csv", where="subj_idx < 8", formula=formulas, seed=1)
    checks = stanpsych.check(fit)
    print(checks.verdict(), fit.record.timings)
    assert (
        fit.converged
        and len(checks.table) > 2000
        and checks.verdict().startswith("The model misses the data as a whole")
    )
