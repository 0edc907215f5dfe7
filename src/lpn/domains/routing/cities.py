"""An instance of the travelling salesman problem, and the distances between its cities."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Integer

Points = Float[np.ndarray, "..."]  # (cities, 2), once checked.
Distances = Float[np.ndarray, "cities cities"]
Tour = Integer[np.ndarray, " _cities"]  # The cities in the order of the visits, numbered from 0.

_EARTH_RADIUS, _TSPLIB_PI = 6378.388, 3.141592


class Cities(NamedTuple):
    """Their `points`, and a `metric` of TSPLIB's, or "EXACT" for unrounded straight lines."""

    points: Points
    metric: str = "EXACT"

    def distances(self) -> Distances:
        return METRICS[self.metric](self.points) * (1 - np.eye(len(self.points)))

    def on_a_plane(self) -> Points:
        """As a map would show them."""
        if self.metric != "GEO":
            return self.points
        latitude, longitude = _radians(self.points).T
        return np.stack([longitude * np.cos(latitude.mean()), latitude], 1)


def _straight(points: Points) -> Distances:
    return np.linalg.norm(points[:, None] - points, axis=-1)


def _radians(points: Points) -> Points:
    """TSPLIB writes degrees and minutes as DDD.MM."""
    degrees = np.trunc(points)
    return _TSPLIB_PI * (degrees + (points - degrees) * 5 / 3) / 180


def _on_the_globe(points: Points) -> Distances:
    latitude, longitude = _radians(points).T
    sin, cos = np.sin(latitude), np.cos(latitude)
    cosine = np.outer(sin, sin) + np.outer(cos, cos) * np.cos(longitude[:, None] - longitude)
    return np.floor(_EARTH_RADIUS * np.arccos(cosine.clip(-1, 1)) + 1)


# With the roundings of Reinelt (1991), "TSPLIB: A Traveling Salesman Problem Library".
METRICS: dict[str, Callable[[Points], Distances]] = {
    "EXACT": _straight,
    "EUC_2D": lambda points: np.floor(_straight(points) + 0.5),
    "CEIL_2D": lambda points: np.ceil(_straight(points)),
    "ATT": lambda points: np.ceil(np.sqrt(((points[:, None] - points) ** 2).sum(-1) / 10)),
    "GEO": _on_the_globe,
}
