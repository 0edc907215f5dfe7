"""An Answer as plain data, for the journal."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree

from lpn.core.domain import Domain
from lpn.core.tasks import Answer, Explanation

_ARRAYS = ("trace", "pair_scores", "voters")


def to_plain(answer: Answer, domain: Domain) -> dict[str, object]:
    return vars(answer) | {
        **{name: _plain_array(getattr(answer, name)) for name in _ARRAYS},
        "latent": list(map(_plain_array, jax.tree.leaves(answer.latent))),
        "has_tree": not isinstance(answer.latent, np.ndarray | None),
        "attempts": [list(map(domain.to_json, both)) for both in answer.attempts],
        "before_search": list(map(domain.to_json, answer.before_search)),
        "diagnostics": {name: _plain_array(each) for name, each in answer.diagnostics.items()},
    }


def from_plain(
    task_id: str, stored: dict[str, Any], domain: Domain, latent_like: Callable[[], PyTree]
) -> Answer:
    """A latent's tree is not stored. It comes from the model, which takes time."""
    arrays = [_array(*each) for each in stored["latent"]]
    tree = latent_like() if stored["has_tree"] else (arrays or [None])[0]
    fields: dict[str, Any] = stored | {
        **{name: stored[name] and _array(*stored[name]) for name in _ARRAYS},
        "task_id": task_id,
        "latent": jax.tree.unflatten(jax.tree.structure(tree), arrays),
        "attempts": tuple(tuple(map(domain.from_json, both)) for both in stored["attempts"]),
        "before_search": tuple(map(domain.from_json, stored["before_search"])),
        "diagnostics": {name: _array(*each) for name, each in stored["diagnostics"].items()},
        "explanations": tuple(
            tuple(Explanation(*each) for each in both) for both in stored["explanations"]
        ),
    }
    del fields["has_tree"]
    return Answer(**fields)


def _plain_array(array: np.ndarray | None) -> list | None:
    """Compressed, since a latent can have tens of thousands of numbers, most of them 0."""
    if array is None:
        return None
    text = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return [text, array.dtype.name, *array.shape]


def _array(text: str, dtype: str, *shape: int) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape).copy()
