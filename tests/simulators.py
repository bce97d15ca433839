"""NumPy twins of the models, written apart from their Stan files."""

import numpy as np
import pandas as pd
from scipy import special, stats


def wald_times(rng, v, a, ter):
    return ter + rng.wald(a / v, a**2)


def wald(v, a, ter):
    return stats.invgauss(1 / (a * v), loc=ter, scale=a**2)


def wald_people(rng, people, trials, v=4.0, a=1.2, ter=0.3):
    """A table with each person's true values beside their times."""
    table = pd.DataFrame({"participant": np.repeat(np.arange(1, people + 1), trials)})
    for name, typical, sd in (("v", v, 0.2), ("a", a, 0.15), ("ter", ter, 0.1)):
        table[f"true_{name}"] = np.repeat(typical * np.exp(rng.normal(0, sd, people)), trials)
    return table.assign(rt=wald_times(rng, table["true_v"], table["true_a"], table["true_ter"]))


def ev_session(rng, trials, w, a, c, lapse=0.0):
    """One run of a task like the IGT. Parameters are numbers, or arrays with a value for each trial."""
    w, a, c = (np.broadcast_to(value, trials) for value in (w, a, c))
    expectancy, rows = np.zeros(4), []
    for t in range(trials):
        chances = special.softmax((max(t, 1) / 10) ** c[t] * expectancy)
        deck = rng.choice(4, p=(1 - lapse) * chances + lapse / 4)
        win = (100, 100, 50, 50)[deck]
        loss = (250, 1250, 50, 250)[deck] * (rng.random() < (0.5, 0.1, 0.5, 0.1)[deck])
        expectancy[deck] += a[t] * (((1 - w[t]) * win - w[t] * loss) / 100 - expectancy[deck])
        rows.append((t + 1, deck + 1, win, -loss))
    return pd.DataFrame(rows, columns=["trial", "deck", "win", "loss"])


def ev_log_probabilities(session, w, a, c):
    w, a, c = (np.broadcast_to(value, len(session)) for value in (w, a, c))
    expectancy, terms = np.zeros(4), []
    for t, (deck, win, loss) in enumerate(zip(session["deck"] - 1, session["win"], session["loss"], strict=True)):
        terms.append(special.log_softmax((max(t, 1) / 10) ** c[t] * expectancy)[deck])
        expectancy[deck] += a[t] * (((1 - w[t]) * win + w[t] * loss) / 100 - expectancy[deck])
    return np.array(terms)


def row(fit, parameter, level="group", label=None):
    summary = fit.summary()
    found = summary[(summary["parameter"] == parameter) & (summary["level"] == level)]
    found = found if label is None else found[found["label"] == label]
    assert len(found) == 1, found
    return found.iloc[0]


def sds_off(estimate, truth):
    return (estimate["mean"] - truth) / estimate["sd"]
