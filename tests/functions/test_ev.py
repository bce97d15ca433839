import numpy as np
import pytest
from numpy.testing import assert_allclose

PEOPLE = 7


@pytest.mark.parametrize("completed", [1, 5, 10, 249])
def test_logits_are_expectancies_times_the_sensitivity(stan, completed):
    rng = np.random.default_rng(completed)
    expectancy, c = rng.normal(size=(PEOPLE, 4)), rng.uniform(-5, 5, PEOPLE)
    assert_allclose(stan.ev_logits(expectancy, completed, c), (completed / 10) ** c[:, None] * expectancy, rtol=1e-12)


def test_the_first_choice_is_uniform_whatever_the_consistency(stan):
    assert not stan.ev_logits(np.zeros((3, 4)), 0, [-5, 0, 5]).any()


def test_only_the_chosen_deck_moves_towards_its_valence(stan):
    rng = np.random.default_rng(1)
    expectancy, deck = rng.normal(size=(PEOPLE, 4)), rng.integers(4, size=PEOPLE)
    (w, a, win), loss = rng.uniform(size=(3, PEOPLE)), rng.choice([0, 2.5, 12.5], PEOPLE)
    chosen, expected = np.eye(4)[deck], expectancy.copy()
    error = (1 - w) * win - w * loss - expectancy[range(PEOPLE), deck]
    expected[range(PEOPLE), deck] += a * error
    assert_allclose(stan.ev_prediction_error(expectancy, chosen, win, loss, w), error, rtol=1e-12)
    assert_allclose(stan.ev_learn(expectancy, chosen, error, a), expected, rtol=1e-12)
