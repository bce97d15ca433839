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


def search_length(iterations: int) -> int:
    return sum(stage_lengths(iterations)[: len(_SEARCH)])


def warm_up(
    chains: Chains, count: int, iterations: int, acceptance: float, recentre: Recentre | None, jump: Jump | None
) -> None:
    """Any number of chains may search, and `count` of them go on."""
    *early, for_metric, for_step = stage_lengths(iterations)
    for stage, (length, (_, depth)) in enumerate(zip(early, _SEARCH + _CENTRE, strict=True)):
        searching = stage < len(_SEARCH)
        stretch = chains.tune(length, acceptance=0.8, depth=depth)
        if not stretch.coordinates:  # a program of generated quantities alone
            chains.points = chains.points[:count]
            return
        sound = _sound_chains(stretch)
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
        # A chain that is still searching may be on its way to another mode, so it is left where it is.
        going_on = _furthest_apart(stretch, sound, count) if stage == len(_SEARCH) - 1 else slice(None)
        last = {name: values[going_on, -1] for name, values in stretch.draws.items()}
        places = last if searching else _regrouped(draws, sound, len(chains.points))
        chains.restarts += 0 if searching else len(chains.points) - len(sound)
        chains.move_to(places | (jump(chains.runner, chains.data, places, chains.rng) if jump and stage else {}))
    stretch = chains.tune(for_metric, acceptance=acceptance, depth=7)
    positions, gradients = _pooled(stretch.positions), _pooled(stretch.gradients)
    chains.metric = best_metric(positions, gradients)
    chains.tune(for_step, acceptance=acceptance, geometry=False)
    if positions.shape[1] <= _FEW_DIMENSIONS and not is_near_normal(positions, gradients):
        chains.step_size = max(_CAREFUL_SHARE * chains.step_size, min(chains.step_size, _SHORT_ENOUGH))


def _pooled(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _furthest_apart(stretch: Stretch, sound: np.ndarray, count: int) -> np.ndarray:
    """Chains are picked so that any disagreement among them lives on, and the sound ones first."""
    recent = stretch.positions[:, stretch.positions.shape[1] // 2 :]
    # Modes can differ in their widths as well as in their places.
    spreads = recent.std(axis=1) + 1e-12
    places = np.hstack([recent.mean(axis=1) / np.median(spreads, axis=0), np.log(spreads)])
    picked, is_sound = [int(sound[0])], np.isin(range(len(places)), sound)
    while len(picked) < count:
        distances = np.min([np.linalg.norm(places - places[one], axis=1) for one in picked], axis=0)
        left = [chain for chain in range(len(places)) if chain not in picked]
        picked.append(max(left, key=lambda chain: (is_sound[chain], distances[chain])))
    return np.sort(picked)


def _regrouped(draws: Values, sound: np.ndarray, count: int) -> Values:
    """From the sound chains' draws: each goes on from its last, and any other takes up from an earlier one."""
    sources = [list(sound).index(chain) if chain in sound else chain % len(sound) for chain in range(count)]
    moments = [-1 if chain in sound else 0 for chain in range(count)]
    return {name: values[sources, moments] for name, values in draws.items()}


def _sound_chains(stretch: Stretch) -> np.ndarray:
    """All but those that are stuck where there is next to no mass. A low density is not enough, if it is wide."""
    recent = slice(stretch.positions.shape[1] // 2, None)
    density = stretch.draws["lp__"][:, recent].mean(axis=1)
    log_volume = np.array(
        [
            np.log(diagonal_metric(positions, gradients)).sum() / 2 if np.ptp(positions, axis=0).any() else np.nan
            for positions, gradients in zip(stretch.positions[:, recent], stretch.gradients[:, recent], strict=True)
        ]
    )
    # A diagonal misses up to half of what correlations take from a volume, so the room counts twice.
    room = 2 * np.fmax(log_volume[:, None] - log_volume, 0)
    shortfall = (density - density[:, None] - room).max(axis=1)
    return np.flatnonzero(shortfall < 6 + 3 * np.sqrt(len(stretch.coordinates)))
