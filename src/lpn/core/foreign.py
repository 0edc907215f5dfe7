"""Checkpoints from elsewhere: on the Hugging Face Hub, or in another program's format."""

import pkgutil
from pathlib import Path

from lpn._support import hub
from lpn.core.model import Model

_FORMATS = pkgutil.resolve_name("lpn.domains:CHECKPOINTS")


def fetched(model: str | Path, own_file: str) -> str | Path:
    """A local file for an address on the Hub, and anything else as it is."""
    if not (isinstance(model, str) and model.startswith(hub.PREFIXES)):
        return model
    others = {name: beside for name, (beside, _) in _FORMATS.items()}
    return hub.download(model, {own_file: (), **others, "*.safetensors": ()})


def read_foreign(model: str | Path, own_file: str) -> Model | None:
    """The model in another program's file or folder. A folder's `own_file` comes first."""
    path = Path(model)
    for name, (_, reader) in _FORMATS.items():
        marker = path if path.name == name else path / name
        if marker.is_file() and not (path / own_file).exists():
            return pkgutil.resolve_name(reader)(marker.parent)
    return None
