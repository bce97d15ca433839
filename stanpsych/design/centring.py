"""Choose, for each person or item, coordinates between the centred and the non-centred.

The program's `deviations_jacobian` maps raw coordinates to deviations. This module goes the other way.
"""

import numpy as np

from stanpsych.design.design import Design, Group
from stanpsych.design.layout import Data

type Draws = dict[str, np.ndarray]
"""Values by their names in Stan, with any number of leading axes."""


def location(design: Design, name: str, draws: Draws) -> np.ndarray:
    """A parameter's typical value on the link scale."""
    parameter = design.specification.parameters[name]
    typical = draws[f"{name}_typical"]
    return typical if parameter.prior_on_link else np.asarray(parameter.link.to_link(typical))


def shared_part(design: Design, group: Group, data: Data, draws: Draws) -> np.ndarray:
    """What the group-level parameters add to each deviation, in the sum that the data pin down."""
    shared = np.zeros_like(draws[f"{group.name}_deviations"])
    for name in group.parameters:
        if design.located_in(name) == group:
            shared[..., group.intercept_of(name)] += location(design, name, draws)[..., None]
        if design.formulas[name].fixed:
            overlap = data[f"{name}_{group.name}_overlap"]
            shared[..., group.columns_of(name)] += np.einsum("jnk,...k->...nj", overlap, draws[f"{name}_effects"])
    return shared


def raw_frame(design: Design, group: Group, data: Data, draws: Draws) -> tuple[np.ndarray, np.ndarray]:
    """For each draw and member, the `root` and `offset` by which raw = root.T @ deviations - offset."""
    shared = shared_part(design, group, data, draws)
    pull = data[f"{group.name}_pull"].T - np.einsum("jkn,...nk->...nj", data[f"{group.name}_precision"], shared)
    roots = _roots(group, data, draws)
    return roots, np.linalg.solve(roots, pull[..., None])[..., 0]


def _roots(group: Group, data: Data, draws: Draws) -> np.ndarray:
    evidence = np.moveaxis(data[f"{group.name}_precision"], -1, 0)
    return np.asarray(np.linalg.cholesky(evidence + _prior_precision(group, draws)[..., None, :, :]))


def to_raw(roots: np.ndarray, offsets: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    return np.asarray(np.einsum("...kj,...k->...j", roots, deviations) - offsets)


def _prior_precision(group: Group, draws: Draws) -> np.ndarray:
    whiteners = np.linalg.inv(draws[f"{group.name}_root"])
    return np.asarray(whiteners.swapaxes(-1, -2) @ whiteners)


def with_raw_coordinates(design: Design, data: Data, draws: Draws) -> Draws:
    """Add the raw coordinates that give these deviations under the centring in `data`."""
    raws = {}
    for group in design.groups:
        deviations = draws[f"{group.name}_deviations"]
        if data[f"{group.name}_precision"].any() or data[f"{group.name}_pull"].any():
            raws[f"{group.name}_raw"] = to_raw(*raw_frame(design, group, data, draws), deviations)
        else:
            # Non-centred, where one factor serves every member.
            raws[f"{group.name}_raw"] = deviations @ np.linalg.cholesky(_prior_precision(group, draws))
    return draws | raws


def _likelihood_slopes(group: Group, data: Data, draws: Draws, raw_slopes: np.ndarray) -> np.ndarray:
    """The gradient of each member's log-likelihood, from that of the posterior in raw coordinates."""
    roots = _roots(group, data, draws)
    of_posterior = np.einsum("dnjk,dkn->dnj", roots, raw_slopes.reshape(len(roots), group.width, -1))
    return np.asarray(of_posterior + draws[f"{group.name}_deviations"] @ _prior_precision(group, draws))


def learn_centring(design: Design, data: Data, draws: Draws, slopes: Draws) -> Data:
    """Regress each member's gradient on its position. The first axis of `draws` and `slopes` is the draw.

    That is exact for a normal likelihood however few the draws, and finds no evidence where the data give none.
    """
    learned: Data = {}
    for group in design.groups:
        totals = shared_part(design, group, data, draws) + draws[f"{group.name}_deviations"]
        scores = _likelihood_slopes(group, data, draws, slopes[f"{group.name}_raw"])
        mean, scale = totals.mean(axis=0), totals.std(axis=0) + 1e-12
        places = (totals - mean) / scale
        variances, axes = np.linalg.eigh(np.einsum("dnj,dnk->njk", places, places) / len(places))
        moment = -np.einsum("dnj,dnk->njk", scores * scale, places) / len(places)
        # Least squares among symmetric matrices, and then the nearest that is a precision.
        turned = axes.swapaxes(1, 2) @ (moment + moment.swapaxes(1, 2)) @ axes
        curvature = axes @ (turned / (variances[:, None] + variances[..., None] + 1e-6)) @ axes.swapaxes(1, 2)
        gains, axes = np.linalg.eigh(curvature)
        evidence = (axes * np.maximum(gains, 0)[:, None]) @ axes.swapaxes(1, 2) / (scale[:, None] * scale[..., None])
        pull = scores.mean(axis=0) + np.einsum("njk,nk->nj", evidence, mean)
        learned |= {f"{group.name}_precision": np.moveaxis(evidence, 0, -1), f"{group.name}_pull": pull.T}
    return data | learned
