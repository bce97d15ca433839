"""Whether one column is a function of others, beyond what chance would give."""

from collections.abc import Sequence
from math import lgamma

import numpy as np
import pandas as pd

from stanpsych.tables.columns import Floats, Integers, Mask

# The log of the odds against chance.
_ENOUGH_EVIDENCE = 10.0
# Most columns show within this many rows that they are no function, which spares sorting the rest.
_FIRST_LOOK = 2000


def combined(columns: Sequence[np.ndarray], length: int) -> Integers:
    """Number the distinct rows of these columns."""
    numbers = np.zeros(length, np.int64)
    for column in columns:
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(levels) + codes)[0]
    return numbers


def is_constant_within(values: np.ndarray, columns: Sequence[np.ndarray]) -> bool:
    def holds(rows: slice) -> bool:
        length = len(values[rows])
        groups = combined([column[rows] for column in columns], length)
        return bool(combined([groups, values[rows]], length).max() == groups.max())

    return holds(slice(_FIRST_LOOK)) and holds(slice(None))


def entropy(values: np.ndarray) -> float:
    shares = np.bincount(combined([values], len(values))) / len(values)
    return float(-shares @ np.log(shares))


def is_function_of(values: np.ndarray, keys: Sequence[np.ndarray], *, given: Sequence[np.ndarray]) -> bool:
    """Whether `keys` tell exactly what `given` leaves open. Only rows that repeat an earlier row's keys can show it."""
    if not is_constant_within(values, [*given, *keys]):
        return False
    strata = combined(given, len(values))
    kinds = combined([strata, values], len(values))
    chances = np.bincount(kinds)[kinds] / np.bincount(strata)[strata]
    repeats = pd.Series(combined([strata, *keys], len(values))).duplicated().to_numpy()
    return bool(-np.log(chances[repeats]).sum() > _ENOUGH_EVIDENCE)


def as_numbers(values: np.ndarray, amount: Floats) -> Floats:
    """Words have no order of their own, so each stands for its mean amount."""
    if values.dtype.kind not in "fiub":
        values = pd.Series(amount).groupby(combined([values], len(values))).transform("mean").to_numpy()
    return np.asarray(np.nan_to_num(values.astype(float), nan=np.finfo(float).min))


def rows_following(values: Floats, amount: Floats, *, given: Sequence[np.ndarray]) -> Mask | None:
    """If the values rise or fall with the amount in every stratum, turning at most once: the strata where they vary.

    That takes in a transformed amount, its bins, and a mark on both of its tails.
    """
    for rows in (slice(_FIRST_LOOK), slice(None)):
        strata = combined([column[rows] for column in given], len(values[rows]))
        if not _turns_at_most_once(values[rows], amount[rows], strata):
            return None
    kinds = combined([strata, values], len(values))
    varies = np.bincount(kinds)[kinds] < np.bincount(strata)[strata]
    sizes, counts = (np.unique(numbers[varies], return_counts=True)[1] for numbers in (strata, kinds))
    # A stratum's values could lie in any order, of which about as many as it has rows would pass.
    evidence = sum(lgamma(size + 1) - np.log(size + 2) for size in sizes) - sum(lgamma(one + 1) for one in counts)
    return varies if evidence > _ENOUGH_EVIDENCE else None


def _turns_at_most_once(values: Floats, amount: Floats, strata: Integers) -> bool:
    order = np.lexsort((amount, strata))
    values, amount, strata = values[order], amount[order], strata[order]
    steps = np.flatnonzero((strata[1:] == strata[:-1]) & (values[1:] != values[:-1]))
    if (amount[steps] == amount[steps + 1]).any():
        return False
    rising, owner = values[steps + 1] > values[steps], strata[steps]
    turns = owner[1:][(owner[1:] == owner[:-1]) & (rising[1:] != rising[:-1])]
    return len(set(turns)) == len(turns)
