"""Checkpoints on the Hugging Face Hub, by addresses like hf://user/repo@revision/folder."""

import contextlib
import glob
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from lpn._support.errors import InputError, LpnError

PREFIXES = ("hf://", "https://huggingface.co/", "https://hf.co/")


def download(address: str, kinds: Mapping[str, Sequence[str]]) -> Path:
    """The one checkpoint at or below the address, as a file in the Hub's cache.

    `kinds` has a glob for each kind of checkpoint, the preferred first, and the files beside it
    that it needs. Nothing else is downloaded.
    """
    try:
        import huggingface_hub as hub  # pyright: ignore[reportMissingImports]

        parse = hub.parse_hf_uri
    except (ImportError, AttributeError):
        raise InputError(
            f"{address}: needs the hub extra. In a checkout: pip install '.[hub]'"
        ) from None
    try:
        if (uri := parse(address)).is_bucket:
            raise InputError(f"{address}: is a bucket. Give a repository, or download the file")
        repo: dict[str, Any] = {"repo_id": uri.id, "repo_type": uri.type, "revision": uri.revision}
        try:
            # Unlike list_repo_files, this does not go on retrying when there is no network.
            info: Any = hub.repo_info(**repo)
            names, offline = [file.rfilename for file in info.siblings], False
        except Exception:  # An earlier download will do.
            names, offline = _cached_names(hub, repo), True
            if not names:
                raise
        chosen, beside = _choose(address, names, uri.path_in_repo, kinds)
        files = [glob.escape(str(chosen.with_name(name))) for name in (chosen.name, *beside)]
        root = hub.snapshot_download(**repo, allow_patterns=files, local_files_only=offline)
        return Path(root, chosen)
    except LpnError:
        raise
    except Exception as error:  # Its HTTP library, and so its errors, differ between versions.
        cause = next((line for line in str(error).splitlines() if line), type(error).__name__)
        raise InputError(f"{address}: cannot download: {cause}") from error


def _cached_names(hub: Any, repo: dict[str, Any]) -> list[str]:
    """The repository's whole listing if that is cached, so that the choice is as it is online."""
    with contextlib.suppress(hub.errors.CachedRepoTreeNotFoundError):
        return [file.path for file in hub.get_cached_repo_tree(**repo)]
    with contextlib.suppress(OSError):
        root = Path(hub.snapshot_download(**repo, local_files_only=True))
        return [path.relative_to(root).as_posix() for path in root.rglob("*")]
    return []


def _choose(
    address: str, names: Sequence[str], within: str, kinds: Mapping[str, Sequence[str]]
) -> tuple[PurePosixPath, Sequence[str]]:
    place = PurePosixPath(within)
    paths = [path for path in map(PurePosixPath, names) if path.is_relative_to(place)]
    for nearby in ([path for path in paths if path.parent == place], paths):
        for pattern, beside in kinds.items():
            found = [path for path in nearby if path.match(pattern)]
            if len(found) > 1:
                choices = ", ".join(str(path.relative_to(place)) for path in sorted(found))
                raise InputError(f"{address}: holds several; add one to the address: {choices}")
            if found:
                return found[0], beside
    raise InputError(f"{address}: holds no {' or '.join(kinds)}")
