"""The command line's cache folder, and the upkeep that JAX's compilation cache lacks."""

import contextlib
import glob
import os
import re
from pathlib import Path

_MOST_BYTES = 2**30


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lpn"


def trim(folder: Path) -> None:
    """Deletes the least recently used entries. JAX's own limit needs flock, and a new folder."""
    with contextlib.suppress(OSError):  # Another command may be trimming it too.
        entries = {path: path.stat() for path in folder.glob("*-cache")}
        size = 0
        for path in sorted(entries, key=lambda path: entries[path].st_atime, reverse=True):
            size += entries[path].st_size
            if size > _MOST_BYTES:
                path.unlink()


def drop_unreadable(warning: str) -> bool:
    """Whether this was JAX's warning of a damaged entry, which it replaces only once it is gone."""
    if not (found := re.match(r"Error reading persistent compilation cache .*?'(.+?)'", warning)):
        return False
    import jax

    # The warning names the function, but not which of its entries.
    folder = Path(jax.config.values["jax_compilation_cache_dir"])
    damaged = list(folder.glob(f"{glob.escape(found[1])}-*-cache"))
    try:
        for path in damaged:
            path.unlink()
    except OSError:
        return False
    return bool(damaged)
