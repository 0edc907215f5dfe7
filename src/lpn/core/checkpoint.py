"""Saving and loading models."""

import os
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import msgspec
import numpy as np

from lpn._support.errors import InputError, unknown_name, wrong_type
from lpn._support.files import require_path
from lpn._support.settings import parse_kind, parse_settings, plain_kind
from lpn._support.tensorfile import Format, TensorFile, read_tensors, write_tensors
from lpn.core.foreign import fetched, read_foreign
from lpn.core.kinds import MODELS
from lpn.core.model import Card, Model, rebuilt_as, require_model, stored_search, with_stored_search

MODEL_FILE, LATEST_FILE = "model.safetensors", "latest.safetensors"
_FORMAT = Format("lpn model", 2)  # In version 1, no rows had names.
_BUNDLED = Path(__file__).parent.parent / "models"


def save(model: Model, path: str | Path, *, half: bool = False) -> None:
    """Writes one safetensors file, atomically.

    Args:
        model: with its card.
        path: the file.
        half: store 16-bit floats, for half the size. An array beyond their range keeps its type.
    """
    require_model(model)
    if half:
        model = jax.tree.map(_halved, model)
    card = msgspec.to_builtins(model.card) | {"config": plain_kind(model.card.config, MODELS)}
    write_tensors(require_path(path), model, _FORMAT, card)


def load(model: str | Path, *, like: Model | None = None, **settings: object) -> Model:
    """Opens a model. It imports nothing that the file names.

    Args:
        model: a bundled model's name, a saved one's path, a run folder, a checkpoint of the
            paper's code, or `hf://user/repo` on the Hugging Face Hub.
        like: a model of the same structure, needed only for networks that were put together by
            hand rather than by an Architecture.
        **settings: new values for any of its Architecture's `free_settings`.
    """
    if not isinstance(model, str | os.PathLike):
        raise wrong_type("model", "a name or a path", model)
    if like is not None:
        require_model(like, "like")
    opened = _read(fetched(model, MODEL_FILE), like)
    return _with_settings(opened, settings, str(model)) if settings else opened


def bundled_models() -> list[str]:
    return sorted(path.stem for path in _BUNDLED.glob("*.safetensors"))


def own_file(model: str) -> Path | None:
    """The file that `load` reads, unless the model is bundled, on the Hub or in another format."""
    path = Path(model) / MODEL_FILE if Path(model).is_dir() else Path(model)
    ours = model not in bundled_models() and path.is_file() and not read_foreign(model, MODEL_FILE)
    return path if ours else None


def _read(model: str | Path, like: Model | None) -> Model:
    try:
        if model not in bundled_models() and (foreign := read_foreign(model, MODEL_FILE)):
            return foreign
        path = _locate(model)
    except OSError as error:
        raise InputError(f"{model}: cannot read: {error.strerror}") from None
    file = read_tensors(path, _FORMAT)
    card = _read_card(file)
    restored = file.restore(_shapes(card, file) if like is None else like)
    return Model(restored.encoder, restored.decoder, card)


def _with_settings(model: Model, settings: dict[str, object], source: str) -> Model:
    free = model.architecture.free_settings
    if fixed := settings.keys() - free:
        raise InputError(f"{source}: {unknown_name('free setting', min(fixed), free)}")
    config = msgspec.to_builtins(model.architecture) | settings
    return rebuilt_as(model, parse_settings(config, type(model.architecture), source))


def _halved(leaf: Any) -> Any:
    if not eqx.is_inexact_array(leaf) or np.iscomplexobj(leaf):
        return leaf
    sizes, limits = np.abs(np.asarray(leaf, np.float64)), np.finfo(np.float16)
    largest = sizes.max(where=np.isfinite(sizes), initial=0)
    fits = largest == 0 or limits.smallest_normal <= largest <= limits.max
    return leaf.astype("float16") if fits else leaf


def _locate(model: str | Path) -> Path:
    if model in bundled_models():
        return _BUNDLED / f"{model}.safetensors"
    path = Path(model) / MODEL_FILE if Path(model).is_dir() else Path(model)
    if path.exists():
        return path
    if (latest := Path(model) / LATEST_FILE).exists():
        raise InputError(f"{model}: this run is unfinished. For its weights so far, name {latest}")
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: no such file")
    raise unknown_name("model", str(model), bundled_models())


def _read_card(file: TensorFile) -> Card:
    source = str(file.path)
    raw = parse_settings(file.metadata, dict, source)
    card = parse_settings(raw | {"config": None}, Card, source)
    card = with_stored_search(card, stored_search(card).without_code(source))
    config = parse_kind(raw.get("config"), MODELS, source, "config")
    return msgspec.structs.replace(card, config=config)


def _shapes(card: Card, file: TensorFile) -> Model:
    """The weights' shapes alone, so that a card cannot claim memory that its file does not fill."""
    if card.config is None:
        raise InputError(
            f"{file.path}: its networks were put together by hand, so only lpn.load with like= "
            "opens it. To use it in commands, give it an lpn.Architecture"
        )
    if len(file.arrays) < card.config.least_arrays:
        raise InputError(f"{file.path}: holds too few weights for the architecture on its card")
    build = card.config.build
    try:
        # With the key made inside, nothing is compiled.
        return Model(*eqx.filter_eval_shape(lambda: build(jax.random.key(0))))
    except (OverflowError, MemoryError):
        raise InputError(f"{file.path}: the architecture on its card is too large") from None
