import io
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions

EXAMPLE = stanpsych.example("beliefs")
VALUES = {"w": 25, "sigma": 0.25, "a": 12, "b": 1.3}
PRIOR_SDS = {"w": 14.14, "sigma": 0.125, "a": 1.414, "b": 1.414}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("beliefs") / "fit"
    stanpsych.fit("beliefs", EXAMPLE, out=folder, seed=1)
    return folder


def franke(datasets, **options):
    folder = datasets / "franke2016"
    files = {"numbers": "number.csv", "comparisons": "lightning.csv", "bins": "bins.csv"}
    paths = {name: folder / file for name, file in files.items()}
    return stanpsych.fit("beliefs", folder / "slider.csv", seed=1, **paths, **options)


def test_the_example_converges_and_its_own_model_is_not_flagged(saved):
    fit = stanpsych.load(saved)
    assert fit.converged
    assert list(fit.headline()["parameter"]) == list(VALUES)
    assert (fit.summary()["parameter"] == "Q").sum() == 36
    checks = pd.read_csv(saved / "checks.csv")
    assert checks["statistic"].value_counts().tolist() == [80, 80, 36, 36, 20]
    assert not checks["flagged"].any()
    page = (saved / "report.html").read_text()
    assert all(title in page for title in ("crowd", "Slider ratings", "Number estimates", "Comparisons", "histograms"))


def test_beliefs_are_put_to_use(saved, command):
    beliefs, summary = stanpsych.beliefs(saved), stanpsych.load(saved).summary()
    crowd, people = beliefs.crowd(), beliefs.people()
    assert crowd["mean"].to_numpy() == pytest.approx(summary["mean"][summary["parameter"] == "Q"].to_numpy())
    sliders = pd.read_csv(EXAMPLE / "sliders.csv")
    sliders["share"] = sliders["rating"] / sliders.groupby(["participant", "item"])["rating"].transform("sum")
    assert crowd["average_rating"].to_numpy() == pytest.approx(sliders.groupby(["item", "bin"])["share"].mean())
    assert people["mean"].corr(sliders["share"]) > 0.95
    assert people.groupby(["participant", "item"])["mean"].sum().to_numpy() == pytest.approx(1)

    draws = beliefs.draws("commute", "7")
    first = stats.rv_discrete(values=(draws.columns.astype(int), draws.iloc[0]))
    assert beliefs.mean("commute", "7")[0] == pytest.approx(first.mean())
    assert beliefs.quantile("commute", 0.6, "7")[0] == first.ppf(0.6)
    assert beliefs.cdf("commute", "7").iloc[0].to_numpy() == pytest.approx(first.cdf(draws.columns))

    many = pd.read_csv(io.StringIO(command("beliefs", saved, "many", "--threshold", 0.7)[1])).query("item == 'commute'")
    smallest_many = beliefs.quantile("commute", 0.7)
    assert many["probability"].tolist() == pytest.approx([(smallest_many <= value).mean() for value in many["value"]])
    assert command("beliefs", saved, "many", "--threshold", 70)[0] == 2
    assert command("beliefs", saved, "amounts", "--participant", "nobody")[0] == 2


def test_a_fit_prints_the_file_that_repeats_it(saved, command, tmp_path):
    """The same program, data and seed give the same draws, so the half minute of a refit is spared."""
    status, text, _ = command("toml", saved)
    (tmp_path / "again.toml").write_text(text, "utf-8")
    assert status == 0 and list(stanpsych.dry_run(tmp_path / "again.toml")) == ["fits/again"]
    analysis = tomllib.loads(text)
    assert analysis["fits"]["again"] == {"model": "beliefs", "seed": 1}
    reading = analysis["data"]["fitted"]
    again = pose("beliefs", reading.pop("files"), ProblemOptions.of(**reading))
    np.testing.assert_equal(again.data, pose("beliefs", EXAMPLE, ProblemOptions()).data)


def test_simulated_answers_follow_the_equations():
    """With a vast w everybody holds the crowd's belief."""
    crowd, bins = np.array([0.2, 0.5, 0.3]), pd.DataFrame({"item": "x", "bin": [1, 2, 3]})
    values = {"w": 1e8, "sigma": 0.3, "a": 4, "b": 0.6, "Q": crowd}
    answers = dict(
        list(stanpsych.simulate("beliefs", bins=bins, participants=3000, set=values, seed=1).groupby("task"))
    )
    ratios = np.diff(np.log(answers["sliders"]["rating"].to_numpy(float).reshape(-1, 3)))
    assert ratios.mean(axis=0) == pytest.approx(np.diff(np.log(crowd)), abs=0.03)
    assert ratios.std(axis=0) == pytest.approx(0.3 * np.sqrt(2), abs=0.025)
    named = answers["numbers"]["bin"].value_counts(normalize=True).sort_index().to_numpy(float)
    assert named == pytest.approx(np.exp(4 * crowd) / np.exp(4 * crowd).sum(), abs=0.035)
    chose_high = answers["comparisons"].groupby("low_bin")["chose_high"].mean().to_numpy(float)
    assert chose_high == pytest.approx(stats.logistic.cdf([1.2, -1.2]), abs=0.03)


def test_a_fit_simulates_new_people(saved):
    answers, truth = stanpsych.simulate(saved, participants=3, seed=1, with_truth=True)
    assert answers["task"].value_counts().to_dict() == {"sliders": 108, "comparisons": 60, "numbers": 12}
    known = truth[truth["level"] != "latent"].merge(stanpsych.load(saved).summary())
    assert len(known) == 40
    assert (abs(known["value"] - known["mean"]) < 4.5 * known["sd"]).all()


@pytest.mark.slow
def test_simulated_values_are_recovered():
    # Each number says little about a, whose prior is narrow, so there are many people and few bins.
    bins = pd.DataFrame([(f"item{item}", at) for item in range(6) for at in range(1, 6)], columns=["item", "bin"])
    values = VALUES | {"w": 12, "a": 3}
    answers, truth = stanpsych.simulate("beliefs", bins=bins, participants=60, set=values, seed=1, with_truth=True)
    fit = stanpsych.fit("beliefs", answers, seed=1)
    assert fit.converged
    rows = truth[truth["level"] != "latent"].merge(fit.summary())
    assert len(rows) == 34
    assert (abs(rows["value"] - rows["mean"]) < 3.5 * rows["sd"]).all()
    assert (rows["sd"] < rows["parameter"].map(PRIOR_SDS | {"Q": stats.beta(1, 4).std()}) / 2).all()


@pytest.mark.slow
def test_the_default_converges_on_real_data_and_flags_the_marbles(datasets):
    fit = franke(datasets)
    assert fit.converged
    crowd = stanpsych.beliefs(fit).crowd()
    assert crowd["mean"].corr(crowd["average_rating"]) > 0.95
    assert "marbles, 0 against 1" in set(stanpsych.check(fit).flagged["cell"])


@pytest.mark.slow
def test_the_preset_gives_the_published_values(datasets):
    published = {
        "w": (15.55, 14.65, 16.48),
        "kappa": (0.99, 0.98, 0.99),
        "a": (27.43, 22.04, 32.95),
        "b": (1.27, 1.11, 1.42),
    }
    fit = franke(datasets, preset="franke2016")
    assert fit.converged
    for row in fit.headline().itertuples():
        # They are rounded to two decimals, and come from chains in which sigma was not held.
        assert (row.mean, row.lower, row.upper) == pytest.approx(published.pop(row.parameter), abs=0.005 + row.sd / 2)
    assert not published
