"""The learners that have no reference values, for one person and one trial at a time, in NumPy."""

import numpy as np
import pandas as pd
from scipy.special import log_softmax

# One category of each of Shepard's types, as three binary features.
SHEPARD = {
    "I": ("000", "001", "010", "011"),
    "II": ("000", "001", "110", "111"),
    "III": ("000", "001", "010", "101"),
    "IV": ("000", "001", "010", "100"),
    "V": ("000", "001", "010", "111"),
    "VI": ("000", "011", "101", "110"),
}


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
        terms.append(log_softmax(beta * values)[choice])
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
        terms.append(log_softmax(phi * output))
        teacher = np.where(np.arange(options) == category, np.maximum(1, output), np.minimum(-1, output))
        error = teacher - output
        attention = np.maximum(attention - lambda_alpha * c * (error @ weights * activation) @ gaps, 0)
        weights = weights + lambda_w * np.outer(error, activation)
    return np.array(terms)
