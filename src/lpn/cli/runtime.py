"""JAX's process-wide settings. The library changes none of them; the command line does."""

import contextlib
import ctypes
import gc
import ipaddress
import os
import platform
import socket
import sys
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from lpn._support.errors import InputError
from lpn.cli.cache import cache_folder, trim

_MOST_CPU_DEVICES = 8
_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8  # From malloc.h.

Coordinator = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="For several hosts: the address of process 0."),
]
Processes = Annotated[int, typer.Option(min=1, help="For several hosts: how many there are.")]
ProcessId = Annotated[int, typer.Option(min=0, help="For several hosts: this one's number.")]


def progress_file(output: Path | None, fingerprint: str) -> Path:
    """Beside the output if there is one, since that is the disk that outlives the machine."""
    name = f"{fingerprint[:12]}.progress"
    return output.with_name(f"{output.name[:50]}.{name}") if output else cache_folder() / name


def discard(progress: Path) -> None:
    with contextlib.suppress(OSError):  # It may never have been written.
        progress.unlink()


def keep_freed_memory() -> None:
    """Has glibc reuse a training step's memory, where it would ask the system for it each step.

    That needs a single arena, for which the threads that compile must queue. So it is not done
    beside an accelerator, whose memory is its own, nor against the user's settings.
    """
    is_set = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    has_accelerator = any(map(find_spec, ("jax_plugins", "libtpu")))
    if platform.libc_ver()[0] == "glibc" and not is_set and not has_accelerator:
        for option, value in ((_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, -1)):
            ctypes.CDLL(None).mallopt(option, value)


def start_jax(
    coordinator: str | None = None,
    processes: int = 1,
    process_id: int = 0,
    *,
    device_per_core: bool = False,
    least_devices: int = 1,
    cache: bool = True,
    own_code: bool = False,
) -> None:
    """Turns on the compilation cache, and joins the other hosts if there are any."""
    if (coordinator is None) != (processes == 1) or process_id >= processes:
        raise InputError(
            "several hosts need --coordinator, --processes over 1, and a --process-id below it"
        )
    host, _, port = (coordinator or "").rpartition(":")
    if coordinator and not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"--coordinator must be HOST:PORT, not '{coordinator}'")
    if device_per_core:
        # LAPACK's idle threads would spin on cores that are busy. Fewer would change its rounding.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    with _collector_spared():
        import jax

        from lpn._support.devices import usable_cores

    # Only process 0 writes to the cache, so a folder of each host's own would serve it alone.
    if not cache or (coordinator and "JAX_COMPILATION_CACHE_DIR" not in os.environ):
        jax.config.update("jax_enable_compilation_cache", False)
    elif "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "xla"))
        trim(cache_folder() / "xla")
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    count_given = "JAX_NUM_CPU_DEVICES" in os.environ or "device_count" in os.getenv(
        "XLA_FLAGS", ""
    )
    if device_per_core and not count_given and not coordinator:
        cores = max(usable_cores(), least_devices)
        # A search is many small operations, which XLA does not spread over cores by itself.
        if own_code:
            # A batched LAPACK call deadlocks if the devices hold every thread of XLA's pool. More
            # threads cost a fifth of the speed, and no built-in strategy makes such a call.
            os.environ.setdefault("PJRT_NPROC", str(2 * cores))
        with contextlib.suppress(RuntimeError):  # Too late, if the caller has used JAX already.
            jax.config.update("jax_num_cpu_devices", min(cores, _MOST_CPU_DEVICES))
    if coordinator:
        # Left to itself, JAX would take SIGTERM for its own and ask a cloud for the cluster.
        jax.config.update("jax_enable_preemption_service", False)
        jax.distributed.initialize(
            coordinator,
            processes,
            process_id,
            local_device_ids=_slurm_device(),
            cluster_detection_method="deactivate",
            coordinator_bind_address=_bind_address(coordinator) if process_id == 0 else None,
        )
        _connect_hosts()


@contextlib.contextmanager
def _collector_spared() -> Iterator[None]:
    """Keeps the garbage collector from scanning JAX's modules, as they load and at exit."""
    if "jax" in sys.modules:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # Tracing and a table's rows make many objects, and few cycles.
        gc.enable()


def _bind_address(coordinator: str) -> str:
    """Left to itself, JAX listens on every interface, and crashes where it cannot listen."""
    address = os.environ.get("JAX_COORDINATOR_BIND_ADDRESS") or coordinator
    host, _, port = address.rpartition(":")
    try:
        family, *_, place = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)[0]
        socket.create_server(place, family=family).close()
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"{address}: process 0 cannot listen there: {error}. If the others reach it by an "
            "address that is not its own, set JAX_COORDINATOR_BIND_ADDRESS"
        ) from None
    ip = place[0]
    if ipaddress.ip_address(ip).is_loopback and host.strip("[]") not in (ip, "localhost"):
        warnings.warn(
            f"{host} is {ip} here, which no other host can reach. For them, give "
            "--coordinator this host's IP address",
            stacklevel=1,
        )
    return address


def _slurm_device() -> list[int] | None:
    """Tasks that share a SLURM node take a GPU each, unless they were given their own."""
    counts = os.environ.get("SLURM_STEP_TASKS_PER_NODE", "1").split(",")  # As in "4(x2),3".
    shared = any(count.partition("(")[0] != "1" for count in counts)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    given = "JAX_LOCAL_DEVICE_IDS" in os.environ or (visible is not None and "," not in visible)
    if not shared or given or "SLURM_LOCALID" not in os.environ:
        return None
    return [int(os.environ["SLURM_LOCALID"])]


def _connect_hosts() -> None:
    """The CPU's collectives announce themselves on stdout, which is for results alone."""
    from jax.experimental import multihost_utils

    results = os.dup(1)
    os.dup2(2, 1)
    try:
        multihost_utils.sync_global_devices("connected")
    finally:
        os.dup2(results, 1)
        os.close(results)
