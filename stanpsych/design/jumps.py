"""Let people jump out of local modes that gradient steps cannot leave.

Given the group, people are independent. So each can be offered draws from the group's distribution, and take one
or stay in proportion to the likelihood (iterated importance resampling).
"""

import numpy as np

from stanpsych.design.centring import Draws, shared_part
from stanpsych.design.design import Design
from stanpsych.design.layout import Data
from stanpsych.design.noise import with_guessing

_OFFERS = 100
# Another chain's place is on offer too, but only wins if it is better by more than chance would explain.
_BORROWING_PENALTY = 8.0


def can_jump(design: Design) -> bool:
    truncated = any(parameter.truncated for parameter in design.specification.free.values())
    return any(group.name == "participant" for group in design.groups) and not truncated


def offers(design: Design, data: Data, places: Draws, rng: np.random.Generator) -> Draws:
    """For each chain: its own place, every chain's people, and fresh people. The axes are chain and offer."""
    deviations = places["participant_deviations"]
    chains = len(deviations)
    shared = shared_part(design, design.groups[0], data, places)
    borrowed = (deviations + shared)[None] - shared[:, None]
    normal = rng.standard_normal((chains, _OFFERS, *deviations.shape[1:]))
    fresh = normal @ places["participant_root"].swapaxes(1, 2)[:, None]
    offered = np.concatenate([deviations[:, None], borrowed, fresh], axis=1)
    same = {name: np.repeat(values[:, None], offered.shape[1], axis=1) for name, values in places.items()}
    return same | {"participant_deviations": offered}


def choose(design: Design, data: Data, offered: Draws, log_likelihoods: np.ndarray, rng: np.random.Generator) -> Draws:
    """Each chain's new place. `log_likelihoods` are by chain, offer and person."""
    deviations = offered["participant_deviations"]
    weights = np.nan_to_num(log_likelihoods, nan=-np.inf)
    if design.specification.has_guessers:
        rate = np.asarray(offered.get("guesser_rate_typical", data.get("guesser_rate_typical")))[..., None]
        weights = with_guessing(weights, data["guessing_log_lik"], rate)
    weights[:, 1 : 1 + len(deviations)] -= _BORROWING_PENALTY + deviations.shape[-1]
    taken = (weights + rng.gumbel(size=weights.shape)).argmax(axis=1)
    chosen = np.take_along_axis(deviations, taken[:, None, :, None], axis=1)[:, 0]
    return {name: values[:, 0] for name, values in offered.items()} | {"participant_deviations": chosen}
