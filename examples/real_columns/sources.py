"""Public tables at fixed commits, and the jobs that are defined on them."""

import csv
import hashlib
import io
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Repository:
    """One on GitHub, and the `makers` of its data."""

    name: str
    commit: str
    makers: str

    def read(self, path: str, cache: Path) -> bytes:
        """One file. Git fetches no other, and keeps it in the `cache`."""
        folder = cache / self.name
        if not folder.exists():
            url = f"https://github.com/{self.name}"
            subprocess.check_call(
                ["git", "clone", "-q", "--bare", "--filter=blob:none", url, folder]
            )
        return subprocess.check_output(["git", "-C", folder, "show", f"{self.commit}:{path}"])


@dataclass(frozen=True)
class Job:
    """The `value` that an analyst wants for each row, from its cells in those `columns`."""

    name: str
    kind: str
    columns: list[str]
    value: Callable[..., str]


@dataclass(frozen=True)
class Source:
    """A table. With no `separator` its lines are one column, and with `names` it has no header."""

    repository: Repository
    path: str
    separator: str | None = ","
    names: Sequence[str] = ()
    encoding: str = "utf-8-sig"
    skipped_lines: int = 0
    jobs: list[Job] = field(default_factory=list)

    @property
    def address(self) -> str:
        return f"{self.repository.name}/{self.path}"

    def table(self, cache: Path) -> tuple[list[str], list[list[str]]]:
        """The columns' names, and the rows."""
        text = self.repository.read(self.path, cache).decode(self.encoding)
        lines = list(io.StringIO(text, newline=None))[self.skipped_lines :]
        lines = [line for line in lines if not (self.names and line.startswith("#"))]
        if self.separator is None:
            return ["line"], [[line.rstrip("\n")] for line in lines]
        rows = list(csv.reader(lines, delimiter=self.separator))
        names = list(self.names) or rows.pop(0)
        return names, [row + [""] * (len(names) - len(row)) for row in rows]


class Part:
    """The tables for "development", or those that are "reserved"."""

    def __init__(self, name: str) -> None:
        self.name, self.sources = name, list[Source]()

    def table(
        self, prefix: str, repository: Repository, path: str, **layout: Any
    ) -> Callable[[str, str, str | list[str], Callable[..., str]], None]:
        """Adds a table, and returns the function that adds a job on it."""
        source = Source(repository, path, **layout)
        is_reserved = int(hashlib.sha256(source.address.encode()).hexdigest(), 16) % 3 == 0
        if is_reserved != (self.name == "reserved"):
            raise ValueError(f"{source.address} belongs to the other part")
        self.sources.append(source)

        def job(name: str, kind: str, columns: str | list[str], value: Callable[..., str]) -> None:
            columns = [columns] if isinstance(columns, str) else columns
            source.jobs.append(Job(f"{prefix}-{name}", kind, columns, value))

        return job


# Those that both parts draw on.
LOGHUB = Repository(
    "logpai/loghub",
    "dd61d0952749ee7963bde24220d1be5ede023033",
    "Loghub: Jieming Zhu, Shilin He, Pinjia He, Jinyang Liu and Michael R. Lyu",
)
FIVETHIRTYEIGHT = Repository(
    "fivethirtyeight/data", "fcf572c4fba05a42f1f34f415bd5e6dc389efd68", "FiveThirtyEight"
)
PLOTLY = Repository(
    "plotly/datasets", "0c447c47b757ad74edecab31f0d72f849d2e67c2", "collected by Plotly"
)
DAT8 = Repository(
    "justmarkham/DAT8", "ff04af83e8ac1409cd86f3cb3524e4141644c5a1", "collected by Kevin Markham"
)
VEGA = Repository(
    "vega/vega-datasets",
    "cad85578e232704bb0453544742440038038c6a2",
    "collected by the Vega project",
)
