"""One writer for each output. A lock ends with its process, however that ends."""

import contextlib
import errno
import itertools
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from lpn._support.errors import InputError

if TYPE_CHECKING:
    from filelock import SoftFileLease

_NO_FLOCK = errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP
_LEASE_SECONDS = 15.0


@contextlib.contextmanager
def claim_file(path: Path | None) -> Iterator[None]:
    """Refuses at once a file that cannot be written, or that another process is to write."""
    if path is None:
        yield
        return
    with _named_faults(path):
        if path.is_dir():
            raise InputError(f"{path}: is a folder; give a file's name")
    with _locked(path, path.parent / f".{zlib.crc32(ascii(path.name).encode()):08x}.lock"):
        yield


@contextlib.contextmanager
def claim_folder(path: Path | None) -> Iterator[None]:
    """Likewise, for a folder."""
    if path is None:
        yield
        return
    with _named_faults(path):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path}: is a file, not a folder")
    with _locked(path, path / ".lock"):
        yield


@contextlib.contextmanager
def _locked(output: Path, file: Path) -> Iterator[None]:
    import filelock

    new_folders = list(itertools.takewhile(lambda folder: not folder.exists(), file.parents))
    lock = filelock.FileLock(file, timeout=0, fallback_to_soft=False)
    try:
        with _named_faults(output):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()  # filelock would report a failure to create it as another writer.
            try:
                try:
                    lock.acquire()
                except OSError as error:
                    if error.errno not in _NO_FLOCK:
                        raise
                    file.unlink(missing_ok=True)
                    lock = _acquire_lease(file.with_suffix(".lease"))
            except filelock.Timeout:
                raise InputError(f"{output}: another process is writing it") from None
        try:
            yield
        finally:
            with contextlib.suppress(OSError):
                file.unlink()
            lock.release()
    finally:
        with contextlib.suppress(OSError):  # Only those that stayed empty go.
            for folder in new_folders:
                folder.rmdir()


def _acquire_lease(file: Path) -> "SoftFileLease":
    """A soft lock, whose holder keeps touching the file. One that is left untouched is broken."""
    import filelock

    def touched() -> int | None:
        # Opening the file makes NFS ask its server for the time.
        with contextlib.suppress(FileNotFoundError), file.open("rb") as opened:
            return os.fstat(opened.fileno()).st_mtime_ns

    lease = filelock.SoftFileLease(file, lease_duration=_LEASE_SECONDS)
    before = touched()
    try:
        lease.acquire(timeout=_LEASE_SECONDS)
    except filelock.Timeout:
        if touched() != before:
            raise
        # filelock takes over a dead lease by exchanging two names, which NFS and Lustre cannot do.
        lease.break_lock()
        lease.acquire(timeout=0)
    return lease


@contextlib.contextmanager
def _named_faults(output: Path) -> Iterator[None]:
    try:
        with contextlib.suppress(FileNotFoundError):
            output.stat()
        yield
    except OSError as error:
        raise InputError(f"{output}: cannot write: {error.strerror}") from None
