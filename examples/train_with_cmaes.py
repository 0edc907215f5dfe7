"""Fine-tunes the Pattern model with CMA-ES as the inner loop.

python examples/train_with_cmaes.py runs/cmaes
"""

import sys

import lpn

config = lpn.read_config(
    "pattern",
    {
        "steps": 20,
        "data.batch": 4,
        "phases.0.strategy": "cmaes(population=4, step_size=0.1)",
        "phases.0.budget": 8,
    },
)
model = lpn.train(config, sys.argv[1], start=lpn.load("pattern"), on_log=print)
print("runs in its lineage:", len(model.card.lineage))
