import numpy as np
import pandas as pd
import pytest

import stanpsych

QUICK = {"seed": 1, "draws": 250, "max_draws": 250, "quiet": True}


@pytest.fixture(scope="session")
def quick_fit():
    return lambda model, data, **options: stanpsych.fit(model, data, **(QUICK | options))


@pytest.fixture(scope="session")
def wald_times():
    """Shifted Wald times, from NumPy's inverse Gaussian."""

    def draw(people=6, trials=120, seed=0):
        rng = np.random.default_rng(seed)
        person = np.repeat(np.arange(people), trials)
        v, a, ter = (centre * rng.lognormal(0, 0.1, people)[person] for centre in (4, 1.1, 0.3))
        condition = np.resize(["easy", "hard"], len(person))
        return pd.DataFrame({"participant": person + 1, "condition": condition, "rt": ter + rng.wald(a / v, a**2)})

    return draw


@pytest.fixture(scope="session")
def wald_fit(quick_fit, wald_times):
    return quick_fit("shifted-wald", wald_times())


@pytest.fixture(scope="session")
def gamblers():
    """Play decks that pay at random. `choose(history)` gets (deck from 0, win, loss) for each trial so far."""

    def play(players, trials=100, seed=0):
        rng, rows = np.random.default_rng(seed), []
        for name, choose in players.items():
            history = []
            for trial in range(trials):
                deck = choose(history, rng)
                loss = (250, 1250, 100, 250)[deck] * (rng.random() < (0.5, 0.1, 0.25, 0.1)[deck])
                history.append((deck, (100, 100, 50, 50)[deck], -loss))
                rows.append((name, trial + 1, "ABCD"[deck], *history[-1][1:]))
        return pd.DataFrame(rows, columns=["participant", "trial", "deck", "win", "loss"])

    return play
