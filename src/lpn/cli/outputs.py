"""The files and folders that a command writes: claimed before its work, and written after."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from lpn._support.errors import InputError, LpnError
from lpn._support.locks import claim_file, claim_folder


@contextlib.contextmanager
def claimed(*files: Path | None, folder: Path | None = None) -> Iterator[None]:
    given = [file for file in files if file]
    real_paths = [os.path.realpath(file) for file in given]
    for file, real_path in zip(given, real_paths, strict=True):
        if real_paths.count(real_path) > 1:
            raise InputError(f"{file}: is named for two outputs")
    with contextlib.ExitStack() as claims:
        claims.enter_context(claim_folder(folder))
        for file in given:
            claims.enter_context(claim_file(file))
        yield


def refuse_existing(*files: Path) -> None:
    """Tasks and models may be a user's only copy, so no command replaces them."""
    for file in files:
        if os.path.lexists(file):
            raise InputError(
                f"{file}: exists, so it is not replaced. Remove it, or give another name"
            )


class LateFailures(list[LpnError]):
    """A write that fails after the work must not cost the user its printed results."""

    @contextlib.contextmanager
    def held_back(self) -> Iterator[None]:
        try:
            yield
        except LpnError as error:
            self.append(error)

    def raise_first(self) -> None:
        if self:
            raise self[0]
