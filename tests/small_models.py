"""Models small enough to compile in a moment."""

import jax
import numpy as np

import lpn
from lpn.domains.grids.models.autoregressive.config import AutoregressiveConfig
from lpn.domains.grids.models.cellular.config import CellularConfig
from lpn.domains.grids.models.cellular.settings import StackConfig
from lpn.domains.grids.models.one_pass.config import OnePassConfig
from lpn.domains.grids.models.slots import SlotConfig
from lpn.networks.config import TransformerConfig

PLAIN = TransformerConfig(layers=2, heads=2, head_size=4, mlp_factor=1.0)
ROPE = TransformerConfig(layers=2, heads=2, head_size=4, mlp_factor=1.0, gated=True, rope=True)
LOCAL = TransformerConfig(layers=2, heads=2, head_size=4, gated=True, rope=True, convolution=True)
ONE = StackConfig(layers=1, width=4, hidden=4, channels=4)
TWO = StackConfig(layers=2, width=4, hidden=4, channels=8, attention_every=2)
SLOTTED = {"latent_size": 4, "latent_tokens": 2, "modulation": True}

CONFIGS = {
    "paper": AutoregressiveConfig(latent_size=4, max_side=6, encoder=PLAIN, decoder=PLAIN),
    "rope": AutoregressiveConfig(max_side=6, encoder=ROPE, decoder=ROPE, **SLOTTED),
    "one-pass": OnePassConfig(max_side=6, encoder=LOCAL, decoder=LOCAL, loops=2, **SLOTTED),
    "cellular": CellularConfig(latent_size=4, max_side=6, encoder=ONE, decoder=TWO, objects=True),
    "slots": SlotConfig(latent_size=4, max_side=6, slots=2, width=4, kernel=3),
}


def scrambled(config, seed=0):
    """With no weight left at zero, so that every path affects the result."""
    rng = np.random.default_rng(seed)
    return jax.tree.map(
        lambda w: jax.device_put(np.asarray(w) + rng.normal(0, 0.3, w.shape).astype("float32")),
        lpn.build_model(config),
    )


def random_grid(rng, rows, columns):
    return rng.integers(0, 10, (rows, columns)).astype(np.uint8)
