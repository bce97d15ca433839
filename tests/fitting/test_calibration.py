"""Simulation-based calibration of the generated hierarchy and of the sampler that tunes itself to it."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import stanpsych

SETS, PEOPLE = 200, 6


@pytest.mark.slow
def test_true_values_rank_uniformly_among_the_draws():
    rng, ranks = np.random.default_rng(1), []
    for seed in range(SETS):
        typical, sd = rng.uniform(), abs(rng.normal())
        rates = special.expit(special.logit(typical) + sd * rng.normal(size=PEOPLE))
        n = np.array([2, 5, 10, 30, 100, 1000])
        table = pd.DataFrame({"participant": range(PEOPLE), "n": n, "k": rng.binomial(n, rates)})
        draws = stanpsych.fit("binomial", table, seed=seed, quiet=True, chains=2, draws=300, max_draws=300).posterior
        compared = {"theta_group": typical, "theta_sd": sd, "theta": rates}
        ranks.append(np.hstack([(draws[name] < truth).mean(("chain", "draw")) for name, truth in compared.items()]))
    p_values = [stats.kstest(column, "uniform").pvalue for column in np.transpose(ranks)]
    assert min(p_values) > 0.01 / len(p_values)
