"""The `routing` domain."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

import msgspec
import numpy as np
from jaxtyping import ArrayLike, Float, Int

import lpn
from lpn.domains.routing.cities import METRICS, Cities, Tour
from lpn.domains.routing.exact import shortest_tour
from lpn.domains.routing.tsplib import read_tsplib

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CITIES, MOST_CITIES = 20, 500

Instance = Cities | Float[np.ndarray, "_cities 2"]


class Layout(NamedTuple):
    """The cities' `points`, fitted into the unit square, and their true `distances`."""

    points: Float[ArrayLike, "... _cities 2"]
    distances: Float[ArrayLike, "... _cities _cities"]


class Routing(lpn.RewardDomain[Instance, Tour], frozen=True):
    """An instance is the points of some cities, and an output the order in which to visit them."""

    def cost(self, instance: Instance, output: Tour) -> float:
        distances = _cities(instance).distances()
        if not np.array_equal(np.sort(output), np.arange(len(distances))):
            raise ValueError(f"a tour must have each city from 0 to {len(distances) - 1} once")
        return float(distances[output, np.roll(output, -1)].sum())

    def draw_instance(self, rng: np.random.Generator) -> Instance:
        return rng.random((CITIES, 2))

    def reference(self, instance: Instance) -> Tour:
        return shortest_tour(_cities(instance).distances())

    def check(self, value: object) -> None:
        if _is_tour(value):
            return
        points, metric = _cities(value)
        if points.shape[1:] != (2,) or not (np.abs(points) < 1e15).all():
            raise ValueError("expected a finite x and y for each city, or a tour of whole numbers")
        if metric not in METRICS:
            raise ValueError(f"the metric must be one of {', '.join(METRICS)}")

    def to_arrays(self, value: Instance) -> Layout:
        cities = _cities(value)
        if _is_tour(value) or not 3 <= len(cities.points) <= MOST_CITIES:
            raise ValueError(f"an instance must have from 3 to {MOST_CITIES} cities")
        points = cities.on_a_plane() - cities.on_a_plane().min(0)
        points = (points - points.max(0) / 2) / (points.max() or 1)
        return Layout(points.astype(np.float32), cities.distances().astype(np.float32))

    def decode(self, decoder: Any, x: Layout, z: Any) -> Int[ArrayLike, " _cities"]:
        """Search scores the policy's own tours, since this floor would hide their differences."""
        from lpn.domains.routing.nearest import at_most_nearest_neighbours

        return at_most_nearest_neighbours(x.distances, super().decode(decoder, x, z))

    def to_json(self, value: Instance | Tour) -> object:
        if isinstance(value, Cities):
            return {"points": value.points.tolist(), "metric": value.metric}
        return np.asarray(value).tolist()

    def from_json(self, plain: object) -> Instance | Tour:
        if isinstance(plain, dict):
            return Cities(np.asarray(plain.get("points"), float), str(plain.get("metric", "EXACT")))
        return np.asarray(plain)

    def read_file(self, path: Path) -> list[lpn.Task] | None:
        return read_tsplib(path)

    def describe(self, values: list) -> dict[str, object]:  # pyright: ignore
        sizes = [len(_cities(each).points) for each in values]
        return {"cities_range": (min(sizes), max(sizes))}

    def to_text(self, value: Instance | Tour) -> str:
        if _is_tour(value):
            return super().to_text(" ".join(map(str, value)))  # pyright: ignore
        return f"{len(_cities(value).points)} cities"

    def to_axes(self, value: Instance | Tour, axes: "Axes", solution: Tour | None = None) -> None:
        axes.plot(*_cities(value).on_a_plane().T, "k.", markersize=4)
        axes.set_aspect("equal", adjustable="datalim")
        axes.set_axis_off()

    def output_to_axes(self, instance: Instance, output: Tour, axes: "Axes") -> None:
        axes.plot(*_cities(instance).on_a_plane()[[*output, output[0]]].T, linewidth=1)
        self.to_axes(instance, axes)


class RandomCities(lpn.Generator, frozen=True):
    """Cities anywhere in the unit square, as many as `cities`."""

    domain: ClassVar[str | None] = "routing"

    cities: Annotated[int, msgspec.Meta(ge=3)] = CITIES

    def draw(self, domain: lpn.Domain, rng: np.random.Generator, pairs: int) -> list[tuple]:
        return [(rng.random((self.cities, 2)), None)]


def _cities(value: object) -> Cities:
    return value if isinstance(value, Cities) else Cities(np.asarray(value, float))


def _is_tour(value: object) -> bool:
    if isinstance(value, Cities):
        return False
    array = np.asarray(value)
    return array.ndim == 1 and array.dtype.kind in "iu"
