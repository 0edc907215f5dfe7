"""Writing files so that a crash or a full disk leaves the previous version whole."""

import os
from collections.abc import Mapping
from pathlib import Path

from lpn._support.errors import LpnError, wrong_type


def require_path(path: object, argument: str = "path") -> Path:
    if not isinstance(path, str | os.PathLike):
        raise wrong_type(argument, "a path", path)
    return Path(path)


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Gives the file at that `path` all of the `content`, or leaves it as it was."""
    path = Path(path)
    write_together(path.parent, {path.name: content})


def write_together(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """No file takes its place until all are on the disk."""
    partials, path = {}, folder
    try:
        try:
            for number, (name, content) in enumerate(files.items()):
                path = folder / name
                folder.mkdir(parents=True, exist_ok=True)
                partials[path] = folder / f".{name[:40]}.{os.getpid()}.{number}.partial"
                with partials[path].open("wb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(file.fileno())
            for path, partial in partials.items():
                partial.replace(path)
        finally:
            for partial in partials.values():
                partial.unlink(missing_ok=True)
    except OSError as error:
        raise LpnError(f"{path}: cannot write: {error.strerror}") from error
