"""A training step and a search, from shapes alone. As a script, it compiles them for a TPU.

python tests/tpu_programs.py v5e:2x4
"""

import json
import os
import sys
import tempfile

if __name__ == "__main__":
    # Without these, libtpu asks a cloud metadata server what machine it is on.
    os.environ |= {
        "TPU_SKIP_MDS_QUERY": "1",
        "JAX_PLATFORMS": "cpu",
        "TPU_ACCELERATOR_TYPE": "v5litepod-8",
        "TPU_WORKER_HOSTNAMES": "localhost",
        "TPU_WORKER_ID": "0",
        "TPU_LOG_DIR": tempfile.mkdtemp(),
    }

import equinox as eqx
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

import lpn
from lpn._support.devices import TASKS
from lpn.solving.chunks import per_device
from lpn.solving.compiled import Searching, SearchInput, search_chunk
from lpn.training.optimizer import make_optimizer
from lpn.training.setup import fresh_state, phase_loss
from lpn.training.step import Placed, train_step


def programs(config, mesh):
    """A jitted function and its abstract arguments, by name."""

    def abstract(shape, dtype, *axes):
        return jax.ShapeDtypeStruct(
            shape, dtype, sharding=NamedSharding(mesh, PartitionSpec(*axes))
        )

    def program(function, shared, tasks):
        arrays, rest = eqx.partition(shared, eqx.is_array)
        shapes = jax.tree.map(lambda array: abstract(array.shape, array.dtype), arrays)
        return jax.jit(lambda arrays, tasks: function(eqx.combine(arrays, rest), tasks)), (
            shapes,
            tasks,
        )

    def each(count, dtype, *shape):
        return abstract((count, *shape), dtype, TASKS)

    model, optimizer = lpn.build_model(config.model), make_optimizer(config.optimizer, config.steps)
    loss, side = phase_loss(config, config.phases[-1], model), max(config.data.sides)
    count = config.data.batch
    grids = each(count, np.uint8, config.data.pairs, side, side)
    batch = Placed(grids, grids, *[each(count, np.int32)] * 2, *[each(count, np.float32)] * 2)
    count = mesh.size * per_device(4, side**2, model)
    grids = each(count, np.uint8, 4, side, side)
    chunk = SearchInput(
        grids, grids, each(count, bool, 4), each(count, np.uint32, 2), each(count, np.uint32)
    )
    return {
        "training": program(
            lambda shared, batch: train_step(
                shared[0], batch, shared[1], optimizer, mesh, config.accumulate
            ),
            (fresh_state(config, model, None, optimizer), loss),
            batch,
        ),
        "search": program(
            lambda shared, chunk: search_chunk(shared, chunk, mesh),
            Searching(
                model.encoder,
                model.decoder,
                loss.step.strategy,
                100,
                "encoder",
            ),
            chunk,
        ),
    }


if __name__ == "__main__":
    from jax.experimental import topologies

    devices = topologies.get_topology_desc(sys.argv[1], "tpu").devices
    jax.default_backend = lambda: "tpu"  # So that lpn chooses as it would on one.
    config = lpn.read_config("arc-paper")
    memory = {"devices": len(devices)}
    for name, (function, arguments) in programs(config, Mesh(np.array(devices), (TASKS,))).items():
        memory[name] = function.lower(*arguments).compile().memory_analysis().peak_memory_in_bytes
        print(name, memory[name], file=sys.stderr)
    print(json.dumps(memory))
