"""Estimate the sampler's metric from all chains' draws and gradients.

For a normal posterior the gradients' covariance is the inverse of the draws', so the geometric mean of the one
and the other's inverse is accurate after few iterations (the estimator of nutpie).
"""

import numpy as np

# A dense metric costs the square of this in every leapfrog step.
_LARGEST_DENSE = 400
# Directions whose variance is within this factor of the diagonal's are taken as noise.
_NOISE_FACTOR = 1.7
_WORTH_A_DENSE_METRIC = 5.0


def diagonal_metric(positions: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    ratio = (positions.var(axis=0) + 1e-20) / (gradients.var(axis=0) + 1e-20)
    return np.asarray(np.clip(np.sqrt(ratio), 1e-16, 1e8))


def best_metric(positions: np.ndarray, gradients: np.ndarray) -> np.ndarray:
    """Dense where correlations would otherwise lengthen trajectories, and else diagonal."""
    diagonal = diagonal_metric(positions, gradients)
    if not 1 < len(diagonal) <= _LARGEST_DENSE:
        return diagonal
    scale = np.sqrt(diagonal)
    ridge = np.eye(len(scale)) * 0.2 * len(scale) / len(positions)
    of_positions = np.cov(positions / scale, rowvar=False) + ridge
    of_gradients = np.cov(gradients * scale, rowvar=False) + ridge
    root, inverse_root = _power(of_gradients, 0.5), _power(of_gradients, -0.5)
    variances, axes = np.linalg.eigh(inverse_root @ _power(root @ of_positions @ root, 0.5) @ inverse_root)
    variances[abs(np.log(variances)) < np.log(_NOISE_FACTOR)] = 1
    if variances.max() / variances.min() < _WORTH_A_DENSE_METRIC:
        return diagonal
    dense = (axes * variances) @ axes.T * np.outer(scale, scale)
    return np.asarray((dense + dense.T) / 2)


def is_near_normal(positions: np.ndarray, gradients: np.ndarray) -> bool:
    """A normal posterior's gradient is a linear function of the position."""
    positions, gradients = positions - positions.mean(axis=0), gradients - gradients.mean(axis=0)
    residuals = gradients - positions @ np.linalg.lstsq(positions, gradients)[0]
    unexplained = np.linalg.lstsq(gradients, residuals)[0]
    return bool(np.linalg.eigvals(unexplained).real.max() < 0.1)


def _power(symmetric: np.ndarray, exponent: float) -> np.ndarray:
    values, axes = np.linalg.eigh(symmetric)
    return np.asarray((axes * np.maximum(values, 1e-12) ** exponent) @ axes.T)
