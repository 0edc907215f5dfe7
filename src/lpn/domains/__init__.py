"""The built-in kinds of data. The rest of the library reaches them only through these tables."""

DEFAULT_DOMAIN = "grids"

# The bundled models that commands use on task files when none is named.
DEFAULT_MODEL = "rules"
DEFAULT_NETWORK = "arc"  # Where it must be a neural network.
MODELS_BY_SUFFIX = {(".tsp", ".tsp.gz"): "routing"}

DOMAINS = {
    "grids": "lpn.domains.grids.domain:Grids",
    "perceived-grids": "lpn.rules.domain:PerceivedGrids",
    "real-curves": "lpn.domains.functions.curves:Curves",
    "digit-rows": "lpn.domains.sequences.domain:DigitRows",
    "text": "lpn.domains.text.domain:Text",
    "routing": "lpn.domains.routing.domain:Routing",
}

MODELS = {
    "autoregressive": "lpn.domains.grids.models.autoregressive.config:AutoregressiveConfig",
    "in-context": "lpn.domains.grids.models.autoregressive.config:InContextConfig",
    "cellular": "lpn.domains.grids.models.cellular.config:CellularConfig",
    "one-pass": "lpn.domains.grids.models.one_pass.config:OnePassConfig",
    "rules": "lpn.rules.config:RulesConfig",
    "slots": "lpn.domains.grids.models.slots:SlotConfig",
    "curve-perceptrons": "lpn.domains.functions.perceptrons:CurveConfig",
    "row-attention": "lpn.domains.sequences.attention:RowAttentionConfig",
    "row-scans": "lpn.domains.sequences.scans:ScanConfig",
    "text-slots": "lpn.domains.text.config:TextConfig",
    "tour-policy": "lpn.domains.routing.policy:RoutingConfig",
}

DATA = {
    "random": "lpn.core.data:RandomData",
    "task-files": "lpn.training.task_files:TaskFiles",
    "pattern": "lpn.domains.grids.data.config:PatternData",
    "string": "lpn.domains.grids.data.config:StringData",
    "rearc": "lpn.domains.grids.data.config:ReArcData",
    "files": "lpn.domains.grids.data.config:FileData",
    "rearc-cells": "lpn.rules.data:ReArcCells",
    "file-cells": "lpn.rules.data:FileCells",
    "maml-sinusoids": "lpn.domains.functions.curves:Sinusoids",
    "list-programs": "lpn.domains.sequences.lists:ListPrograms",
    "string-rows": "lpn.domains.sequences.strings:StringRows",
    "bar-rows": "lpn.domains.sequences.bars:Bars",
    "text-programs": "lpn.domains.text.data.generator:TextPrograms",
    "random-cities": "lpn.domains.routing.domain:RandomCities",
}

# Other programs' formats, by the file that marks each: the files beside it, and its reader.
CHECKPOINTS = {
    "state.msgpack": (
        ("config.yaml",),
        "lpn.domains.grids.models.autoregressive.conversion:read_papers_checkpoint",
    ),
}
