"""Integrate many densities at once, in a few large batches of evaluations."""

from collections.abc import Callable, Sequence

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)
_PIECES, _ROUNDS, _SETTLED, _MOST_OPEN = 4, 12, 1e-6, 20_000
# Nodes in a narrower interval could round to its ends, where a density may be infinite.
_NARROWEST = 1e-12


def edges_around(sample: np.ndarray, low: float, high: float, kinks: Sequence[float] = ()) -> np.ndarray:
    """Intervals that are narrow where the sample is dense or a bound is near, and reach far beyond the sample."""
    tails = np.geomspace(1e-4, 0.01, 5)
    inner = np.quantile(sample, [*np.linspace(0, 1, 41), *tails, *(1 - tails)])
    reach = (np.ptp(sample) or 1) * 1.6 ** np.arange(-24, 16)
    edges = [inner, sample.min() - reach, sample.max() + reach]
    for end in filter(np.isfinite, (low, high, *kinks)):
        steps = (np.median(sample) - end) * 0.2 ** np.arange(40 if end == 0 else 16)
        edges += [np.array([end]), end + steps[abs(steps) > _NARROWEST * abs(end)]]
    return np.unique(np.concatenate(edges).clip(low, high))


def integrate(
    density: Callable[[np.ndarray, np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each interval's integral, and the error that is left in it. `density` takes interval numbers and points."""

    def gauss(interval: np.ndarray, start: np.ndarray, width: np.ndarray) -> np.ndarray:
        points = start[:, None] + width[:, None] * (_NODES + 1) / 2
        heights = density(np.repeat(interval, len(_NODES)), points.ravel()).reshape(points.shape)
        return np.asarray(heights @ _WEIGHTS * width / 2)

    interval, start, width = np.arange(len(low)), low, high - low
    rough = gauss(interval, start, width)
    total, error = np.zeros(len(low)), np.zeros(len(low))
    for turn in range(1, _ROUNDS + 1):
        starts = start[:, None] + width[:, None] * np.arange(_PIECES) / _PIECES
        fine = gauss(interval.repeat(_PIECES), starts.ravel(), width.repeat(_PIECES) / _PIECES).reshape(starts.shape)
        change = abs(fine.sum(axis=1) - rough)
        unsettled = (change > _SETTLED * np.maximum(1, rough)) & (width > _PIECES * _NARROWEST * abs(start))
        unsettled &= turn < _ROUNDS and unsettled.sum() <= _MOST_OPEN
        np.add.at(total, interval[~unsettled], fine[~unsettled].sum(axis=1))
        np.add.at(error, interval[~unsettled], change[~unsettled])
        if not unsettled.any():
            break
        interval, width = interval[unsettled].repeat(_PIECES), width[unsettled].repeat(_PIECES) / _PIECES
        start, rough = starts[unsettled].ravel(), fine[unsettled].ravel()
    return total, error
