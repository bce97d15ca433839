"""A short warm-up in stages, after each of which the chains pool what they have learned."""

from collections.abc import Callable

import numpy as np

from stanpsych.stan.chains import Chains, Stretch
from stanpsych.stan.generate import Values
from stanpsych.stan.metric import best_metric, diagonal_metric, is_near_normal
from stanpsych.stan.runner import Data, Runner

type Recentre = Callable[[Data, Values, Values], tuple[Data, Values]]
"""From data, draws and pooled gradients: data that define new coordinates, and the unbounded parameters in those."""
type Jump = Callable[[Runner, Data, Values, np.random.Generator], Values]
"""From each chain's place: new values of some parameters, for leaving local modes."""

# Each stage's share of the warm-up. Trees are kept shallow while the metric is still poor.
_SEARCH = ((0.05, 5), (0.07, 5))
_CENTRE = ((0.13, 5), (0.25, 6))
_METRIC_SHARE, _STEP_SHARE = 0.3, 0.2
# In few dimensions the acceptance rate allows steps so long that chains bounce off a curved tail, often with no
# divergence to show it, and intervals come out too narrow.
_FEW_DIMENSIONS, _CAREFUL_SHARE, _SHORT_ENOUGH = 30, 0.35, 0.1


def stage_lengths(iterations: int) -> list[int]:
    shares = [share for share, _ in _SEARCH + _CENTRE] + [_METRIC_SHARE, _STEP_SHARE]
    return [round(share * iterations) for share in shares]


def warm_up(chains: Chains, iterations: int, acceptance: float, recentre: Recentre | None, jump: Jump | None) -> None:
    *early, for_metric, for_step = stage_lengths(iterations)
    for stage, (length, (_, depth)) in enumerate(zip(early, _SEARCH + _CENTRE, strict=True)):
        searching = stage < len(_SEARCH)
        stretch = chains.tune(length, acceptance=0.8, depth=depth)
        if not stretch.coordinates:  # a program of generated quantities alone
            return
        sound = _sound_chains(stretch) if stage <= len(_SEARCH) else np.arange(len(chains.points))
        settled = np.ix_(sound, np.arange(length // (2 if searching else 5), length))
        positions, gradients = _pooled(stretch.positions[settled]), _pooled(stretch.gradients[settled])
        draws = {name: values[settled] for name, values in stretch.draws.items()}
        if recentre and not searching:
            # Stan reports the gradient of the negative log density.
            slopes = {name: -gradients[:, np.array(stretch.coordinates) == name] for name in set(stretch.coordinates)}
            data, changed = recentre(chains.data, draws, slopes)
            chains.use_data(data)
            chains.metric = diagonal_metric(positions, gradients)
            for name, values in changed.items():
                chains.metric[np.array(stretch.coordinates) == name] = values.var(axis=(0, 1)).ravel(order="F") + 1e-8
            # The new coordinates leave the rest of the parameters freer than their old gradients suggest.
            others = ~np.isin(stretch.coordinates, list(changed))
            chains.metric[others] = np.sqrt(chains.metric * positions.var(axis=0))[others] + 1e-16
            draws |= changed
        else:
            chains.metric = (diagonal_metric if searching else best_metric)(positions, gradients)
        # A chain that was left behind takes up from an earlier point of a sound one.
        sources = [
            list(sound).index(chain) if chain in sound else chain % len(sound) for chain in range(len(chains.points))
        ]
        moments = [-1 if chain in sound else 0 for chain in range(len(sources))]
        places = {name: values[sources, moments] for name, values in draws.items()}
        chains.move_to(places | (jump(chains.runner, chains.data, places, chains.rng) if jump and stage else {}))
    stretch = chains.tune(for_metric, acceptance=acceptance, depth=7)
    positions, gradients = _pooled(stretch.positions), _pooled(stretch.gradients)
    chains.metric = best_metric(positions, gradients)
    chains.tune(for_step, acceptance=acceptance, geometry=False)
    if positions.shape[1] <= _FEW_DIMENSIONS and not is_near_normal(positions, gradients):
        chains.step_size = max(_CAREFUL_SHARE * chains.step_size, min(chains.step_size, _SHORT_ENOUGH))


def _pooled(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _sound_chains(stretch: Stretch) -> np.ndarray:
    """All but those whose density is so far below the best that they are stuck where there is no mass."""
    density = stretch.draws["lp__"]
    recent = density[:, density.shape[1] // 2 :].mean(axis=1)
    return np.flatnonzero(recent > recent.max() - 6 - 3 * np.sqrt(len(stretch.coordinates)))
