"""Fine-tunes the Pattern model on denser patterns, with CMA-ES as the inner loop and with none.

python examples/train_with_cmaes.py runs/denser
"""

import sys
from pathlib import Path

import lpn

DENSER = {"steps": 20, "data.batch": 4, "data.density": 1.0, "optimizer.learning_rate": 1e-3}
CMAES = {"phases.0.strategy": "cmaes(population=4, step_size=0.1)", "phases.0.budget": 8}


def training_loss(name: str, settings: dict) -> float:
    """Of each pair, under the latent that is found from the other."""
    config, rows = lpn.read_config("pattern", settings), []
    lpn.train(config, Path(sys.argv[1], name), start=lpn.load("pattern"), on_log=rows.append)
    print(name, rows[0])
    return rows[0]["reconstruction"]


share = training_loss("cmaes", DENSER | CMAES) / training_loss("none", DENSER)
print(f"the share of the reconstruction loss that is left with CMA-ES: {share:.2f}")
