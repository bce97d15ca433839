"""Let people jump out of local modes that gradient steps cannot leave.

Given the group, people are independent. So each can be offered new values, and take one or stay in proportion to its
importance weight (iterated importance resampling). A mode is then chosen for its mass, and not for its height.
"""

import numpy as np

from stanpsych.design.centring import Draws, raw_frame, shared_part
from stanpsych.design.design import Design
from stanpsych.design.layout import Data
from stanpsych.design.noise import with_guessing

_OFFERS = 100
# The other offers are near the person's place in another chain, at these shares of the person's posterior sd.
_SHARE_FROM_THE_GROUP, _NEARNESS = 0.75, (1.0, 0.3, 0.1)


def can_jump(design: Design) -> bool:
    truncated = any(parameter.truncated for parameter in design.specification.free.values())
    return any(group.name == "participant" for group in design.groups) and not truncated


def offers(design: Design, data: Data, places: Draws, rng: np.random.Generator) -> tuple[Draws, np.ndarray]:
    """Each chain's own place and then its offers, and by person the log of their prior over their proposal density.

    The first axes are chain and offer.
    """
    group, deviations = design.groups[0], places["participant_deviations"]
    shared, posterior_roots = shared_part(design, group, data, places), raw_frame(design, group, data, places)[0]
    offered, log_ratios = [], []
    for chain, own in enumerate(deviations):
        others = np.delete(deviations + shared, chain, axis=0) - shared[chain]
        group_root = np.broadcast_to(np.linalg.inv(places["participant_root"][chain]).T, posterior_roots[chain].shape)
        near = [(other, posterior_roots[chain] / nearness) for other in others for nearness in _NEARNESS]
        shares = np.array([_SHARE_FROM_THE_GROUP, *[(1 - _SHARE_FROM_THE_GROUP) / len(near)] * len(near)])
        centres, roots = map(np.array, zip((0 * own, group_root), *near, strict=True))
        parts = rng.choice(len(shares), _OFFERS, p=shares)
        steps = np.linalg.solve(roots[parts].swapaxes(-1, -2), rng.standard_normal((_OFFERS, *own.shape, 1)))[..., 0]
        offered.append(np.concatenate([own[None], centres[parts] + steps]))
        densities = np.array([_log_normal(offered[-1], *part) for part in zip(centres, roots, strict=True)])
        log_ratios.append(densities[0] - np.logaddexp.reduce(densities + np.log(shares)[:, None, None]))
    same = {name: np.repeat(values[:, None], 1 + _OFFERS, axis=1) for name, values in places.items()}
    return same | {"participant_deviations": np.array(offered)}, np.array(log_ratios)


def _log_normal(values: np.ndarray, centres: np.ndarray, precision_roots: np.ndarray) -> np.ndarray:
    """By offer and person, up to a constant. The roots are triangular."""
    standard = np.einsum("nkj,onk->onj", precision_roots, values - centres)
    return np.asarray(np.log(np.diagonal(precision_roots, 0, 1, 2)).sum(axis=1) - 0.5 * (standard**2).sum(axis=2))


def choose(
    design: Design,
    data: Data,
    offered: Draws,
    log_ratios: np.ndarray,
    log_likelihoods: np.ndarray,
    rng: np.random.Generator,
) -> Draws:
    """Each chain's new place. `log_likelihoods` are by chain, offer and person."""
    weights = np.nan_to_num(log_likelihoods, nan=-np.inf)
    if design.specification.has_guessers:
        rate = np.asarray(offered.get("guesser_rate_typical", data.get("guesser_rate_typical")))[..., None]
        weights = with_guessing(weights, data["guessing_log_lik"], rate)
    taken = (weights + log_ratios + rng.gumbel(size=weights.shape)).argmax(axis=1)
    chosen = np.take_along_axis(offered["participant_deviations"], taken[:, None, :, None], axis=1)[:, 0]
    return {name: values[:, 0] for name, values in offered.items()} | {"participant_deviations": chosen}
