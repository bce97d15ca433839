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


def with_raw_coordinates(design: Design, data: Data, draws: Draws) -> Draws:
    """Add the raw coordinates that give these deviations under the centring in `data`."""
    raws = {}
    for group in design.groups:
        deviations, roots = draws[f"{group.name}_deviations"], draws[f"{group.name}_root"]
        evidence = np.moveaxis(data[f"{group.name}_precision"], -1, 0)
        pull = data[f"{group.name}_pull"].T - np.einsum(
            "njk,...nk->...nj", evidence, shared_part(design, group, data, draws)
        )
        if not evidence.any() and not pull.any():
            # Non-centred, where one factor serves every member.
            whiteners = np.linalg.inv(roots)
            raws[f"{group.name}_raw"] = deviations @ np.linalg.cholesky(whiteners.swapaxes(-1, -2) @ whiteners)
            continue
        raw = np.empty_like(deviations)
        for draw in np.ndindex(deviations.shape[:-2]):
            whitener = np.linalg.inv(roots[draw])
            root = np.linalg.cholesky(evidence + whitener.T @ whitener)
            solved = np.linalg.solve(root, pull[draw][..., None])[..., 0]
            raw[draw] = np.einsum("nkj,nk->nj", root, deviations[draw]) - solved
        raws[f"{group.name}_raw"] = raw
    return draws | raws


def learn_centring(design: Design, data: Data, draws: Draws) -> Data:
    """Fit a normal to each member's posterior and divide out the prior; what remains stands for its likelihood."""
    learned: Data = {}
    for group in design.groups:
        shape = (-1, *draws[f"{group.name}_deviations"].shape[-2:])
        shared = shared_part(design, group, data, draws).reshape(shape)
        totals = shared + draws[f"{group.name}_deviations"].reshape(shape)
        roots = draws[f"{group.name}_root"].reshape(-1, group.width, group.width)
        whitener = np.linalg.inv(np.linalg.cholesky((roots @ roots.swapaxes(1, 2)).mean(axis=0)))
        mean = totals.mean(axis=0)
        whitened = (totals - mean) @ whitener.T
        variances, axes = np.linalg.eigh(np.einsum("dnj,dnk->njk", whitened, whitened) / len(totals))
        gains = 1 / np.clip(variances, 1e-6, 1) - 1
        evidence = whitener.T @ (axes * gains[:, None, :]) @ axes.swapaxes(1, 2) @ whitener
        pull = np.einsum("njk,nk->nj", evidence, mean) + (mean - shared.mean(axis=0)) @ whitener.T @ whitener
        learned |= {f"{group.name}_precision": np.moveaxis(evidence, 0, -1), f"{group.name}_pull": pull.T}
    return data | learned
