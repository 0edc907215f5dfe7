"""Pytrees in safetensors files, with a format version and JSON metadata. Reading runs no code."""

import abc
import hashlib
import json
from collections.abc import Iterator, Sequence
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

_NAMES = ".names"


class Format(NamedTuple):
    name: str
    version: int


class NamedRows(eqx.Module):
    """A module whose vectors are stored with a name for each row, and matched by it when read.

    A row that the file lacks is 0, and one that the module lacks is dropped.
    """

    @abc.abstractmethod
    def row_names(self) -> dict[str, Sequence[str]]:
        """By field."""

    @abc.abstractmethod
    def row_names_of_version_1(self) -> dict[str, Sequence[str]]:
        """What the rows stand for in a file from before names were stored."""


class TensorFile(NamedTuple):
    path: Path
    arrays: dict[str, np.ndarray]
    metadata: Any

    def restore(self, like: PyTree) -> PyTree:
        """`like`, with each array or array's shape replaced by the stored array of its name."""
        arrays = self._matched_by_name(like)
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

    def _matched_by_name(self, like: PyTree) -> dict[str, np.ndarray]:
        arrays = dict(self.arrays)
        for name, module, field in _named_rows(like):
            stored, rows = arrays.pop(name + _NAMES, None), arrays.get(name, np.zeros(0))
            if stored is None:
                names = module.row_names_of_version_1()[field]
            else:
                names = stored.tobytes().decode(errors="replace").split("\n")
            if rows.shape != (len(names),):
                raise InputError(
                    f"{self.path}: '{name}' has {rows.size} weights for {len(names)} names. "
                    "Open it with the plugins that it was saved with, and save it again"
                )
            by_name = dict(zip(names, rows, strict=True))
            arrays[name] = np.array([by_name.get(each, 0) for each in module.row_names()[field]])
        return arrays


def write_tensors(path: str | Path, tree: PyTree, form: Format, metadata: object) -> None:
    arrays = {name: np.asarray(leaf, order="C") for name, leaf in _named_arrays(tree).items()}
    for name, module, field in _named_rows(tree):
        names = "\n".join(module.row_names()[field])
        arrays[name + _NAMES] = np.frombuffer(names.encode(), np.uint8)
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


def _named_rows(tree: PyTree) -> Iterator[tuple[str, NamedRows, str]]:
    """Each stored vector that has names for its rows: its own name, its module and its field."""
    for path, module in jax.tree.leaves_with_path(tree, lambda each: isinstance(each, NamedRows)):
        if isinstance(module, NamedRows):
            for field in _named_arrays(module):
                yield f"{_name(path)}.{field}", module, field


def _is_stored(leaf: object) -> bool:
    return eqx.is_array(leaf) or isinstance(leaf, jax.ShapeDtypeStruct)
