"""The training loop."""

import contextlib
import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import SupportsFloat

import jax
import msgspec
import numpy as np
from jax.experimental import multihost_utils

from lpn._support.devices import describe_hardware, is_main_process, replicate, task_mesh
from lpn._support.errors import Argument, InputError, LpnError, whole, wrong_type
from lpn._support.files import require_path
from lpn._support.locks import claim_folder
from lpn._support.resuming import report_reuse, warn_of_changes
from lpn._support.workers import until_stopped
from lpn.core.batches import Source
from lpn.core.model import Model, TrainingRecord
from lpn.training import checks, setup
from lpn.training.config import Phase, TrainConfig, plain_config
from lpn.training.loss import Metrics
from lpn.training.optimizer import make_optimizer
from lpn.training.run_folder import RunFolder
from lpn.training.step import pair_count, place, task_count, train_step, validation_step

_VALIDATION_TASKS_AT_ONCE = 8

LogRow = dict[str, float | int]  # The step, the seconds so far, and each metric.


def train(
    config: TrainConfig,
    out: str | Path,
    *,
    start: Model | None = None,
    source: Source | None = None,
    resume: bool = False,
    on_log: Callable[[LogRow], None] | None = None,
    command: str = "lpn.train",
) -> Model:
    """Trains a model, and returns it.

    Args:
        config: as from `lpn.read_config`.
        out: the run folder, for the config, metrics, checkpoint and final model.
        start: weights to go on from, or your own encoder and decoder, in place of `config.model`.
        source: your own batches, in place of `config.data`.
        resume: continue from the folder's checkpoint, or from step 0 if it has none. A warning
            names any version, file or object that has changed since.
        on_log: called with each row of metrics.
        command: what the model's card records as having trained it.
    """
    if not isinstance(config, TrainConfig):
        raise wrong_type("config", "a TrainConfig, as from lpn.read_config", config)
    if not isinstance(source, Source | None) and not hasattr(source, "stream"):
        raise wrong_type("source", "an lpn.Source", source)
    whole("steps", config.steps)
    folder = RunFolder(require_path(out, "out"))
    model = setup.starting_model(config, start)
    with claim_folder(folder.path if is_main_process() else None):
        if source is None:
            config = setup.with_default_data(config, model)
            source = setup.open_source(config, model)
        weights = None if start is None else setup.checksum(start)
        identity = folder.identify(config, weights, source.checksum, resume=resume)
        run = _Run(config, model, source, folder, on_log, command)
        if jax.process_count() > 1 and len(set(multihost_utils.process_allgather(run.step))) > 1:
            raise InputError(
                f"{out}: the hosts found different checkpoints; put it on a shared disk"
            )
        with folder.running(identity, run.step):
            run.take_steps()
        model = run.model_with_card()
        folder.finish(model, half=config.half_precision_file)
    return model


class _Run:
    def __init__(
        self,
        config: TrainConfig,
        model: Model,
        source: Source,
        folder: RunFolder,
        on_log: Callable[[LogRow], None] | None,
        command: str,
    ) -> None:
        self.config, self.source, self.folder, self.on_log = config, source, folder, on_log
        self.mesh, self.command, self.commit = task_mesh(), command, setup.source_commit()
        self.optimizer = make_optimizer(folder.optimizer(config), config.steps)
        self.losses = [setup.phase_loss(config, phase, model) for phase in config.phases]
        self.validation_loss = setup.phase_loss(config, Phase(), model)
        self.code = setup.code_of(config, model, source)
        if self.code.provenance.run:  # JAX may have traced it before one of its globals changed.
            jax.clear_caches()
        self.validation = source.validation()
        batch = next(iter(self.validation.values()), None) or source.batch(0)
        checks.check_networks(config, model, batch)
        fresh = setup.fresh_state(config, model, source, self.optimizer)
        self.code.objects.update(checks.checked_loss(config, self.losses, fresh.weights, batch))
        state, self.totals = folder.restore(fresh)
        self.state, self.step = replicate(state, self.mesh), int(state.step)
        if self.step and is_main_process():
            message = f"{folder.path}: reusing {self.step:,} of {config.steps:,} steps"
            report_reuse(message, bool(self.code.provenance.run))
            warn_of_changes(folder.path, folder.changes(self.code))
        self.unlogged: list[Metrics] = []
        self.wall_clock, self.cpu_clock = time.monotonic(), time.process_time()

    def take_steps(self) -> None:
        """To the last step, unless a signal stops the run."""
        config = self.config
        with _deferred_signals() as signalled:
            # Several hosts must stop at the same step, which only a step can tell them.
            stop_waiting = signalled if jax.process_count() == 1 else None
            for batch in until_stopped(stop_waiting, self.source.stream(self.step, config.steps)):
                placed = place(batch, self.mesh, config.accumulate, stop=signalled.is_set())
                loss = self.losses[config.phase_at(self.step)]
                self.state, metrics = train_step(
                    self.state, placed, loss, self.optimizer, self.mesh, config.accumulate
                )
                self.step += 1
                self.totals.pairs += pair_count(batch)
                self.totals.data_hash = setup.checksum(batch, self.totals.data_hash)
                # Reading the previous step's metrics keeps the device busy with this one.
                stopping = bool(self.unlogged) and self._check(self.unlogged[-1])
                self.unlogged.append(metrics)
                self._after_step(stopping)
            if signalled.is_set() and self.step < config.steps:
                # The signal came while a worker was still making the next batch.
                if self.unlogged:
                    self._check(self.unlogged[-1])
                self._save()
                raise self._stopped_error()

    def model_with_card(self) -> Model:
        model = jax.tree.map(_local, self.state.model)
        record = TrainingRecord(
            command=self.command,
            commit=self.commit,
            config=plain_config(self.config),
            steps=self.step,
            hardware=describe_hardware(),
            **msgspec.structs.asdict(self.totals),
        )
        card = setup.card_under(self.config, model.card)
        card = msgspec.structs.replace(card, lineage=(*card.lineage, record))
        return Model(model.encoder, model.decoder, card)

    def _after_step(self, stopping: bool) -> None:
        config = self.config

        def due(every: int) -> bool:
            return self.step % every == 0 or self.step == config.steps

        if due(config.log_every) or due(config.checkpoint_every) or stopping:
            stopping |= self._check(self.unlogged[-1])
        if due(config.log_every):
            self._log_training()
        if due(config.validate_every) and self.validation:
            self._log(self._validate())
        if due(config.checkpoint_every) or stopping:
            self._save()
        if stopping and self.step < config.steps:
            raise self._stopped_error()

    def _log_training(self) -> None:
        """The mean of each metric since the last row."""
        rows, self.unlogged = jax.device_get(self.unlogged), []
        if self.step == len(rows) and not any(row["gradient_norm"] for row in rows):
            message = "every gradient so far is 0, so nothing is learned"
            warnings.warn(f"{message}: see what lpn.testing.check_domain says", stacklevel=2)
        names = sorted({name for row in rows for name in row} - {"stop_requests"})
        self._log({name: np.mean([row[name] for row in rows if name in row]) for name in names})

    def _save(self) -> None:
        self._count_time()
        self.folder.save(self.state, self.totals, self.model_with_card(), self.code)

    def _stopped_error(self) -> LpnError:
        resume = Argument("resume", "resume=True")
        return LpnError(f"stopped and saved at step {self.step}; ", resume, " continues")

    def _check(self, metrics: Metrics) -> bool:
        """Raises if that step was not finite, and says whether a process asked to stop."""
        if not (math.isfinite(metrics["loss"]) and math.isfinite(metrics["gradient_norm"])):
            raise LpnError(
                f"the loss or its gradient is not finite by step {self.step}, so nothing more was "
                f"saved in {self.folder.path}. Try a run with a lower optimizer.learning_rate"
            )
        return float(metrics["stop_requests"]) > 0

    def _validate(self) -> Metrics:
        row = {}
        for name, batch in self.validation.items():
            parts = math.ceil(task_count(batch) / (self.mesh.size * _VALIDATION_TASKS_AT_ONCE))
            placed = place(batch, self.mesh, parts)
            metrics = validation_step(
                self.state.model, self.state.step, placed, self.validation_loss, self.mesh, parts
            )
            row |= {f"{name}_{key}": metrics[key] for key in metrics.keys() - {"loss", "kl"}}
        return dict(sorted(row.items()))

    def _log(self, metrics: Mapping[str, SupportsFloat]) -> None:
        values = {name: float(f"{float(value):.7g}") for name, value in metrics.items()}
        self._count_time()
        row = {"step": self.step, "seconds": round(self.totals.seconds, 1), **values}
        self.folder.log(row)
        if self.on_log:
            self.on_log(row)

    def _count_time(self) -> None:
        wall_clock, cpu_clock = time.monotonic(), time.process_time()
        self.totals.seconds += wall_clock - self.wall_clock
        self.totals.cpu_seconds += cpu_clock - self.cpu_clock
        self.wall_clock, self.cpu_clock = wall_clock, cpu_clock


def _local(leaf: object) -> object:
    return leaf.addressable_data(0) if isinstance(leaf, jax.Array) else leaf


@contextlib.contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Turns the first Ctrl-C or SIGTERM into a request to save and stop. A second acts at once."""
    signalled, previous = threading.Event(), {}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def request_stop(*_: object) -> None:
        signalled.set()
        restore()

    if threading.current_thread() is threading.main_thread():
        previous = {n: signal.signal(n, request_stop) for n in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield signalled
    finally:
        restore()
