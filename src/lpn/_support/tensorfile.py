"""Pytrees in safetensors files, with a format version and JSON metadata. Reading runs no code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import equinox as eqx
import jax
import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from jaxtyping import PyTree

from lpn._support.errors import InputError
from lpn._support.files import write_atomically


class Format(NamedTuple):
    name: str
    version: int


class TensorFile(NamedTuple):
    path: Path
    arrays: dict[str, np.ndarray]
    metadata: Any

    def restore(self, like: PyTree) -> PyTree:
        """`like`, with each array or array's shape replaced by the stored array of its name."""
        try:
            arrays = _converted(self.arrays, like, "from_stored")
        except ValueError as error:
            raise InputError(f"{self.path}: {error}") from None
        if extra := arrays.keys() - _named_arrays(like).keys():
            raise InputError(f"{self.path}: holds '{min(extra)}', which the model does not have")

        def stored(path: tuple, leaf: Any) -> Any:
            if not _is_stored(leaf):
                return leaf
            array = arrays.get(_name(path))
            if array is None or array.shape != leaf.shape:
                raise InputError(f"{self.path}: lacks '{_name(path)}' of shape {leaf.shape}")
            return jax.device_put(array.astype(leaf.dtype))

        return jax.tree.map_with_path(stored, like)


def write_tensors(path: str | Path, tree: PyTree, form: Format, metadata: object) -> None:
    arrays = {name: np.asarray(leaf, order="C") for name, leaf in _named_arrays(tree).items()}
    arrays = _converted(arrays, tree, "to_stored")
    text = msgspec.json.encode(metadata).decode()
    header = {
        "format": form.name,
        "version": str(form.version),
        "sha256": _digest(arrays, text),
        "metadata": text,
    }
    write_atomically(path, safetensors.numpy.save(arrays, header))


def read_tensors(path: Path, form: Format) -> TensorFile:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != form.name:
                found = f"an {header['format']}" if "sha256" in header else "another kind of file"
                raise InputError(f"{path}: expected an {form.name}, but this is {found}")
            if int(header["version"]) > form.version:
                raise InputError(f"{path}: format version {header['version']} needs a newer lpn")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            metadata, digest = json.loads(header["metadata"]), header["sha256"]
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error}") from None
    except (safetensors.SafetensorError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{path}: cut short, damaged or no {form.name} ({error})") from None
    if _digest(arrays, header["metadata"]) != digest:
        raise InputError(f"{path}: damaged: it does not match its checksum")
    return TensorFile(path, arrays, metadata)


def _digest(arrays: dict[str, np.ndarray], metadata: str) -> str:
    digest = hashlib.sha256(metadata.encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return digest.hexdigest()


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _named_arrays(tree: PyTree) -> dict[str, PyTree]:
    return {_name(path): leaf for path, leaf in jax.tree.leaves_with_path(tree) if _is_stored(leaf)}


def _converted(
    arrays: Mapping[str, np.ndarray], tree: PyTree, method: str
) -> dict[str, np.ndarray]:
    """Each module of the tree that has this method converts its own arrays with it."""
    converted = dict(arrays)
    for path, module in jax.tree.leaves_with_path(tree, lambda each: hasattr(each, method)):
        if convert := getattr(module, method, None):
            prefix = f"{_name(path)}."
            own = {n.removeprefix(prefix): converted.pop(n) for n in arrays if n.startswith(prefix)}
            converted |= {prefix + name: array for name, array in convert(own).items()}
    return converted


def _is_stored(leaf: object) -> bool:
    return eqx.is_array(leaf) or isinstance(leaf, jax.ShapeDtypeStruct)
