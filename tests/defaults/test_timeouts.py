"""Missing times are censored, or the fit stops."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from simulators import row, sds_off, wald, wald_people

import stanpsych
from stanpsych import InputError


@pytest.fixture(scope="module")
def times():
    table = wald_people(np.random.default_rng(0), 10, 100)[["participant", "rt"]]
    return table.assign(correct=(np.arange(1000) % 10 > 0).astype(int))


def late(times, share):
    timed_out = times["rt"] > times["rt"].quantile(1 - share)
    return times.assign(rt=times["rt"].mask(timed_out), correct=times["correct"].mask(timed_out, 0))


@pytest.mark.parametrize(
    ("file", "options", "advice", "deadline", "a"),
    [
        ("timeouts_blank.csv", {}, "--deadline SECONDS", 1.2, 1.5),
        ("timeouts_coded.csv", {"missing": "-999"}, "--deadline deadline", "deadline", 2),
    ],
)
def test_timeouts_stop_the_fit_until_the_deadline_gives_the_true_value(cases, file, options, advice, deadline, a):
    with pytest.raises(InputError, match=f"{advice}.*--missing-at-random"):
        stanpsych.fit("ddm", cases / file, **options)
    fit = stanpsych.fit("ddm", cases / file, deadline=deadline, seed=1, quiet=True, **options)
    assert fit.converged and abs(sds_off(row(fit, "a", "participant"), a)) < 2.5
    assert stanpsych.check(fit).flagged.empty


def test_each_trial_is_censored_at_its_own_deadline(tmp_path):
    table = pd.DataFrame({"rt": [500, np.nan, np.nan, 900, 900], "limit": [600, 600, 800, 800, 1000]})
    values = {"v": 3.0, "a": 1.2, "ter": 0.2}
    found = stanpsych.loglik(
        "shifted-wald",
        table,
        deadline="limit",
        pointwise=True,
        contaminant_scale=0.5,
        set=values | {"contaminant_rate": 0.1},
    )
    model, noise = wald(**values), stats.halfcauchy(scale=0.5)
    seen = 0.9 * model.pdf([0.5, 0.9]) + 0.1 * noise.pdf([0.5, 0.9])
    censored = 0.9 * model.sf([0.6, 0.8, 0.8]) + 0.1 * noise.sf([0.6, 0.8, 0.8])
    assert np.exp(found["log_likelihood"]).tolist() == pytest.approx([seen[0], *censored, seen[1]])


def test_a_few_missing_times_do_not_stop_a_fit_and_reading_never_stops(posed, times):
    assert posed("shifted-wald", late(times, 0.02)).reading.trials == 980
    assert len(stanpsych.read("shifted-wald", late(times, 0.2))) == 800


def test_one_persons_timeouts_are_enough(posed, times):
    many = pd.concat([times, times.assign(participant=times["participant"] + 10)], ignore_index=True)
    with pytest.raises(InputError, match="30% of participant 1's"):
        posed("shifted-wald", many.assign(rt=many["rt"].mask(many.index < 30)))


def test_what_settles_the_doubt(posed, times):
    table = late(times, 0.1)
    for options in ({"missing_at_random": True}, {"window": (0, table["rt"].max())}):
        assert posed("shifted-wald", table, **options).reading.trials == 900
    with pytest.raises(InputError, match="no response"):
        posed("shifted-wald", table, window=(0.2, 3))


@pytest.mark.parametrize(
    "options", [{"where": "correct == 1"}, {"drop": "rt.isna()"}, {"where": "correct", "deadline": 0.9}]
)
def test_a_filter_does_not_hide_timeouts(posed, times, options):
    with pytest.raises(InputError, match=r"filter removes them.*--window"):
        posed("shifted-wald", late(times, 0.1), **options)


def test_a_mark_on_timeouts_under_any_name_does_not_hide_them(posed, times):
    table = late(times, 0.1)
    with pytest.raises(InputError, match="filter removes them"):
        posed("shifted-wald", table.assign(fine=table["rt"].notna()), where="fine")


def test_rows_that_hold_nothing_but_a_missing_response_count(posed, cases):
    with pytest.raises(InputError, match="no response"):
        posed("ddm", pd.read_csv(cases / "timeouts_blank.csv")[["rt", "response"]], column="stimulus=")


def test_timeouts_outside_the_selected_trials_do_not_count(posed, times):
    practice = pd.concat([late(times, 0.5).assign(block=0), times.assign(block=1)])
    assert posed("shifted-wald", practice, where="block == 1 and correct == 1").reading.trials == 900


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deadline": 1200}, "in seconds, and 1200 is far beyond"),
        ({"window": "0.2,3000"}, "in seconds, and 3000 is far beyond"),
        ({"deadline": 12}, "far beyond the slowest time"),
        ({"deadline": 0.0012}, "No response came before"),
        ({"deadline": "limit"}, "'limit', which is no column"),
        ({"deadline": "rt"}, "a column of its own"),
        ({"deadline": -1}, "above 0"),
    ],
)
def test_limits_that_cannot_be_the_experiments_are_refused(posed, cases, options, message):
    with pytest.raises(InputError, match=message):
        posed("ddm", cases / "timeouts_blank.csv", **options)
