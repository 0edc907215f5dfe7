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
# Any other section, such as fixed edges or a list of the only edges, changes the problem.
_PLAIN_SECTIONS = "NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION"

Rows = dict[int, list[str]]  # A section's words, by the number of their line.


class _OtherKindError(lpn.InputError):
    """A sound file, of another problem than the shortest tour of cities on a map."""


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
    header, sections = _read(path)
    metrics = [name for name in METRICS if name != "EXACT"]
    for key, known in {"TYPE": ["TSP"], "EDGE_WEIGHT_TYPE": metrics}.items():
        if (given := header.get(key, known[0])) not in known:
            raise _OtherKindError(f"{path}: its {key} is {given}, and must be {' or '.join(known)}")
    for name, rows in sections.items():
        if name not in _PLAIN_SECTIONS and _words(rows):
            cause = "changes the problem, and only plain tours are solved"
            raise _OtherKindError(f"{path}: its {name} {cause}")
    points, rows = {}, _section(path, sections, "NODE_COORD_SECTION")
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
    words = _words(_section(path, _read(path)[1], "TOUR_SECTION"))
    if sorted(words) != sorted(map(str, range(1, count + 1))):
        raise lpn.InputError(f"{path}: the tour must have each city from 1 to {count} once")
    return np.array(words, int) - 1


def _section(path: Path, sections: dict[str, Rows], name: str) -> Rows:
    if not sections.get(name):
        raise lpn.InputError(f"{path}: it has no {name}")
    return sections[name]


def _words(rows: Rows) -> list[str]:
    """Without the -1 that ends a list."""
    return [word for row in rows.values() for word in row if word != "-1"]


def _read(path: Path) -> tuple[dict[str, str], dict[str, Rows]]:
    """The first word of each of the header's values, and the rows of each section."""
    content, header, sections, current = path.read_bytes(), {}, {}, None
    try:
        content = gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (EOFError, zlib.error) as error:
        raise lpn.InputError(f"{path}: cannot unpack: {error}") from None
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), 1):
        key, *values = line.upper().replace(":", " ", 1).split() or [""]
        if key == "EOF":
            break
        if key.endswith("_SECTION") or key == "FIXED_EDGES":  # As some of TSPLIB's own have it.
            current = sections.setdefault(key, {})
            if values:
                current[number] = values
        elif current is None or (key.isidentifier() and ":" in line):
            if values:
                header[key] = values[0]
        elif key:
            current[number] = line.split()
    return header, sections
