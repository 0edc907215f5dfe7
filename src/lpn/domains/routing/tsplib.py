"""TSPLIB's files: `NAME.tsp` has an instance, and `NAME.opt.tour` beside it may have its tour."""

import gzip
import re
import warnings
import zlib
from pathlib import Path

import numpy as np

import lpn
from lpn.domains.routing.cities import METRICS, Cities, Tour

_SUFFIX = re.compile(r"\.tsp(\.gz)?$", re.IGNORECASE)

Rows = dict[int, list[str]]  # A section's words, by the number of their line.


class _OtherKindError(lpn.InputError):
    """A sound file, of a kind that has no cities on a map."""


def read_tsplib(path: Path) -> list[lpn.Task] | None:
    """The task of a file, or those of a folder. None if there is no such file."""
    paths = sorted(path.iterdir()) if path.is_dir() else [path]
    found = [each for each in paths if _SUFFIX.search(each.name) and each.name[0] != "."]
    tasks, skipped = [], []
    for each in found:
        try:
            tasks.append(_task(each))
        except _OtherKindError as error:  # TSPLIB's own folder has some.
            skipped.append(error)
    if skipped and not tasks:
        raise skipped[0]
    if skipped:
        warnings.warn(f"files skipped: {len(skipped)}, such as {skipped[0]}", stacklevel=2)
    return tasks or None


def _task(path: Path) -> lpn.Task:
    name, cities = _SUFFIX.sub("", path.name), _cities(path)
    tours = (path.with_name(f"{name}.opt.tour{packed}") for packed in ("", ".gz"))
    solutions = tuple(_tour(each, len(cities.points)) for each in tours if each.exists())
    return lpn.Task(name, (), (cities,), solutions[:1] or None)


def _cities(path: Path) -> Cities:
    header, rows = _read(path, "NODE_COORD_SECTION")
    metrics = [name for name in METRICS if name != "EXACT"]
    for key, known in {"TYPE": ["TSP"], "EDGE_WEIGHT_TYPE": metrics}.items():
        if (given := header.get(key, known[0])) not in known:
            raise _OtherKindError(f"{path}: its {key} is {given}, and must be {' or '.join(known)}")
    points = {}
    for line, words in rows.items():
        try:
            number, x, y = words
            points[int(number)] = float(x), float(y)
        except ValueError:
            cause = f"expected a city's number, x and y, found '{' '.join(words):.40}'"
            raise lpn.InputError(f"{path}: line {line}: {cause}") from None
    count = header.get("DIMENSION", str(len(rows)))
    if len(points) != len(rows) or not re.fullmatch(rf"0*{len(rows)}(\.0*)?", count):
        raise lpn.InputError(f"{path}: its DIMENSION is {count}, and it lists {len(points)} cities")
    ordered = np.array([points[number] for number in sorted(points)]).reshape(-1, 2)
    return Cities(ordered, header.get("EDGE_WEIGHT_TYPE", "EXACT"))


def _tour(path: Path, count: int) -> Tour:
    words = [word for row in _read(path, "TOUR_SECTION")[1].values() for word in row]
    words = [word for word in words if word != "-1"]
    if sorted(words) != sorted(map(str, range(1, count + 1))):
        raise lpn.InputError(f"{path}: the tour must have each city from 1 to {count} once")
    return np.array(words, int) - 1


def _read(path: Path, section: str) -> tuple[dict[str, str], Rows]:
    """The first word of each of the header's values, and the rows of one section."""
    content, header, rows, current = path.read_bytes(), {}, {}, None
    try:
        content = gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (EOFError, zlib.error) as error:
        raise lpn.InputError(f"{path}: cannot unpack: {error}") from None
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
        key, *values = line.upper().replace(":", " ", 1).split() or [""]
        if key.endswith("_SECTION") or key == "EOF":
            current = key
        elif key and current == section:
            rows[number] = line.split()
        elif values and current is None:
            header[key] = values[0]
    if not rows and header.get("EDGE_WEIGHT_TYPE") != "EXPLICIT":
        raise lpn.InputError(f"{path}: it has no {section}")
    return header, rows
