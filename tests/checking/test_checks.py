import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stanpsych


def ev_player(w, a, c):
    def choose(history, rng):
        expectancy = np.zeros(4)
        for deck, win, loss in history:
            expectancy[deck] += a * (((1 - w) * win + w * loss) / 100 - expectancy[deck])
        return int(np.argmax((max(len(history), 1) / 10) ** c * expectancy + rng.gumbel(size=4)))

    return choose


def win_stay_lose_shift(history, rng):
    if not history:
        return 0
    deck, win, loss = history[-1]
    return deck if win + loss >= 0 else (deck + rng.integers(1, 4)) % 4


def assert_unremarkable(table):
    assert not table["flagged"].any()
    assert (abs(table["p_value"] - 0.5) > 0.475).mean() < 0.08
    assert table["p_value"].std() > 0.1


def test_true_times_pass_in_every_condition(wald_fit):
    table = stanpsych.check(wald_fit).table
    assert_unremarkable(table)
    assert set(table["cell"]) == {"", "condition=easy", "condition=hard"}
    assert len(table) == 7 * 3 * 7


def test_two_peaked_times_are_flagged(quick_fit, wald_times):
    times = wald_times()
    times["rt"] += 0.6 * (np.random.default_rng(1).random(len(times)) < 0.5)
    assert "The model misses" in stanpsych.check(quick_fit("shifted-wald", times)).verdict()


def test_a_win_stay_lose_shift_player_alone_is_flagged(quick_fit, gamblers):
    players = {f"ev{number}": ev_player(0.4, 0.1 + number / 20, 0.4) for number in range(5)}
    trials = gamblers(players | {"stayer": win_stay_lose_shift})
    # Sessions of unequal length, whose first trials teach and do not count.
    trials = trials[(trials["participant"] != "ev0") | (trials["trial"] <= 70)]
    checks = stanpsych.check(quick_fit("ev", trials, pooling="none", where="trial > 5"), replicates=400)
    table = checks.table
    assert "stayer" in checks.verdict()
    assert set(checks.flagged["participant"]) - {""} == {"stayer"}
    assert_unremarkable(table[table["participant"].str.startswith("ev")])
    assert set(table["method"]) == {"one step ahead", "free simulation"}
    assert "resampled" in " ".join(checks.notes)
    first = table.query("statistic == 'share of deck B' and level == 'group' and first_trial == 1")
    assert list(first["observed"]) == pytest.approx([(trials.query("5 < trial <= 20")["deck"] == "B").mean()] * 2)


def test_nine_of_ten_predicts_the_beta_binomial():
    checks = stanpsych.check(stanpsych.fit("binomial", pd.DataFrame({"k": [9], "n": [10]}), seed=1, quiet=True))
    assert set(checks.table["median"]) == {9}
    exact = stats.betabinom(10, 10, 2)
    assert checks.curves["mean"].to_numpy() == pytest.approx(exact.pmf(range(11)), abs=0.03)
    assert checks.table["p_value"].iloc[0] == pytest.approx(exact.pmf(10) + exact.pmf(9) / 2, abs=0.03)


def test_a_flat_prior_predicts_every_count_alike(tmp_path):
    checks = stanpsych.check_prior("binomial", pd.DataFrame({"k": [9], "n": [10]}), seed=1, out=tmp_path / "prior.html")
    assert checks.curves["mean"].to_numpy() == pytest.approx(np.full(11, 1 / 11), abs=0.012)
    assert "prior predictive" in (tmp_path / "prior.html").read_text("utf-8")


def test_an_absurd_prior_is_flagged(command, wald_times, tmp_path):
    wald_times(people=1).to_csv(tmp_path / "times.csv")
    words = ("check-prior", "shifted-wald", tmp_path / "times.csv", "--seed", 1)
    assert "and 0 are flagged" in command(*words)[2]
    status, _, err = command(*words, "--prior", "ter=lognormal(2, 0.1)")
    assert status == 0
    assert "and 0 are flagged" not in err


def test_users_statistics_see_each_persons_trials(wald_fit, wald_times):
    table = stanpsych.check(wald_fit, statistics={"fastest": lambda trials: trials["rt"].min()}, replicates=100).table
    own = table.query("statistic == 'fastest' and level == 'participant' and cell == ''")
    assert own["observed"].to_numpy() == pytest.approx(wald_times().groupby("participant")["rt"].min().to_numpy())
    assert (own["lower"] < own["upper"]).all()
    with pytest.raises(stanpsych.InputError, match="must return one number"):
        stanpsych.check(wald_fit, statistics=lambda trials: trials["rt"])
    with pytest.raises(stanpsych.InputError, match="Did you mean 'condition'"):
        stanpsych.check(wald_fit, by="conditon")


@pytest.mark.parametrize(
    ("trials", "prior", "diagnosis"),
    [
        (200, "lognormal(2.4, 0.05)", "conflict"),
        (3, "lognormal(1.4, 0.01)", "say little"),
        (600, "lognormal(1.4, 3)", "^$"),
    ],
)
def test_power_scaling_tells_conflict_from_weak_data(quick_fit, wald_times, trials, prior, diagnosis):
    fit = quick_fit("shifted-wald", wald_times(1, trials), prior={"v": prior}, draws=1000, max_draws=1000)
    assert re.search(diagnosis, stanpsych.sensitivity(fit).set_index("parameter").loc["v", "diagnosis"])


RACE = """// /// model
// kind = "distribution"
// [columns]
// response = { type = "choice", options = 2 }
// rt = { type = "response_time" }
// stimulus = { type = "choice", role = "given", options = 2 }
// [parameters]
// skill = { lower = 0, upper = 1, prior = "uniform" }
// pace = { lower = 0, prior = "lognormal(-0.5, 1)" }
// ///
functions {
  real race_lpdf(real response, real rt, real stimulus, real skill, real pace) {
    return bernoulli_lpmf(response == stimulus | skill) + lognormal_lpdf(rt | log(pace), 0.3);
  }
  vector race_rng(real stimulus, real skill, real pace) {
    return [bernoulli_rng(skill) ? stimulus : 3 - stimulus, lognormal_rng(log(pace), 0.3)]';
  }
}
"""


@pytest.mark.slow
def test_slow_errors_are_flagged_where_the_model_has_none(quick_fit, tmp_path):
    rng = np.random.default_rng(0)
    stimulus, right = rng.integers(1, 3, 1200), rng.random(1200) < 0.9
    trials = pd.DataFrame({"participant": np.repeat([1, 2, 3], 400), "stimulus": stimulus})
    trials = trials.assign(response=np.where(right, stimulus, 3 - stimulus), rt=rng.lognormal(-0.6 + 0.4 * ~right, 0.3))
    (tmp_path / "race.stan").write_text(RACE)
    quick_fit(tmp_path / "race.stan", trials, pooling="none", out=tmp_path / "fit")
    group = pd.read_csv(tmp_path / "fit" / "checks.csv").query("level == 'group'").set_index("statistic")
    assert group.loc["accuracy", "observed"] == pytest.approx(right.mean(), abs=1e-5)
    assert not group.loc["accuracy", "flagged"]
    assert group.loc["error rt: 0.5 quantile", "flagged"]
    assert "figure-worst-people" in (tmp_path / "fit" / "report.html").read_text("utf-8")
