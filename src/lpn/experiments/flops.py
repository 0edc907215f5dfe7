"""What search and test-time training cost on the ARC model: appendix B.6. Nothing is trained."""

from typing import NamedTuple

import numpy as np

from lpn._support.flops import count_flops
from lpn.core.encoder import latent_shapes
from lpn.core.model import Model, build_model
from lpn.domains.grids.domain import grids_of
from lpn.experiments.lab import Lab
from lpn.experiments.recipes import IN_CONTEXT, PRESET
from lpn.experiments.report import Findings, Row, Table
from lpn.search import Counts
from lpn.solving.cost import SearchCost

_STEPS = (0, 1, 10, 100, 1000)


class Flops(NamedTuple):
    """For one task: encoding its pairs, generating an output, and the two halves of a step."""

    encode: int
    generate: int
    score: int
    gradient: int

    def total(self, steps: int, *, gradients: bool = True) -> int:
        return self.encode + self.generate + steps * (self.score + gradients * self.gradient)


def task_flops(model: Model, side: int) -> Flops:
    """For three demonstrations and one query, all of `side` by `side` cells."""
    side += -side % grids_of(model).canvas_multiple
    canvas = np.zeros((side, side), np.uint8)
    z = latent_shapes(model.encoder, canvas, canvas, 3)
    cost = SearchCost(model, model.strategy("auto"))
    return Flops(
        3 * count_flops(model.encoder, canvas, canvas),
        count_flops(lambda x, z: model.domain.decode(model.decoder, x, z), canvas, z),
        cost.of_pairs(canvas, canvas, 3, Counts(evaluations=1)),
        cost.of_pairs(canvas, canvas, 3, Counts(gradients=1)),
    )


def costs(lab: Lab) -> Findings:
    configs = [lab.config("arc-paper", method).model for method in (PRESET, IN_CONTEXT)]
    models = [build_model(config) for config in configs if config]
    lpn, ttt = (task_flops(model, grids_of(model).max_side) for model in models)
    rows = [
        Row("LPN, sampling", [[lpn.total(steps, gradients=False)] for steps in _STEPS]),
        Row("LPN, gradient", [[lpn.total(steps)] for steps in _STEPS], ["2e+11"]),
        Row("TTT", [[ttt.total(steps)] for steps in _STEPS], ["2e+11"]),
    ]
    ratio = (ttt.score + ttt.gradient) / (lpn.score + lpn.gradient)
    notes = [
        "Matrix products for 3 demonstrations and one output, all of the largest size.",
        f"A step of TTT costs {ratio:.1f} times a gradient step in the latent.",
        "The paper's figure prints no values; 2e+11 is the lowest level of its Table 4.",
    ]
    return Findings([Table("Steps or samples", list(map(str, _STEPS)), rows, "FLOPs")], notes)
