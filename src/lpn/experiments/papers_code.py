"""The model of a checkout of the paper's code (clement-bonnet/lpn), called on our arrays."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
import jax.numpy as jnp
import yaml
from jaxtyping import Array, Float, Integer, PyTree

from lpn._support.errors import InputError
from lpn._support.files import write_atomically
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.models.autoregressive.config import AutoregressiveConfig
from lpn.domains.grids.models.base import shape_of

Canvases = Integer[Array, "tasks pairs side side"]
Latents = Float[Array, "tasks pairs latent"]
FlaxModule = Any  # Its classes are known only once the checkout is imported.

# What its configs use on Pattern, and our `gradient` strategy's defaults.
_ADAM = {"lr": 0.1, "optimizer": "adam", "optimizer_kwargs": {"b2": 0.9}}


class PapersModel:
    """It imports the checkout's code. The methods take `params`, which are Flax's."""

    def __init__(self, checkout: Path, config: AutoregressiveConfig) -> None:
        lpn, networks, settings = _import_from(checkout)
        self.settings = {
            "encoder_transformer": _settings(config, "encoder")
            | {"latent_dim": config.latent_size, "variational": True},
            "decoder_transformer": _settings(config, "decoder"),
        }

        def built(part: str) -> FlaxModule:
            given = self.settings[f"{part.lower()}_transformer"]
            layer = settings.TransformerLayerConfig(**given["transformer_layer"])
            kind = getattr(settings, f"{part}TransformerConfig")
            network = getattr(networks, f"{part}Transformer")
            return network(kind(**given | {"transformer_layer": layer}))

        self.module, self.side = lpn.LPN(built("Encoder"), built("Decoder")), config.max_side

    def random_params(self) -> PyTree:
        canvases = jnp.zeros((1, 2, self.side, self.side), jnp.uint8)
        options = {"dropout_eval": True, "mode": "mean", "prior_kl_coeff": 0.0}
        start = jax.jit(lambda key: self.module.init(key, *_pairs(canvases, canvases), **options))
        return start(jax.random.key(0))["params"]

    def save(self, params: PyTree, folder: Path) -> None:
        """As its trainer does, but for the optimizer's state."""
        serialization = importlib.import_module("flax.serialization")
        state = serialization.msgpack_serialize({"params": params})
        write_atomically(folder / "state.msgpack", state)
        write_atomically(folder / "config.yaml", yaml.safe_dump(self.settings))

    def encode(self, params: PyTree, x: Canvases, y: Canvases) -> tuple[Latents, Latents]:
        """The mean and the log-variance."""
        return self._call(params, lambda model: model.encoder(*_pairs(x, y), True))

    def log_probs(self, params: PyTree, x: Canvases, y: Canvases, z: Latents) -> Array:
        def losses(model: FlaxModule) -> Array:
            return model._loss_from_pair_and_context(z, *_pairs(x, y), True)[0]

        return -self._call(params, losses)

    def generate(self, params: PyTree, x: Canvases, z: Latents) -> tuple[Array, Array]:
        """Each output's cells, of which those beyond its shape mean nothing, and its shape."""
        grids, shapes = _grids(x)
        return self._call(params, lambda m: m._generate_output_from_context(z, grids, shapes, True))

    def solve(self, params: PyTree, x: Canvases, y: Canvases, steps: int) -> tuple[Array, Array]:
        """The last pair's input is the query, and the other pairs are the demonstrations."""
        arguments = *_pairs(x[:, :-1], y[:, :-1]), *_grids(x[:, -1]), jax.random.key(0), True
        return self._call(params, lambda m: m.generate_output(*arguments, **_search(steps)))[:2]

    def gradient(self, params: PyTree, x: Canvases, y: Canvases, steps: int) -> PyTree:
        """Of the training loss, with `steps` of search inside it."""

        def loss(model: FlaxModule) -> Array:
            return model(*_pairs(x, y), True, prior_kl_coeff=1e-4, **_search(steps))[0]

        return jax.grad(lambda params: self._call(params, loss))(params)

    def _call(self, params: PyTree, method: Callable[[FlaxModule], PyTree]) -> PyTree:
        keys = {"latents": jax.random.key(0)}
        return self.module.apply({"params": params}, method=method, rngs=keys)


def _import_from(checkout: Path) -> list[ModuleType]:
    if not (checkout / "src" / "models" / "lpn.py").is_file():
        raise InputError(f"{checkout}: is no checkout of github.com/clement-bonnet/lpn")
    sys.path.insert(0, str(checkout))
    try:
        return [importlib.import_module(f"src.models.{n}") for n in ("lpn", "transformer", "utils")]
    except ModuleNotFoundError as error:
        raise InputError(
            f"the paper's code needs {error.name}. In a checkout of lpn: pip install '.[versus]'"
        ) from None
    finally:
        sys.path.remove(str(checkout))


def _settings(config: AutoregressiveConfig, part: str) -> dict[str, Any]:
    stack = getattr(config, part)
    layer = {
        "num_heads": stack.heads,
        "emb_dim_per_head": stack.head_size,
        "mlp_dim_factor": stack.mlp_factor,
    }
    sides = {"max_rows": config.max_side, "max_cols": config.max_side}
    return {"num_layers": stack.layers, "transformer_layer": layer, **sides}


def _search(steps: int) -> dict[str, object]:
    return {"mode": "gradient_ascent", "num_steps": steps, **_ADAM} if steps else {"mode": "mean"}


def _grids(canvases: Array) -> tuple[Array, Array]:
    shapes = jnp.vectorize(shape_of, signature="(r,c)->(s)")(canvases)
    return jnp.where(canvases == OUTSIDE, 0, canvases), shapes


def _pairs(x: Array, y: Array) -> tuple[Array, Array]:
    grids, shapes = zip(_grids(x), _grids(y), strict=True)
    return jnp.stack(grids, -1), jnp.stack(shapes, -1)
