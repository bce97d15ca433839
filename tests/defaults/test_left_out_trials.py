"""Leave-one-out where single trials sway the fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import stanpsych
from stanpsych.analysis.loo import smoothed


def exact_ev(session, points=60):
    """Each trial's elpd under flat priors. The grid is finest near the bounds, where the likelihood is sharpest."""
    middles = (1 - np.cos(np.pi * (np.arange(points) + 0.5) / points)) / 2
    w, a, c = (axis.ravel() for axis in np.meshgrid(middles, middles, 4 * middles - 2))
    log_volumes = np.log(w * (1 - w) * a * (1 - a) * (4 - c**2)) / 2
    expectancy, terms = np.zeros((4, len(w))), []
    for t, (deck, win, loss) in enumerate(zip(session["deck"] - 1, session["win"], session["loss"], strict=True)):
        terms.append(special.log_softmax((max(t, 1) / 10) ** c * expectancy, axis=0)[deck])
        expectancy[deck] += a * (((1 - w) * win + w * loss) / 100 - expectancy[deck])
    whole = sum(terms) + log_volumes
    return np.array([special.logsumexp(whole) - special.logsumexp(whole - own) for own in terms])


def compared_with_the_grid(session):
    fit = stanpsych.fit("ev", session, seed=1, quiet=True)
    comparison = stanpsych.compare({"one": fit, "again": fit})
    found, exact = comparison.pointwise.query("fit == 'one'"), exact_ev(session)
    assert comparison.reliable and found["recomputed"].any()
    assert found["elpd"].to_numpy() == pytest.approx(exact, abs=0.25, rel=0.05)
    assert found["elpd"].sum() == pytest.approx(exact.sum(), abs=0.6)


def test_one_slip_by_a_consistent_player_is_scored_as_by_exact_leave_one_out():
    session = pd.DataFrame(
        {"deck": [1, 2, 3] + [4] * 57, "win": [100, 100] + [50] * 58, "loss": [-250, -1250, -50] + [0] * 57}
    )
    session.loc[55, ["deck", "win"]] = (3, 50)
    compared_with_the_grid(session)


@pytest.mark.parametrize("person", [201, 222])
def test_real_players_are_scored_as_by_exact_leave_one_out(datasets, person):
    maia = pd.read_csv(datasets / "steingroever2015/maia.csv")
    compared_with_the_grid(maia[maia["participant"] == person])


def test_a_long_tail_of_weights_that_are_all_near_one_does_not_count():
    tail = np.random.default_rng(0).pareto(0.8, 1000)
    found = smoothed(-np.log1p(np.array([1e-2 * tail / tail.max(), tail])))
    assert list(found["unreliable"]) == [False, True]
