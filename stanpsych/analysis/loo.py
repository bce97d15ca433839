"""Leave each observation out by Pareto-smoothed importance sampling (Vehtari, Gelman & Gabry, 2017)."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

_VALUES_IN_A_BLOCK = 4_000_000
# If no one draw moves an observation's elpd by this much, the shape of its weights' tail does not matter.
_LEAST_SWAY = 0.005
# If one moves it by this much, the elpd is rough whatever Pareto k says.
MOST_SWAY = 0.04


def leave_one_out(pieces: Iterable[np.ndarray], scratch: Path) -> pd.DataFrame:
    """Terms come a few draws at a time and are needed a few observations at a time, so they wait on disk."""
    files, draws, count = [], 0, 0
    for number, piece in enumerate(pieces):
        files.append(scratch / f"{number}.npy")
        np.save(files[-1], np.ascontiguousarray(piece.T, dtype=np.float32))
        draws, count = draws + len(piece), piece.shape[1]
    size = max(1, _VALUES_IN_A_BLOCK // draws)
    blocks = [
        smoothed(np.hstack([np.array(np.load(file, mmap_mode="r")[start : start + size], float) for file in files]))
        for start in range(0, count, size)
    ]
    for file in files:
        file.unlink()
    return pd.concat(blocks, ignore_index=True)


def smoothed(terms: np.ndarray) -> pd.DataFrame:
    """`terms` has the axes observation and draw."""
    from arviz_stats.base import array_stats
    from scipy.special import logsumexp, softmax

    draws = terms.shape[1]
    # Trials that share a case share their terms, which need smoothing only once.
    _, first, copy = np.unique(terms @ np.linspace(1, 2, draws), return_index=True, return_inverse=True)
    terms = terms[first]
    weights, pareto_k = -terms, np.zeros(len(terms))
    with warnings.catch_warnings(action="ignore"):
        # Where the largest weights are all equal, as on a learner's first trial, there is no tail to smooth.
        tailed = np.quantile(terms, 0.02, axis=1) - terms.min(axis=1) > 1e-5
        if tailed.any():
            weights[tailed], pareto_k[tailed] = array_stats.psislw(terms[tailed])
        limit, sway = min(1 - 1 / np.log10(draws), 0.7), softmax(-terms, axis=1).max(axis=1) - 1 / draws
        harmless = ~(pareto_k <= limit) & (sway <= _LEAST_SWAY)
        columns = {
            "elpd": logsumexp(terms + weights, axis=1) - logsumexp(weights, axis=1),
            "lpd": logsumexp(terms, axis=1) - np.log(draws),
            "pareto_k": np.where(harmless, np.nan, pareto_k),
            "unreliable": ~(pareto_k <= limit) & ~harmless,
            "sway": sway,
            "recomputed": False,
        }
    return pd.DataFrame(columns).take(copy).reset_index(drop=True)
