"""NumPy twins of the models, written apart from their Stan files."""

import numpy as np
import pandas as pd
from scipy import special, stats

# One category of each of Shepard's types, as three binary features.
SHEPARD = {
    "I": ("000", "001", "010", "011"),
    "II": ("000", "001", "110", "111"),
    "III": ("000", "001", "010", "101"),
    "IV": ("000", "001", "010", "100"),
    "V": ("000", "001", "010", "111"),
    "VI": ("000", "011", "101", "110"),
}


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


def shepard_design(types, people, blocks, rng):
    """Each block shows all eight stimuli twice, in random order."""
    rows = [
        (f"{kind}-{person}", kind, block + 1, *map(int, stimulus), 1 if stimulus in SHEPARD[kind] else 2)
        for kind in types
        for person in range(people)
        for block in range(blocks)
        for stimulus in (f"{number:03b}" for number in rng.permutation(16) % 8)
    ]
    return pd.DataFrame(rows, columns=["participant", "type", "block", "feature1", "feature2", "feature3", "category"])


def rescorla_wagner(choices, rewards, options, a, a_neg, beta, Q0):
    """Each trial's log-likelihood. Choices count from 0."""
    values, terms = np.full(options, Q0, float), []
    for choice, reward in zip(choices, rewards, strict=True):
        terms.append(special.log_softmax(beta * values)[choice])
        error = reward - values[choice]
        values[choice] += (a if error >= 0 else a_neg) * error
    return np.array(terms)


def alcove(stimuli, categories, options, c, phi, lambda_w, lambda_alpha):
    """Log probabilities by trial and option. Categories count from 0."""
    exemplars = np.unique(stimuli, axis=0)
    attention, weights = np.full(stimuli.shape[1], 1 / stimuli.shape[1]), np.zeros((options, len(exemplars)))
    terms = []
    for stimulus, category in zip(stimuli, categories, strict=True):
        gaps = abs(exemplars - stimulus)
        activation = np.exp(-c * gaps @ attention)
        output = weights @ activation
        terms.append(special.log_softmax(phi * output))
        teacher = np.where(np.arange(options) == category, np.maximum(1, output), np.minimum(-1, output))
        error = teacher - output
        attention = np.maximum(attention - lambda_alpha * c * (error @ weights * activation) @ gaps, 0)
        weights = weights + lambda_w * np.outer(error, activation)
    return np.array(terms)


def row(fit, parameter, level="group", label=None):
    summary = fit.summary()
    found = summary[(summary["parameter"] == parameter) & (summary["level"] == level)]
    found = found if label is None else found[found["label"] == label]
    assert len(found) == 1, found
    return found.iloc[0]


def sds_off(estimate, truth):
    return (estimate["mean"] - truth) / estimate["sd"]


def assert_recovered(fit, values):
    """Of one person: within 3.5 posterior sds, which are under half the prior's."""
    summary = fit.default_summary.set_index("parameter")
    assert fit.converged, fit.diagnostics.describe()
    for name, value in values.items():
        prior_sd = fit.problem.specification.parameters[name].prior.quantile((np.arange(999) + 0.5) / 999).std()
        assert abs(summary["mean"][name] - value) < 3.5 * summary["sd"][name], name
        assert summary["sd"][name] < prior_sd / 2, name
