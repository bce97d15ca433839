import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stanpsych.analysis.predictive import Statistics, judged


def statistics(values, name="x"):
    """The first draw is taken as observed."""
    keys = pd.DataFrame({"statistic": name, "participant": map(str, range(values.shape[1]))})
    return Statistics(keys=keys, observed=values[0].astype(float), replicated=values[1:].astype(float))


def nulls(rng, size=(201, 500)):
    return {
        "normal": rng.normal(size=size),
        "skewed": rng.lognormal(size=size),
        "heavy": rng.standard_t(2, size),
        "discrete": rng.binomial(20, rng.beta(0.3, 3, size[1]), size) / 20,
    }


def test_flags_are_rare_when_the_model_is_true():
    rng = np.random.default_rng(0)
    tables = [judged([statistics(values, name) for name, values in nulls(rng).items()]) for _ in range(40)]
    # Every table has values beyond all 200 replicates, which a p-value of 0 would flag.
    assert all(table["p_value"].isin([0, 1]).sum() > 3 for table in tables)
    assert sum(table["flagged"].any() for table in tables) <= stats.binom.ppf(0.999, 40, 0.05)


def test_one_gross_miss_is_found_among_far_more_tests_than_replicates():
    values = np.random.default_rng(1).normal(size=(201, 6000))
    values[0, 17] = 7
    table = judged([statistics(values)])
    assert list(table.loc[table["flagged"], "participant"]) == ["17"]


def test_false_discoveries_stay_a_small_share():
    rng = np.random.default_rng(2)
    shares = []
    for _ in range(10):
        values = nulls(rng)
        values["normal"][0, :200] += 5
        flagged = judged([statistics(own, name) for name, own in values.items()])["flagged"].to_numpy()
        assert flagged[:200].mean() > 0.7
        shares.append(flagged[200:].sum() / flagged.sum())
    assert np.mean(shares) < 0.05


def test_ties_count_half_and_undefined_statistics_are_left_out():
    values = np.column_stack([[1, *[0] * 50, *[1] * 40, *[2] * 10], np.ones(101), [np.nan, *range(100)]])
    table = judged([statistics(values)])
    assert list(table["p_value"]) == pytest.approx([0.3, 0.5])
    assert not table["flagged"].any()
