"""The weights in a file of Flax's `msgpack_serialize`, read without Flax. It runs no code."""

from pathlib import Path
from typing import Any

import jax.numpy as jnp
import msgspec
import numpy as np

from lpn import InputError

_ARRAY = 1  # Flax's code for its msgpack extension.
_TYPES = {"float16": np.float16, "bfloat16": jnp.bfloat16, "float32": np.float32, "float64": float}


class _TrainState(msgspec.Struct):
    """The optimizer's state is passed over."""

    params: dict[str, Any]


def read_flax_weights(path: Path) -> dict[str, np.ndarray]:
    """The `params` of a saved TrainState in float32, by names like "encoder/Dense_0/kernel"."""
    try:
        return _flattened(msgspec.msgpack.decode(path.read_bytes(), type=_TrainState).params, "")
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: cut short, damaged or no Flax checkpoint ({error})") from None


def _flattened(node: object, name: str) -> dict[str, np.ndarray]:
    if isinstance(node, dict):
        parts = (_flattened(child, f"{name}/{key}") for key, child in node.items())
        return {key: array for part in parts for key, array in part.items()}
    if isinstance(node, msgspec.msgpack.Ext) and node.code == _ARRAY:
        shape, kind, data = msgspec.msgpack.decode(node.data, type=tuple[list[int], str, bytes])
        if kind in _TYPES:
            return {name[1:]: np.frombuffer(data, _TYPES[kind]).reshape(shape).astype(np.float32)}
    raise ValueError(f"'{name[1:]}' is no array of floats")
