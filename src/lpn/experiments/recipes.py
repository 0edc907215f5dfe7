"""The paper's training methods, as changes to a preset."""

PRESET, IN_CONTEXT = "", "In-context"
BASELINES = IN_CONTEXT, "TTT"  # The rows of the in-context model.
# The paper's code samples with a fixed noise, and its tables came from that code.
SAMPLING = "encoder-sampling(noise=0.5)"

METHODS: dict[str, dict[str, object]] = {
    PRESET: {},
    IN_CONTEXT: {"model.kind": "in-context", "phases": [{}]},
    **{f"Grad {steps}": {"phases": [{"budget": steps}]} for steps in (0, 1, 2, 3, 5)},
    "Grad 1**": {"phases": [{"budget": 1, "through_search": True}]},
    "Sample 5": {"phases": [{"strategy": SAMPLING, "budget": 5}]},
}

# 3x3 patterns are about as hard for the narrow encoder as 4x4 are for the paper's.
_HARD: dict[str, object] = {"data.size": 3, "steps": 1500}

# What stands in for each of the paper's presets when reduced.
REDUCED: dict[str, tuple[str, dict[str, object]]] = {
    "pattern-paper": ("pattern-reduced", _HARD),
    "pattern-ood": ("pattern-reduced", _HARD | {"data.density": 0.5}),
    "pattern-tiny": ("pattern-reduced", {"model.latent_size": 2, "kl_weight": 1e-3}),
    "string": ("string-reduced", {}),
    "decoder-check": (
        "arc-reduced",
        {"steps": 500, "model.encoder.layers": 0, "data.augment": 0.0, "phases": [{}]},
    ),
    "arc-paper": ("arc-reduced", {}),
}
