"""A plain density's cases are shared among threads."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import stanpsych
from stanpsych.fitting.posing import pose
from stanpsych.options import ProblemOptions
from stanpsych.stan.gradients import gradients
from stanpsych.stan.runner import Runner


@pytest.fixture(scope="module")
def counts():
    rng = np.random.default_rng(1)
    attempts = rng.integers(1, 200, 3000)
    return pd.DataFrame({"participant": rng.integers(5, size=3000), "n": attempts, "k": rng.binomial(attempts, 0.3)})


@pytest.mark.parametrize("threads", ["1", "3"])
def test_every_case_counts_once(counts, threads, monkeypatch):
    monkeypatch.setenv("STAN_NUM_THREADS", threads)
    problem = pose("binomial", counts, ProblemOptions(pooling="complete"))
    assert "reduce_sum_static" in problem.source.text and problem.data["n_cases"] > 2000
    logits = np.linspace(-2, 1, 4)[:, None]
    with Runner() as runner:
        found = gradients(runner, problem.program, problem.data, {"theta_typical": logits})
    # A flat prior on the rate is one success and one failure on the logit scale.
    exact = counts["k"].sum() + 1 - (counts["n"].sum() + 2) * special.expit(logits)
    assert_allclose(found["theta_typical"], exact, rtol=1e-7)


def test_threads_leave_the_draws_as_they_are(counts):
    alone, threaded = (
        stanpsych.fit("binomial", counts, pooling="complete", chains=2, draws=50, max_draws=50, seed=1, cores=cores)
        for cores in (1, 6)
    )
    assert_array_equal(alone.posterior["theta_group"], threaded.posterior["theta_group"])
