"""An effect's posterior density at zero, however far out in the tail that is.

A window is the posterior times a normal density in the effect. Near the bulk, weighting the fit's own draws gives it.
Further out it must be sampled. Each window's mean gives the slope of the log density there, and integrating the slopes
carries the density from the bulk to zero (umbrella integration). No shape of tail is assumed.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

type Sampler = Callable[[float, float, int], tuple[np.ndarray, np.ndarray]]
"""From a window's centre and width, and a number of draws: the effect's draws, and the same with less noise."""

_BLOCKS = 10
_FEWEST_BEYOND_ZERO, _NEAR_WIDTHS, _NEAR_ERROR = 20, (0.6, 0.3, 0.2, 0.13), 0.1
# In posterior sds: the centre of the last window that the fit's draws can fill.
_ANCHOR = 2.5
# Each window lies this many times further from the mean than the last.
_SPACING, _MOST_PLANNED, _MOST_CORRECTIONS = 1.6, 8, 4
_FEWEST_DRAWS = 100
# A window that is this much narrower than it was asked to be has met a wall.
_STUCK = 0.003


@dataclass(frozen=True, kw_only=True)
class Density:
    log: float
    error: float
    """The Monte Carlo error of the log."""
    is_upper_bound: bool = False


@dataclass(frozen=True, kw_only=True)
class _Window:
    centre: float
    width: float
    draws: np.ndarray
    steadied: np.ndarray
    weights: np.ndarray

    @classmethod
    def weighted(cls, draws: np.ndarray, centre: float, width: float) -> "_Window":
        weights = np.exp(_log_normal(draws, centre, width**2))
        return cls(centre=centre, width=width, draws=draws, steadied=draws, weights=weights)

    def without(self, block: int) -> "_Window":
        kept = np.arange(len(self.draws)) * _BLOCKS // len(self.draws) != block
        parts = {name: getattr(self, name)[kept] for name in ("draws", "steadied", "weights")}
        return _Window(centre=self.centre, width=self.width, **parts)

    @property
    def mean(self) -> float:
        return float(np.average(self.steadied, weights=self.weights))

    @property
    def variance(self) -> float:
        return float(np.cov(self.draws, aweights=self.weights)) + (_STUCK * self.width) ** 2

    @property
    def slope(self) -> float:
        """Of the log of the window's mass, as its centre moves."""
        return (self.mean - self.centre) / self.width**2

    def log_density_per_mass(self, point: float) -> float:
        """Near its own mean a window is close to normal."""
        return float(_log_normal(point, self.mean, self.variance) - _log_normal(point, self.centre, self.width**2))


def _log_normal(value: np.ndarray | float, mean: float, variance: float) -> np.ndarray:
    return np.asarray(-0.5 * ((value - mean) ** 2 / variance + np.log(2 * np.pi * variance)))


def _spread(draws: np.ndarray) -> float:
    return float(min(draws.std(), np.ptp(np.quantile(draws, [0.16, 0.84])) / 2))


def _jackknife(estimate: Callable[[Sequence[_Window]], float], windows: Sequence[_Window]) -> float:
    """Blocks of successive draws are left out, which allows for autocorrelation."""
    again = [estimate([window.without(block) for window in windows]) for block in range(_BLOCKS)]
    return float(np.sqrt((_BLOCKS - 1) * np.var(again)))


def from_draws(draws: np.ndarray) -> Density | None:
    """If the draws, chain after chain, reach zero well enough to tell."""
    if min((draws < 0).sum(), (draws > 0).sum()) < _FEWEST_BEYOND_ZERO:
        return None

    def estimate(windows: Sequence[_Window]) -> float:
        return math.log(windows[0].weights.mean()) + windows[0].log_density_per_mass(0)

    def with_width(share: float) -> Density:
        windows = [_Window.weighted(draws, 0, share * _spread(draws))]
        return Density(log=estimate(windows), error=_jackknife(estimate, windows))

    # A wide window is less noisy, but would smooth over a dip or a spike at zero.
    found = with_width(_NEAR_WIDTHS[0])
    for share in _NEAR_WIDTHS[1:]:
        if np.count_nonzero(abs(draws) < 2 * share * _spread(draws)) < _FEWEST_BEYOND_ZERO / 2:
            break
        narrower = with_width(share)
        found = narrower if abs(narrower.log - found.log) > 2.5 * narrower.error else found
    return found if found.error < _NEAR_ERROR or abs(draws.mean()) < _ANCHOR / 2 * draws.std() else None


def from_windows(draws: np.ndarray, sample: Sampler, budget: int) -> Density:
    """Walk from the fit's draws to zero, with about `budget` new draws in all."""
    from scipy.interpolate import PchipInterpolator

    windows = _walk(draws, sample, budget)
    arrived = abs(windows[-1].mean) < 2 * math.sqrt(windows[-1].variance)
    if not arrived:
        # Against a wall the slopes say nothing, so the bound comes from the last window before it.
        windows = windows[:2] + list(takewhile(lambda one: one.variance > (0.3 * one.width) ** 2, windows[2:]))
    end = 0.0 if arrived else windows[-1].mean

    def estimate(windows: Sequence[_Window], *, straight: bool = False) -> float:
        anchor, last = windows[1], windows[-1]
        means, slopes = np.array(sorted({window.mean: window.slope for window in windows}.items())).T
        along = np.linspace(anchor.mean, last.mean, 1000)
        curve = np.interp(along, means, slopes) if straight else PchipInterpolator(means, slopes)(along)
        # The slopes are by the windows' centres, which lie width^2 * slope from their means.
        rise = np.trapezoid(curve, along) - anchor.width**2 * (last.slope**2 - anchor.slope**2) / 2
        return float(math.log(anchor.weights.mean()) + rise + last.log_density_per_mass(end))

    found = estimate(windows)
    between_windows = (found - estimate(windows, straight=True)) / 2
    return Density(
        log=found, error=math.hypot(_jackknife(estimate, windows), between_windows), is_upper_bound=not arrived
    )


def _walk(draws: np.ndarray, sample: Sampler, budget: int) -> list[_Window]:
    mean, width = float(draws.mean()), _spread(draws)
    windows = [_Window.weighted(draws, mean - math.copysign(sds * width, mean), width) for sds in (0, _ANCHOR)]
    first = abs(windows[-1].mean - mean)
    count = min(max(math.ceil(math.log(abs(mean) / first, _SPACING)), 1), _MOST_PLANNED)
    planned = mean - np.sign(mean) * np.geomspace(first, abs(mean), count + 1)[1:]
    for target in [*planned, *[0.0] * _MOST_CORRECTIONS]:
        last = windows[-1]
        if len(windows) >= 2 + count and abs(last.mean) < math.sqrt(last.variance):
            break
        if last.variance < 2 * (_STUCK * width) ** 2:
            break
        # How the slope changes on the way is told by the last window's variance.
        slope = last.slope + (1 / width**2 - 1 / last.variance) * (target - last.mean)
        centre = target - width**2 * slope
        drawn, steadied = sample(centre, width, max(budget // count, _FEWEST_DRAWS))
        windows.append(_Window(centre=centre, width=width, draws=drawn, steadied=steadied, weights=np.ones(len(drawn))))
    return windows
