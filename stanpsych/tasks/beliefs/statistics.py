"""Statistics of a study's answers. Values have the axes data set and answer, so one call serves all replicates."""

import numpy as np
import pandas as pd

from stanpsych.tasks.beliefs.study import Study

AVERAGE_RATING = "average normalised rating"
NUMBER_COUNT = "numbers in the bin"
HIGH_SHARE = "share who chose the higher"
ENTROPY, MEAN_BIN = "entropy of ratings", "mean bin of ratings"
PAIR = ["item", "low_bin", "high_bin"]


def sums(values: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    return np.array([np.bincount(group, row, groups) for row in values])


def shares(study: Study, ratings: np.ndarray | None = None) -> np.ndarray:
    """Ratings normalised within each histogram, or NaN if all are 0. Default: the study's own."""
    sliders = study.tables["sliders"]
    ratings = sliders["rating"].to_numpy(float)[None] - study.slider_range[0] if ratings is None else ratings
    belief = study.belief_of(sliders)
    with np.errstate(invalid="ignore"):
        return np.asarray(ratings / sums(ratings, belief, len(study.beliefs))[:, belief])


def average_by_cell(study: Study, normalised: np.ndarray) -> np.ndarray:
    cell, known = study.cell_of(study.tables["sliders"]), ~np.isnan(normalised)
    with np.errstate(invalid="ignore"):
        return np.asarray(sums(np.nan_to_num(normalised), cell, len(study.cells)) / sums(known, cell, len(study.cells)))


def shapes_by_belief(study: Study, normalised: np.ndarray) -> dict[str, np.ndarray]:
    """NaN for a belief without sliders."""
    sliders = study.tables["sliders"]
    belief, count = study.belief_of(sliders), len(study.beliefs)
    position = study.cells["position"].to_numpy()[study.cell_of(sliders)]
    terms = {ENTROPY: -normalised * np.log(np.maximum(normalised, 1e-300)), MEAN_BIN: normalised * position}
    rated = np.bincount(belief, minlength=count) > 0
    return {name: np.where(rated, sums(values, belief, count), np.nan) for name, values in terms.items()}


def counts_by_cell(study: Study, positions: np.ndarray) -> np.ndarray:
    """NaN for an item that nobody gave a number for."""
    numbers, cells = study.tables["numbers"], study.cells
    named = study.cell_of(numbers)
    before_item = named - cells["position"].to_numpy()[named]
    counts = np.array([np.bincount(before_item + row.astype(int), minlength=len(cells)) for row in positions])
    return np.where(cells["item"].isin(numbers["item"]), counts, np.nan)


def pairs(study: Study) -> pd.DataFrame:
    """The distinct comparisons, each with the names of its bins and its own."""
    table = study.tables["comparisons"].groupby(PAIR, sort=False).size().reset_index()[PAIR]
    low, high = (study.cells["name"].to_numpy()[study.cell_of(table, column)] for column in PAIR[1:])
    return table.assign(low=low, high=high, cell=table["item"] + ", " + low + " against " + high)


def share_by_pair(study: Study, chose_high: np.ndarray) -> np.ndarray:
    pair = study.tables["comparisons"].groupby(PAIR, sort=False).ngroup().to_numpy()
    return np.asarray(sums(chose_high, pair, pair.max() + 1) / np.bincount(pair))
