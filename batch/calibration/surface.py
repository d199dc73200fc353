"""A smooth surface through noisy simulation results: Gaussian process regression (Rasmussen & Williams, 2006)."""

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

# Natural logarithms of (start, lowest, highest).
LENGTH = np.log([0.5, 0.05, 100])
NOISE = np.log([0.05, 1e-6, 100])


class Surface:
    """Values with shape (points, outputs) as a function of points of the unit cube.

    Each coordinate gets the length scale that makes the values likeliest, so the surface is flat along a
    parameter that does nothing. `noise` is in proportion to the variance of each point's values.
    """

    def __init__(self, points: np.ndarray, values: np.ndarray, noise: np.ndarray) -> None:
        self._points, self._noise = points, noise / np.median(noise)
        self._center = np.average(values, axis=0, weights=1 / noise)
        self._values = values - self._center
        limits = np.array([LENGTH] * points.shape[1] + [NOISE])
        found = optimize.minimize(
            self._fit, limits[:, 0], method="SLSQP", bounds=limits[:, 1:], options={"ftol": 1e-3}
        )
        self._fit(found.x)
        self._inverse = linalg.cho_solve(self._factor, np.eye(len(points)))

    def __call__(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outputs at these points, and the variance of the surface itself at each."""
        nearness = self._correlations(points)
        unexplained = np.maximum(1 - ((nearness @ self._inverse) * nearness).sum(axis=1), 0)
        return self._center + nearness @ self._weights, self._variance * unexplained

    def _correlations(self, points: np.ndarray) -> np.ndarray:
        """Matérn's, of order 3/2, which allows sharp bends such as a learner's locking in."""
        distances = cdist(points / self._lengths, self._points / self._lengths)
        return (1 + distances) * np.exp(-distances)

    def _fit(self, logs: np.ndarray) -> float:
        """Take these log length scales and log noise, and return the deviance of the values per point."""
        self._lengths = np.exp(logs[:-1])
        covariance = self._correlations(self._points) + np.diag(np.exp(logs[-1]) * self._noise + 1e-9)
        self._factor = linalg.cho_factor(covariance)
        self._weights = linalg.cho_solve(self._factor, self._values)
        self._variance = (self._weights * self._values).mean() + 1e-30
        return np.log(self._variance) + 2 * np.log(np.diag(self._factor[0])).mean()
