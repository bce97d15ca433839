"""Set observed statistics beside their replicates, and flag the extreme ones."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

FALSE_DISCOVERY_RATE = 0.05
KEYS = ["method", "statistic", "level", "participant", "cell"]
_QUANTILES = {"lower": 0.025, "median": 0.5, "upper": 0.975}
_FEWEST_REPLICATES = 20


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """One statistic for many people, cells or items."""

    keys: pd.DataFrame
    """A row for each value: `statistic`, and any of `method`, `participant` ("" for everybody), `cell` and others."""
    observed: np.ndarray
    """By row; or by draw and row, for a discrepancy that depends on the parameters."""
    replicated: np.ndarray
    """By draw and row. NaN where the statistic is undefined."""
    tested: bool = True
    """False for the points of a curve, which are only drawn."""


def summarised(statistics: Sequence[Statistics]) -> pd.DataFrame:
    """The observed values, their 95% predictive intervals and their p-values; and for curves, the `mean`."""
    tables = [_summary(one) for one in statistics]
    table = pd.concat(tables or [pd.DataFrame(columns=["observed", *_QUANTILES, "p_value"], dtype=float)])
    table = table.reindex(columns=list(dict.fromkeys([*KEYS, *table]))).reset_index(drop=True)
    table[KEYS] = table[KEYS].astype(object).fillna("").astype("str")
    table["level"] = np.where(table["participant"] == "", "group", "participant")
    for name in table.columns.intersection(["first_trial", "last_trial", "row", "position"]):
        table[name] = table[name].astype("Int64")
    results = ["observed", *_QUANTILES, "p_value"]
    return table[[*(name for name in table if name not in results), *results]]


def judged(statistics: Sequence[Statistics]) -> pd.DataFrame:
    """The summary of every statistic that is defined, with `q_value` and `flagged`.

    The data as a whole, its cells, people and people's cells are each a family of tests. In one family, thousands of
    small cells would hide a miss of the whole.
    """
    from scipy import stats  # slow to import, and comparisons never need it

    table = summarised(statistics)
    defined = table["p_value"].notna().to_numpy()
    table = table[defined].reset_index(drop=True)
    q_values = np.zeros(len(table))
    if len(table):
        tails = np.hstack([_tails(_excess(one)) for one in statistics])[:, defined]
        for family in table.groupby([table["level"], table["cell"] != ""]).indices.values():
            q_values[family] = stats.false_discovery_control(_two_sided(*tails[:, family]))
    return table.assign(q_value=q_values, flagged=q_values <= FALSE_DISCOVERY_RATE)


def sorted_quantiles(ordered: np.ndarray, probabilities: Sequence[float]) -> np.ndarray:
    """Quantiles of each column, sorted with NaN last. Each is one of the values, so counts stay whole."""
    count = (~np.isnan(ordered)).sum(axis=0)
    ranks = np.ceil(np.multiply.outer(probabilities, count)).astype(int) - 1
    return np.take_along_axis(ordered, ranks.clip(0), axis=0)


def _excess(one: Statistics) -> np.ndarray:
    """Replicates less the observed value, with rounding error taken as a tie."""
    with np.errstate(invalid="ignore"):
        excess = np.asarray(one.replicated - one.observed, float)
    excess[np.isclose(one.replicated, one.observed, rtol=1e-6, atol=1e-12)] = 0
    return excess


def _summary(one: Statistics) -> pd.DataFrame:
    excess = _excess(one)
    count = (~np.isnan(excess)).sum(axis=0)
    mid_p = ((excess > 0).sum(axis=0) + (excess == 0).sum(axis=0) / 2) / count.clip(1)
    limits = sorted_quantiles(np.sort(one.replicated, axis=0), list(_QUANTILES.values()))
    keys = one.keys if one.tested else one.keys.assign(mean=one.replicated.mean(axis=0))
    return keys.assign(
        observed=one.observed if one.observed.ndim == 1 else np.median(one.observed, axis=0),
        **dict(zip(_QUANTILES, limits.astype(float), strict=True)),
        p_value=np.where(count >= _FEWEST_REPLICATES, mid_p, np.nan),
    )


def _two_sided(coarse: np.ndarray, overshoot: np.ndarray, high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Monte Carlo p-values, with ties counted against a flag, that are fine enough for thousands of tests.

    S replicates give no p-value under 2 / (S + 1). But each test's most extreme replicate shows how far a
    value that the model did produce overshoots all the others. A value beyond every replicate has its p-value
    multiplied by the share of those overshoots, over the family, that are as large as its own. No tail shape is
    assumed, and the expected number of true nulls under any threshold stays right, which is what the false
    discovery rate needs.
    """
    by_chance = np.sort(np.concatenate([high, low]))
    as_large = len(by_chance) - np.searchsorted(by_chance, overshoot * (1 - 1e-4))
    return np.asarray(np.where(overshoot > 0, coarse * (1 + as_large) / (1 + len(by_chance)), coarse).clip(max=1))


def _tails(excess: np.ndarray) -> tuple[np.ndarray, ...]:
    """The plain p-value; and in sds, the overshoots of the observed value and of the highest and lowest replicates."""
    count = (~np.isnan(excess)).sum(axis=0)
    coarse = 2 * (1 + np.minimum((excess >= 0).sum(axis=0), (excess <= 0).sum(axis=0))) / (1 + count)
    ordered = np.sort(excess, axis=0)
    last = (count - 1).clip(1)
    highest, next_highest = np.take_along_axis(ordered, np.stack([last, last - 1]), axis=0)
    inner = np.clip(ordered, ordered[1], next_highest)
    with warnings.catch_warnings(action="ignore"):
        spread = np.nanstd(inner, axis=0)
        # A statistic that hardly ever varies would make any step look vast.
        spread = np.fmax(spread, np.fmax(np.nanmedian(spread) / 2, 1e-12))
        gaps = (np.maximum(ordered[0], -highest), highest - next_highest, ordered[1] - ordered[0])
        return coarse, *(np.nan_to_num(gap / spread) for gap in gaps)
