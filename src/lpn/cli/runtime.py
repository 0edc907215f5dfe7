"""JAX's process-wide settings. The library changes none of them; the command line does."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lpn.errors import InputError

Coordinator = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="For several hosts: the address of process 0."),
]
Processes = Annotated[int, typer.Option(min=1, help="For several hosts: how many there are.")]
ProcessId = Annotated[int, typer.Option(min=0, help="For several hosts: this one's number.")]


def start_jax(coordinator: str | None = None, processes: int = 1, process_id: int = 0) -> None:
    """Turns on the compilation cache, and joins the other hosts if there are any."""
    if (coordinator is None) != (processes == 1) or process_id >= processes:
        raise InputError(
            "several hosts need --coordinator, --processes of 2 or more, and a --process-id below it"
        )
    import jax

    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lpn" / "xla"
        jax.config.update("jax_compilation_cache_dir", str(cache))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if coordinator:
        # Left to itself, JAX would take SIGTERM for its own and ask a cloud for the cluster.
        jax.config.update("jax_enable_preemption_service", False)
        jax.distributed.initialize(
            coordinator,
            processes,
            process_id,
            cluster_detection_method="deactivate",
            coordinator_bind_address=coordinator,
        )
