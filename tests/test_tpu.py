"""There is no TPU in CI: these lower and compile for one."""

import json
import subprocess
import sys

import jax
import msgspec
import pytest
import tpu_programs
from small_models import CONFIGS
from strategy_cases import EVERY_STRATEGY

import lpn
from lpn._support.devices import task_mesh
from lpn.domains.grids.data.config import PatternData

# pycma calls the host, which JAX lowers only for a backend that is present.
CASES = [("slots", name) for name in EVERY_STRATEGY if name != "pycma"] + [
    ("rope", "gradient"),
    ("one-pass", "gradient"),
    ("cellular", "gradient"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("model", "strategy"), CASES)
def test_a_training_step_and_a_search_lower_for_tpu(model, strategy, pretend_backend):
    pretend_backend("tpu")
    architecture = CONFIGS[model]
    if hasattr(architecture, "rematerialise"):
        architecture = msgspec.structs.replace(architecture, rematerialise=True)
    config = lpn.TrainConfig(
        steps=1,
        model=architecture,
        data=PatternData(batch=2, pairs=2, side=4),
        phases=(lpn.Phase(strategy=strategy, budget=32),),
    )
    for function, arguments in tpu_programs.programs(config, task_mesh()).values():
        exported = jax.export.export(function, platforms=["tpu"])(*arguments)
        assert "stablehlo.while" in exported.mlir_module()
        assert "lapack" not in exported.mlir_module()


@pytest.mark.tpu
@pytest.mark.parametrize(("topology", "devices"), [("v4:2x2x4", 32), ("v5e:2x4", 8)])
def test_the_papers_arc_model_compiles_and_fits(topology, devices):
    command = [sys.executable, tpu_programs.__file__, topology]
    memory = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert memory["devices"] == devices
    assert max(memory["training"], memory["search"]) < 16 * 2**30
