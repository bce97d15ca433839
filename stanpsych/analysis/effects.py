"""Effects and contrasts as a paper reports them."""

import re
from collections.abc import Mapping
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from stanpsych.design.estimates import factor_cells
from stanpsych.errors import InputError, suggest
from stanpsych.fitting.diagnostics import flattened
from stanpsych.fitting.result import Fit
from stanpsych.fitting.trial_problem import TrialProblem

type Scale = Literal["natural", "link"]
type Cell = str | Mapping[str, object]
"""Levels of some factors, as "frequency=high, condition=speed" or as a mapping. The others are averaged over."""

# With fewer draws than this beyond zero, they cannot tell the density there.
_FEWEST_BEYOND_ZERO = 20


def _describe(draws: np.ndarray) -> dict[str, float]:
    lower, median, upper = np.quantile(draws, [0.025, 0.5, 0.975])
    direction = max((draws > 0).mean(), (draws < 0).mean())
    centre = {"mean": draws.mean(), "sd": draws.std(ddof=1), "median": median}
    return centre | {"lower": lower, "upper": upper, "p_direction": direction}


def savage_dickey(draws: np.ndarray, prior_sd: float) -> tuple[float, bool]:
    """The Bayes factor for an effect against none, and whether it is only a lower bound.

    Where zero lies beyond nearly all draws, the density there is bounded, by taking it to fall away from the mode.
    """
    from scipy import stats

    ordered = np.sort(draws)
    point = float(np.clip(0, ordered[_FEWEST_BEYOND_ZERO], ordered[-1 - _FEWEST_BEYOND_ZERO]))
    # Shrinking the draws by what the kernel adds keeps the variance, which matters in the tails.
    factor = ordered.size**-0.2
    shrunk = ordered.mean() + (ordered - ordered.mean()) / np.sqrt(1 + factor**2)
    density = stats.gaussian_kde(shrunk, factor)(point)[0]
    if gap := abs(np.clip(0, ordered[0], ordered[-1])):
        # No draw fell in the gap, so its mass is under 3 / n (the rule of three); doubled for autocorrelation.
        density = min(density, 6 / ordered.size / gap)
    return float(stats.norm.pdf(0, scale=prior_sd) / density), point != 0


def effect_table(fit: Fit) -> pd.DataFrame:
    rows = []
    for name, variable in fit.posterior.items():
        if variable.attrs["level"] != "effect" or "prior_sd" not in variable.attrs:
            continue
        ((keys, draws),) = flattened(fit.posterior[[name]])
        prior_sds = np.resize(variable.attrs["prior_sd"], len(draws))
        for (_, key), one, prior_sd in zip(keys.iterrows(), draws, prior_sds, strict=True):
            factor, is_bound = savage_dickey(one.ravel(), prior_sd)
            evidence = {"bayes_factor": factor, "is_lower_bound": is_bound, "prior": f"normal(0, {prior_sd:.3g})"}
            scale = fit.problem.specification.parameters[key["parameter"]].link.kind
            rows.append(
                {"parameter": key["parameter"], "label": key["label"], "scale": scale} | _describe(one) | evidence
            )
    if not rows:
        raise InputError('This fit has no effects. Give it a formula, such as --formula "v ~ condition".')
    return pd.DataFrame(rows)


def contrast_table(
    fit: Fit, parameter: str | None, first: Cell | None, second: Cell | None, scale: Scale
) -> pd.DataFrame:
    """The first cell less the second. Without cells, every pair of levels of each factor."""
    problem = fit.problem
    known = [str(name).removesuffix("_cell") for name in fit.posterior if fit.posterior[name].attrs["level"] == "cell"]
    if not known or not isinstance(problem, TrialProblem):
        raise InputError('This fit has no cells to contrast. Give it a formula with a factor, as "v ~ condition".')
    if parameter is not None and parameter not in known:
        raise InputError(f"'{parameter}' has no formula with a factor. {suggest(parameter, known)}")
    if (first is None) != (second is None) or (first is not None and parameter is None):
        raise InputError("A contrast needs a parameter and two cells, such as v frequency=high frequency=low.")
    if scale not in ("natural", "link"):
        raise InputError("The scale is 'natural' or 'link'.")
    rows = []
    for name in [parameter] if parameter else known:
        cells, variable = factor_cells(problem.design, problem.design.formulas[name]), fit.posterior[f"{name}_cell"]
        values = variable.to_numpy().reshape(variable.sizes["chain"] * variable.sizes["draw"], -1, len(cells))
        if scale == "link":
            values = problem.specification.parameters[name].link.to_link(values)
        people = [{"participant": one} for one in problem.layout.participants] if variable.ndim > 3 else [{}]
        for one, other in _pairs(cells) if first is None or second is None else [(first, second)]:
            sides = [_levels(side, cells) for side in (one, other)]
            chosen = [(cells[list(side)] == pd.Series(side)).all(axis=1).to_numpy() for side in sides]
            differences = values[..., chosen[0]].mean(axis=-1) - values[..., chosen[1]].mean(axis=-1)
            label = " - ".join("[" + ", ".join(map("=".join, side.items())) + "]" for side in sides)
            for person, own in zip(people, differences.T, strict=True):
                rows.append({"parameter": name, **person, "label": label, "scale": scale} | _describe(own))
    return pd.DataFrame(rows)


def _pairs(cells: pd.DataFrame) -> list[tuple[Cell, Cell]]:
    return [
        ({str(factor): later}, {str(factor): earlier})
        for factor, levels in cells.items()
        for earlier, later in combinations(levels.unique(), 2)
    ]


def _levels(cell: Cell, cells: pd.DataFrame) -> dict[str, str]:
    if isinstance(cell, str):
        # A comma starts the next factor only if a name and '=' follow, so levels may hold commas.
        parts = [part.partition("=") for part in re.split(r",(?=[^,=]*=)", cell)]
        cell = {factor.strip(): level.strip() for factor, _, level in parts}
    for factor, level in cell.items():
        if factor not in cells:
            raise InputError(f"'{factor}' is not a factor here; write FACTOR=LEVEL. {suggest(factor, cells.columns)}")
        if str(level) not in set(cells[factor]):
            raise InputError(f"'{factor}' has no level '{level}'. {suggest(str(level), cells[factor].unique())}")
    return {factor: str(level) for factor, level in cell.items()}
