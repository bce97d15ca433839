from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import stanpsych

EXAMPLES = Path(__file__).parents[2] / "examples"
BATCHED = """vector bell_log_densities(data vector y, vector mu, vector sigma) {
  return -0.5 * square((y - mu) ./ sigma) - log(sigma) - 0.5 * log(2 * pi());
}
"""
TEMPLATE = """// /// model
// kind = "program"
// log_likelihood = ["terms"]
// replicates = { y = "y_again" }
// [parameters]
// mu = { label = "mean", prior = "normal(0, 1)" }
// sigma = { lower = 0, prior = "exponential(1)", fixed = 2 }
// residual = { level = "latent", dims = ["person"] }
// ///
functions {
  #include "bell.stan"
}
data {
  int n;
  vector[n] y;
  int want_log_lik;
  {{ prior_data }}
}
parameters {
  {{ free_parameters }}
  vector[0] nothing;
}
transformed parameters {
  {{ parameter_values }}
}
model {
  {{ priors }}
  y ~ bell(mu, sigma);
}
generated quantities {
  real seven = 7, unset, sometimes_infinite = inv(bernoulli_rng(0.9) * 1.0);
  complex z = to_complex(1, mu);
  tuple(real, array[2] int) pair = (mu, {1, 2});
  real coin = bernoulli_rng(0.25);
  vector[n] residual = y - mu;
  array[n] real y_again = normal_rng(rep_vector(mu, n), sigma);
  vector[want_log_lik * n] terms;
  for (i in 1:size(terms)) terms[i] = bell_lpdf(y[i] | mu, sigma);
}
"""
Y = np.array([1.2, 4.1, -0.5, 2.6, 3.3, 0.4, 5.0, 1.9])
DATA = {"n": len(Y), "y": Y, "person": list("abcdefgh")}


def close(row, truth):
    """Within four Monte Carlo standard errors."""
    error = truth.std() / np.sqrt(row["ess_bulk"])
    return abs(row["mean"] - truth.mean()) < 4 * error and abs(row["sd"] - truth.std()) < 4 * error


def posterior(y, prior_mean=0, prior_sd=1):
    precision = prior_sd**-2 + len(y) / 4
    return stats.norm((prior_mean / prior_sd**2 + y.sum() / 4) / precision, precision**-0.5)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    (folder / "bell.stan").write_text(BATCHED)
    (folder / "mean.stan.jinja").write_text(TEMPLATE)
    return folder / "mean.stan.jinja"


@pytest.fixture(scope="module")
def saved(template):
    stanpsych.fit(template, DATA, seed=1, out=template.parent / "fit")
    return template.parent / "fit"


def test_observed_plus_is_beta_11_11(command, tmp_path):
    files = EXAMPLES / "observed_plus.stan", EXAMPLES / "observed_plus.json"
    assert command("fit", *files, "--seed", 1, "--draws", 4000, "--out", tmp_path / "fit")[0] == 0
    row, exact = stanpsych.load(tmp_path / "fit").summary().iloc[0], stats.beta(11, 11)
    assert close(row, exact)
    assert [row["lower"], row["upper"]] == pytest.approx(exact.interval(0.95), abs=0.015)
    assert row["mode"] == pytest.approx(0.5, abs=0.03)


def test_data_that_break_the_programs_bounds_are_bad_input():
    with pytest.raises(stanpsych.InputError, match=r"(?s)k is 11.*observed_plus\.stan, line 14"):
        stanpsych.fit(EXAMPLES / "observed_plus.stan", {"n": 10, "k": 11})


def test_a_template_with_a_batched_density_gives_the_conjugate_posterior(saved):
    fit = stanpsych.load(saved)
    summary = fit.summary().set_index(["parameter", "label"])
    assert fit.converged
    assert close(summary.loc["mu", ""], posterior(Y))
    assert summary.loc[("residual", "c"), "mean"] == pytest.approx(Y[2] - summary.loc[("mu", ""), "mean"])
    assert summary.loc[("seven", ""), ["mean", "sd", "mode"]].tolist() == [7, 0, 7]
    assert summary.loc[("z.imag", ""), "mean"] == summary.loc[("pair.1", ""), "mean"] == summary.loc[("mu", ""), "mean"]
    kept = {name for group in fit.tree.children.values() for name in group.data_vars}
    assert not kept & {"terms", "y_again", "sigma", "nothing"}
    assert (saved / "report.html").is_file()


def test_replicates_are_checked(saved):
    check = stanpsych.check(saved).table.set_index("statistic").loc["y: mean"]
    exact = stats.norm(posterior(Y).mean(), np.sqrt(posterior(Y).var() + 4 / len(Y)))
    assert check["p_value"] == pytest.approx(exact.sf(Y.mean()), abs=0.05)


def test_comparison_matches_exact_leave_one_out(template, saved):
    other = stanpsych.fit(template, DATA, prior="mu=normal(-3, 0.5)", seed=1)
    table = stanpsych.compare({"near": saved, "far": other}).table.set_index("fit")
    for name, prior in (("near", (0, 1)), ("far", (-3, 0.5))):
        rests = [posterior(np.delete(Y, at), *prior) for at in range(len(Y))]
        exact = sum(
            stats.norm.logpdf(y, rest.mean(), np.sqrt(rest.var() + 4)) for y, rest in zip(Y, rests, strict=True)
        )
        assert table.loc[name, "elpd"] == pytest.approx(exact, abs=0.5)


def test_with_no_parameters_the_generated_quantities_are_drawn(template, tmp_path):
    fit = stanpsych.fit(template, DATA, fix="mu=1", seed=1, out=tmp_path / "fit")
    assert fit.converged
    assert close(fit.summary().set_index("parameter").loc["coin"], stats.bernoulli(0.25))
    assert (tmp_path / "fit" / "report.html").is_file()


def test_sizes_that_disagree_are_bad_input(template):
    with pytest.raises(stanpsych.InputError, match="name=y"):
        stanpsych.fit(template, DATA | {"n": 9})
